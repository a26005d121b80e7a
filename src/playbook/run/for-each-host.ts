import pMap from 'p-map'
import { yieldToEventLoop } from '../../machine/yield.js'
import type { Templar } from '../../templating/templar.js'
import { mergeHashes } from '../../values/merge.js'
import { toText } from '../../values/text.js'
import { dictOf, isDict, isLazy, type Dict } from '../../values/value.js'
import { addStats } from '../actions/set-stats.js'
import { isFailure } from '../events.js'
import { listed, settersOf, type Task } from '../model.js'
import { readVarsFiles, varsFilesVary } from '../variables/vars-files.js'
import { failHost, loseHost, spreadFailure } from './failures.js'
import { notify } from './handlers.js'
import { boolKeyword } from './keywords.js'
import { readAhead } from './read-ahead.js'
import type { HostState, PlayRun } from './state.js'
import { throttleOf } from './strategy.js'
import { templarFor } from './task/lookup-context.js'
import { hasFailed, isSet, isUnreachable, reportOf, statusOf, type Facts, type Outcome } from './task/outcome.js'
import { runTask } from './task/run-task.js'
import type { TaskCall } from './task/task-call.js'

export type HostOutcomes = [HostState, Outcome][]

/** These run for one host however many there are. */
const BYPASS_HOST_LOOP = ['add_host', 'pause']

/** Runs a task for its hosts, `--forks` at a time, and fails those that it fails for and those that go with them. */
export async function runForHosts(
  {
    playRun,
    task,
    started,
    context,
    templar: first,
    later,
  }: Pick<TaskCall, 'playRun' | 'task' | 'started' | 'context' | 'templar' | 'later'>,
  hosts: [HostState, ...HostState[]],
): Promise<HostOutcomes> {
  const { run, play, batch } = playRun
  const isLinear = playRun.strategy === 'linear'
  const once = await hostForAll(playRun, task, hosts, first)
  const bypasses = isLinear && BYPASS_HOST_LOOP.includes(task.action)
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
      later,
      recipients: host === once && isLinear ? batch.filter(each => !each.isUnreachable) : [host],
      templar: host === hosts[0] && !variesByHost ? first : templarFor(playRun, task, host, context),
      loopVariables: new Map(),
      position: 0,
      signal: run.options.signal,
      isOutput: false,
      isCensored: false,
    }
    const began = performance.now()
    const outcome = await runTask(call)
    await recordOutcome(call, outcome, (performance.now() - began) / 1000)
    if (run.options.app) await run.options.app.taskEnded(task, host.name, outcome.result, outcome.inclusions)
    if (!outcome.isLoop) await readAhead(call, outcome)
    return [host, outcome]
  }
  const concurrency = await throttleOf(playRun, task, first)
  const chosen = bypasses ? [hosts[0]] : once ? hosts.slice(0, hosts.indexOf(once) + 1) : hosts
  const outcomes = chosen.length === 1 ? [await runOn(hosts[0])] : await pMap(chosen, runOn, { concurrency })

  const failed = outcomes.filter(([, outcome]) => hasFailed(outcome.result) && !outcome.isIgnored)
  // Only now, so that all hosts see the same `ansible_play_hosts` in one task.
  for (const [host] of failed) failHost(host, playRun)
  const unreached = outcomes.filter(([, outcome]) => isUnreachable(outcome.result))
  // As in Ansible, it is `ignore_errors` that keeps an unreachable host from being fatal to the others.
  const mayBeFatal =
    isLinear && unreached.length > 0 && !(await boolKeyword(task, 'ignore_errors', first).catch(() => false))
  if (failed.length || mayBeFatal)
    await spreadFailure(playRun, task, first, once ? 'run_once' : bypasses ? 'bypass' : undefined)
  for (const [host, { isIgnored }] of unreached) if (!isIgnored) loseHost(host)
  return outcomes
}

/** The host that runs a `run_once` task for the rest. Where that is a template, it is the first for which it holds. */
async function hostForAll(
  playRun: PlayRun,
  task: Task,
  hosts: HostState[],
  first: Templar,
): Promise<HostState | undefined> {
  if (await boolKeyword(task, 'run_once', first)) return hosts[0]
  if (!settersOf(task, 'run_once').some(({ keywords }) => isLazy(keywords.get('run_once') ?? null))) return undefined
  for (const host of hosts.slice(1))
    if (await boolKeyword(task, 'run_once', templarFor(playRun, task, host))) return host
  return undefined
}

/** Registers a result, counts it, notifies its handlers and reports it. */
async function recordOutcome(call: TaskCall, outcome: Outcome, seconds: number): Promise<void> {
  const { run, playRun, task, started, host, recipients } = call
  const { result, isIgnored: ignored = false, isLoop = false } = outcome
  const status = statusOf(result)
  // A rescue must not hide that the work was never tried, or undo what was never done.
  if (task.refusal && status === 'failed') host.course.rescues = []
  const canRescue = host.course.rescues.length > 0
  if (!isFailure(status)) for (const facts of outcome.facts ?? []) storeFacts(facts, call)
  if (!isFailure(status)) addStats(run.stats, result, isLoop, recipients)
  const register = task.keywords.get('register')
  for (const each of register ? recipients : []) each.setFacts.set(toText(register ?? ''), result)
  if (task.role && status !== 'skipped' && status !== 'unreachable') host.roles.begun.add(task.role)
  // An include counts once for each file that it brings in.
  if (outcome.inclusions?.length && status !== 'failed') return void (host.tally.ok += outcome.inclusions.length)

  const stops = status === 'failed' && !ignored
  host.tally[stops && canRescue ? 'rescued' : ignored || status === 'changed' ? 'ok' : status]++
  if (ignored) host.tally.ignored++
  if (status === 'changed' || (status === 'failed' && ignored && isSet(result, 'changed'))) host.tally.changed++
  for (const each of stops && canRescue ? recipients : [])
    each.setFacts.set('ansible_failed_task', failedTaskOf(call)).set('ansible_failed_result', result)

  const summary = { event: 'result' as const, isLoop, ignored, rescued: stops && canRescue, seconds }
  run.emit(Object.assign(reportOf(call, outcome), summary))
  for (const topic of new Set(status === 'changed' ? outcome.notifies : []))
    await notify(playRun, topic, host, task, started.isHandler)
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
  const tags = settersOf(task, 'tags').flatMap(({ keywords }) => listed(keywords.get('tags')))
  return new Map([
    ...task.keywords,
    ...dictOf({ name, tags, action: task.spelling, args: task.argumentSources.at(-1) ?? new Map() }),
  ])
}
