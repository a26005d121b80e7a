import path from 'node:path'
import type { ModuleRuntime } from '../module/runtime.js'
import { learnSecretObjects } from '../module/secrets/learn-objects.js'
import { learnCredentials } from '../module/secrets/learn-values.js'
import { masked } from '../module/secrets/masking.js'
import { FatalError, Problems } from '../playbook/errors.js'
import type { Listener, RunEvent, Tally } from '../playbook/events.js'
import { emptyProgress } from '../playbook/load/loader.js'
import { loadPlaybook, loadPlays } from '../playbook/load/plays.js'
import type { Play } from '../playbook/model.js'
import { isFolder } from '../playbook/paths.js'
import type { Lasting } from '../playbook/run/lasting.js'
import { runLoaded, withRun } from '../playbook/run/playbook.js'
import type { Run, RunOptions } from '../playbook/run/state.js'
import { messageOf } from '../values/input-error.js'
import { objectAt, toJson, type Json, type JsonObject } from '../values/json.js'
import { toText } from '../values/text.js'
import { dictOf, type Dict } from '../values/value.js'
import { parseDuration } from './duration.js'
import { extraVarsOf } from './extra-vars.js'
import type { Content, Watch } from './watches.js'

/** What came of one run of a role or playbook. Its secrets are masked. */
export interface Played {
  /** One message for each task that failed, and was neither ignored nor rescued. */
  failures: string[]
  warnings: string[]
  /** What `debug` printed. */
  output: Json[]
  tally?: Tally
  /** From `requeue_after`. */
  requeueMs?: number
}

export interface Playing {
  watch: Watch
  resource: JsonObject
  isFinalizing: boolean
  options: RunOptions
  modules: ModuleRuntime
  lasting: Lasting
  listener: Listener
}

/** Never rejects: whatever goes wrong is among the failures. */
export async function play({
  watch,
  resource,
  isFinalizing,
  options,
  modules,
  lasting,
  listener,
}: Playing): Promise<Played> {
  const played: Played = { failures: [], warnings: [], output: [] }
  const content = (isFinalizing && watch.finalizer?.content) || watch.content
  learnSecretObjects(modules.secrets, resource)
  learnCredentials(modules.secrets, objectAt(resource, 'spec'))
  const printed: [string, Dict][] = []
  const note = noting(played, printed)
  const listen: Listener = event => [note, listener].forEach(each => each(event))
  const use = async (run: Run): Promise<number> => {
    const own = extraVarsOf(
      watch,
      resource,
      isFinalizing,
      text => run.sources.author(text),
      message => run.emit({ event: 'warning', message }),
    )
    run.extraVars = new Map([...own, ...run.extraVars])
    const problems = new Problems()
    return runLoaded(run, [(await problems.collect(() => load(content, run, problems))) ?? []], problems)
  }
  try {
    const status = await withRun(optionsFor(content, options), modules, listen, use, lasting)
    // A failure that `meta: clear_host_errors` forgave is none either.
    if (status === 0) played.failures = []
    else if (options.signal.aborted) played.failures = [messageOf(options.signal.reason)]
    else if (played.failures.length === 0) played.failures = [UNEXPLAINED]
  } catch (error) {
    const faults = error instanceof FatalError ? [error, ...error.others] : [error]
    played.failures = faults.map(messageOf)
  }
  // At the end, when most is known. On a terminal `debug` shows what it is told to, but a log is kept and shipped.
  const { secrets } = modules
  const output = printed.map(([task, result]) => ({
    task: secrets.mask(task),
    ...objectAt(toJson(masked(result, secrets))),
    changed: undefined,
    failed: undefined,
  }))
  const mask = (texts: string[]): string[] => texts.map(text => secrets.mask(text))
  return { ...played, failures: mask(played.failures), warnings: mask(played.warnings), output }
}

const UNEXPLAINED = 'unknown playbook failure'

function optionsFor(content: Content, options: RunOptions): RunOptions {
  if ('playbook' in content) return { ...options, playbooks: [content.playbook] }
  const { settings } = options
  const beside = path.isAbsolute(content.role) ? [path.dirname(content.role)] : []
  return { ...options, settings: { ...settings, rolesPath: [...beside, ...settings.rolesPath] } }
}

function load(content: Content, run: Run, problems: Problems): Promise<Play[]> {
  const origin = { run, problems, ...emptyProgress() }
  if ('playbook' in content) return loadPlaybook(content.playbook, origin)
  const name = path.basename(content.role)
  // `role_name` is the bare name, unless that would find another role.
  const nearest = path.resolve('roles', name)
  const isHidden = nearest !== content.role && isFolder(nearest)
  const only = dictOf({ hosts: 'localhost', roles: [isHidden ? content.role : name] })
  return loadPlays([only], path.resolve('__operator_playbook__'), origin)
}

function noting(played: Played, printed: [string, Dict][]): Listener {
  let itemFailures: string[] = []
  return (event: RunEvent) => {
    if (event.event === 'warning' && !played.warnings.includes(event.message)) played.warnings.push(event.message)
    if (event.event === 'recap') played.tally = event.hosts.get('localhost') ?? [...event.hosts.values()][0]
    if (event.event !== 'item' && event.event !== 'result') return
    const hasFailed = !['ok', 'changed', 'skipped'].includes(event.status)
    const message = (): string => toText(event.result().get('msg') ?? UNEXPLAINED)
    if (event.event === 'item' && hasFailed) itemFailures.push(message())
    if (event.event === 'result') {
      if (hasFailed && !event.ignored && !event.rescued)
        played.failures.push(...(itemFailures.length ? itemFailures : [message()]))
      itemFailures = []
      if (event.isLoop) return
    }
    if (hasFailed || event.status === 'skipped') return
    if (event.isOutput) printed.push([event.task.name, event.result()])
    const period = event.action === 'requeue_after' && event.result().get('period')
    if (period) played.requeueMs ??= parseDuration(toText(period), 'The time of requeue_after')
  }
}
