import fs from 'node:fs'
import { Socket } from 'node:net'
import { addAbortSignal } from 'node:stream'
import { setImmediate } from 'node:timers/promises'
import tty from 'node:tty'

interface Asking {
  hidden: boolean
  /** Ask even if standard input is no terminal. */
  fromPipe?: boolean
  /** A line to show above the prompt. */
  heading?: string
  signal: AbortSignal
}

/** Reads one line from the user. Undefined if there is no terminal, or the input ends first. */
export async function ask(prompt: string, how: Asking): Promise<string | undefined> {
  const { stdin, stderr } = process
  if (!stdin.isTTY && !how.fromPipe) return undefined
  // Let buffered output be written first, since the question may refer to it.
  await setImmediate()
  how.signal.throwIfAborted()
  if (how.heading) stderr.write(`${how.heading}\n`)
  // As with Python's getpass, a password is typed at the terminal even while data comes through a pipe.
  const own = how.hidden && !stdin.isTTY ? openTerminal() : undefined
  const terminal = stdin.isTTY ? stdin : own
  try {
    const answer = await (terminal ? readTyped(terminal, prompt, how) : readPiped(prompt, how.signal))
    if (how.hidden) stderr.write('\n')
    // Node stops a paused standard input a moment later, and would stop a reader that had begun by then.
    await setImmediate()
    how.signal.throwIfAborted()
    return answer
  } finally {
    own?.destroy()
  }
}

/** All of standard input that no question has taken. */
export async function readStandardInput(signal: AbortSignal): Promise<Buffer> {
  const { buffer } = await import('node:stream/consumers')
  waitForInput(true)
  return buffer(addAbortSignal(signal, process.stdin))
}

/** Whether a pipe that is still open keeps this process alive. A file has no such switch. */
function waitForInput(waits: boolean): void {
  const { stdin } = process
  if (stdin instanceof Socket) stdin[waits ? 'ref' : 'unref']()
}

function openTerminal(): tty.ReadStream | undefined {
  try {
    return new tty.ReadStream(fs.openSync('/dev/tty', 'r'))
  } catch {
    return undefined
  }
}

async function readTyped(input: tty.ReadStream, prompt: string, how: Asking): Promise<string | undefined> {
  const { createInterface } = await import('node:readline')
  // With no output stream, nothing that is typed is echoed.
  const output = how.hidden ? undefined : process.stderr
  const lines = createInterface({ input, output, terminal: true, prompt, signal: how.signal })
  // In raw mode, Ctrl-C is a key and not a signal.
  lines.on('SIGINT', () => process.kill(process.pid, 'SIGINT'))
  if (how.hidden) process.stderr.write(prompt)
  lines.prompt()
  const answer = await lines[Symbol.asyncIterator]().next()
  lines.close()
  return answer.done ? undefined : answer.value
}

/** Leaves what follows the line for the next reader. */
function readPiped(prompt: string, signal: AbortSignal): Promise<string | undefined> {
  const { stdin, stderr } = process
  stderr.write(prompt)
  if (stdin.readableEnded) return Promise.resolve(undefined)
  return new Promise(resolve => {
    const chunks: Buffer[] = []
    const finish = (): void => {
      stdin.off('data', take).off('end', finish).off('error', finish).pause()
      signal.removeEventListener('abort', finish)
      waitForInput(false)
      resolve(chunks.length ? Buffer.concat(chunks).toString().replace(/\r$/, '') : undefined)
    }
    const take = (chunk: Buffer): void => {
      const end = chunk.indexOf('\n')
      chunks.push(end < 0 ? chunk : chunk.subarray(0, end))
      if (end < 0) return
      finish()
      stdin.unshift(chunk.subarray(end + 1))
    }
    signal.addEventListener('abort', finish)
    waitForInput(true)
    stdin.on('data', take).on('end', finish).on('error', finish).resume()
  })
}
