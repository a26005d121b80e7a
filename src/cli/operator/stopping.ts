import { setMaxListeners } from 'node:events'
import { EXIT } from '../../playbook/errors.js'
import { LONGEST_MS } from '../../playbook/run/task/timeout.js'
import { InputError } from '../../values/input-error.js'

/** What has not heeded `ending` by then is ended with the process. */
const TIDY_MS = 5000

export interface Stop {
  /** Start no more runs. */
  stopping: AbortSignal
  /** Stop the runs and requests under way. */
  ending: AbortSignal
  end(reason: Error): void
}

/** Process 1 of a container ignores any signal that it has no handler for. A second signal cuts the grace short. */
export function stopOnSignals(graceMs: number): Stop {
  const [stopping, ending] = [new AbortController(), new AbortController()]
  setMaxListeners(0, stopping.signal, ending.signal)
  const end = (reason: Error): void => {
    ending.abort(reason)
    stopping.abort(reason)
    setTimeout(() => process.exit(EXIT.error), TIDY_MS).unref()
  }
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'])
    process.on(name, () => {
      const reason = new InputError(`The operator was stopped by ${name}.`)
      if (stopping.signal.aborted || graceMs === 0) end(reason)
      stopping.abort(reason)
      setTimeout(end, Math.min(graceMs, LONGEST_MS), reason).unref()
    })
  return { stopping: stopping.signal, ending: ending.signal, end }
}
