// A program of its own: the parent of one job's program, which it can outlive the run with. See keeper-link.ts.
import readline from 'node:readline'
import { markTemporary } from '../../../machine/cleanup-on-kill.js'
import { Processes, type Finished } from '../../../machine/processes/processes.js'
import type { ModuleResult } from '../../../module/define.js'
import { detailsOf } from '../../../module/failure.js'
import { commandResultOf, resultOf } from '../../../module/program-result.js'
import { localNow } from '../../../values/datetime.js'
import { messageOf } from '../../../values/input-error.js'
import { mergeObjects, stringifyJson } from '../../../values/json.js'
import { resultOf as moduleResultOf } from '../../plugins/external-result.js'
import { writeJobFile } from './job-file.js'
import type { Answer, Handover, Order } from './keeper-link.js'

const lines = readline.createInterface({ input: process.stdin })[Symbol.asyncIterator]()
const receive = async <T>(): Promise<T | undefined> =>
  JSON.parse(((await lines.next()).value as string | undefined) ?? 'null') ?? undefined

async function keep({ program, args, cwd, env, input, job }: Order): Promise<void> {
  const stop = new AbortController()
  let isAlone = false
  process.on('SIGTERM', () => stop.abort(new Error('The job was ended by SIGTERM.')))
  const processes = new Processes({ cwd, env, signal: stop.signal, dropsExcessOutput: () => isAlone }, false)
  const start = localNow()
  const running = processes.run(program, args, { input: Buffer.from(input, 'base64') })
  const result = running
    .then((finished): ModuleResult => {
      if (job.form === 'module') return withWarnings(finished)
      return job.form === 'output' ? resultOf(finished) : commandResultOf(finished, job.form, start)
    })
    .catch((error: unknown): ModuleResult => ({ ...detailsOf(error), failed: true, msg: messageOf(error) }))
  const answer = (value: Answer): void => void process.stdout.end(isAlone ? '' : JSON.stringify(value))
  process.stdout.on('error', () => undefined).write('\n')
  running.then(answer, (error: NodeJS.ErrnoException) => answer({ message: error.message, errno: error.errno }))

  const handover = await receive<Handover>()
  // The run has its answer, or was interrupted or killed.
  if (!handover) return stop.abort(new Error('The job was stopped.'))

  isAlone = true
  const removeFolder = job.folder ? markTemporary(job.folder) : undefined
  const { file, remainingMs, timedOut } = handover
  const timer = setTimeout(() => stop.abort(new Error(timedOut)), remainingMs)
  const json = stringifyJson(await result)
  clearTimeout(timer)
  removeFolder?.()
  if (file) writeJobFile(file, json)
}

function withWarnings(finished: Finished): ModuleResult {
  const warnings: string[] = []
  const result = moduleResultOf(finished, { warn: message => void warnings.push(message) })
  return warnings.length ? mergeObjects(result, { warnings }) : result
}

const order = await receive<Order>()
if (order) await keep(order)
