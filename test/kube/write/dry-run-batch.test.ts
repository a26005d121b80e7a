import t from 'tap'
import { call, converges, newNamespace, relay, storedBy } from '../../support/cluster.js'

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
  t.match(result, { failed: true, changed: true, msg: /map-1/ })
  t.strictSame(new Set(names(writes)), new Set(['map-0', 'map-1']))
  t.equal(await ns.get('configmaps', 'map-11'), undefined)
})

t.test('an object that is given twice is written twice, in order', async t => {
  const { ns, run } = await converged(8)
  t.match(await run([map(0, { n: 'x' }), ...maps(8)]), { changed: true })
  t.strictSame((await ns.get('configmaps', 'map-0')).data, { n: '0' })
})

t.test('without the right to list, or in a far larger namespace, objects are read singly', async t => {
  const { run } = await converged(40)
  const last = [...maps(10).slice(4), map(38), map(39)]
  t.match(await run(last), { changed: false })
  t.match(reads()[0].url, /limit=16/)
  t.equal(reads().length, 1 + last.length)

  relay.intercept = ({ url }) => (url.includes('limit=') ? { status: 403, body: { message: 'forbidden' } } : undefined)
  t.match(await run(maps(10)), { changed: false, failed: undefined })
})

t.test('what changes after the list was read is still met', async t => {
  const { ns, run } = await converged(8)
  relay.intercept = async ({ method }) => {
    if (method === 'GET') return
    relay.intercept = undefined
    await ns.patch('configmaps', 'map-0', { data: { n: 'drifted' } })
    await ns.create('configmaps', map(8, { n: 'theirs', kept: '' }))
  }
  t.match(await run(maps(9)), { changed: true, failed: undefined })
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
