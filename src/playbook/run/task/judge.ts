import type { Templar } from '../../../templating/templar.js'
import { InputError, messageOf } from '../../../values/input-error.js'
import { toText } from '../../../values/text.js'
import { isDict, type Dict } from '../../../values/value.js'
import { listed, type Task } from '../../model.js'
import { amount, firstFalse, flag } from '../keywords.js'
import type { Attempt } from './attempt.js'
import { isSet, type Outcome } from './outcome.js'
import { pause, perform } from './perform.js'

const JUDGING = ['changed_when', 'failed_when', 'until', 'retries']

const has = (task: Task, keyword: string): boolean => listed(task.keywords.get(keyword)).length > 0

/** Performs a task, applies `changed_when` and `failed_when`, and tries again as `until` and `retries` ask. */
export const performUntilDone = (attempt: Attempt, args: Dict): Promise<Outcome> =>
  JUDGING.some(keyword => attempt.task.keywords.has(keyword)) ? performAndJudge(attempt, args) : perform(attempt, args)

async function performAndJudge(attempt: Attempt, args: Dict): Promise<Outcome> {
  const { run, task, host, started } = attempt
  const retries = (await amount(task, 'retries', attempt.templar)) ?? (has(task, 'until') ? 3 : 0)
  for (let tries = 1; ; tries++) {
    const outcome = await perform(attempt, args)
    const { result } = outcome
    if (retries > 0) result.set('attempts', tries)
    const templar = seeing(attempt, result)
    if (!result.has('skipped')) await judge(task, outcome, templar)
    if (retries < 1 || (await isBeyondForecast(attempt, result, templar)) || (await isDone(task, result, templar)))
      return outcome
    if (tries > retries || run.options.signal.aborted) {
      result.set('attempts', retries).set('failed', true)
      return outcome
    }
    run.emit({ event: 'retry', task: started, host: host.name, left: retries + 1 - tries })
    const delay = (await amount(task, 'delay', templar)) ?? 5
    await pause(delay < 0 ? 1 : delay, run.options.signal)
    run.options.signal.throwIfAborted()
  }
}

/** Variables as they will be once this result is registered and its facts are stored. */
export function seeing({ task, templar }: Attempt, result: Dict): Templar {
  const [name, facts] = [task.keywords.get('register'), result.get('ansible_facts')]
  const extra: Dict = new Map(isDict(facts) && task.action !== 'debug' ? facts : [])
  return templar.with(name ? extra.set(toText(name), result) : extra)
}

async function judge(task: Task, outcome: Outcome, templar: Templar): Promise<void> {
  const { result } = outcome
  for (const key of ['changed', 'failed'].filter(each => has(task, `${each}_when`))) {
    try {
      const holds = (await firstFalse(task, `${key}_when`, templar)) === undefined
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

/** In check mode, no amount of waiting brings what a skipped command or a would-be object would have led to. */
async function isBeyondForecast({ run, task, doubts }: Attempt, result: Dict, templar: Templar): Promise<boolean> {
  if (doubts?.isBlind) return true
  if (isSet(result, 'skipped')) return (await flag(task, 'check_mode', templar)) ?? run.options.check
  if (!result.has('forecast') || !run.isAheadOfCluster || !run.options.forecast) return false
  if (!(await isDone(task, result, templar).catch(() => false))) result.set('forecast', 'unknown')
  return true
}
