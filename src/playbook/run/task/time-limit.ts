import { InputError } from '../../../values/input-error.js'
import { dictOf } from '../../../values/value.js'
import { amount } from '../keywords.js'
import type { Attempt } from './attempt.js'
import { hostFor, lookupContextOf } from './lookup-context.js'
import type { Outcome } from './outcome.js'

/** The longest delay that a timer takes. */
export const LONGEST_MS = 2 ** 31 - 1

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
export const timeoutOf = async ({ run, task, templar }: Attempt): Promise<number> =>
  (await amount(task, 'timeout', templar)) ?? run.options.settings.taskTimeout

/** Gives `work` an attempt whose module, templates and lookups all stop when the time is up. */
export async function callWithin(
  seconds: number,
  attempt: Attempt,
  work: (limited: Attempt) => Promise<Outcome>,
): Promise<Outcome> {
  const [clock, timedOut] = [new AbortController(), new TimedOut(seconds)]
  const timer = setTimeout(() => clock.abort(timedOut), Math.min(seconds * 1000, LONGEST_MS))
  const limited = stoppedBy(clock.signal, attempt)
  const outcome = await work(limited)
  clearTimeout(timer)
  Object.assign(attempt, { isCensored: limited.isCensored, cachesFacts: limited.cachesFacts })
  return clock.signal.aborted ? timedOut.mark(outcome) : outcome
}

/** For a task's arguments. Ansible lets a lookup there take as long as it likes, so only time spent computing counts. */
export async function renderWithin<T>(
  seconds: number,
  attempt: Attempt,
  work: (limited: Attempt) => Promise<T>,
): Promise<T> {
  const [clock, began] = [new AbortController(), performance.eventLoopUtilization()]
  const timer = setInterval(() => {
    if (performance.eventLoopUtilization(began).active >= seconds * 1000) clock.abort(new TimedOut(seconds))
  }, 100)
  try {
    return await work(stoppedBy(clock.signal, attempt))
  } finally {
    clearInterval(timer)
    // A template may have caught the error, or wrapped it.
    clock.signal.throwIfAborted()
  }
}

function stoppedBy(clock: AbortSignal, attempt: Attempt): Attempt {
  const { run, stage, task, templar } = attempt
  const signal = AbortSignal.any([run.options.signal, clock])
  const around = lookupContextOf(stage, task, signal, attempt.started, attempt)
  return { ...attempt, signal, around, templar: templar.in(hostFor(stage, around)) }
}
