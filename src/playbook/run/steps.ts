import { wildcardPattern } from '../../machine/files/wildcards.js'
import { yieldToEventLoop } from '../../machine/yield.js'
import type { Value } from '../../values/value.js'
import type { Started } from '../events.js'
import type { Block, Step, Task } from '../model.js'
import { runForHosts, type Frame } from './fan-out.js'
import { matchTopics } from './handlers.js'
import { labelOf, titleOf } from './keywords.js'
import { runMeta } from './meta.js'
import type { HostState } from './state.js'
import { isSelected, tagsOf } from './tags.js'
import { lookupContextOf, templarFor } from './task/lookup-context.js'
import type { Outcome } from './task/outcome.js'

const without = (hosts: HostState[], others: HostState[]): HostState[] =>
  others.length ? hosts.filter(host => !others.includes(host)) : hosts

const isAny = (hosts: HostState[]): hosts is [HostState, ...HostState[]] => hosts.length > 0

/** Takes hosts through steps together. This and the functions below it give the hosts that failed on the way. */
export async function runSteps(steps: Step[], hosts: HostState[], frame: Frame): Promise<HostState[]> {
  const { run, ended } = frame.stage
  const failed: HostState[] = []
  for (const step of steps) {
    await yieldToEventLoop()
    if (run.options.signal.aborted) break
    const hasLeft = (host: HostState): boolean =>
      ended.has(host) || (!frame.isHandler && !!step.role && host.roles.left.has(step.role))
    const going = without(hosts, failed).filter(host => !hasLeft(host) && (!host.failed || frame.despiteFailure))
    if (!isAny(going)) continue
    for (const host of await (step.kind === 'block' ? runBlock(step, going, frame) : runStep(step, going, frame)))
      failed.push(host)
  }
  return failed
}

/** Runs the notified handlers in the order in which they were written. */
export async function runHandlers(hosts: HostState[], outer: Frame): Promise<HostState[]> {
  const { play, notified } = outer.stage
  await matchTopics(outer.stage, hosts)
  const failed: HostState[] = []
  for (const handler of play.handlers) {
    const due = without(hosts, failed).filter(host => notified.get(handler)?.delete(host))
    failed.push(...(await runSteps([handler], due, { ...outer, isHandler: true })))
  }
  return failed
}

async function runBlock(block: Block, entering: HostState[], frame: Frame): Promise<HostState[]> {
  const role = block.isRoleBody ? block.role : undefined
  const hosts = entering.filter(host => !role || role.mayRepeat || !host.roles.done.has(role.identity))
  let failed = await runSteps(block.body, hosts, block.rescue.length ? { ...frame, canRescue: true } : frame)
  const rescued = block.rescue.length ? hosts.filter(host => failed.includes(host)) : undefined
  if (rescued) failed = await runSteps(block.rescue, rescued, frame)
  if (block.always.length)
    failed = [...failed, ...(await runSteps(block.always, hosts, { ...frame, despiteFailure: true }))]
  for (const host of without(hosts, failed)) if (role && host.roles.begun.has(role)) host.roles.done.add(role.identity)
  return failed
}

async function runStep(task: Task, hosts: [HostState, ...HostState[]], frame: Frame): Promise<HostState[]> {
  const { stage, isHandler = false } = frame
  const { run, play } = stage
  const around = lookupContextOf(stage, task)
  const templar = templarFor(stage, task, hosts[0], around)
  if (!isHandler && !isSelected(await tagsOf(task, templar), run.options)) return []
  const name = await labelOf(task.keywords.get('name') ?? '', templar)
  if (run.awaitedTask !== undefined && task !== play.gatherFacts) {
    const awaited = run.awaitedTask
    if (![name, titleOf(task, name)].some(each => each === awaited || wildcardPattern(awaited).test(each))) return []
    run.awaitedTask = undefined
  }
  const started: Started = { name: titleOf(task, name), action: task.action, isHandler, location: task.location }
  run.emit({ event: 'task', task: started })
  if (task.action === 'meta') return runHandlers(await runMeta(task, started, hosts, stage), frame)

  const { outcomes, failed } = await runForHosts({ task, started, around, templar }, hosts, frame)
  const including = outcomes.filter(([host, { inclusions }]) => inclusions && !failed.includes(host))
  return including.length ? [...failed, ...(await runInclusions(including, started, frame))] : failed
}

async function runInclusions(outcomes: [HostState, Outcome][], task: Started, frame: Frame): Promise<HostState[]> {
  const groups = new Map<Step[], { target: string; label?: Value; hosts: HostState[] }>()
  for (const [host, { inclusions = [] }] of outcomes)
    for (const { steps, ...rest } of inclusions)
      groups.set(steps, { ...rest, hosts: [...(groups.get(steps)?.hosts ?? []), host] })
  for (const { hosts, ...rest } of groups.values())
    frame.stage.run.emit({ ...rest, event: 'include', task, hosts: hosts.map(host => host.name) })
  const failed: HostState[] = []
  for (const [steps, { hosts }] of groups) failed.push(...(await runSteps(steps, without(hosts, failed), frame)))
  return failed
}
