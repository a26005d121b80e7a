import fs from 'node:fs'
import { tryParseJsonValue } from '../../values/try-parse-json.js'
import { dictOf, isDict } from '../../values/value.js'
import { isFile } from '../paths.js'
import { eraseJob, jobFileOf } from '../run/jobs/job.js'
import type { Job } from '../run/state.js'
import { defineAction } from './define.js'

export const asyncStatus = defineAction({
  name: 'async_status',
  summary: 'Ask after a task that was started with async and poll: 0',
  arguments: {
    jid: { type: 'str', required: true, description: "The ansible_job_id of that task's result." },
    mode: { type: 'str', choices: ['status', 'cleanup'], default: 'status', description: 'cleanup forgets the job.' },
  },
  examples: '- async_status: {jid: "{{ job.ansible_job_id }}"}\n  register: status\n  until: status is finished',

  async run({ jid, mode }, call) {
    const job = call.run.jobs.get(jid) ?? earlierJob(await jobFileOf(call, jid))
    const known = { ansible_job_id: jid, started: true }
    if (!job || job.isErased) return dictOf({ ...known, finished: true, failed: true, msg: 'could not find job' })
    if (mode === 'cleanup') {
      eraseJob(job)
      return dictOf({ ansible_job_id: jid, erased: jid })
    }
    return new Map([...(job.result ?? []), ...dictOf({ ...known, finished: job.result !== undefined })])
  },
})

/** A job that an earlier run started, ours or Ansible's. */
function earlierJob(file: string | undefined): Job | undefined {
  if (!file || !isFile(file)) return undefined
  const content = tryParseJsonValue(fs.readFileSync(file, 'utf8')) ?? null
  const job = { done: Promise.resolve(), file }
  const isRunning =
    !isDict(content) || (content.has('started') && content.has('ansible_job_id') && !content.get('finished'))
  return isRunning ? job : { ...job, result: content }
}
