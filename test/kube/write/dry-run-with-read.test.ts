import { buffer } from 'node:stream/consumers'
import t from 'tap'
import { matches } from '../../support/assertions.js'
import { call, converges, newNamespace, relay, storedBy } from '../../support/cluster.js'
import { folderWith, recapOf, trueup } from '../../support/command.js'
import { refusal } from '../../support/servers/relay.js'

/** The server drops the empty map, so a read alone cannot show that the object needs no change. */
const map = (data, name = 'map') => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, data, binaryData: {} })
const isTrial = ({ url }) => url.includes('dryRun')
const isRead = ({ method, url }) => method === 'GET' && url.includes('/configmaps/')

/** `run` follows a task that changed nothing, as the tasks of a rerun do. */
async function rerunning(more = {}) {
  const ns = await newNamespace()
  const argsFor = definition => ({ namespace: ns.name, definition, ...more })
  await call('k8s', argsFor([map({ n: '1' }), map({}, 'other')]))
  const run = async (definition, { intercept, ...options } = {}) => {
    await call('k8s', argsFor(map({}, 'other')))
    relay.requests.length = 0
    relay.intercept = intercept
    const outcome = await storedBy(() => call('k8s', argsFor(definition), options))
    relay.intercept = undefined
    return outcome
  }
  return { ns, run, argsFor }
}

/** Lets the server answer one request, makes an edit, and only then lets it have the other. */
function editingBetween(isFirst, edit) {
  let done
  const edited = new Promise(resolve => (done = resolve))
  let isPast = false
  return async (request, forward) => {
    if (isPast || !isFirst(request)) return edited.then(() => undefined)
    isPast = true
    const response = await forward()
    const body = JSON.parse(await buffer(response))
    done(await edit())
    return { status: response.statusCode, body }
  }
}

for (const more of [{}, { apply: true, server_side_apply: { field_manager: 'm' } }]) {
  t.test(`an object that needs no change takes one round trip: ${JSON.stringify(more)}`, async t => {
    const { ns, run, argsFor } = await rerunning(more)
    for (const check of [false, true]) {
      let arrived
      const bothArrived = new Promise(resolve => (arrived = resolve))
      // Neither request is answered until the other has come.
      const intercept = () => (relay.requests.length === 2 ? arrived() : bothArrived)
      const { result, writes } = await run(map({ n: '1' }), { check, intercept })
      t.strictSame([result.changed, writes, relay.requests.length], [false, [], 2])
      t.strictSame(result.result, await ns.get('configmaps', 'map'))
    }

    for (const definition of [map({ n: '2' }), map({ n: '2' }, 'new')]) {
      const { result, writes } = await run(definition)
      t.strictSame([result.changed, writes.length], [true, 1], 'any other is written')
      t.strictSame((await ns.get('configmaps', definition.metadata.name)).data, { n: '2' })
    }
    await converges(t, 'k8s', argsFor(map({ n: '3' })))
  })
}

t.test('after a change, the next object gets no dry run first', async t => {
  const { run, argsFor } = await rerunning()
  await run(map({ n: '2' }))
  relay.requests.length = 0
  matches(t, await call('k8s', argsFor(map({ n: '3' }))), { changed: true })
  t.strictSame(relay.requests.filter(isTrial), [])
})

t.test("another writer's edit between the two requests is neither missed nor claimed", async t => {
  const { ns, run } = await rerunning()
  const setTo = n => () => ns.patch('configmaps', 'map', { data: { n } })

  const undone = await run(map({ n: '1' }), { intercept: editingBetween(isTrial, setTo('theirs')) })
  t.strictSame([undone.result.changed, (await ns.get('configmaps', 'map')).data], [true, { n: '1' }])

  const forestalled = await run(map({ n: '2' }), { intercept: editingBetween(isRead, setTo('2')) })
  t.equal(forestalled.result.changed, false)

  // The dry run's answer has the content that is then read, but it was made from an older version.
  const overtaken = await run(map({ n: '3' }), { intercept: editingBetween(isTrial, setTo('3')) })
  t.strictSame([overtaken.result.changed, overtaken.writes.length], [false, 1])
})

t.test('a new owner of equal content is stored', async t => {
  const { ns, run } = await rerunning({ apply: true, server_side_apply: { field_manager: 'm' } })
  await ns.create('configmaps', map({ n: '1' }, 'theirs'))
  const { result, writes } = await run(map({ n: '1' }, 'theirs'))
  t.strictSame([result.changed, writes.length], [true, 1])
})

t.test('a dry run that fails is no failure, and hides none', async t => {
  const { run } = await rerunning()
  for (const fault of [refusal(403), refusal(500), 'drop']) {
    const { result } = await run(map({ n: '1' }), { intercept: request => (isTrial(request) ? fault : undefined) })
    t.strictSame([result.failed, result.changed], [undefined, false])
  }
  const intercept = ({ method }) => (method === 'PATCH' ? refusal(403) : undefined)
  matches(t, (await run(map({ n: '1' }), { intercept })).result, { failed: true, msg: /Injected 403/ })
})

t.test("the server's warnings about a write that is left out are still shown", async t => {
  const { run } = await rerunning()
  const { result, writes } = await run({ ...map({ n: '1' }), dataa: {} })
  t.strictSame(writes, [])
  matches(t, result.warnings, [/unknown field "dataa"/])
})

t.test('force always writes, since that is how objects are stored afresh under a new key or version', async t => {
  const { run } = await rerunning({ force: true })
  const many = Array.from({ length: 10 }, (_, n) => map({}, `map-${n}`))
  await run(many)
  for (const definition of [many.slice(0, 1), many]) {
    const { result, writes } = await run(definition)
    t.strictSame([result.changed, writes.length], [false, definition.length])
  }
})

t.test('a dry run whose answer cannot matter holds up neither its task nor the end of the run', async t => {
  const { ns } = await rerunning()
  const never = new Promise(() => {})
  relay.intercept = request => {
    if (request.url.includes('/new')) return isTrial(request) ? never : undefined
    if (request.url.includes('/refused'))
      return isTrial(request) ? { ...refusal(429), headers: { 'retry-after': '30' } } : refusal(403)
    return undefined
  }
  const tasks = ['other', 'new', 'other', 'refused'].map(name => ({
    k8s: { namespace: ns.name, definition: map({}, name) },
  }))
  const cwd = folderWith({ 'play.yml': JSON.stringify([{ hosts: 'localhost', gather_facts: false, tasks }]) })
  const env = { KUBECONFIG: relay.kubeconfig }
  const run = await trueup(['play', 'play.yml'], { cwd, env, timeout: 25_000, killSignal: 'SIGKILL' })
  t.strictSame([run.exitCode, recapOf(run.stdout)], [2, { localhost: { ok: 3, changed: 1, failed: 1 } }])
})
