import { setTimeout as sleep } from 'node:timers/promises'
import once from 'lodash/once.js'
import t from 'tap'
import { writeBatch } from '../../../src/kube/write/batch.js'
import { matches } from '../../support/assertions.js'
import { call, converges, newNamespace, relay, storedBy } from '../../support/cluster.js'
import { service } from '../../support/objects.js'

const map = (n, data = { n: `${n}` }) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: `map-${n}` }, data })
const maps = count => Array.from({ length: count }, (_, n) => map(n))
const reads = () => relay.requests.filter(({ method, url }) => method === 'GET' && url.includes('/configmaps'))
const names = writes => writes.map(write => write.match(/map-\d+/)?.[0])

async function converged(count, more = {}) {
  const ns = await newNamespace()
  const run = (definition, options) => call('k8s', { namespace: ns.name, definition, ...more }, options)
  await run(maps(count))
  relay.requests.length = 0
  return { ns, run }
}

for (const more of [{}, { apply: true }, { apply: true, server_side_apply: { field_manager: 'm' } }]) {
  t.test(`one list reads many objects, and only what differs is written: ${JSON.stringify(more)}`, async t => {
    const { ns, run } = await converged(12, more)
    const again = await storedBy(() => run(maps(12)))
    t.strictSame([again.result.changed, again.writes, reads().length], [false, [], 1])
    t.strictSame(again.result.result.results[3].result, await ns.get('configmaps', 'map-3'))

    const edited = maps(12)
      .with(9, map(9, { n: 'x' }))
      .with(2, map(2, { n: 'x' }))
    const { result, writes } = await storedBy(() => run(edited))
    t.strictSame(names(writes), ['map-2', 'map-9'])
    t.strictSame(
      result.result.results.flatMap((each, n) => (each.changed ? [n] : [])),
      [2, 9],
    )
    await converges(t, 'k8s', { namespace: ns.name, definition: maps(14), ...more })
  })
}

t.test('a failure still stops the objects after it', async t => {
  const { ns, run } = await converged(10)
  const edited = [
    map(0, { n: 'x' }),
    map(1, { 'no key': '' }),
    ...maps(12)
      .slice(2)
      .with(0, map(2, { n: 'x' })),
  ]
  const { result, writes } = await storedBy(() => run(edited))
  matches(t, result, { failed: true, changed: true, msg: /map-1/ })
  t.strictSame(new Set(names(writes)), new Set(['map-0', 'map-1']))
  t.equal(await ns.get('configmaps', 'map-11'), undefined)
})

t.test('an object that is given twice is written twice, in order', async t => {
  const { ns, run } = await converged(8)
  matches(t, await run([map(0, { n: 'x' }), ...maps(8)]), { changed: true })
  t.strictSame((await ns.get('configmaps', 'map-0')).data, { n: '0' })
})

t.test('without the right to list, or in a far larger namespace, objects are read singly', async t => {
  const { run } = await converged(40)
  const last = [...maps(10).slice(4), map(38), map(39)]
  matches(t, await run(last), { changed: false })
  matches(t, reads()[0].url, /limit=16/)
  t.equal(reads().length, 1 + last.length)

  relay.intercept = ({ url }) => (url.includes('limit=') ? { status: 403, body: { message: 'forbidden' } } : undefined)
  matches(t, await run(maps(10)), { changed: false, failed: undefined })
})

t.test('what changes after the list was read is still met', async t => {
  const { ns, run } = await converged(8)
  relay.intercept = async ({ method }) => {
    if (method === 'GET') return
    relay.intercept = undefined
    await ns.patch('configmaps', 'map-0', { data: { n: 'drifted' } })
    await ns.create('configmaps', map(8, { n: 'theirs', kept: '' }))
  }
  // The server drops an empty map, so the list alone cannot show that map-0 needs no change.
  matches(t, await run(maps(9).with(0, { ...map(0), binaryData: {} })), { changed: true, failed: undefined })
  t.strictSame((await ns.get('configmaps', 'map-0')).data, { n: '0' })
  t.strictSame((await ns.get('configmaps', 'map-8')).data, { n: '8', kept: '' })
})

t.test("a warning stays with its object's result", async t => {
  const { run } = await converged(8)
  const { result } = await run(maps(8).with(5, { ...map(5), dta: {} }))
  t.strictSame(
    result.results.flatMap((each, n) => (each.warnings ? [n] : [])),
    [5],
  )
})

/** A batch whose writes take as many milliseconds as the digit in their name, and fail if it ends in `!`. */
async function fakeBatch(items, options = {}, last?) {
  const [begun, results] = [[], []]
  let [running, most] = [0, 0]
  const write = async (_cluster, item) => {
    begun.push(item)
    most = Math.max(most, ++running)
    await sleep(Number(item[1]))
    running--
    if (item.endsWith('!')) throw new Error(item)
    return item
  }
  try {
    for await (const result of writeBatch(undefined, items, { write, ...options })) {
      results.push(result)
      if (result === last) break
    }
  } catch (error) {
    results.push(`threw ${error.message}`)
  }
  return { begun: begun.join(' '), results: results.join(' '), most }
}

t.test('items go one at a time, until one fails or the caller leaves', async t => {
  t.strictSame(await fakeBatch(['b9', 'a1', 'b1!', 'a2']), { begun: 'b9 a1 b1!', results: 'b9 a1 threw b1!', most: 1 })
  t.strictSame(await fakeBatch(['b9', 'a1', 'a2'], {}, 'a1'), { begun: 'b9 a1', results: 'b9 a1', most: 1 })
})

t.test('a group goes together, reports all its successes in order, and its failure stops the next', async t => {
  const options = { grouping: { nameOf: item => item[0], concurrency: () => 2 } }
  t.strictSame(await fakeBatch(['29', '21!', '22', '11'], options), {
    begun: '29 21! 22',
    results: '29 22 threw 21!',
    most: 2,
  })
})

const apply = (ns, objects, options) => {
  const content = { apiVersion: 'template.openshift.io/v1', kind: 'Template', objects }
  return call('oc_process', { namespace: ns.name, content }, options)
}
const allEdited = count => maps(count).map((_, n) => map(n, { n: 'x' }))

t.test('validation goes all at once, and then each object takes one request', async t => {
  const ns = await newNamespace()
  for (const objects of [maps(10), allEdited(10)]) {
    relay.requests.length = 0
    // No dry run is answered until all have arrived.
    let resolve
    const allArrived = new Promise(done => (resolve = done))
    relay.intercept = ({ url }) => {
      if (relay.requests.filter(each => each.url.includes('dryRun')).length === 10) resolve()
      return url.includes('dryRun') ? allArrived : undefined
    }
    const { result, writes } = await storedBy(() => apply(ns, objects))
    t.strictSame([result.changed, result.failed, writes.length, reads().length], [true, undefined, 10, 1])
    const stored = relay.requests.filter(each => each.stores).map(({ url, body }) => url + body)
    t.strictSame(names(stored).sort(), names(objects.map(each => each.metadata.name)))
  }
})

t.test('validation names every refused object, in order, and nothing is written', async t => {
  const objects = maps(10)
    .with(2, map(2, { 'no key': '' }))
    .with(7, map(7, { 'no key': '' }))
  const ns = await newNamespace()
  const { result, writes } = await storedBy(() => apply(ns, objects))
  t.strictSame([result.failed, result.changed, writes], [true, false, []])
  matches(t, result.msg, /^Nothing was changed\. ConfigMap \S*map-2: .*\nConfigMap \S*map-7: /)
})

t.test('a refusal is lifted by an earlier object, and not by a later one', async t => {
  const ns = await newNamespace()
  await apply(ns, [service('old', { type: 'NodePort' })])
  const { ports } = (await ns.get('services', 'old')).spec
  const [frees, takes] = [service('old', { type: 'ClusterIP' }), service('new', { type: 'NodePort', ports })]
  relay.intercept = ({ method, stores }) =>
    method === 'POST' && !stores
      ? { status: 422, body: { kind: 'Status', message: 'provided port is already allocated' } }
      : undefined
  matches(t, (await apply(ns, [takes, frees])).msg, /^Nothing was changed.*already allocated/)
  const result = await apply(ns, [frees, takes])
  t.strictSame([result.changed, result.msg], [true, undefined])
})

for (const [name, write] of [
  ['oc_process', apply],
  ['k8s', (ns, definition) => call('k8s', { namespace: ns.name, definition, apply: true })],
]) {
  t.test(`${name} meets what changes between the dry runs and the writes`, async t => {
    const ns = await newNamespace()
    await write(ns, maps(4))
    const meddle = once(async () => {
      await ns.patch('configmaps', 'map-1', { data: { kept: '' } })
      await ns.delete('configmaps', 'map-2')
      await ns.create('configmaps', map(4, { n: 'theirs', kept: '' }))
    })
    relay.intercept = ({ stores }) => (stores ? meddle() : undefined)
    t.equal((await write(ns, allEdited(5))).failed, undefined)
    const data = await Promise.all([1, 2, 4].map(async n => (await ns.get('configmaps', `map-${n}`)).data))
    t.strictSame(data, [{ n: 'x', kept: '' }, { n: 'x' }, { n: 'x', kept: '' }])
  })
}

t.test('a prefetched read never stands for a would-be object, whose node port a dry run allocated', async t => {
  const { ns, run } = await converged(4)
  await run(service('web'))
  await run(service('web', { type: 'NodePort' }), { check: 'forecast' })
  relay.requests.length = 0
  const edited = service('web', { type: 'NodePort', selector: { app: 'web' } })
  matches(t, await run([...maps(4), edited], { check: 'forecast' }), { changed: true, failed: undefined })
  const sent = relay.requests.filter(({ method, url }) => method !== 'GET' && url.includes('/services/web'))
  t.ok(sent.length > 0)
  t.strictSame(
    sent.filter(({ body }) => body.includes('"nodePort"')),
    [],
  )
  t.equal((await ns.get('services', 'web')).spec.type, 'ClusterIP')
})
