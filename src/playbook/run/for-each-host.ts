import pMap from 'p-map'
import { yieldToEventLoop } from '../../machine/yield.js'
import { mergeHashes } from '../../values/merge.js'
import { toText } from '../../values/text.js'
import { dictOf, isDict, type Dict } from '../../values/value.js'
import { addStats } from '../actions/set-stats.js'
import { readVarsFiles, varsFilesVary } from '../variables/vars-files.js'
import { notify } from './handlers.js'
import { numberKeyword, boolKeyword } from './keywords.js'
import type { HostState, PlayRun } from './state.js'
import { templarFor } from './task/lookup-context.js'
import { hasFailed, isSet, reportOf, statusOf, type Facts, type Outcome } from './task/outcome.js'
import { runTask } from './task/run-task.js'
import type { TaskCall } from './task/task-call.js'

/** What the enclosing blocks and handlers mean for the steps inside them. */
export interface StepScope {
  playRun: PlayRun
  /** A block around them has a `rescue`. */
  canRescue?: boolean
  /** They run for hosts that have failed, too. */
  despiteFailure?: boolean
  isHandler?: boolean
}

/** These run for one host however many there are. */
const BYPASS_HOST_LOOP = ['add_host', 'pause']

/** Runs a task for its hosts, `--forks` at a time. Gives each outcome, and the hosts that failed. */
export async function runForHosts(
  { task, started, context, templar: first }: Pick<TaskCall, 'task' | 'started' | 'context' | 'templar'>,
  hosts: [HostState, ...HostState[]],
  scope: StepScope,
): Promise<{ outcomes: [HostState, Outcome][]; failed: HostState[] }> {
  const { playRun } = scope
  const { run, play } = playRun
  const isOnce = await boolKeyword(task, 'run_once', first)
  const runOn = async (host: HostState): Promise<[HostState, Outcome]> => {
    await yieldToEventLoop()
    const variesByHost = varsFilesVary(play)
    if (variesByHost) await readVarsFiles(playRun, host, () => templarFor(playRun, play, host))
    const call: TaskCall = {
      run,
      play,
      playRun,
      task,
      started,
      host,
      context,
      recipients: isOnce ? hosts : [host],
      templar: host === hosts[0] && !variesByHost ? first : templarFor(playRun, task, host, context),
      loopVariables: new Map(),
      position: 0,
      signal: run.options.signal,
      isOutput: false,
      isCensored: false,
    }
    const began = performance.now()
    const outcome = await runTask(call)
    await recordOutcome(call, outcome, scope, (performance.now() - began) / 1000)
    return [host, outcome]
  }
  const throttle = (await numberKeyword(task, 'throttle', first)) || Infinity
  const concurrency = Math.max(1, Math.floor(Math.min(run.options.forks, throttle)))
  const isSingle = hosts.length === 1 || isOnce || BYPASS_HOST_LOOP.includes(task.action)
  const outcomes = isSingle ? [await runOn(hosts[0])] : await pMap(hosts, runOn, { concurrency })

  const failed = outcomes.filter(([, outcome]) => hasFailed(outcome.result) && !outcome.isIgnored).map(([host]) => host)
  if (failed.length === 0) return { outcomes, failed }
  const allowed = (await numberKeyword(play, 'max_fail_percentage', first)) ?? 100
  const isTooMany = playRun.batch.filter(host => host.failed).length * 100 > allowed * playRun.batch.length
  const stopsAll =
    isTooMany || ((await boolKeyword(task, 'any_errors_fatal', first)) ?? run.options.settings.anyErrorsFatal)
  if (!scope.canRescue) for (const host of stopsAll ? playRun.batch : isOnce ? hosts : []) host.failed = true
  return { outcomes, failed: stopsAll || isOnce ? hosts : failed }
}

/** Registers a result, counts it, notifies its handlers and reports it. */
async function recordOutcome(
  call: TaskCall,
  outcome: Outcome,
  { canRescue = false, isHandler = false }: StepScope,
  seconds: number,
): Promise<void> {
  const { run, playRun, task, host, recipients } = call
  const { result, isIgnored: ignored = false, isLoop = false } = outcome
  const status = statusOf(result)
  if (status !== 'failed') for (const facts of outcome.facts ?? []) storeFacts(facts, call)
  if (status !== 'failed') addStats(run.stats, result, isLoop, recipients)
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
    each.setFacts.set('ansible_failed_task', failedTaskOf(call)).set('ansible_failed_result', result)

  const summary = { event: 'result' as const, isLoop, ignored, rescued: stops && canRescue, seconds }
  run.emit(Object.assign(reportOf(call, outcome), summary))
  for (const topic of new Set(status === 'changed' ? outcome.notifies : []))
    await notify(playRun, topic, host, task, isHandler)
}

function storeFacts({ host, values, isCached }: Facts, { run, task: { action } }: TaskCall): void {
  const kept = action === 'set_fact' ? host.setFacts : action === 'include_vars' ? host.includedVars : host.facts
  const merges = action === 'include_vars' && run.options.settings.mergesHashes
  for (const [name, value] of values) {
    if (isCached) host.facts.set(name, value)
    const old = kept.get(name)
    kept.set(name, merges && isDict(old) && isDict(value) ? mergeHashes(old, value) : value)
  }
}

function failedTaskOf({ task, started }: TaskCall): Dict {
  const name = task.keywords.has('name') ? started.name.slice(task.role ? `${task.role.name} : `.length : 0) : ''
  return new Map([
    ...task.keywords,
    ...dictOf({ name, action: task.spelling, args: task.argumentSources.at(-1) ?? new Map() }),
  ])
}
