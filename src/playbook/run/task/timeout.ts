import { InputError } from '../../../values/input-error.js'
import { dictOf } from '../../../values/value.js'
import { numberKeyword } from '../keywords.js'
import { hostFor, lookupContextOf } from './lookup-context.js'
import type { Outcome } from './outcome.js'
import type { TaskCall } from './task-call.js'

/** The longest delay that a timer takes. */
export const LONGEST_MS = 2 ** 31 - 1

/** Ansible's own limit on `timeout`. */
const LONGEST_SECONDS = 100_000_000

export class TimedOut extends InputError {
  constructor(readonly seconds: number) {
    super(`Task failed: Timed out after ${seconds} second(s).`)
  }

  mark(outcome: Outcome): Outcome {
    const timedout = dictOf({ period: Math.ceil(this.seconds) })
    outcome.result.set('failed', true).set('msg', this.message).set('timedout', timedout)
    return outcome
  }
}

/** In seconds; 0 is no limit. */
export async function timeoutOf({ run, task, templar }: TaskCall): Promise<number> {
  const seconds = (await numberKeyword(task, 'timeout', templar)) ?? run.options.settings.taskTimeout
  if (seconds >= 0 && seconds <= LONGEST_SECONDS) return seconds
  throw new InputError(
    `Timeout ${seconds} is invalid. Give up to ${LONGEST_SECONDS} seconds, or 0 for no limit.`,
    task.location,
  )
}

export const pollOf = async ({ run, task, templar }: TaskCall): Promise<number> =>
  (await numberKeyword(task, 'poll', templar)) ?? run.options.settings.config.get('DEFAULT_POLL_INTERVAL')

/** Gives `work` a call whose module, templates and lookups are all aborted when the time is up. */
export async function callWithin(
  seconds: number,
  call: TaskCall,
  work: (limited: TaskCall) => Promise<Outcome>,
): Promise<Outcome> {
  const [clock, timedOut] = [new AbortController(), new TimedOut(seconds)]
  const timer = setTimeout(() => clock.abort(timedOut), Math.min(seconds * 1000, LONGEST_MS))
  const limited = withSignal(clock.signal, call)
  const outcome = await work(limited)
  clearTimeout(timer)
  Object.assign(call, { isCensored: limited.isCensored, cachesFacts: limited.cachesFacts })
  return clock.signal.aborted ? timedOut.mark(outcome) : outcome
}

/** For a task's arguments. Ansible lets a lookup there take as long as it likes, so only time spent computing counts. */
export async function renderWithin<T>(
  seconds: number,
  call: TaskCall,
  work: (limited: TaskCall) => Promise<T>,
): Promise<T> {
  const [clock, began] = [new AbortController(), performance.eventLoopUtilization()]
  const timer = setInterval(() => {
    if (performance.eventLoopUtilization(began).active >= seconds * 1000) clock.abort(new TimedOut(seconds))
  }, 100)
  try {
    return await work(withSignal(clock.signal, call))
  } finally {
    clearInterval(timer)
    // A template may have caught the error, or wrapped it.
    clock.signal.throwIfAborted()
  }
}

function withSignal(clock: AbortSignal, call: TaskCall): TaskCall {
  const { run, playRun, task, templar } = call
  const signal = AbortSignal.any([run.options.signal, clock])
  const context = lookupContextOf(playRun, task, signal, call.started, call)
  return { ...call, signal, context, templar: templar.in(hostFor(playRun, context)) }
}
