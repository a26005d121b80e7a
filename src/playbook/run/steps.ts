import { wildcardPattern } from '../../machine/files/wildcards.js'
import { yieldToEventLoop } from '../../machine/yield.js'
import { tasksIn, type Block, type Step, type Task } from '../model.js'
import { prepareVariables } from '../variables/precedence.js'
import { taskStart } from './announce.js'
import { noteRest } from './failures.js'
import { runForHosts, type HostOutcomes } from './for-each-host.js'
import { matchTopics } from './handlers.js'
import { groupInclusions } from './include.js'
import { labelOf, titleOf } from './keywords.js'
import { runMeta } from './meta.js'
import { confirmStep } from './prompts.js'
import { isAbsent, type HostState, type PlayRun } from './state.js'
import { inFreeSlot } from './strategy.js'
import { isSelected, tagsOf } from './tags.js'
import { lookupContextOf, templarFor } from './task/lookup-context.js'

/** What is shared by the steps that some hosts go through together. */
export interface StepScope {
  playRun: PlayRun
  /** `--start-at-task`, until these hosts reach that task. */
  start?: { awaited: string | undefined }
  isHandler?: boolean
  /** The steps that follow these. */
  later?: () => Iterable<Step>
}

const isAny = (hosts: HostState[]): hosts is [HostState, ...HostState[]] => hosts.length > 0
const isFailing = (host: HostState): boolean => host.course.isFailing

/** Runs steps for several hosts in lockstep. A host that is failing sits them out. */
export async function runSteps(steps: Step[], hosts: HostState[], scope: StepScope): Promise<void> {
  const { run, ended } = scope.playRun
  for (const [index, step] of steps.entries()) {
    await yieldToEventLoop()
    if (run.options.signal.aborted) break
    const hasLeft = (host: HostState): boolean =>
      ended.has(host) || isAbsent(host) || (!scope.isHandler && !!step.role && host.roles.left.has(step.role))
    const active = hosts.filter(host => !isFailing(host) && !hasLeft(host))
    const inner = { ...scope, later: () => following(steps, index, scope) }
    if (isAny(active)) await (step.kind === 'block' ? runBlock(step, active, inner) : runStep(step, active, inner))
    if (!scope.isHandler)
      for (const host of active) if (isFailing(host) || isAbsent(host)) noteRest(host, step, steps.slice(index + 1))
  }
}

function* following(steps: Step[], index: number, { later }: StepScope): Generator<Step> {
  for (let at = index + 1; at < steps.length; at++) yield steps[at] as Step
  yield* later?.() ?? []
}

/** Runs the notified handlers in the order in which they were written. */
export async function runHandlers(hosts: HostState[], { playRun }: StepScope): Promise<void> {
  const { play, notified } = playRun
  await matchTopics(playRun, hosts)
  for (const handler of play.handlers) {
    const due = hosts.filter(host => !isFailing(host) && !isAbsent(host) && notified.get(handler)?.delete(host))
    if (due.length) await runSteps([handler], due, { playRun, isHandler: true })
  }
}

/** Does `work` for hosts whether or not they are failing, as `always` does. Their failures then take their course. */
export async function despiteFailure(hosts: HostState[], work: () => Promise<void>): Promise<void> {
  const held = hosts.filter(isFailing)
  for (const { course } of held) course.isFailing = false
  await work()
  for (const { course } of held) course.isFailing ||= !course.isCleared
}

async function runBlock(block: Block, entering: HostState[], scope: StepScope): Promise<void> {
  const role = block.isRoleBody ? block.role : undefined
  const hosts = entering.filter(host => !role || role.mayRepeat || !host.roles.done.has(role.identity))
  const hasAlways = await hasSelectedTask(block.always, scope)
  if (hasAlways) for (const { course } of hosts) course.cleanups++
  if (await hasSelectedTask(block.rescue, scope)) await runWithRescue(block, hosts, scope)
  else await runSteps(block.body, hosts, scope)
  if (hasAlways) {
    for (const host of hosts) {
      const { course } = host
      course.cleanups--
      course.rest = isAbsent(host) ? course.rest?.concat(block.always) : []
    }
    await despiteFailure(hosts, () => runSteps(block.always, hosts, scope))
  }
  if (!role) return
  // A host that is on its way out of the play comes back only to finish the role.
  const isThrough = ({ failed, course }: HostState): boolean => !course.isFailing || (failed && !course.cleanups)
  for (const host of hosts)
    if (isThrough(host) && !isAbsent(host) && host.roles.begun.has(role)) host.roles.done.add(role.identity)
}

async function runWithRescue(block: Block, hosts: HostState[], scope: StepScope): Promise<void> {
  const rescue = { isUnderWay: false }
  const leave = ({ course }: HostState): void => void (course.rescues = course.rescues.filter(each => each !== rescue))
  const isDue = ({ course }: HostState): boolean => course.isFailing && course.rescues.includes(rescue)
  for (const { course } of hosts) course.rescues.push(rescue)
  await runSteps(block.body, hosts, scope)
  rescue.isUnderWay = true
  // A failure in the rescue may spread to hosts that had come through the block. It is then their turn.
  for (let caught = hosts.filter(isDue); caught.length; caught = hosts.filter(isDue)) {
    for (const host of caught) {
      leave(host)
      host.course.isFailing = false
    }
    await runSteps(block.rescue, caught, scope)
  }
  hosts.forEach(leave)
}

/** A `rescue` whose tasks are all left out by tags rescues nothing. */
async function hasSelectedTask(steps: Step[], { playRun, isHandler }: StepScope): Promise<boolean> {
  for (const task of tasksIn(steps))
    if (isHandler || isSelected(await tagsOf(task, templarFor(playRun, task)), playRun.run.options)) return true
  return false
}

async function runStep(task: Task, hosts: [HostState, ...HostState[]], scope: StepScope): Promise<void> {
  const { playRun, start, isHandler = false } = scope
  const { run } = playRun
  if (run.pythonPlugins.vars.length) await prepareVariables(playRun, task, hosts)
  const context = lookupContextOf(playRun, task)
  const templar = templarFor(playRun, task, hosts[0], context)
  if (!isHandler && !isSelected(await tagsOf(task, templar), run.options)) return
  const name = await labelOf(task.keywords.get('name') ?? '', templar)
  const started = taskStart(task, titleOf(task, name), isHandler, playRun)
  if (start?.awaited !== undefined) {
    const { awaited } = start
    if (![name, started.name].some(each => each === awaited || wildcardPattern(awaited).test(each))) return
    start.awaited = run.startAtTask = undefined
  }
  if (task.action === 'meta') {
    run.emit({ event: 'task', task: started })
    const flushing = await runMeta(task, started, hosts, playRun)
    return flushing.length ? runHandlers(flushing, scope) : undefined
  }

  const isLinear = playRun.strategy === 'linear'
  if (run.isStepping && !(await confirmStep(run, started, isLinear ? undefined : hosts[0].name))) return
  const begin = (): Promise<HostOutcomes> => {
    run.emit({ event: 'task', task: started })
    return runForHosts({ playRun, task, started, context, templar, later: scope.later }, hosts)
  }
  // While it waited, another host may have ended the play or failed the batch.
  const beginUnlessStopped = async (): Promise<HostOutcomes> =>
    playRun.ended.has(hosts[0]) || isFailing(hosts[0]) || run.options.signal.aborted ? [] : begin()
  const outcomes = await (isLinear ? begin() : inFreeSlot(playRun, task, templar, beginUnlessStopped))

  const groups = groupInclusions(outcomes.filter(([host, { inclusions }]) => inclusions && !isFailing(host)))
  for (const { target, label, hosts: including } of groups)
    run.emit({ event: 'include', task: started, target, label, hosts: including.map(host => host.name) })
  for (const group of groups) {
    for (const host of group.hosts) if (isFailing(host) || isAbsent(host)) noteRest(host, task, group.steps)
    await runSteps(group.steps, group.hosts, scope)
  }
}
