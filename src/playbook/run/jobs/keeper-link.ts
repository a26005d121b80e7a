import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { fileURLToPath } from 'node:url'
import { disown } from '../../../machine/cleanup-on-kill.js'
import type { Finished, JobProgram } from '../../../machine/processes/processes.js'
import { InputError } from '../../../values/input-error.js'

/*
 * The keeper reads an Order, and prints a newline and later an Answer. If its input ends there, as it does however
 * trueup dies, it ends the program. If a Handover follows, it carries on alone.
 */
export type Order = Omit<JobProgram, 'input'> & { input: string }
export type Answer = Finished | { message: string; errno: number | undefined }
export interface Handover {
  file: string | undefined
  remainingMs: number
  /** The message for when the time is up. */
  timedOut: string
}

/** Leaves the program to its keeper. False if it has ended already. */
export type HandOver = (handover: Handover) => boolean

let lastStart: Promise<unknown> = Promise.resolve()

/** Resolves once the latest keeper is up, or has failed. */
export const lastKeeperStarted = (): Promise<unknown> => lastStart

/** Runs a program under job-keeper.ts. After a handover it throws, so that the module ends. */
export async function runUnderKeeper(
  program: JobProgram,
  signal: AbortSignal,
  onStarted: (handOver: HandOver) => void,
): Promise<Finished> {
  signal.throwIfAborted()
  const script = fileURLToPath(new URL('job-keeper.js', import.meta.url))
  // It holds none of our own pipes, and no signal to our group or terminal reaches it.
  const keeper = spawn(process.execPath, [script], { stdio: ['pipe', 'pipe', 'ignore'], detached: true })
  lastStart = new Promise(resolve => keeper.once('error', resolve).once('exit', resolve).stdout?.once('data', resolve))
  await once(keeper, 'spawn')
  const { stdin, stdout } = keeper
  const order: Order = { ...program, input: Buffer.from(program.input ?? '').toString('base64') }
  stdin.on('error', () => undefined).write(`${JSON.stringify(order)}\n`)
  const stop = (): void => void stdin.end()
  if (signal.aborted) stop()
  signal.addEventListener('abort', stop)

  const handOver: HandOver = handover => {
    if (!stdin.writable) return false
    stdin.end(`${JSON.stringify(handover)}\n`)
    if (program.job.folder) disown(program.job.folder)
    keeper.unref()
    stdout.destroy()
    return true
  }
  let text = ''
  stdout.setEncoding('utf8').on('data', (chunk: string) => (text += chunk))
  stdout.once('data', () => onStarted(handOver))
  await once(stdout, 'close')
  signal.removeEventListener('abort', stop)
  stop()
  signal.throwIfAborted()
  if (!text.endsWith('}')) throw new InputError('The process that kept this job ended before it.')
  const answer = JSON.parse(text) as Answer
  if ('rc' in answer) return answer
  throw Object.assign(new InputError(answer.message), { errno: answer.errno })
}
