import type { Templar } from '../../templating/templar.js'
import type { Task } from '../model.js'
import { boolKeyword, numberKeyword } from './keywords.js'
import type { HostState, PlayRun } from './state.js'

export function failHost(host: HostState, playRun: PlayRun): void {
  const { course } = host
  course.isFailing = true
  course.isCleared = false
  if (course.rescues) return
  host.failed = true
  course.isLost ||= course.cleanups === 0 && !(playRun.forcesHandlers && awaitsHandlers(host, playRun))
}

const awaitsHandlers = (host: HostState, { topics, notified }: PlayRun): boolean =>
  [...topics.values(), ...notified.values()].some(hosts => hosts.has(host))

/**
 * After a task has failed for some hosts, fails those that go with them. That is the whole batch, wherever each host
 * is waiting: outside an include, say, or for another's `rescue` to end.
 */
export async function spreadFailure(playRun: PlayRun, task: Task, templar: Templar, isForAll: boolean): Promise<void> {
  const { run, play, batch } = playRun
  const isLinear = playRun.strategy === 'linear'
  const isFatal =
    isLinear && ((await boolKeyword(task, 'any_errors_fatal', templar)) ?? run.options.settings.anyErrorsFatal)
  if (isForAll || isFatal) for (const host of batch) if (!host.course.isFailing) failHost(host, playRun)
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
    const hasMoreToRun = course.rescues || course.cleanups
    if (course.isFailing && !hasMoreToRun) playRun.ended.add(host)
    host.failed = course.isLost = false
    course.isCleared = true
  }
}
