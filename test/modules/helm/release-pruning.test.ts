import path from 'node:path'
import t from 'tap'
import { api, relay, uniqueName } from '../../support/cluster.js'
import { folderWith } from '../../support/command.js'
import { chartFiles, helmBinary, newHelmHome } from '../../support/helm.js'
import { configMap, crd } from '../../support/objects.js'
import { newRelease, podHook, stepsOf, yamlOf } from '../../support/release.js'

const CRDS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions'
const ROLES = '/apis/rbac.authorization.k8s.io/v1/clusterroles'
const namespace = name => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } })

t.test("a namespace or a CRD that holds others' objects is not pruned", async t => {
  const { ns, deploy } = await newRelease()
  const [full, empty, group] = [`${ns.name}-a`, `${ns.name}-b`, `${uniqueName()}.example.com`]
  const namespaces = [full, empty].map(namespace)
  await deploy([...namespaces, crd(group), { ...configMap('ours'), metadata: { name: 'ours', namespace: empty } }])
  await api('POST', `/api/v1/namespaces/${full}/configmaps`, configMap('theirs'))
  const kettle = { apiVersion: `${group}/v1`, kind: 'Kettle', metadata: { name: 'theirs' } }
  await api('POST', `/apis/${group}/v1/namespaces/${ns.name}/kettles`, kettle)

  const result = await deploy([configMap('new')])
  t.same(stepsOf(result).slice(1), [
    `keep CustomResourceDefinition kettles.${group}`,
    'prune ConfigMap ours',
    `keep Namespace ${full}`,
    `prune Namespace ${empty}`,
  ])
  t.match(result.warnings.join(), `Namespace ${full} is not deleted: it still holds ConfigMap ${full}/theirs.`)
  await api('DELETE', `${CRDS}/kettles.${group}`)
})

t.test('an API group that goes while a namespace is looked into does not keep it', async t => {
  const { ns, deploy } = await newRelease()
  const name = `${ns.name}-a`
  await deploy([namespace(name)])
  const stale = [{ groups: [{ preferredVersion: { groupVersion: 'gone.example.com/v1' } }] }]
  relay.intercept = ({ url, headers }) =>
    url === '/apis' && headers.accept === 'application/json' && stale.length && { status: 200, body: stale.pop() }
  t.strictSame([stepsOf(await deploy([configMap('new')])).at(-1), stale], [`prune Namespace ${name}`, []])
})

t.test('an object whose owner is outside the namespace keeps it, for as long as that owner lasts', async t => {
  const { ns, deploy } = await newRelease()
  const name = `${ns.name}-a`
  await deploy([namespace(name)])
  const { apiVersion, kind, metadata } = await api('POST', ROLES, { metadata: { name } })
  const ownerReferences = [{ apiVersion, kind, name, uid: metadata.uid }]
  await api('POST', `/api/v1/namespaces/${name}/configmaps`, { metadata: { name: 'theirs', ownerReferences } })
  const pruning = async () => stepsOf(await deploy([configMap('new')], {}, { check: true })).at(-1)
  t.equal(await pruning(), `keep Namespace ${name}`)
  await api('DELETE', `${ROLES}/${name}`)
  t.equal(await pruning(), `prune Namespace ${name}`)
})

t.test("the history of a release whose name starts like this one's keeps the namespace", async t => {
  const { ns, deploy, to } = await newRelease()
  await deploy([namespace(ns.name)], { take_ownership: true })
  await ns.create('secrets', { metadata: { name: 'sh.helm.release.v1.app.vault.v1' } })
  t.same(stepsOf(await to('absent')), [`keep Namespace ${ns.name}`])
})

t.test('a CRD that serves no version may still hold objects', async t => {
  const { deploy } = await newRelease()
  const group = `${uniqueName()}.example.com`
  await deploy([crd(group)])
  const { spec } = crd(group)
  await deploy([{ ...crd(group), spec: { ...spec, versions: [{ ...spec.versions[0], served: false }] } }])
  t.equal(stepsOf(await deploy([configMap('new')])).at(-1), `keep CustomResourceDefinition kettles.${group}`)
  await api('DELETE', `${CRDS}/kettles.${group}`)
})

t.test("a CRD that moves from a chart's templates to its crds folder stays", async t => {
  const { to } = await newRelease()
  const group = `${uniqueName()}.example.com`
  const env = { ...newHelmHome(), PATH: `${path.dirname(helmBinary)}:${process.env.PATH}` }
  const deployFrom = folder => {
    const files = {
      ...chartFiles({ 'a.yaml': yamlOf([configMap('a')]) }),
      [`chart/${folder}/k.yaml`]: yamlOf([crd(group)]),
    }
    return to('present', { src: `${folderWith(files)}/chart`, engine: 'helm' }, { env })
  }
  await deployFrom('templates')
  const moved = await deployFrom('crds')
  t.same([moved.revision, stepsOf(moved)], [2, []])
  await api('DELETE', `${CRDS}/kettles.${group}`)
})

t.test('undoing an atomic run spares what that run took over', async t => {
  const { ns, deploy, names } = await newRelease()
  const failing = podHook('check', 'post-install,post-upgrade', { outcome: 'Failed' })
  const attempt = async name => {
    await ns.create('configmaps', configMap(name))
    return deploy([configMap(name), configMap('new'), failing], { atomic: true, take_ownership: true })
  }
  t.match(await attempt('first'), { msg: /was uninstalled/, warnings: [/first.* is not deleted/] })
  t.same(await names('configmaps'), ['first'])
  await deploy([configMap('own')])
  t.match(await attempt('second'), { msg: /rolled back/ })
  t.same(await names('configmaps'), ['first', 'own', 'second'])
})
