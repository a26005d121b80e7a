// Random playbooks and outside edits. The judges are the relay's record and the objects themselves.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import { isDeepStrictEqual } from 'node:util'
import fc from 'fast-check'
import t from 'tap'
import { playWith } from '../../src/cli/plan/play-with.js'
import { FatalError } from '../../src/playbook/errors.js'
import { completeOptions } from '../../src/playbook/options.js'
import { api, newNamespace, relay } from '../support/cluster.js'
import { cleanEnv } from '../support/command.js'
import { KINDS, anyTaskOn } from '../support/generators/tasks.js'
import { playOn, project } from '../support/project.js'

/** For a longer search: PLAN_RUNS=200 PLAN_SEED=2 */
const [numRuns, seed] = [Number(process.env.PLAN_RUNS ?? 6), Number(process.env.PLAN_SEED ?? 1)]

const NAMES = ['one', 'two', 'three']
const keyOf = ({ kind, name }) => `${kind}/${name}`
const urlOf = (namespace, kind, name = '') => `${KINDS[kind].replace('*', `namespaces/${namespace}`)}/${name}`

const scenario = fc.subarray(Object.keys(KINDS), { minLength: 1, maxLength: 2 }).chain(kinds => {
  const name = fc.constantFrom(...NAMES)
  const renamed = (task, to) => JSON.parse(JSON.stringify(task).replace(/"it(\\?")/g, `"${to}$1`))
  const task = fc.tuple(anyTaskOn(kinds, false), name).map(pair => renamed(...pair))
  const put = task.filter(({ args }) => args.definition && !args.state)
  const edit = fc.record({
    verb: fc.constantFrom('put', 'put', 'label', 'unlabel', 'delete', 'replace'),
    task: put,
    labels: fc.constantFrom({ a: '1' }, { a: '2' }, { b: '2' }, { other: '1' }),
  })
  const round = fc.record({
    before: fc.array(edit, { maxLength: 2 }),
    // Each declares something, or nothing would be pruned.
    tasks: fc.tuple(put, fc.array(task, { maxLength: 3 })).map(each => each.flat()),
    between: fc.option(fc.array(edit, { minLength: 1, maxLength: 2 }), { freq: 2, nil: [] }),
    adopt: fc.constantFrom(false, false, false, true),
  })
  return fc.record({
    kinds: fc.constant(kinds),
    isApp: fc.constantFrom(true, true, true, false),
    rounds: fc.array(round, { minLength: 3, maxLength: 3 }),
  })
})

async function editFromOutside(namespace, { verb, task: { kind, name, args }, labels }) {
  const url = urlOf(namespace, kind, name)
  const exists = await api('GET', url)
  const isDeleted = exists && ['delete', 'replace'].includes(verb)
  if (isDeleted) await api('DELETE', url)
  if (verb === 'delete') return
  if (!exists || isDeleted) await api('POST', urlOf(namespace, kind), args.definition)
  else if (verb === 'put') await api('PATCH', url, args.definition)
  else await api('PATCH', url, { metadata: { labels: verb === 'label' ? labels : null } })
}

async function objectsIn(namespace, kinds) {
  const places = kinds.flatMap(kind => NAMES.map(name => ({ kind, name })))
  const found = await Promise.all(places.map(({ kind, name }) => api('GET', urlOf(namespace, kind, name))))
  return Object.fromEntries(places.map((place, n) => [keyOf(place), found[n]]))
}

/** What a request that stores something was aimed at. */
function writeOf({ method, url, body }) {
  const [, plural, name = JSON.parse(body).metadata.name] = /namespaces\/[^/]+\/(\w+)(?:\/([^/?]+))?/.exec(url)
  return { method, key: keyOf({ kind: Object.keys(KINDS).find(kind => KINDS[kind].endsWith(`/${plural}`)), name }) }
}

const NOT_WRITTEN =
  /^(status|metadata\/(uid|resourceVersion|generation|creationTimestamp|managedFields|annotations\/\w+\.kubernetes\.io))\b/

/** Each value by its path. An item of a list goes by its name. */
function leavesOf(value, path = []) {
  if (NOT_WRITTEN.test(path.join('/')) || value === undefined) return {}
  if (typeof value !== 'object' || value === null) return { [path.join('/')]: value }
  const stepTo = (key, item) => (Array.isArray(value) && item.name ? `name=${item.name}` : key)
  return Object.assign({}, ...Object.entries(value).map(([key, item]) => leavesOf(item, [...path, stepTo(key, item)])))
}

function assertWithinPlan({ plan, writes, before, after, isFinished }) {
  const planned = Object.fromEntries(plan.clusters.flatMap(each => each.objects).map(each => [keyOf(each), each]))
  for (const { method, key } of writes) {
    const isAllowed = { POST: /create|transient/, DELETE: /delete|recreate|transient/ }[method] ?? /./
    const isIdle = ['PUT', 'PATCH'].includes(method) && isDeepStrictEqual(leavesOf(before[key]), leavesOf(after[key]))
    assert.ok(isIdle || isAllowed.test(planned[key]?.action ?? ''), `${method} ${key} is not in the plan`)
  }
  for (const key of Object.keys(before)) {
    const [old, next, reviewed] = [before[key], after[key], planned[key]?.diff.after].map(each => leavesOf(each))
    // Someone may have made a planned object just as the plan would. Then all of it was reviewed.
    const isSame = !planned[key]?.states && before[key] && before[key].metadata.uid === after[key]?.metadata.uid
    for (const path of Object.keys({ ...old, ...next }).filter(each => old[each] !== next[each])) {
      const isListed = planned[key]?.fields.some(field => `${path}/`.startsWith(`${field.path.join('/')}/`))
      assert.ok(isSame ? isListed : planned[key], `${key}: ${path} is not in the plan`)
      const isUnshown = /^\((unknown|hidden)/.test(reviewed[path] ?? reviewed[path.replace(/\/\d+$/, '')])
      if (isFinished && !isUnshown) assert.equal(next[path], reviewed[path], `${key}: ${path} is not as reviewed`)
    }
  }
}

const tally = { undisturbed: 0, disturbed: 0, refused: 0, writes: 0, pruned: 0, spared: 0 }

async function verify({ kinds, isApp, rounds }) {
  const { name: namespace } = await newNamespace()
  const owned = new Set()
  for (const { before: earlier, tasks, between, adopt } of rounds) {
    // Only a task that needs its object to be there may fail.
    const steps = tasks.map(({ module, args }) => ({
      [module]: { ...args, namespace },
      ignore_errors: module !== 'k8s',
    }))
    const { folder, at } = project({ 'play.yml': [playOn('localhost', ...steps)] })
    const env = { ...cleanEnv, ANSIBLE_CONFIG: folder, KUBECONFIG: relay.kubeconfig }
    const app = isApp ? { app: `${namespace}/random`, prune: '', adopt } : {}
    const run = async (flags, check) => {
      relay.requests.length = 0
      const options = completeOptions({ playbooks: [at('play.yml')], env, check })
      const status = await playWith({ ...app, ...flags }, options, () => undefined).catch(error => {
        if (error instanceof FatalError) return error.message
        throw error
      })
      const writes = relay.requests.filter(request => request.stores).map(writeOf)
      return { status, writes: writes.filter(({ key }) => check || !key.startsWith('ConfigMap/trueup-app.')) }
    }

    for (const edit of earlier) await editFromOutside(namespace, edit)
    const forecast = await run({ 'save-plan': at('plan.json') }, true)
    assert.deepEqual(forecast.writes, [], 'making a plan stores nothing')
    if (forecast.status !== 0) continue
    for (const edit of between) await editFromOutside(namespace, edit)
    const before = await objectsIn(namespace, kinds)
    const { status, writes } = await run({ plan: at('plan.json') }, false)
    const after = await objectsIn(namespace, kinds)

    if (!between.length) assert.equal(status, 0, `an undisturbed plan applies: ${status}`)
    const plan = JSON.parse(fs.readFileSync(at('plan.json'), 'utf8'))
    assertWithinPlan({ plan, writes, before, after, isFinished: status === 0 })
    for (const key of Object.keys(before)) {
      const [old, next] = [before[key]?.metadata.uid, after[key]?.metadata.uid]
      if (tasks.some(task => keyOf(task) === key)) {
        if (isApp && next && (next !== old || adopt)) owned.add(next)
      } else if (old !== next) {
        assert.ok(owned.has(old), `${key} was pruned, and is not the app's`)
        tally.pruned++
      } else if (isApp && old && !owned.has(old)) tally.spared++
    }
    tally[between.length ? (status === 0 ? 'disturbed' : 'refused') : 'undisturbed']++
    tally.writes += writes.length
  }
}

t.test('an apply stays within its plan, an undisturbed plan applies, and only what is owned is pruned', async t => {
  await fc.assert(fc.asyncProperty(scenario, verify), { seed, numRuns, includeErrorInReport: true, endOnFailure: true })
  t.comment(JSON.stringify(tally))
  t.strictSame(
    Object.keys(tally).filter(outcome => !tally[outcome]),
    [],
    'every outcome was met',
  )
})
