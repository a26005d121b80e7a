import once from 'lodash/once.js'
import { loginsIn } from '../../machine/http/url-login.js'
import { learnCredentials } from '../../module/secrets/learn-values.js'
import { blanked, masked } from '../../module/secrets/masking.js'
import { MASK, Secrets } from '../../module/secrets/secrets.js'
import { InputError } from '../../values/input-error.js'
import { scalarsIn } from '../../values/members.js'
import { toText } from '../../values/text.js'
import { Encrypted, Template, dictOf, isDict, type Dict, type Value } from '../../values/value.js'
import { FatalError } from '../errors.js'
import type {
  CustomStats,
  Emit,
  Leftovers,
  Listener,
  TaskDetails,
  TaskReport,
  RunEvent,
  StartedTask,
} from '../events.js'
import { listed } from '../model.js'
import type { Sources } from '../sources.js'

const SETS_VARIABLES = new Set(['set_fact', 'include_vars'])

/** Masks the secrets in each event on its way to the reports. Nothing is masked before this. */
export function maskingEvents(listener: Listener, secrets: Secrets, sources: Sources, verbosity: number): Emit {
  const tasks = new WeakMap<StartedTask, StartedTask>()
  const maskTask = (task: StartedTask): StartedTask => {
    const shown = tasks.get(task) ?? {
      ...task,
      name: secrets.mask(task.name),
      details: () => maskDetails(task.details(), secrets),
    }
    tasks.set(task, shown)
    return shown
  }
  const maskLabel = (label: Value): string => secrets.mask(toText(masked(label, secrets)))

  const maskResult = ({ task, action, status, isOutput, result: whole }: TaskReport): Dict => {
    const result = whole()
    const shown = masked(result, secrets, secrets.of(task)) as Dict
    // `debug` prints what it is told to, which is its first key.
    if (action === 'debug' && isOutput && status !== 'failed')
      return new Map([...[...result].slice(0, 1), ...[...shown].slice(1)])
    return shown
  }

  const maskReport = (report: TaskReport): TaskReport => {
    // Most results are never printed, so they are masked only on demand.
    const whole = once(() => maskResult(report))
    const hidesVariables = verbosity === 0 && SETS_VARIABLES.has(report.action ?? '')
    return {
      ...report,
      task: maskTask(report.task),
      delegate: report.delegate && secrets.mask(report.delegate),
      origin: sources.redact(report.origin),
      diffs: report.diffs.length ? listed((masked(dictOf({ diff: report.diffs }), secrets) as Dict).get('diff')) : [],
      result: wanted => (hidesVariables && !wanted?.withVariables ? withoutVariables(whole()) : whole()),
    }
  }

  const mask = (event: RunEvent<Value>): RunEvent => {
    switch (event.event) {
      case 'no_hosts':
      case 'no_hosts_left':
        return event
      case 'retry_file':
        return { ...event, path: secrets.mask(event.path) }
      case 'recap':
        return {
          ...event,
          stats: event.stats && maskStats(event.stats, secrets),
          leftovers: event.leftovers && maskLeftovers(event.leftovers, secrets),
        }
      case 'play':
        return { ...event, name: secrets.mask(event.name) }
      case 'warning':
        return { ...event, message: secrets.mask(event.message) }
      case 'listing':
        return { ...event, lines: event.lines.map(line => secrets.mask(line)) }
      case 'task':
      case 'retry':
        return { ...event, task: maskTask(event.task) }
      case 'progress':
        return { ...event, task: maskTask(event.task), message: secrets.of(event.task).mask(event.message) }
      case 'include': {
        const label = event.label === undefined ? undefined : maskLabel(event.label)
        return { ...event, task: maskTask(event.task), target: secrets.mask(event.target), label }
      }
      case 'item':
        return { ...event, ...maskReport(event), label: maskLabel(event.label) }
      case 'result':
        return { ...event, ...maskReport(event) }
    }
  }
  return event => listener(mask(event))
}

/** The same for an error that ends the run. */
export function maskError(error: unknown, secrets: Secrets, sources: Sources): void {
  for (const fault of [error, ...(error instanceof FatalError ? error.others : [])]) {
    if (fault instanceof InputError) fault.location = sources.redact(fault.location)
    if (!(fault instanceof Error)) continue
    for (const key of ['stack', 'message'] as const)
      Object.defineProperty(fault, key, { value: secrets.mask(fault[key] ?? ''), writable: true, configurable: true })
  }
}

/** A variable may hold a password from anywhere. As text shows it only with -v, so does JSON. */
function withoutVariables(whole: Dict): Dict {
  const result = new Map(whole)
  const [facts, items] = [result.get('ansible_facts'), result.get('results')]
  if (facts !== undefined) result.set('ansible_facts', blanked(facts))
  if (Array.isArray(items))
    result.set(
      'results',
      items.map(item => (isDict(item) ? withoutVariables(item) : item)),
    )
  return result
}

const maskLeftovers = (leftovers: Leftovers, secrets: Secrets): Leftovers => ({
  ...leftovers,
  withheld: leftovers.withheld.map(reason => secrets.mask(reason)),
  objects: leftovers.objects.map(each => ({
    ...each,
    cluster: secrets.mask(each.cluster),
    namespace: each.namespace && secrets.mask(each.namespace),
    name: secrets.mask(each.name),
    reason: each.reason && secrets.mask(each.reason),
  })),
})

const maskStats = ({ run, hosts }: CustomStats, secrets: Secrets): CustomStats => ({
  run: masked(run, secrets) as Dict,
  hosts: new Map(Array.from(hosts, ([host, stats]) => [host, masked(stats, secrets) as Dict])),
})

/** A module tells its secrets only as it runs: after the task's heading, and never if the task is skipped. */
function maskDetails(details: TaskDetails, known: Secrets): TaskDetails {
  const args = asWritten(details.args)
  const secrets = new Secrets(known)
  learnCredentials(secrets, args)
  for (const [, text] of scalarsIn(args))
    for (const { secret, password } of loginsIn(text)) if (password) secrets.add(secret)
  return { ...details, args: masked(args, secrets) as Dict }
}

/** Templates as their text, so that they are masked like any other. */
function asWritten(value: Value): Value {
  if (value instanceof Template) return value.text
  if (value instanceof Encrypted) return MASK
  if (Array.isArray(value)) return value.map(asWritten)
  return isDict(value) ? new Map(Array.from(value, ([key, item]) => [key, asWritten(item)])) : value
}
