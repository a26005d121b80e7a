import fs from 'node:fs'
import path from 'node:path'
import { disown, markTemporary } from '../../../machine/cleanup-on-kill.js'
import { expandPath } from '../../../machine/files/expand-path.js'
import type { JobRunner } from '../../../machine/processes/processes.js'
import { reasonOf } from '../../../values/input-error.js'
import { stringifyJson, toExactJson } from '../../../values/json.js'
import { toText } from '../../../values/text.js'
import { dictOf, type Dict } from '../../../values/value.js'
import type { Job, Run } from '../state.js'
import { targetTemplar } from '../task/delegate.js'
import type { Outcome } from '../task/outcome.js'
import type { TaskCall } from '../task/task-call.js'
import { LONGEST_MS, TimedOut } from '../task/timeout.js'
import { writeJobFile } from './job-file.js'
import { lastKeeperStarted, runUnderKeeper, type HandOver } from './keeper-link.js'

/** Where Ansible keeps a job's file. Undefined for a text that is no job's id, and so could lead anywhere. */
export async function jobFileOf(call: TaskCall, id: string): Promise<string | undefined> {
  const { run, play } = call
  const templar = targetTemplar(call)
  if (!/^j?\d+\.\d+$/.test(id)) return undefined
  const { settings, env } = run.options
  const chosen = toText((await templar.resolve(templar.variables.get('ansible_async_dir') ?? null)) ?? '')
  return path.resolve(play.folder, expandPath(chosen || settings.config.get('shell.sh.async_dir'), env), id)
}

/** Starts a task with `poll: 0`. */
export async function startJob(
  call: TaskCall,
  id: string,
  seconds: number,
  work: (runJob: JobRunner) => Promise<Outcome>,
): Promise<Job> {
  const { run } = call
  // Hundreds of keepers that start at once would use up their jobs' time.
  await lastKeeperStarted()
  const deadline = seconds > 0 ? performance.now() + seconds * 1000 : Infinity
  const job: Job = { done: Promise.resolve() }
  job.file = (call.isChecked ?? run.options.check) ? undefined : await jobFileOf(call, id)
  save(run, job, dictOf({ started: true, finished: false, ansible_job_id: id }))
  // After a kill it would say for ever that the job is running.
  const { file } = job
  if (file) markTemporary(file)

  let isHandedOver = false
  let onStarted: (handOver: HandOver) => void
  const started = new Promise<HandOver>(resolve => (onStarted = resolve))
  job.done = work((program, signal) => runUnderKeeper(program, signal, onStarted)).then(({ result }) => {
    job.result = result
    if (!isHandedOver) save(run, job, result)
    if (file) disown(file)
  })
  job.detachable = started.then(handOver => () => {
    const remainingMs = Math.min(Math.max(deadline - performance.now(), 0), LONGEST_MS)
    isHandedOver = handOver({ file: job.file, remainingMs, timedOut: new TimedOut(seconds).message })
  })
  return job
}

/** Waits for the jobs that run inside this process, and leaves the programs running, unless the run is interrupted. */
export async function leaveJobs({ jobs, options }: Run): Promise<void> {
  const all = [...jobs.values()]
  const detachers = await Promise.all(all.map(job => Promise.race([job.done, job.detachable ?? job.done])))
  if (!options.signal.aborted) for (const detach of detachers) detach?.()
  await Promise.all(all.map(job => job.done))
}

export function eraseJob(job: Job): void {
  if (job.file) fs.rmSync(job.file, { force: true })
  Object.assign(job, { file: undefined, isErased: true })
}

function save({ emit }: Run, job: Job, content: Dict): void {
  try {
    if (job.file) writeJobFile(job.file, stringifyJson(toExactJson(content)))
  } catch (error) {
    const message = `Cannot write in ${path.dirname(job.file ?? '')}: ${reasonOf(error)}. A later run will not find this job. Set async_dir to a writable folder.`
    emit({ event: 'warning', message })
    job.file = undefined
  }
}
