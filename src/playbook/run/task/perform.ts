import { randomUUID } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { dictOf, type Dict } from '../../../values/value.js'
import { performAction } from '../../actions/define.js'
import { findAction } from '../../actions/index.js'
import { amount } from '../keywords.js'
import type { Attempt } from './attempt.js'
import { invokeModule } from './invoke-module.js'
import { failure, isSet, type Outcome } from './outcome.js'
import { LONGEST_MS, callWithin, timeoutOf } from './time-limit.js'

/** Calls the module or action once, within `timeout` and `async`. Whatever goes wrong in it is a failed result. */
export async function perform(attempt: Attempt, args: Dict): Promise<Outcome> {
  const { run, task, templar } = attempt
  const background = await amount(task, 'async', templar)
  const seconds = background || (await timeoutOf(attempt))
  const work = seconds > 0 ? callWithin(seconds, attempt, limited => call(limited, args)) : call(attempt, args)
  if (!background) return work

  const id = `j${randomUUID()}`
  const job: { done: Promise<unknown>; result?: Dict } = { done: work.then(({ result }) => (job.result = result)) }
  run.jobs.set(id, job)
  const isAwaited = (await amount(task, 'poll', templar)) !== 0
  const outcome = isAwaited ? await work : { result: dictOf({ changed: true, failed: false }) }
  outcome.result.set('ansible_job_id', id).set('started', true).set('finished', isAwaited)
  return outcome
}

async function call(attempt: Attempt, args: Dict): Promise<Outcome> {
  const action = findAction(attempt.task.action)
  try {
    const result = await (action
      ? performAction(action, args, attempt)
      : invokeModule(attempt, attempt.task.action, args))
    result.set('changed', isSet(result, 'changed'))
    result.set('failed', isSet(result, result.has('failed') ? 'failed' : 'rc'))
    return { result, isOutput: attempt.isOutput }
  } catch (error) {
    return failure(error)
  }
}

/** Waits, unless the run is interrupted first. */
export const pause = (seconds: number, signal: AbortSignal): Promise<void> =>
  sleep(Math.min(seconds * 1000, LONGEST_MS), undefined, { signal }).catch(() => undefined)
