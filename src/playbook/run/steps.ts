import { wildcardPattern } from '../../machine/files/wildcards.js'
import { yieldToEventLoop } from '../../machine/yield.js'
import type { Value } from '../../values/value.js'
import type { StartedTask } from '../events.js'
import type { Block, Step, Task } from '../model.js'
import { taskStart } from './announce.js'
import { runForHosts, type StepScope } from './for-each-host.js'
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

/** Runs steps for several hosts in lockstep. This and the functions below give the hosts that failed. */
export async function runSteps(steps: Step[], hosts: HostState[], scope: StepScope): Promise<HostState[]> {
  const { run, ended } = scope.playRun
  const failed: HostState[] = []
  for (const step of steps) {
    await yieldToEventLoop()
    if (run.options.signal.aborted) break
    const hasLeft = (host: HostState): boolean =>
      ended.has(host) || (!scope.isHandler && !!step.role && host.roles.left.has(step.role))
    const active = without(hosts, failed).filter(host => !hasLeft(host) && (!host.failed || scope.despiteFailure))
    if (!isAny(active)) continue
    for (const host of await (step.kind === 'block' ? runBlock(step, active, scope) : runStep(step, active, scope)))
      failed.push(host)
  }
  return failed
}

/** Runs the notified handlers in the order in which they were written. */
export async function runHandlers(hosts: HostState[], outer: StepScope): Promise<HostState[]> {
  const { play, notified } = outer.playRun
  await matchTopics(outer.playRun, hosts)
  const failed: HostState[] = []
  for (const handler of play.handlers) {
    const due = without(hosts, failed).filter(host => notified.get(handler)?.delete(host))
    failed.push(...(await runSteps([handler], due, { ...outer, isHandler: true })))
  }
  return failed
}

async function runBlock(block: Block, entering: HostState[], scope: StepScope): Promise<HostState[]> {
  const role = block.isRoleBody ? block.role : undefined
  const hosts = entering.filter(host => !role || role.mayRepeat || !host.roles.done.has(role.identity))
  let failed = await runSteps(block.body, hosts, block.rescue.length ? { ...scope, canRescue: true } : scope)
  const rescued = block.rescue.length ? hosts.filter(host => failed.includes(host)) : undefined
  if (rescued) failed = await runSteps(block.rescue, rescued, scope)
  if (block.always.length)
    failed = [...failed, ...(await runSteps(block.always, hosts, { ...scope, despiteFailure: true }))]
  for (const host of without(hosts, failed)) if (role && host.roles.begun.has(role)) host.roles.done.add(role.identity)
  return failed
}

async function runStep(task: Task, hosts: [HostState, ...HostState[]], scope: StepScope): Promise<HostState[]> {
  const { playRun, isHandler = false } = scope
  const { run, play } = playRun
  const context = lookupContextOf(playRun, task)
  const templar = templarFor(playRun, task, hosts[0], context)
  if (!isHandler && !isSelected(await tagsOf(task, templar), run.options)) return []
  const name = await labelOf(task.keywords.get('name') ?? '', templar)
  if (run.startAtTask !== undefined && task !== play.gatherFacts) {
    const awaited = run.startAtTask
    if (![name, titleOf(task, name)].some(each => each === awaited || wildcardPattern(awaited).test(each))) return []
    run.startAtTask = undefined
  }
  const started = taskStart(task, titleOf(task, name), isHandler, playRun)
  run.emit({ event: 'task', task: started })
  if (task.action === 'meta') return runHandlers(await runMeta(task, started, hosts, playRun), scope)

  const { outcomes, failed } = await runForHosts({ task, started, context, templar }, hosts, scope)
  const including = outcomes.filter(([host, { inclusions }]) => inclusions && !failed.includes(host))
  return including.length ? [...failed, ...(await runInclusions(including, started, scope))] : failed
}

async function runInclusions(
  outcomes: [HostState, Outcome][],
  task: StartedTask,
  scope: StepScope,
): Promise<HostState[]> {
  const groups = new Map<Step[], { target: string; label?: Value; hosts: HostState[] }>()
  for (const [host, { inclusions = [] }] of outcomes)
    for (const { steps, ...rest } of inclusions)
      groups.set(steps, { ...rest, hosts: [...(groups.get(steps)?.hosts ?? []), host] })
  for (const { hosts, ...rest } of groups.values())
    scope.playRun.run.emit({ ...rest, event: 'include', task, hosts: hosts.map(host => host.name) })
  const failed: HostState[] = []
  for (const [steps, { hosts }] of groups) failed.push(...(await runSteps(steps, without(hosts, failed), scope)))
  return failed
}
