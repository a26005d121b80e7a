import t from 'tap'
import { matches } from '../../support/assertions.js'
import { api, call, newNamespace, relay, uniqueName } from '../../support/cluster.js'
import { configMap } from '../../support/objects.js'

const [ns, other] = [await newNamespace(), await newNamespace()]
const name = uniqueName()
const ask = query => call('k8s_info', { kind: 'ConfigMap', namespace: ns.name, ...query })
const namesOf = async query => (await ask(query)).resources.map(each => each.metadata.name)
const paged = ['a', 'b', 'c']
for (const each of paged) await ns.create('configmaps', { metadata: { name: each, labels: { paged: 'yes' } } })
for (const each of [ns, other]) await each.create('configmaps', configMap(name))

t.test('a name is looked for in one namespace or in all, and nothing found is no failure', async t => {
  matches(t, await ask({ name }), { changed: false, api_found: true, resources: [configMap(name)] })
  t.strictSame(await namesOf({ name, namespace: undefined }), [name, name])
  t.strictSame(await namesOf({ name: 'none' }), [])
  t.strictSame(await namesOf({ namespace: uniqueName() }), [])
})

t.test('hidden_fields are left out', async t => {
  const [found] = (await ask({ name, hidden_fields: ['metadata.managedFields', 'data[colour]'] })).resources
  t.strictSame([found.metadata.name, found.metadata.managedFields, found.data], [name, undefined, undefined])
})

t.test('a list is read page by page, and afresh if its token expires', async t => {
  for (const expires of [false, true]) {
    relay.intercept = async ({ url }) => {
      if (!url.includes('limit=500')) return undefined
      if (expires && url.includes('continue=')) return { status: 410 }
      return { status: 200, body: await api('GET', url.replace('limit=500', 'limit=1')) }
    }
    t.strictSame(await namesOf({ label_selectors: ['paged'] }), paged)
  }
})

t.test('a transient fault is retried, and a refusal is a failure', async t => {
  const faults = [{ status: 503 }, 'drop', { status: 429, headers: { 'retry-after': '0' } }]
  relay.intercept = ({ url }) => (url.includes('/configmaps') ? faults.shift() : undefined)
  t.strictSame(await namesOf({ name }), [name])
  matches(t, await ask({ impersonate_user: 'nobody' }), { failed: true, msg: /forbidden/ })
  matches(t, await ask({ label_selectors: ['a b c'] }), { failed: true })
})

t.test('a wait lasts until something is there', async t => {
  relay.intercept = async ({ url }) => {
    if (url.includes('watch=true'))
      await ns.create('configmaps', { metadata: { name: 'late', labels: { late: 'yes' } } })
  }
  t.strictSame(await namesOf({ label_selectors: ['late'], wait: true }), ['late'])
})

t.test('a wait that runs out fails if what it found is not ready, and warns if it found nothing', async t => {
  const wait = { wait: true, wait_timeout: 0, wait_condition: { type: 'Ready' } }
  matches(t, await ask({ name, ...wait }), { failed: true, msg: /no condition Ready/ })
  matches(t, await ask({ name: 'none', ...wait }), { failed: undefined, resources: [], warnings: [/was found/] })
})
