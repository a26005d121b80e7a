import { text } from 'node:stream/consumers'
import t from 'tap'
import { matches } from '../../support/assertions.js'
import { call, newNamespace, relay } from '../../support/cluster.js'
import { configMap, deployment } from '../../support/objects.js'

const ns = await newNamespace()
const put = (definition, rest) => call('k8s', { namespace: ns.name, definition, ...rest })
const onFirstWrite = fault => {
  relay.intercept = (request, forward) => {
    if (!request.stores) return undefined
    relay.intercept = undefined
    return fault(forward)
  }
}
const landThenDrop = async forward => {
  await text(await forward())
  return 'drop'
}

t.test("another writer's edit between the read and the write is not our change", async t => {
  await put(configMap('raced'))
  onFirstWrite(() => ns.patch('configmaps', 'raced', { data: { theirs: 'x' } }).then(() => undefined))
  // The server drops an empty map, so only a write shows that this changes nothing.
  const unsure = { ...configMap('raced'), binaryData: {} }
  matches(t, await put(unsure), { changed: false, result: { data: { theirs: 'x' } } })
  t.equal(relay.requests.filter(request => request.method === 'PATCH').length, 2)
})

t.test('nor is the controller annotating a new Deployment', async t => {
  for (const name of ['a', 'b', 'c', 'd', 'e']) {
    await put(deployment(name))
    t.equal((await put(deployment(name))).changed, false)
  }
})

t.test('an object that someone else created meanwhile is updated', async t => {
  onFirstWrite(() => ns.create('configmaps', configMap('twin')).then(() => undefined))
  matches(t, await put(configMap('twin')), { changed: false, method: 'update' })
})

t.test('a write whose answer was lost still counts, once', async t => {
  for (const [colour, rest] of [['red'], ['blue'], ['blue', { state: 'absent' }]]) {
    onFirstWrite(landThenDrop)
    t.equal((await put(configMap('lost', { colour }), rest)).changed, true)
    t.equal((await ns.get('configmaps', 'lost'))?.data.colour, rest ? undefined : colour)
  }
})

t.test('an object that the server names is never sent twice', async t => {
  onFirstWrite(landThenDrop)
  t.ok((await put({ ...configMap(), metadata: { generateName: 'once-' } })).failed)
  t.equal((await ns.get('configmaps')).items.filter(item => item.metadata.name.startsWith('once-')).length, 1)
})

t.test('a 429 or a 503 is retried', async t => {
  for (const status of [429, 503]) {
    onFirstWrite(() => ({ status }))
    matches(t, await put(configMap(`busy-${status}`)), { changed: true, method: 'create' })
  }
})

t.test("the user's own resourceVersion is not overruled", async t => {
  const { metadata } = (await put(configMap('pinned'))).result
  await put(configMap('pinned', { colour: 'green' }))
  matches(t, await put({ ...configMap('pinned'), metadata }), { failed: true, status: 409 })
})

t.test('a name cannot alter the address', async t => {
  for (const name of ['../secrets', 'a/b', '..', 'a%2Fb'])
    matches(t, await put(configMap(name), { state: 'absent' }), { failed: true, msg: /cannot be a name/ })
  const role = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'Role', metadata: { name: '-a b?dryRun=All#é' } }
  t.strictSame([(await put(role)).changed, (await put(role)).changed], [true, false])
})
