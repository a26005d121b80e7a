import type { Templar } from '../../templating/templar.js'
import { lineage, type Node, type Step, type Task } from '../model.js'
import { boolKeyword, numberKeyword } from './keywords.js'
import type { HostState, PlayRun } from './state.js'

export function failHost(host: HostState, playRun: PlayRun): void {
  const { course } = host
  course.isFailing = true
  course.isCleared = false
  course.rest = undefined
  if (course.rescues.length) return
  host.failed = true
  course.isLost ||= course.cleanups === 0 && !(course.awaitsFlush && awaitsHandlers(host, playRun))
}

export function loseHost(host: HostState): void {
  host.isUnreachable = true
  host.course.rest = []
}

const awaitsHandlers = (host: HostState, { topics, notified }: PlayRun): boolean =>
  [...topics.values(), ...notified.values()].some(hosts => hosts.has(host))

/**
 * After a task has failed for some hosts, fails those that go with them. That is the whole batch, wherever each host
 * is waiting: outside an include, say, or for another's `rescue` to end.
 */
export async function spreadFailure(
  playRun: PlayRun,
  task: Task,
  templar: Templar,
  forAll: 'run_once' | 'bypass' | undefined,
): Promise<void> {
  const { run, play, batch } = playRun
  const reachable = batch.filter(host => !host.isUnreachable)
  const isLinear = playRun.strategy === 'linear'
  const isFatal =
    isLinear && ((await boolKeyword(task, 'any_errors_fatal', templar)) ?? run.options.settings.anyErrorsFatal)
  for (const host of forAll || isFatal ? reachable : []) {
    const { course } = host
    if (course.isFailing && !course.isCleared) continue
    // A rescue that is under way is not gone through again, or the task would run a second time.
    if (forAll === 'run_once') course.rescues = course.rescues.filter(rescue => !rescue.isUnderWay)
    failHost(host, playRun)
  }
  const allowed = isLinear ? await numberKeyword(play, 'max_fail_percentage', templar) : undefined
  if (allowed === undefined || batch.filter(host => host.course.isLost).length * 100 <= allowed * batch.length) return
  for (const host of reachable) {
    host.failed = true
    playRun.ended.add(host)
  }
  playRun.isAborted = true
}

/** A cleared host takes part in later plays. One that has a `rescue` or an `always` to run goes on from there. */
export function clearHostErrors({ batch, cleared }: PlayRun): void {
  for (const host of batch) {
    const { course } = host
    if (host.isUnreachable || (course.isFailing && !course.rescues.length && !course.cleanups)) cleared.add(host)
    course.isAway ||= host.isUnreachable
    host.failed = host.isUnreachable = course.isLost = false
    course.isCleared = true
  }
}

const isWrittenBlock = (node: Node): boolean => node.keywords.has('block')

/**
 * Notes what a failing host leaves undone as it falls out of a list, at `step`. Once cleared, Ansible takes it up
 * after the block or the run of plain tasks that it failed in, unless that is at the top of the play or of its role.
 */
export function noteRest({ course }: HostState, step: Step, later: Step[]): void {
  if (course.rest !== undefined) return void (course.rest &&= course.rest.concat(later))
  const [inner, outer] = lineage(step).filter(
    node => node !== step && (node.params || node.isImport || isWrittenBlock(node)),
  )
  const isInBlock = inner !== undefined && isWrittenBlock(inner)
  const next = isInBlock ? -1 : later.findIndex(isWrittenBlock)
  const isAtTop = !inner || (isInBlock && !outer)
  course.rest = isAtTop && !course.awaitsFlush ? null : next < 0 ? [] : later.slice(next)
}

/** Takes the next of the cleared hosts that have the same left to run, and gives those sections too. */
export function takeResumed({ play, cleared }: PlayRun): { hosts: HostState[]; sections: Step[][] } | undefined {
  const { rest, section } = [...cleared].find(host => host.course.rest)?.course ?? {}
  if (!rest || section === undefined) return undefined
  const isSame = ({ course }: HostState): boolean =>
    course.section === section &&
    course.rest?.length === rest.length &&
    course.rest.every((step, at) => step === rest[at])
  const hosts = [...cleared].filter(isSame)
  for (const host of hosts) {
    cleared.delete(host)
    host.course.isFailing = host.course.isAway = false
  }
  return { hosts, sections: [rest, ...play.sections.slice(section + 1)] }
}
