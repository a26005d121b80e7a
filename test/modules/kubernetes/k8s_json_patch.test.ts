import t from 'tap'
import { matches } from '../../support/assertions.js'
import { call, converges, newNamespace, relay } from '../../support/cluster.js'
import { configMap, deployment, secret } from '../../support/objects.js'

const ns = await newNamespace()
async function patcherOf(plural, object) {
  await ns.create(plural, object)
  return (patch, rest) => ({ kind: object.kind, namespace: ns.name, name: object.metadata.name, patch, ...rest })
}

t.test('patches, and waits for the outcome', async t => {
  const args = await patcherOf('deployments', deployment('web'))
  const patch = [{ op: 'replace', path: '/spec/replicas', value: 1 }]
  const run = await converges(t, 'k8s_json_patch', args(patch, { wait: true }))
  matches(t, run, {
    duration: Number,
    result: { status: { availableReplicas: 1 } },
    diff: { after: { spec: { replicas: 1 } } },
  })

  const never = { wait: true, wait_timeout: 0, wait_condition: { type: 'Never' } }
  const late = await call('k8s_json_patch', args([{ ...patch[0], value: 0 }], never))
  matches(t, late, { failed: true, changed: true, msg: /Timed out/ })
})

t.test('a patch that does not apply names the operation, in check mode too', async t => {
  const args = await patcherOf('configmaps', configMap('bad'))
  const fine = { op: 'add', path: '/data/a', value: 'b' }
  const cases = [
    [args([fine, { op: 'remove', path: '/data/b' }]), /operation 2 .*remove \/data\/b.*nothing to remove/],
    [args([{ op: 'test', path: '/data/colour', value: 'blue' }]), /the value there is different/],
    [args([{ ...fine, path: '/metadata/labels/a' }]), /no mapping or list at \/metadata\/labels/],
    [args([{ op: 'replace', path: '/data/colour' }]), /needs a 'value'/],
    [args([fine, { op: 'replace', path: '/metadata/resourceVersion', value: '1' }]), /has been modified/],
    [args([fine], { name: 'nope' }), /not found/],
  ]
  for (const [given, msg] of cases)
    for (const check of [true, false])
      matches(t, await call('k8s_json_patch', given, { check }), { failed: true, changed: false, msg })
  t.strictSame((await ns.get('configmaps', 'bad')).data, { colour: 'red' })
})

t.test('hidden fields and Secret values stay out of sight', async t => {
  const args = await patcherOf('secrets', secret('keys', { a: 'first-value' }))
  const patch = [{ op: 'replace', path: '/data/a', value: btoa('second-value') }]
  const run = await converges(
    t,
    'k8s_json_patch',
    args(patch, { hidden_fields: ['metadata.managedFields'], wait: true }),
  )
  t.strictSame([run.result.metadata.managedFields, run.result.data.a], [undefined, patch[0].value])
  t.strictSame([run.diff.before.data, run.diff.after.data], [{ a: '(hidden: old)' }, { a: '(hidden: new)' }])

  await ns.patch('secrets', 'keys', { metadata: { annotations: { 'a.b/c': 'old' } } })
  const note = [{ op: 'add', path: '/metadata/annotations', value: { 'a.b/c': 'd' } }]
  const unseen = await call(
    'k8s_json_patch',
    args(note, { hidden_fields: ['metadata.annotations[a.b/c]', 'metadata.managedFields'] }),
  )
  matches(t, unseen, { changed: false, diff: undefined, warnings: [/only inside hidden_fields/] })
  t.strictSame((await ns.get('secrets', 'keys')).metadata.annotations, note[0].value)
})

const append = [{ op: 'add', path: '/spec/template/spec/containers/0/args/-', value: 'b' }]
const argsOf = async name => (await ns.get('deployments', name)).spec.template.spec.containers[0].args

for (const fault of ['lost answer', 'lost request', 'conflict']) {
  t.test(`after a ${fault} and another writer's edit, an append lands once`, async t => {
    const name = fault.replace(' ', '-')
    const args = await patcherOf('deployments', deployment(name, { args: ['a'] }))
    relay.intercept = async ({ method }, forward) => {
      if (method !== 'PATCH') return undefined
      relay.intercept = undefined
      if (fault === 'lost answer') (await forward()).resume()
      await ns.patch('deployments', name, { metadata: { labels: { a: 'b' } } })
      return fault === 'conflict' ? undefined : { status: 504 }
    }
    matches(t, await call('k8s_json_patch', args(append)), { changed: true, failed: undefined })
    t.strictSame(await argsOf(name), ['a', 'b'])
  })
}

t.test('an unconfirmed patch fails, and is not sent again', async t => {
  const args = await patcherOf('deployments', deployment('unconfirmed', { args: ['a'] }))
  relay.intercept = async ({ method }) => {
    if (method !== 'PATCH') return undefined
    await ns.patch('deployments', 'unconfirmed', [{ ...append[0], value: 'c' }])
    return { status: 504 }
  }
  matches(t, await call('k8s_json_patch', args(append)), { failed: true, msg: /does not show whether it was applied/ })
  t.strictSame(await argsOf('unconfirmed'), ['a', 'c'])
})
