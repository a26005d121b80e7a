import t from 'tap'
import { removesFinalizers } from '../../../src/kube/object/terminating.js'
import { matches } from '../../support/assertions.js'
import { call, isUnchanged, newNamespace, relay, storedBy } from '../../support/cluster.js'
import { folderWith } from '../../support/command.js'
import { configMap, job, template } from '../../support/objects.js'

const HOLD = ['example.com/hold']
const release = (ns, plural, name) => ns.patch(plural, name, { metadata: { finalizers: null } })

async function terminate(ns, plural, name) {
  await ns.patch(plural, name, { metadata: { finalizers: HOLD } })
  return ns.delete(plural, name)
}

const settings = configMap('app')
const container = { name: 'web', image: 'web:1' }
const src = folderWith({ 'app.yml': JSON.stringify(settings) })
const WAYS: [module: string, args: object, plural?: string][] = [
  ['k8s', { definition: settings }],
  ['k8s', { definition: settings, apply: true }],
  ['k8s', { definition: settings, apply: true, server_side_apply: { field_manager: 'test' } }],
  ['k8s', { definition: settings, force: true }],
  ['k8s', { definition: ['a', 'app', 'b', 'c'].map(name => configMap(name)) }],
  ['k8s_service', { name: 'app', ports: [{ port: 80 }] }, 'services'],
  ['oc_process', { content: JSON.stringify(template([settings])) }],
  ['oc_obj', { kind: 'configmap', name: 'app', content: { data: settings } }],
  ['oc_configmap', { name: 'app', from_literal: { colour: 'red' } }],
  ['pod_host', { name: 'app', container }, 'deployments'],
  ['release', { name: 'app', src }],
]

for (const [name, given, plural = 'configmaps'] of WAYS)
  t.test(`${name} (${Object.keys(given).join(', ')}) creates a terminating object again once it has gone`, async t => {
    const ns = await newNamespace()
    const args = { ...given, namespace: ns.name }
    const first = await call(name, args)
    t.equal(first.changed, true, { first })
    const old = await terminate(ns, plural, 'app')

    const { result: check, writes } = await storedBy(() => call(name, args, { check: true }))
    t.strictSame([check.failed, check.changed, writes], [undefined, true, []], { check })
    relay.intercept = async ({ url }) => {
      if (!url.includes('watch=true')) return
      relay.intercept = undefined
      await release(ns, plural, 'app')
    }
    const run = await call(name, args)
    t.strictSame([run.failed, run.changed], [undefined, true], { run })
    const { metadata } = await ns.get(plural, 'app')
    t.strictSame([metadata.uid === old.metadata.uid, metadata.deletionTimestamp], [false, undefined])
    await isUnchanged(t, name, args)
  })

t.test('a Job that is deleted and created runs again', async t => {
  const { name: namespace } = await newNamespace()
  const uids = new Set()
  for (let round = 0; round < 5; round++) {
    await call('k8s', { namespace, definition: job('migrate'), state: 'absent' })
    uids.add((await call('k8s', { namespace, definition: job('migrate') })).result.metadata.uid)
  }
  t.equal(uids.size, 5)
})

t.test('one that stays terminating fails the task, and its finalizers can be removed', async t => {
  const ns = await newNamespace()
  await ns.create('configmaps', settings)
  await terminate(ns, 'configmaps', 'app')
  const withFinalizers = finalizers => ({ ...settings, metadata: { name: 'app', finalizers } })
  const put = (definition, rest) => call('k8s', { namespace: ns.name, definition, wait_timeout: 0, ...rest })
  for (const definition of [settings, withFinalizers(HOLD)]) {
    const { failed, changed, msg } = await put(definition)
    t.strictSame([failed, changed], [true, false])
    matches(t, msg, /is being deleted.*example\.com\/hold/)
  }
  t.equal((await put(configMap('app', { colour: 'blue' }), { state: 'patched' })).changed, true)
  const freed = await put(withFinalizers(null), { wait: true })
  t.strictSame([freed.failed, freed.changed, await ns.get('configmaps', 'app')], [undefined, true, undefined])
})

for (const way of [{ apply: true }, { apply: true, server_side_apply: { field_manager: 'test' } }])
  t.test(`an apply (${Object.keys(way).join(', ')}) that drops its own finalizer lets the deletion finish`, async t => {
    const ns = await newNamespace()
    const put = definition => call('k8s', { namespace: ns.name, definition, wait_timeout: 0, ...way })
    await put({ ...settings, metadata: { name: 'app', finalizers: HOLD } })
    await ns.delete('configmaps', 'app')
    t.strictSame([(await put(settings)).failed, await ns.get('configmaps', 'app')], [undefined, undefined])
  })

t.test('a terminating object that is sent back without its finalizers is deleted', async t => {
  const ns = await newNamespace()
  await ns.create('configmaps', settings)
  const definition = await terminate(ns, 'configmaps', 'app')
  delete definition.metadata.finalizers
  const { failed } = await call('k8s', { definition, force: true, wait_timeout: 0 })
  t.strictSame([failed, await ns.get('configmaps', 'app')], [undefined, undefined])
})

t.test("a whole manifest whose finalizers would remove none of the object's cannot keep it", async t => {
  const ns = await newNamespace()
  await ns.create('configmaps', { ...settings, metadata: { name: 'app', finalizers: [...HOLD, 'example.com/ours'] } })
  await ns.delete('configmaps', 'app')
  for (const finalizers of [[], ['example.com/ours']]) {
    const definition = { ...settings, metadata: { name: 'app', finalizers } }
    matches(t, (await call('k8s', { namespace: ns.name, definition, wait_timeout: 0 })).msg, /is being deleted/)
  }
})

t.test('what is deleted while a task waits for another of its objects is created again', async t => {
  const ns = await newNamespace()
  const args = { namespace: ns.name, definition: ['app', 'a', 'b', 'c'].map(name => configMap(name)) }
  await call('k8s', args)
  await terminate(ns, 'configmaps', 'app')
  relay.intercept = async ({ url }) => {
    if (!url.includes('watch=true')) return
    relay.intercept = undefined
    await ns.delete('configmaps', 'b')
    await release(ns, 'configmaps', 'app')
  }
  await call('k8s', args)
  t.ok(await ns.get('configmaps', 'b'))
})

t.test(
  'a patched object that is being deleted is not ready, and one that loses its finalizers is not waited for',
  async t => {
    const ns = await newNamespace()
    await ns.create('configmaps', { ...settings, metadata: { name: 'app', finalizers: [...HOLD, 'example.com/ours'] } })
    await ns.delete('configmaps', 'app')
    const args = { kind: 'ConfigMap', name: 'app', namespace: ns.name, wait: true, wait_timeout: 0 }
    const patched = await call('k8s', { ...args, state: 'patched', definition: { data: { colour: 'blue' } } })
    matches(t, patched.msg, /it is being deleted/)
    const freed = await call('k8s_json_patch', { ...args, patch: [{ op: 'remove', path: '/metadata/finalizers/1' }] })
    t.strictSame([freed.failed, freed.changed], [undefined, true])
  },
)

t.test('which manifests remove finalizers', async t => {
  const live = { metadata: { finalizers: ['a/one', 'a/two', 'kubernetes.io/pvc-protection'] } }
  for (const [manifest, expected] of [
    [{ metadata: {} }, false],
    [live, false],
    [{ metadata: { finalizers: ['a/one', 'a/two'] }, spec: {} }, false],
    [{ metadata: { finalizers: ['a/one', 'a/two'] } }, true],
    [{ metadata: { finalizers: ['a/one'] }, spec: {} }, true],
    [{ metadata: { finalizers: [] } }, true],
    [{ metadata: { '$deleteFromPrimitiveList/finalizers': ['a/one'] } }, true],
    [{ spec: { finalizers: [] } }, true],
  ])
    t.equal(removesFinalizers(manifest, live), expected, JSON.stringify(manifest))
})
