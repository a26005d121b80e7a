import { text } from 'node:stream/consumers'
import t from 'tap'
import { nearMiss } from '../../../src/kube/client/near-miss.js'
import { contains, matches } from '../../support/assertions.js'
import { api, call, newNamespace, ownRelay, uniqueName } from '../../support/cluster.js'
import { eventually, onLocalhost, play } from '../../support/command.js'
import { configMap, crd, template } from '../../support/objects.js'
import { refusal } from '../../support/servers/relay.js'

t.jobs = 8
const ns = await newNamespace()
const remove = (args, env) => call('k8s', { state: 'absent', namespace: ns.name, name: 'a', ...args }, { env })

/** A relay of its own is a server of which nothing is known yet. */
async function behind(t, intercept) {
  const relay = await ownRelay(t)
  relay.intercept = intercept
  return { relay, env: { KUBECONFIG: relay.kubeconfig } }
}

const FOREIGN_404S = {
  'a bare 404': { status: 404 },
  "another thing's 404": { status: 404, body: { kind: 'Status', reason: 'NotFound', details: { name: 'c-1234' } } },
}
for (const [name, answer] of Object.entries(FOREIGN_404S))
  t.test(`${name} from a gateway is no proof`, async t => {
    const { relay, env } = await behind(t, () => answer)
    const ask = () =>
      Promise.all(
        [{ kind: 'ConfigMap' }, { api_version: 'apps/v1', kind: 'Deployment' }].flatMap(kind => [
          remove(kind, env),
          call('k8s_info', { ...kind, namespace: ns.name }, { env }),
        ]),
      )
    for (const { msg } of await ask()) matches(t, msg, /No API server answered/)
    relay.intercept = undefined
    await ask()
    relay.intercept = () => answer
    for (const { msg } of await ask()) matches(t, msg, /No API server answered/, 'nor once the kinds are known')
  })

t.test('a 404 for a kind that is served is no proof', async t => {
  const { env } = await behind(t, ({ url }) => url.includes('/configmaps') && { status: 404 })
  matches(t, (await remove({ kind: 'ConfigMap' }, env)).msg, /serves ConfigMap.*404/)
})

t.test('an object whose CRD has gone meanwhile is absent', async t => {
  const group = `${uniqueName()}.example.com`
  const kind = { api_version: `${group}/v1`, kind: 'Kettle' }
  await call('k8s', { definition: crd(group) })
  await remove(kind)
  await api('DELETE', `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/kettles.${group}`)
  await eventually(
    async () => !(await api('GET', `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/kettles.${group}`)),
  )
  const { failed, changed } = await remove(kind)
  t.strictSame([failed, changed], [undefined, false])
})

const DOWN = { groupVersion: 'down.example.com/v1', version: 'v1' }
// A group has only seconds to answer, which a busy server may miss. So just one other is listed, and the relay answers.
const APPS = await api('GET', '/apis/apps/v1')
const WITH_A_BROKEN_GROUP = {
  'that is marked stale': async (_request, forward) => {
    const list = JSON.parse(await text(await forward()))
    list.items?.push({ metadata: { name: 'down.example.com' }, versions: [{ version: 'v1', freshness: 'Stale' }] })
    list.groups?.push({ versions: [DOWN] })
    return list
  },
  'on a server before 1.30': async () => {
    const list = await api('GET', '/apis')
    return { ...list, groups: [list.groups.find(group => group.name === 'apps'), { versions: [DOWN] }] }
  },
}
for (const [name, listOf] of Object.entries(WITH_A_BROKEN_GROUP))
  t.test(`a broken group ${name} fails only the tasks that it may concern`, async t => {
    const { env } = await behind(t, async (request, forward) => {
      if (request.url.includes('down.example.com')) return refusal(503)
      if (request.url === '/apis/apps/v1') return { status: 200, body: APPS }
      if (request.url !== '/apis') return undefined
      delete request.headers['accept-encoding']
      return { status: 200, body: await listOf(request, forward) }
    })
    matches(t, (await remove({ kind: 'Gadget' }, env)).msg, /Cannot tell.*down\.example\.com\/v1/)
    matches(t, (await call('k8s_info', { kind: 'Gadget' }, { env })).msg, /Cannot tell/)
    for (const kind of [{ kind: 'Deployment' }, { api_version: 'other.example.com/v1', kind: 'Gadget' }])
      t.equal((await remove(kind, env)).failed, undefined, kind.kind)
    t.equal((await call('oc_obj', { state: 'list', kind: 'deploy', namespace: ns.name }, { env })).failed, undefined)
    const tasks = `- assert: {that: "'down.example.com' in lookup('k8s', cluster_info='api_groups')"}`
    t.equal((await play(onLocalhost(tasks), { env })).status, 0, 'the group counts as installed')
  })

t.test('a near miss fails a deletion, and warns a reader', async t => {
  for (const [api_version, kind] of [
    ['networking.k8s.io/v1', 'Ingres'],
    ['networking/v1', 'Ingress'],
    ['networking.k8s.io/v1beta1', 'Ingress'],
    ['v1', 'Ingerss'],
    ['extensions/v1beta1', 'Ingres'],
  ]) {
    const advice = /does serve networking\.k8s\.io\/v1 Ingress/
    matches(t, (await remove({ api_version, kind })).msg, advice)
    matches(t, (await remove({ api_version, kind, name: undefined, delete_all: true })).msg, advice)
    const { failed, api_found, warnings } = await call('k8s_info', { api_version, kind })
    t.strictSame([failed, api_found], [undefined, false])
    matches(t, warnings[0], advice)
  }
  const content = JSON.stringify(template([{ ...configMap('a'), apiVersion: 'apps/v1' }]))
  matches(
    t,
    (await call('oc_process', { content, namespace: ns.name, state: 'absent' })).msg,
    /does serve v1 ConfigMap/,
  )
})

t.test("another operator's kind of the same name is a near miss only if it has the object", async t => {
  const group = `${uniqueName()}.example.com`
  const kettle = { api_version: `${group}/v1`, kind: 'Kettle', namespace: ns.name, name: 'mine' }
  await call('k8s', { definition: crd(group) })
  await call('k8s', kettle)
  contains(t, (await remove({ ...kettle, api_version: 'kitchen.test/v1' })).msg, `does serve ${group}/v1 Kettle`)
  t.equal((await remove({ ...kettle, api_version: 'kitchen.test/v1', name: 'other' })).failed, undefined)
  matches(t, (await remove({ ...kettle, api_version: `${group}.au/v1`, name: 'other' })).msg, /does serve/)
  for (const selection of [{ delete_all: true }, { label_selectors: ['app!=web'] }]) {
    const unnamed = { ...kettle, api_version: 'kitchen.test/v1', name: undefined, ...selection }
    matches(t, (await remove(unnamed)).msg, /does serve/)
    t.equal((await remove({ ...unnamed, namespace: 'default' })).failed, undefined)
  }
})

t.test('kinds that are merely alike are no near miss', async t => {
  const served = [
    ['rbac.authorization.k8s.io', 'Role'],
    ['gateway.networking.k8s.io', 'TLSRoute'],
  ].map(([group, kind]) => ({ group, kind, plural: `${kind.toLowerCase()}s`, aliases: [] }))
  t.equal(nearMiss(served, 'v1', 'Route'), undefined)
  t.equal(nearMiss(served, 'gateway.networking.k8s.io/v1', 'TCPRoute'), undefined)
  t.equal(nearMiss(served, 'policy.example.com/v1', 'Rule'), undefined)
})

t.test('Projects are selected here, since OpenShift lists them all', async t => {
  const base = '/apis/project.openshift.io/v1'
  const resources = [{ name: 'projects', kind: 'Project', verbs: ['get', 'list', 'delete'] }]
  const items = ['billing', 'scratch'].map(name => ({ metadata: { name }, status: { phase: 'Active' } }))
  const { relay, env } = await behind(t, ({ url }) => {
    const [path] = url.split('?')
    const body = { [base]: { resources }, [`${base}/projects`]: { items } }[path]
    return path.startsWith(base) && { status: 200, body: body ?? items.find(each => path.endsWith(each.metadata.name)) }
  })
  const deleteBy = field_selector => call('oc_obj', { kind: 'project', state: 'absent', field_selector }, { env })
  t.equal((await deleteBy('status.phase=Terminating')).changed, false)
  matches(t, (await deleteBy('metadata.nmae!=billing')).msg, /cannot be selected by/)
  t.equal((await deleteBy('metadata.name=scratch')).changed, true)
  t.strictSame(
    relay.requests.filter(({ stores }) => stores).map(({ url }) => url),
    [`${base}/projects/scratch`],
  )
})
