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

export async function ask(
  prompt: string,
  { hidden, fromPipe, signal }: { hidden: boolean; fromPipe?: boolean; signal: AbortSignal },
): Promise<string | undefined> {
  const { stdin, stderr } = process
  if (!stdin.isTTY && !fromPipe) return undefined
  const { createInterface } = await import('node:readline')
  signal.throwIfAborted()
  if (hidden) stderr.write(prompt)
  // With no output stream, nothing that is typed is echoed.
  const lines = createInterface({
    input: stdin,
    output: hidden ? undefined : stderr,
    terminal: stdin.isTTY,
    prompt,
    signal,
  })
  // In raw mode, Ctrl-C is a key and not a signal.
  lines.on('SIGINT', () => process.kill(process.pid, 'SIGINT'))
  lines.prompt()
  const answer = await lines[Symbol.asyncIterator]().next()
  lines.close()
  if (hidden) stderr.write('\n')
  signal.throwIfAborted()
  return answer.done ? undefined : answer.value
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
