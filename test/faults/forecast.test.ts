import fc from 'fast-check'
import t from 'tap'
import { tally, verifyForecast } from '../support/forecast.js'
import { THEMES } from '../support/generators/rules.js'
import { KINDS, anyTaskOn } from '../support/generators/tasks.js'
import { configMap, service } from '../support/objects.js'

/** For a longer search: FORECAST_RUNS=1000 FORECAST_SEED=2 */
const [numRuns, seed] = [Number(process.env.FORECAST_RUNS ?? 32), Number(process.env.FORECAST_SEED ?? 1)]

function scenarioOf(task, maxLength, more) {
  const some = most => fc.array(task, { maxLength: most, size: 'max' })
  // Doing a task twice is what most often finds nothing to change.
  const tasks = fc
    .tuple(some(maxLength), fc.boolean())
    .map(([list, twice]) => (twice ? list.flatMap(each => [each, each]) : list))
  return fc.record({ history: fc.option(some(4), { freq: 4 }), tasks }).map(scenario => ({ ...scenario, ...more }))
}

const someKinds = fc.subarray(Object.keys(KINDS), { minLength: 1, maxLength: 2 })
const plainObjects = fc
  .tuple(someKinds, fc.constantFrom(false, false, false, true))
  .chain(([kinds, isServerSide]) => scenarioOf(anyTaskOn(kinds, isServerSide), 8, { isExact: true }))

// Each with its share of the runs.
const SCENARIOS: [string, object, number][] = [
  ['plain objects', plainObjects, 0.35],
  ...Object.entries(THEMES).map(([name, { task, share, length }]) => [name, scenarioOf(task, length), share]),
]

for (const [name, scenario, share] of SCENARIOS) {
  t.test(`${name}: what is verified happens, a check fails only where the run does, and it writes nothing`, async t => {
    const options = { seed, numRuns: Math.ceil(numRuns * share), includeErrorInReport: true }
    await t.resolves(
      fc.assert(
        fc.asyncProperty(scenario, async each => {
          await verifyForecast(each)
        }),
        options,
      ),
    )
    t.comment(`So far: ${JSON.stringify(tally)}`)
  })
}

t.test('every outcome was common, and so was a verified one', async t => {
  const { ok, changed, failed, verified, estimated, unknown } = tally
  t.ok(ok > numRuns / 2 && changed > numRuns / 2 && failed > 0, JSON.stringify(tally))
  t.ok(verified > (estimated + unknown) / 10)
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
  t.test(name, t => t.resolves(verifyForecast({ history: null, tasks, isExact: true })))

t.test('a node port that a dry run allocated is not sent back for a stored Service', t => {
  const tasks = [ported([web], 'NodePort'), ported([tls, web], 'NodePort'), ported([tls, web], 'NodePort')]
  return t.resolves(verifyForecast({ history: [ported([web])], tasks, isExact: true }))
})
