import { setImmediate } from 'node:timers/promises'

interface Asking {
  hidden: boolean
  fromPipe?: boolean
  /** A line to show above the prompt. */
  heading?: string
  signal: AbortSignal
}

/** Reads one line from the user. Undefined if there is no terminal, or the input ends first. */
export async function ask(prompt: string, { hidden, fromPipe, heading, signal }: Asking): Promise<string | undefined> {
  const { stdin, stderr } = process
  if (!stdin.isTTY && !fromPipe) return undefined
  const { createInterface } = await import('node:readline')
  // Let buffered output be written first, since the question may refer to it.
  await setImmediate()
  signal.throwIfAborted()
  if (heading) stderr.write(`${heading}\n`)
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
