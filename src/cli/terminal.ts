import { setMaxListeners } from 'node:events'
import { painter } from '../report/paint.js'
import { showOrigin } from '../report/source-line.js'
import { InputError, messageOf } from '../values/input-error.js'

const GRACE_MS = 3000

export function printError(error: unknown): void {
  const showsStack = !(error instanceof InputError) && error instanceof Error && process.env.TRUEUP_DEBUG
  const lines =
    error instanceof InputError && error.location ? `${error.message}\n${showOrigin(error.location)}` : messageOf(error)
  process.stderr.write(
    `${painter(process.stderr, process.env)('red', `[ERROR]: ${showsStack ? error.stack : lines}`)}\n`,
  )
}

/** Aborts on Ctrl-C or SIGTERM, so that the work can stop tidily. A second signal, or a slow stop, ends the process. */
export function interruption(status: number): AbortSignal {
  const controller = new AbortController()
  setMaxListeners(0, controller.signal)
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    // With `once`, execa's own listener would find itself alone, and end the process.
    process.on(name, () => {
      if (controller.signal.aborted) process.exit(status)
      controller.abort(new InputError(`Interrupted by ${name}.`))
      setTimeout(() => process.exit(status), GRACE_MS).unref()
    })
  }
  return controller.signal
}

export const printWarning = (message: string): void =>
  void process.stderr.write(`${painter(process.stderr, process.env)('magenta', `[WARNING]: ${message}`)}\n`)
