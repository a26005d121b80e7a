import { setMaxListeners } from 'node:events'
import { painter } from '../report/paint.js'
import { showOrigin } from '../report/source-line.js'
import { InputError, messageOf } from '../values/input-error.js'

const GRACE_MS = 3000

export function printError(error: unknown): void {
  const isOurs = !(error instanceof InputError) && error instanceof Error && process.env.TRUEUP_DEBUG
  const lines =
    error instanceof InputError && error.location ? `${error.message}\n${showOrigin(error.location)}` : messageOf(error)
  process.stderr.write(`${painter(process.stderr, process.env)('red', `[ERROR]: ${isOurs ? error.stack : lines}`)}\n`)
}

/** Aborts on Ctrl-C or SIGTERM, so that the work can stop tidily. If it has not soon after, the process ends. */
export function interruption(status: number): AbortSignal {
  const controller = new AbortController()
  setMaxListeners(0, controller.signal)
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.once(name, () => {
      controller.abort(new InputError(`Interrupted by ${name}.`))
      setTimeout(() => process.exit(status), GRACE_MS).unref()
    })
  }
  return controller.signal
}
