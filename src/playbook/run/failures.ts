import type { Templar } from '../../templating/templar.js'
import type { Task } from '../model.js'
import { boolKeyword, numberKeyword } from './keywords.js'
import type { HostState, PlayRun } from './state.js'

export function failHost(host: HostState, playRun: PlayRun): void {
  const { course } = host
  course.isFailing = true
  course.isCleared = false
  if (course.rescues.length) return
  host.failed = true
  course.isLost ||= course.cleanups === 0 && !(playRun.forcesHandlers && awaitsHandlers(host, playRun))
}

const awaitsHandlers = (host: HostState, { topics, notified }: PlayRun): boolean =>
  [...topics.values(), ...notified.values()].some(hosts => hosts.has(host))

/**
 * After a task has failed for some hosts, fails those that go with them. That is the whole batch, wherever each host
 * is waiting: outside an include, say, or for another's `rescue` to end.
 */
export async function spreadFailure(playRun: PlayRun, task: Task, templar: Templar, forAll: 'run_once' | 'bypass' | undefined): Promise<void> {
  const { run, play, batch } = playRun
  const isLinear = playRun.strategy === 'linear'
  const isFatal =
    isLinear && ((await boolKeyword(task, 'any_errors_fatal', templar)) ?? run.options.settings.anyErrorsFatal)
  for (const host of forAll || isFatal ? batch : []) {
    const { course } = host
    if (course.isFailing) continue
    // A rescue that is under way is not gone through again, or the task would run a second time.
    if (forAll === 'run_once') course.rescues = course.rescues.filter(rescue => !rescue.isUnderWay)
    failHost(host, playRun)
  }
  const allowed = isLinear ? await numberKeyword(play, 'max_fail_percentage', templar) : undefined
  if (allowed === undefined || batch.filter(host => host.course.isLost).length * 100 <= allowed * batch.length) return
  for (const host of batch) {
    host.failed = true
    playRun.ended.add(host)
  }
  playRun.isAborted = true
}

/** A cleared host takes part in later plays. It goes on in this one only if it has a `rescue` or an `always` to run. */
export function clearHostErrors(playRun: PlayRun): void {
  for (const host of playRun.batch) {
    const { course } = host
    const hasMoreToRun = course.rescues.length || course.cleanups
    if (course.isFailing && !hasMoreToRun) playRun.ended.add(host)
    host.failed = course.isLost = false
    course.isCleared = true
  }
}
