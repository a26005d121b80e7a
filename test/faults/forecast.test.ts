import { isDeepStrictEqual } from 'node:util'
import fc from 'fast-check'
import omit from 'lodash/omit.js'
import t from 'tap'
import { api, call, storedBy, uniqueName } from '../support/cluster.js'
import { configMap, service } from '../support/objects.js'
import { KINDS, anyTaskOn } from '../support/random-tasks.js'

/** For a longer search: FORECAST_RUNS=500 FORECAST_SEED=2 */
const [numRuns, seed] = [Number(process.env.FORECAST_RUNS ?? 20), Number(process.env.FORECAST_SEED ?? 1)]
const MOVING = ['status', 'metadata.resourceVersion', 'metadata.generation', 'metadata.managedFields']

/** What the server holds of a task's object, less what moves by itself. */
async function stored(namespace, { kind, name, args }) {
  const object = await api('GET', `${KINDS[kind].replace('*', `namespaces/${namespace}`)}/${name}`)
  const owned = object?.metadata.managedFields?.find(({ operation }) => operation === 'Apply')?.fieldsV1
  return [object && omit(object, MOVING), args.server_side_apply && owned]
}

const verdictOf = ({ failed, changed }) => (failed ? 'failed' : changed ? 'changed' : 'ok')
const tally = { ok: 0, changed: 0, failed: 0 }

/** `history` is what really ran before. With none, even the namespace is only forecast. */
async function holds({ history, tasks }) {
  const namespace = uniqueName()
  const perform = ({ module, args }, check) => call(module, { namespace, ...args }, { check })
  const makeNamespace = check => call('k8s', { kind: 'Namespace', name: namespace }, { check })
  if (history) await makeNamespace()
  for (const task of history ?? []) await perform(task)

  const forecasts = []
  const { writes } = await storedBy(async () => {
    await makeNamespace('forecast')
    for (const task of tasks) forecasts.push(await perform(task, 'forecast'))
  })
  if (writes.length) throw new Error(`Check mode sent ${writes[0]}.`)

  await makeNamespace()
  for (const [index, task] of tasks.entries()) {
    const before = await stored(namespace, task)
    const result = await perform(task)
    const differs = !isDeepStrictEqual(before, await stored(namespace, task))
    const [forecast, verdict] = [forecasts[index], result].map(verdictOf)
    const fault = text =>
      new Error(
        `Task ${index}: ${text}. ${JSON.stringify([forecasts[index], result].map(each => each.msg ?? each.diff))}`,
      )
    if (result.changed !== differs) throw fault(`${verdict}, though the object ${differs ? 'differs' : 'is the same'}`)
    if (forecast !== verdict) throw fault(`${forecast} was forecast, and ${verdict} came`)
    tally[verdict]++
  }
}

const someKinds = fc.subarray(Object.keys(KINDS), { minLength: 1, maxLength: 2 })
const scenario = fc.tuple(someKinds, fc.constantFrom(false, false, false, true)).chain(([kinds, isServerSide]) => {
  const some = maxLength => fc.array(anyTaskOn(kinds, isServerSide), { maxLength, size: 'max' })
  // Doing a task twice is what most often finds nothing to change.
  const tasks = fc
    .tuple(some(8), fc.boolean())
    .map(([list, twice]) => (twice ? list.flatMap(each => [each, each]) : list))
  return fc.record({ history: fc.option(some(4), { freq: 3 }), tasks })
})

t.test('the forecast equals the run, changed means that the object differs, and checking writes nothing', async t => {
  await t.resolves(fc.assert(fc.asyncProperty(scenario, holds), { seed, numRuns, includeErrorInReport: true }))
  t.ok(tally.ok > numRuns && tally.changed > numRuns, `both outcomes were common: ${JSON.stringify(tally)}`)
})

const put = (definition, how) => ({ kind: definition.kind, name: 'it', module: 'k8s', args: { definition, ...how } })
const [web, tls] = [
  { name: 'web', port: 80 },
  { name: 'tls', port: 443 },
]
const ported = (ports, type) => put(service('it', { ports, type }))
const applied = data => put(configMap('it', data), { apply: true, server_side_apply: { field_manager: 'test' } })

// What longer searches have found.
for (const [name, tasks] of Object.entries({
  'node ports go with their type': [ported([tls, web], 'NodePort'), ported([web], 'ClusterIP'), ported([web, tls])],
  'a patch puts a new item first': [ported([web]), ported([tls]), ported([tls, web])],
  'an apply that only takes ownership': [put(configMap('it', { a: '1' })), applied({ a: '1' }), applied({ a: '1' })],
  'an apply prunes past another write': [
    applied({ a: '1' }),
    put(configMap('it', { b: '1' })),
    applied({}),
    put(configMap('it', { a: '1' })),
  ],
}))
  t.test(name, t => t.resolves(holds({ history: null, tasks })))

t.test('a made-up node port is not sent back for a stored Service', t => {
  const tasks = [ported([web], 'NodePort'), ported([tls, web], 'NodePort'), ported([tls, web], 'NodePort')]
  return t.resolves(holds({ history: [ported([web])], tasks }))
})
