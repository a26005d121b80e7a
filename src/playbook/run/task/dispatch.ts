import { randomInt } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import type { JobRunner } from '../../../machine/processes/processes.js'
import type { Target } from '../../../remote/target.js'
import { toText } from '../../../values/text.js'
import { dictOf, type Dict } from '../../../values/value.js'
import { runAction, type Action } from '../../actions/define.js'
import { findAction } from '../../actions/index.js'
import { startJob } from '../jobs/job.js'
import { boolKeyword, numberKeyword } from '../keywords.js'
import { keepsReadAhead } from '../read-ahead.js'
import { excuseWouldBePod } from '../remote/pod.js'
import { touchesHost } from '../remote/route.js'
import { findTarget } from '../remote/target.js'
import { targetTemplar } from './delegate.js'
import { invokeModule } from './invoke-module.js'
import { failedOutcome, isSet, isUnreachable, type Outcome } from './outcome.js'
import type { TaskCall } from './task-call.js'
import { LONGEST_MS, callWithin, pollOf, timeoutOf } from './timeout.js'

/** Calls the module or action once, within `timeout` and `async`. Whatever goes wrong in it is a failed result. */
export async function dispatch(call: TaskCall, args: Dict): Promise<Outcome> {
  const { run, task, templar } = call
  call.target = await targetOf(call, args)
  const background = await numberKeyword(task, 'async', templar)
  const isDetached = background && call.target && (await import('../remote/task.js')).detachesJobs(call, call.target)
  call.jobSeconds = isDetached ? background : undefined
  const seconds = (!isDetached && background) || (await timeoutOf(call))
  const work = (runJob?: JobRunner): Promise<Outcome> =>
    seconds > 0 ? callWithin(seconds, call, limited => callOnce(limited, args, runJob)) : callOnce(call, args, runJob)
  if (!background || isDetached) return call.target && call.doubts ? excuseWouldBePod(call, await work()) : work()

  const id = `j${randomInt(2 ** 47)}.${process.pid}`
  const isAwaited = (await pollOf(call)) !== 0
  const outcome = isAwaited ? await work() : { result: dictOf({ changed: true, failed: false }) }
  run.jobs.set(
    id,
    isAwaited ? { done: Promise.resolve(), result: outcome.result } : await startJob(call, id, seconds, work),
  )
  outcome.result.set('ansible_job_id', id).set('started', true).set('finished', isAwaited)
  return outcome
}

async function callOnce(call: TaskCall, args: Dict, runJob?: JobRunner): Promise<Outcome> {
  const action = findAction(call.task.action)
  try {
    // An action has no diff to show, but a wrong value fails it as it does a module.
    if (action && call.task.keywords.has('diff')) await boolKeyword(call.task, 'diff', call.templar)
    call.isUnsupported = false
    const attempt = async (): Promise<Dict> => {
      const own = await perform(call, action, args, runJob)
      if (!call.isUnsupported) return own
      return (await (await import('../../plugins/python/action.js')).runAnsiblesOwn(args, call, runJob)) ?? own
    }
    const isPassive = !call.target && keepsReadAhead(call.task, call.playRun)
    const result = await (isPassive ? attempt() : call.run.modules.readAhead.without(attempt))
    // As in Ansible, only the items of a loop keep it.
    if (!call.task.loopKey) result.delete('invocation')
    result.set('changed', isSet(result, 'changed'))
    if (isUnreachable(result)) return { result }
    result.set('failed', isSet(result, result.has('failed') ? 'failed' : 'rc'))
    return { result, isOutput: call.isOutput }
  } catch (error) {
    return failedOutcome(error)
  }
}

async function perform(call: TaskCall, action: Action | undefined, args: Dict, runJob?: JobRunner): Promise<Dict> {
  const { target, task } = call
  if (target?.connection.kind === 'plugin') return (await import('../remote/plugins.js')).runByPlugins(call, args)
  if (target) return (await import('../remote/task.js')).runRemoteTask(call, target, args)
  if (task.plugin)
    return (await import('../../plugins/python/action.js')).runPythonAction(task.plugin, args, call, runJob)
  return action ? runAction(action, args, call) : invokeModule(call, task.action, args, runJob)
}

function targetOf(call: TaskCall, args: Dict): Promise<Target | undefined> | undefined {
  const { run, task, host, delegate } = call
  if (!touchesHost(task) || (task.action === 'async_status' && run.jobs.has(toText(args.get('jid') ?? ''))))
    return undefined
  return findTarget(task, (delegate ?? host).name, targetTemplar(call), run)
}

/** Waits, unless the run is interrupted first. */
export const pause = (seconds: number, signal: AbortSignal): Promise<void> =>
  sleep(Math.min(seconds * 1000, LONGEST_MS), undefined, { signal }).catch(() => undefined)
