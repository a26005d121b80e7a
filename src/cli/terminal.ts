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
  { hidden, fromPipe }: { hidden: boolean; fromPipe?: boolean },
): Promise<string | undefined> {
  const { stdin, stderr } = process
  if (!stdin.isTTY && !fromPipe) return undefined
  const { createInterface } = await import('node:readline')
  if (hidden) stderr.write(prompt)
  // With no output stream, nothing that is typed is echoed.
  const lines = createInterface({ input: stdin, output: hidden ? undefined : stderr, terminal: stdin.isTTY, prompt })
  lines.once('SIGINT', () => (lines.close(), process.kill(process.pid, 'SIGINT')))
  lines.prompt()
  const answer = await lines[Symbol.asyncIterator]().next()
  lines.close()
  if (hidden) stderr.write('\n')
  return answer.done ? undefined : answer.value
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
