import fc from 'fast-check'
import t from 'tap'
import { applyJsonPatch, checkJsonPatch } from '../../../../src/kube/object/merge/json-patch.js'
import { api, call, newNamespace, uniqueName } from '../../../support/cluster.js'
import { eventually } from '../../../support/command.js'
import { crd } from '../../../support/objects.js'

t.test('a malformed operation is refused by its number', async t => {
  const fine = { op: 'test', path: '/a', value: null }
  t.throws(() => checkJsonPatch([fine, { op: 'add', path: '/a' }]), /Operation 2 .* needs a 'value'/)
  t.throws(() => checkJsonPatch([{ op: 'constructor', path: '/a' }]), /needs an 'op'/)
  t.throws(() => checkJsonPatch([{ op: 'remove', path: 'spec.a' }]), /'path' that starts with \//)
  t.throws(() => checkJsonPatch([{ op: 'move', path: '/a' }]), /'from'/)
})

t.test('any key is data, and the original is left alone', async t => {
  const original = Object.freeze({ a: Object.freeze({}) })
  const patched = applyJsonPatch(original, [
    { op: 'add', path: '/a/__proto__', value: { x: 1 } },
    { op: 'add', path: '/a/b~1c~01', value: 2 },
  ])
  t.equal(JSON.stringify(patched), '{"a":{"__proto__":{"x":1},"b/c~1":2}}')
})

t.test('random patches come out as they do on the server', async t => {
  const [ns, group] = [await newNamespace(), `${uniqueName()}.example.com`]
  await call('k8s', { definition: crd(group) })
  t.teardown(() => api('DELETE', `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/kettles.${group}`))
  const url = `/apis/${group}/v1/namespaces/${ns.name}/kettles`
  const spec = { a: 1, list: [1, { a: 2 }, [3]], map: { a: 'x', 'b/c': [] } }
  const body = { apiVersion: `${group}/v1`, kind: 'Kettle', metadata: { name: 'k' }, spec }
  const kettle = await eventually(() => api('POST', url, body).catch(() => undefined))

  const places =
    'a a/b new new/a list list/0 list/1/a list/2/0 list/3 list/4 list/- list/-1 list/-4 list/a map map/a map/b~1c/0'
  const pointer = fc.constantFrom(...places.split(' ').map(place => `/spec/${place}`))
  const operation = fc.record({
    op: fc.constantFrom('add', 'remove', 'replace', 'move', 'copy', 'test'),
    path: pointer,
    from: pointer,
    value: fc.constantFrom(1, 'x', null, [], { a: 2 }),
  })
  for (const patch of fc.sample(fc.array(operation, { minLength: 1, maxLength: 2 }), {
    seed: 4,
    numRuns: Number(process.env.RUNS ?? 200),
  })) {
    const theirs = await api('PATCH', `${url}/k?dryRun=All`, patch).then(
      answer => answer.spec,
      () => 'refused',
    )
    const ours = await Promise.resolve()
      .then(() => applyJsonPatch(kettle, patch).spec)
      .catch(() => 'refused')
    t.strictSame(ours, theirs, JSON.stringify(patch))
  }
})
