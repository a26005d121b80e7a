import path from 'node:path'
import t from 'tap'
import { contains, matches } from '../../../support/assertions.js'
import { api, call, relay, uniqueName } from '../../../support/cluster.js'
import { folderWith } from '../../../support/command.js'
import { chartFiles, helm, helmBinary, newHelmHome } from '../../../support/helm.js'
import { configMap, crd } from '../../../support/objects.js'
import { annotated, newRelease, podHook, stepsOf, yamlOf } from '../../../support/release.js'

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
  t.strictSame(stepsOf(result).slice(1), [
    `keep CustomResourceDefinition kettles.${group}`,
    'prune ConfigMap ours',
    `keep Namespace ${full}`,
    `prune Namespace ${empty}`,
  ])
  contains(t, result.warnings.join(), `Namespace ${full} is not deleted: it still holds ConfigMap ${full}/theirs.`)
  await api('DELETE', `${CRDS}/kettles.${group}`)
})

t.test('an API group that is removed while a namespace is searched does not keep it', async t => {
  const { ns, deploy } = await newRelease()
  const name = `${ns.name}-a`
  await deploy([namespace(name)])
  const stale = [{ groups: [{ versions: [{ groupVersion: 'gone.example.com/v1' }] }] }]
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
  t.strictSame(stepsOf(await to('absent')), [`keep Namespace ${ns.name}`])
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
  t.strictSame([moved.revision, stepsOf(moved)], [2, []])
  await api('DELETE', `${CRDS}/kettles.${group}`)
})

t.test('undoing an atomic run spares what that run took over', async t => {
  const { ns, deploy, names } = await newRelease()
  const failing = podHook('check', 'post-install,post-upgrade', { outcome: 'Failed' })
  const attempt = async name => {
    await ns.create('configmaps', configMap(name))
    return deploy([configMap(name), configMap('new'), failing], { atomic: true, take_ownership: true })
  }
  matches(t, await attempt('first'), { msg: /was uninstalled/, warnings: [/first.* is not deleted/] })
  t.strictSame(await names('configmaps'), ['first'])
  await deploy([configMap('own')])
  matches(t, await attempt('second'), { msg: /rolled back/ })
  t.strictSame(await names('configmaps'), ['first', 'own', 'second'])
})

t.test('undoing an atomic run spares what earlier attempts created', async t => {
  const { deploy, to, names, statuses } = await newRelease()
  const hooks = [podHook('check', 'post-install,post-upgrade', { outcome: 'Failed' }), podHook('wipe', 'pre-delete')]
  const attempt = (maps, atomic) => deploy([...maps.map(name => configMap(name)), ...hooks], { atomic })
  await attempt(['data', 'dropped'], false)
  matches(t, (await attempt(['data', 'dropped', 'new'], true)).msg, /what this run created was deleted/)
  t.strictSame(
    [await names('configmaps'), await names('pods'), await statuses()],
    [['data', 'dropped'], ['check'], ['1 failed', '2 failed']],
  )
  await to('absent')
  t.strictSame(await names('configmaps'), [])

  await deploy([configMap('own')])
  await attempt(['own', 'data'], false)
  matches(t, (await attempt(['own', 'data', 'new'], true)).msg, /rolled back to revision 1/)
  t.strictSame(await names('configmaps'), ['data', 'own'])
})

t.test('a kind that only a lesser version of its group serves keeps a namespace', async t => {
  const { ns, deploy, to } = await newRelease()
  const [name, group] = [`${ns.name}-a`, `${uniqueName()}.example.com`]
  const { spec } = crd(group)
  const older = { names: { kind: 'Lease', plural: 'leases' }, versions: [{ ...spec.versions[0], name: 'v1alpha1' }] }
  const definition = [crd(group), { ...crd(group), metadata: { name: `leases.${group}` }, spec: { ...spec, ...older } }]
  await deploy([namespace(name)])
  const theirs = { apiVersion: `${group}/v1alpha1`, kind: 'Lease', metadata: { name: 'theirs', namespace: name } }
  await call('k8s', { definition: [...definition, theirs] })
  matches(t, (await to('absent')).warnings, [`Namespace ${name} is not deleted: it still holds Lease ${name}/theirs.`])
  await call('k8s', { definition, state: 'absent' })
})

t.test('a resource policy keeps what it keeps under helm', async t => {
  const policy = value => ({ 'helm.sh/resource-policy': value })
  const kept = [annotated(configMap('stored'), policy('keep')), annotated(configMap('lifted'), policy('keep'))]
  const all = [...kept, annotated(configMap('other'), policy('delete')), configMap('live')]
  const chart = objects => `${folderWith(chartFiles({ 'all.yaml': yamlOf(objects) }))}/chart`
  const left = async remove => {
    const release = await newRelease()
    await release.deploy(all)
    await release.ns.patch('configmaps', 'live', { metadata: { annotations: policy('keep') } })
    await release.ns.patch('configmaps', 'lifted', { metadata: { annotations: policy(null) } })
    await remove(release)
    return release.names('configmaps')
  }
  const next = [configMap('a')]
  const pruned = ['a', 'live', 'stored']
  t.strictSame(await left(({ ns }) => helm(['upgrade', 'app', chart(next), '-n', ns.name])), pruned)
  t.strictSame(await left(({ deploy }) => deploy(next)), pruned)
  const uninstalled = ['lifted', 'other', 'stored']
  t.strictSame(await left(({ ns }) => helm(['uninstall', 'app', '-n', ns.name])), uninstalled)
  t.strictSame(
    await left(({ to }) => to('absent')),
    ['lifted', 'live', 'other', 'stored'],
    'and what is marked on the cluster',
  )
})
