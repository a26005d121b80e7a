import { dictOf } from '../../values/value.js'
import { defineAction } from './define.js'

export const asyncStatus = defineAction({
  name: 'async_status',
  summary: 'Ask after a task that was started with async and poll: 0',
  arguments: {
    jid: { type: 'str', required: true, description: "The ansible_job_id of that task's result." },
    mode: { type: 'str', choices: ['status', 'cleanup'], default: 'status', description: 'cleanup forgets the job.' },
  },
  examples: '- async_status: {jid: "{{ job.ansible_job_id }}"}\n  register: status\n  until: status is finished',

  run({ jid, mode }, { run }) {
    const job = run.jobs.get(jid)
    const known = { ansible_job_id: jid, started: true }
    if (!job || job.isErased) return dictOf({ ...known, finished: true, failed: true, msg: 'could not find job' })
    job.isErased = mode === 'cleanup'
    if (job.isErased) return dictOf({ ansible_job_id: jid, erased: jid })
    return new Map([...(job.result ?? []), ...dictOf({ ...known, finished: job.result !== undefined })])
  },
})
