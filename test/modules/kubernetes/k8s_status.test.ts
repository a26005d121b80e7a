import t from 'tap'
import { matches } from '../../support/assertions.js'
import { api, call, converges, isUnchanged, newNamespace, relay, uniqueName } from '../../support/cluster.js'
import { crd } from '../../support/objects.js'

const group = `${uniqueName()}.example.com`
const definition = crd(group)
definition.spec.versions[0].subresources = { status: {} }
await call('k8s', { definition })
const { name: namespace } = await newNamespace()

async function newKettle() {
  const object = { api_version: `${group}/v1`, kind: 'Kettle', namespace, name: uniqueName() }
  await call('k8s', object)
  const url = `/apis/${group}/v1/namespaces/${namespace}/kettles/${object.name}`
  return { object, url, status: async () => (await api('GET', url)).status }
}

t.test('fields are merged, removed by a null, or replaced whole', async t => {
  const { object, status } = await newKettle()
  const run = await converges(t, 'operator_sdk.util.k8s_status', { ...object, status: { a: 1, b: { c: 2, d: 3 } } })
  matches(t, run, { result: { status: { a: 1 } }, diff: { after: { status: { a: 1 } } } })
  await converges(t, 'k8s_status', { ...object, status: { b: { c: null, e: 4 } } })
  t.strictSame(await status(), { a: 1, b: { d: 3, e: 4 } })
  await isUnchanged(t, 'k8s_status', object)
  await converges(t, 'k8s_status', { ...object, force: true, status: { z: true } })
  t.strictSame(await status(), { z: true })
})

t.test('a list that has every given item is right, unless replace_lists is set', async t => {
  const { object, status } = await newKettle()
  await call('k8s_status', { ...object, status: { cups: [1, 2] } })
  await isUnchanged(t, 'k8s_status', { ...object, status: { cups: [2] } })
  await converges(t, 'k8s_status', { ...object, status: { cups: [2] }, replace_lists: true })
  t.strictSame(await status(), { cups: [2] })
})

t.test('conditions are merged by type, and a new time alone is no transition', async t => {
  const { object, url, status } = await newKettle()
  const hot = { type: 'Hot', status: 'False', lastTransitionTime: '2025-01-01T00:00:00Z' }
  const full = { type: 'Full', status: 'True', reason: 'JustFilled' }
  await converges(t, 'k8s_status', { ...object, conditions: [hot, { ...full, status: true }] })
  const later = { ...hot, lastTransitionTime: '2025-01-02 00:00:00+00:00' }
  await isUnchanged(t, 'k8s_status', { ...object, conditions: [later] })

  const theirs = { type: 'Plugged', status: 'True' }
  relay.intercept = async ({ stores }) => {
    if (!stores) return
    relay.intercept = undefined
    await api('PATCH', `${url}/status`, { status: { conditions: [hot, full, theirs] } })
  }
  await call('k8s_status', { ...object, conditions: [{ ...later, status: 'True' }] })
  t.strictSame((await status()).conditions, [{ ...later, status: 'True' }, full, theirs], "another writer's is kept")
})

t.test('a field that the server drops is no change', t =>
  isUnchanged(t, 'k8s_status', { kind: 'Namespace', name: namespace, status: { unknown: 1 } }),
)

t.test('bad input is refused', async t => {
  const { object } = await newKettle()
  const condition = { type: 'Hot', status: 'True' }
  for (const [args, msg] of [
    [{ name: 'gone', status: { a: 1 } }, /gone does not exist/],
    [{ namespace: null }, /Namespace is required/],
    [{ kind: 'ConfigMap', api_version: 'v1' }, /does not support the status subresource/],
    [{ conditions: [condition], status: { conditions: [condition] } }, /both/],
    [{ conditions: [{ ...condition, reason: 'two words' }] }, /CamelCase/],
    [{ conditions: [{ ...condition, lastHeartbeatTime: 'noon' }] }, /RFC 3339/],
    [{ conditions: [{ ...condition, status: 'Maybe' }] }, /True, False, Unknown/],
  ])
    matches(t, await call('k8s_status', { ...object, ...args }), { failed: true, msg })
})
