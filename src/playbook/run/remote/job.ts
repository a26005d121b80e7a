import { setTimeout as sleep } from 'node:timers/promises'
import { checkArguments } from '../../../module/check-arguments.js'
import type { Target } from '../../../remote/target.js'
import { toText } from '../../../values/text.js'
import { dictOf, type Dict } from '../../../values/value.js'
import { asyncStatus } from '../../actions/async-status.js'
import { isSet, isUnreachable } from '../task/outcome.js'
import type { TaskCall } from '../task/task-call.js'
import { optionsOf } from './launch.js'
import { runOnTarget } from './module.js'

/** `async_status`, of a job on the target. */
export async function jobStatus(call: TaskCall, target: Target, args: Dict): Promise<Dict> {
  checkArguments(asyncStatus, args, call.context)
  const given = new Map(args).set('_async_dir', await optionsOf(call).get('shell.sh.async_dir'))
  const status = await runOnTarget({ ...call, jobSeconds: undefined }, target, 'ansible.builtin.async_status', given)
  if (!status || isUnreachable(status)) return status ?? new Map()
  const blank = dictOf({ stdout: '', stderr: '', stdout_lines: [], stderr_lines: [] })
  const known = dictOf({ ansible_job_id: args.get('jid') })
  const flags = dictOf({ started: args.get('mode') !== 'cleanup', finished: isSet(status, 'finished') })
  return new Map([...blank, ...known, ...status, ...flags])
}

/** Asks after a job until it is done, at least every `poll` seconds. The job may take the connection down for a while. */
export async function awaitJob(
  call: TaskCall,
  target: Target,
  launched: Dict,
  seconds: number,
  poll: number,
): Promise<Dict> {
  const jid = toText(launched.get('ansible_job_id') ?? '')
  // Ansible looks at its clock only when it polls.
  const deadline = performance.now() + Math.ceil(seconds / poll) * poll * 1000
  for (let delay = 50; ; delay = Math.min(delay * 1.5, poll * 1000)) {
    await sleep(Math.max(0, Math.min(delay, deadline - performance.now())), undefined, { signal: call.signal })
    const isLast = performance.now() >= deadline
    const status = await jobStatus(call, target, dictOf({ jid }))
    if (isSet(status, 'finished')) {
      await jobStatus(call, target, dictOf({ jid, mode: 'cleanup' }))
      return status.set('results_file', launched.get('results_file') ?? null)
    }
    if (!isLast) continue
    if (isUnreachable(status) || isSet(status, 'failed')) return status
    const msg = `async task did not complete within the requested time - ${seconds}s`
    return dictOf({ failed: true, msg, async_result: status })
  }
}
