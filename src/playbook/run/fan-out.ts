import pMap from 'p-map'
import { yieldToEventLoop } from '../../machine/yield.js'
import { mergeHashes } from '../../values/merge.js'
import { toText } from '../../values/text.js'
import { dictOf, isDict, type Dict } from '../../values/value.js'
import { readVarsFiles, varsFilesVary } from '../variables/vars-files.js'
import { notify } from './handlers.js'
import { amount, flag } from './keywords.js'
import type { HostState, Stage } from './state.js'
import type { Attempt } from './task/attempt.js'
import { templarFor } from './task/lookup-context.js'
import { hasFailed, isSet, reported, statusOf, type Facts, type Outcome } from './task/outcome.js'
import { runTask } from './task/task.js'

/** Where in a play some steps run. */
export interface Frame {
  stage: Stage
  /** A block around them has a `rescue`. */
  canRescue?: boolean
  /** They run for hosts that have failed, too. */
  despiteFailure?: boolean
  isHandler?: boolean
}

/** These run for one host however many there are. */
const ONCE_FOR_ALL = ['add_host', 'pause']

/** Runs a task for its hosts, `--forks` at a time. Gives each outcome, and the hosts that go no further. */
export async function runForHosts(
  { task, started, around, templar: first }: Pick<Attempt, 'task' | 'started' | 'around' | 'templar'>,
  hosts: [HostState, ...HostState[]],
  frame: Frame,
): Promise<{ outcomes: [HostState, Outcome][]; failed: HostState[] }> {
  const { stage } = frame
  const { run, play } = stage
  const isOnce = await flag(task, 'run_once', first)
  const runOn = async (host: HostState): Promise<[HostState, Outcome]> => {
    await yieldToEventLoop()
    const variesByHost = varsFilesVary(play)
    if (variesByHost) await readVarsFiles(stage, host, () => templarFor(stage, play, host))
    const attempt: Attempt = {
      run,
      play,
      stage,
      task,
      started,
      host,
      around,
      recipients: isOnce ? hosts : [host],
      templar: host === hosts[0] && !variesByHost ? first : templarFor(stage, task, host, around),
      loopVariables: new Map(),
      position: 0,
      signal: run.options.signal,
      isOutput: false,
      isCensored: false,
    }
    const began = performance.now()
    const outcome = await runTask(attempt)
    await record(attempt, outcome, frame, (performance.now() - began) / 1000)
    return [host, outcome]
  }
  const throttle = (await amount(task, 'throttle', first)) || Infinity
  const concurrency = Math.max(1, Math.floor(Math.min(run.options.forks, throttle)))
  const isSingle = hosts.length === 1 || isOnce || ONCE_FOR_ALL.includes(task.action)
  const outcomes = isSingle ? [await runOn(hosts[0])] : await pMap(hosts, runOn, { concurrency })

  const failed = outcomes.filter(([, outcome]) => hasFailed(outcome.result) && !outcome.isIgnored).map(([host]) => host)
  if (failed.length === 0) return { outcomes, failed }
  const allowed = (await amount(play, 'max_fail_percentage', first)) ?? 100
  const isTooMany = stage.batch.filter(host => host.failed).length * 100 > allowed * stage.batch.length
  const stopsAll = isTooMany || ((await flag(task, 'any_errors_fatal', first)) ?? run.options.settings.anyErrorsFatal)
  if (!frame.canRescue) for (const host of stopsAll ? stage.batch : isOnce ? hosts : []) host.failed = true
  return { outcomes, failed: stopsAll || isOnce ? hosts : failed }
}

/** Registers a result, counts it, notifies its handlers and reports it. */
async function record(
  attempt: Attempt,
  outcome: Outcome,
  { canRescue = false, isHandler = false }: Frame,
  seconds: number,
): Promise<void> {
  const { run, stage, task, host, recipients } = attempt
  const { result, isIgnored: ignored = false, isLoop = false } = outcome
  const status = statusOf(result)
  if (status !== 'failed') for (const facts of outcome.facts ?? []) store(facts, attempt)
  const register = task.keywords.get('register')
  for (const each of register ? recipients : []) each.setFacts.set(toText(register ?? ''), result)
  if (task.role && status !== 'skipped') host.roles.begun.add(task.role)
  // An include counts once for each file that it brings in.
  if (outcome.inclusions?.length && status !== 'failed') return void (host.tally.ok += outcome.inclusions.length)

  const stops = status === 'failed' && !ignored
  host.tally[stops ? (canRescue ? 'rescued' : 'failed') : status === 'skipped' ? 'skipped' : 'ok']++
  if (ignored) host.tally.ignored++
  if (!stops && status !== 'skipped' && isSet(result, 'changed')) host.tally.changed++
  if (stops && !canRescue) host.failed = true
  for (const each of stops && canRescue ? recipients : [])
    each.setFacts.set('ansible_failed_task', describe(attempt)).set('ansible_failed_result', result)

  const verdict = { event: 'result' as const, isLoop, ignored, rescued: stops && canRescue, seconds }
  run.emit(Object.assign(reported(attempt, outcome), verdict))
  for (const topic of new Set(status === 'changed' ? outcome.notifies : []))
    await notify(stage, topic, host, task, isHandler)
}

function store({ host, values, isCached }: Facts, { run, task: { action } }: Attempt): void {
  const kept = action === 'set_fact' ? host.setFacts : action === 'include_vars' ? host.includedVars : host.facts
  const merges = action === 'include_vars' && run.options.settings.mergesHashes
  for (const [name, value] of values) {
    if (isCached) host.facts.set(name, value)
    const old = kept.get(name)
    kept.set(name, merges && isDict(old) && isDict(value) ? mergeHashes(old, value) : value)
  }
}

function describe({ task, started }: Attempt): Dict {
  const name = task.keywords.has('name') ? started.name.slice(task.role ? `${task.role.name} : `.length : 0) : ''
  return new Map([
    ...task.keywords,
    ...dictOf({ name, action: task.spelling, args: task.argumentSources.at(-1) ?? new Map() }),
  ])
}
