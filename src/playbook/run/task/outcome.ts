import { renderedLines } from '../../../module/secrets/rendered-lines.js'
import { Unreachable } from '../../../remote/target.js'
import { truthy } from '../../../templating/convert.js'
import { InputError, messageOf, type Location } from '../../../values/input-error.js'
import { LimitError } from '../../../values/limits.js'
import { toText } from '../../../values/text.js'
import { dictOf, isDict, type Dict, type Value } from '../../../values/value.js'
import type { TaskReport, Status } from '../../events.js'
import type { Inclusion } from '../../load/includes.js'
import { listed } from '../../model.js'
import { deprecationNotice } from '../../plugins/python/deprecation.js'
import type { HostState } from '../state.js'
import type { TaskCall } from './task-call.js'

const CENSORED = "the output has been hidden due to the fact that 'no_log: true' was specified for this result"

/** What Ansible registers as a failure's `exception`. It says nothing, so reports leave it out. */
export const NO_TRACEBACK = '(traceback unavailable)'

/** Variables that a task gives a host, which may be another than its own. */
export interface Facts {
  host: HostState
  values: Dict
  /** They go into `ansible_facts` too. */
  isCached?: boolean
}

/** A task's result for one host, with what is needed to show it and to act on it. */
export interface Outcome {
  result: Dict
  origin?: Location
  isLoop?: boolean
  isOutput?: boolean
  isCensored?: boolean
  /** It has a `diff` though none was asked for, as a plugin's result may. */
  hidesDiff?: boolean
  /** It failed under `ignore_errors`, or was unreachable under `ignore_unreachable`. */
  isIgnored?: boolean
  /** It hit one of our limits. The rest of its loop would too, so the loop stops. */
  isPastLimit?: boolean
  delegate?: string
  /** The handlers to notify if the task changed anything. */
  notifies?: string[]
  /** They are kept only if the whole task succeeds. */
  facts?: Facts[]
  inclusions?: (Inclusion & { label?: Value })[]
}

export const isSet = (result: Dict, key: string): boolean => truthy(result.get(key) ?? false)

/** `failed_when` has the last word, even over an `until` that ran out of retries. */
export const hasFailed = (result: Dict): boolean =>
  isSet(result, result.has('failed_when_result') ? 'failed_when_result' : 'failed')

const OTHER_STATUSES = ['unreachable', 'skipped', 'changed'] as const

export const statusOf = (result: Dict): Status =>
  hasFailed(result) ? 'failed' : (OTHER_STATUSES.find(key => isSet(result, key)) ?? 'ok')

export const isUnreachable = (result: Dict): boolean => statusOf(result) === 'unreachable'

/** It has no `failed`, as in Ansible. */
export const unreachableResult = (message: string): Dict => dictOf({ changed: false, unreachable: true, msg: message })

export function failedOutcome(error: unknown): Outcome {
  if (error instanceof Unreachable) return { result: unreachableResult(error.message) }
  const origin = error instanceof InputError ? error.location : undefined
  return {
    result: dictOf({ changed: false, failed: true, msg: messageOf(error) }),
    origin,
    isPastLimit: error instanceof LimitError,
  }
}

/** For a fault in a rendered text: the message shows its lines, and the origin is the task. */
export function withRenderedLines(outcome: Outcome, location: Location, { run, task }: TaskCall): Outcome {
  const { result } = outcome
  result.set('msg', `${toText(result.get('msg') ?? '')}\n${renderedLines(location, run.modules.secrets)}`)
  return { ...outcome, origin: task.location }
}

/** Emits a result's warnings, counts its grade, and gives the fields of its event. */
export function reportOf({ run, host, task, started }: TaskCall, outcome: Outcome): TaskReport {
  const { result, isOutput = false, isCensored, origin, delegate } = outcome
  const grade = result.get('forecast')
  if (typeof grade === 'string') run.forecasts.set(grade, (run.forecasts.get(grade) ?? 0) + 1)
  run.hasWouldBeChanges ||= grade !== undefined && isSet(result, 'changed')
  run.hasDrift ||= Array.isArray(result.get('drift')) && isSet(result, 'drift')

  const status = statusOf(result)
  const known = {
    task: started,
    action: task.action,
    host: host.name,
    status,
    isOutput,
    delegate: delegate === host.name ? undefined : delegate,
  }
  const items = outcome.isLoop ? listed(result.get('results')).filter(isDict) : undefined
  if (isCensored) return { ...known, diffs: [], result: () => censored(result, items) }
  for (const warning of listed(result.get('warnings'))) run.emit({ event: 'warning', message: toText(warning) })
  for (const notice of run.options.settings.config.get('DEPRECATION_WARNINGS')
    ? listed(result.get('deprecations'))
    : [])
    run.emit({ event: 'warning', message: noticeOf(notice) })
  // What `changed_when` calls no change has no diff.
  const shown = (items ?? [result]).filter(each => isSet(each, 'changed') || !task.keywords.has('changed_when'))
  const diffs = outcome.hidesDiff ? [] : shown.flatMap(each => listed(each.get('diff')))
  return Object.assign(known, { diffs, origin, result: () => withoutInternals(result) })
}

function noticeOf(deprecation: Value): string {
  const text = (key: string): string => toText((isDict(deprecation) && deprecation.get(key)) || '')
  return deprecationNotice(text('msg') || toText(deprecation), text('date') || text('version'), text('collection_name'))
}

const censored = (result: Dict, items?: Dict[]): Dict =>
  dictOf({
    censored: CENSORED,
    changed: isSet(result, 'changed'),
    attempts: result.get('attempts'),
    results: items?.map(item => censored(item)),
  })

function withoutInternals(result: Dict): Dict {
  const items = result.get('results')
  const shown: Dict = new Map([...result].filter(([key, value]) => value !== NO_TRACEBACK && key !== 'invocation'))
  return Array.isArray(items)
    ? shown.set(
        'results',
        items.map(item => (isDict(item) ? withoutInternals(item) : item)),
      )
    : shown
}
