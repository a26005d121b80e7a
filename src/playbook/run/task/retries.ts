import type { Templar } from '../../../templating/templar.js'
import { InputError, messageOf } from '../../../values/input-error.js'
import { toText } from '../../../values/text.js'
import { isDict, type Dict } from '../../../values/value.js'
import { listed, type Task } from '../../model.js'
import { variablesFrom } from '../../variables/facts.js'
import { numberKeyword, firstFalse, boolKeyword } from '../keywords.js'
import { pause, dispatch } from './dispatch.js'
import { NO_TRACEBACK, isSet, isUnreachable, type Outcome } from './outcome.js'
import type { TaskCall } from './task-call.js'

const RESULT_KEYWORDS = ['changed_when', 'failed_when', 'until', 'retries']

const has = (task: Task, keyword: string): boolean => listed(task.keywords.get(keyword)).length > 0

/** Runs a task, applies `changed_when` and `failed_when`, and retries as `until` and `retries` ask. */
export const runWithRetries = (call: TaskCall, args: Dict): Promise<Outcome> =>
  RESULT_KEYWORDS.some(keyword => call.task.keywords.has(keyword)) ? runUntilDone(call, args) : dispatch(call, args)

async function runUntilDone(call: TaskCall, args: Dict): Promise<Outcome> {
  const { run, task, host, started } = call
  const retries = (await numberKeyword(task, 'retries', call.templar)) ?? (has(task, 'until') ? 3 : 0)
  for (let attempts = 1; ; attempts++) {
    const outcome = await dispatch(call, args)
    const { result } = outcome
    if (isUnreachable(result) || run.options.supervisor?.refusal) return outcome
    if (retries > 0) result.set('attempts', attempts)
    const templar = templarWithResult(call, result)
    if (!result.has('skipped')) await applyConditions(task, outcome, templar)
    if (retries < 1 || (await isRetryPointless(call, result, templar)) || (await isDone(task, result, templar)))
      return outcome
    if (attempts > retries || run.options.signal.aborted) {
      result.set('attempts', retries).set('failed', true)
      return outcome
    }
    run.emit({ event: 'retry', task: started, host: host.name, left: retries + 1 - attempts })
    const delay = (await numberKeyword(task, 'delay', templar)) ?? 5
    await pause(delay < 0 ? 1 : delay, run.options.signal)
    run.options.signal.throwIfAborted()
  }
}

/** Variables as they will be once this result is registered and its facts are stored. */
export function templarWithResult({ run, task, templar }: TaskCall, result: Dict): Templar {
  const [name, facts] = [task.keywords.get('register'), result.get('ansible_facts')]
  const extra: Dict = new Map(
    isDict(facts) ? variablesFrom(facts, task.action, run.options.settings.injectFacts, templar.variables) : [],
  )
  return templar.with(name ? extra.set(toText(name), result) : extra)
}

async function applyConditions(task: Task, outcome: Outcome, templar: Templar): Promise<void> {
  const { result } = outcome
  for (const key of ['changed', 'failed'].filter(each => has(task, `${each}_when`))) {
    try {
      const holds = (await firstFalse(task, `${key}_when`, templar)) === undefined
      if (key === 'failed' && !holds && isSet(result, key)) result.set('failed_when_suppressed_exception', NO_TRACEBACK)
      result.set(key, holds)
      if (key === 'failed') result.set('failed_when_result', holds)
    } catch (error) {
      result.set('failed', true).set(`${key}_when_result`, messageOf(error))
      if (error instanceof InputError) outcome.origin = error.location
      return
    }
  }
}

const isDone = async (task: Task, result: Dict, templar: Templar): Promise<boolean> =>
  has(task, 'until') ? (await firstFalse(task, 'until', templar)) === undefined : !isSet(result, 'failed')

/** Retrying is pointless in check mode: a skipped command or a would-be object never takes effect. */
async function isRetryPointless({ run, task, doubts }: TaskCall, result: Dict, templar: Templar): Promise<boolean> {
  if (doubts?.hasUnknownInput) return true
  if (isSet(result, 'skipped')) return (await boolKeyword(task, 'check_mode', templar)) ?? run.options.check
  if (!result.has('forecast') || !run.hasWouldBeChanges || !run.options.forecast) return false
  if (!(await isDone(task, result, templar).catch(() => false))) result.set('forecast', 'unknown')
  return true
}
