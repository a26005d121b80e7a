import sumBy from 'lodash/sumBy.js'
import { toText } from '../../values/text.js'
import { GATHERED } from '../actions/gather-facts.js'
import type { Play, Step } from '../model.js'
import { readVarsFiles } from '../variables/vars-files.js'
import { playStart } from './announce.js'
import { takeResumed } from './failures.js'
import { boolKeyword, labelOf } from './keywords.js'
import { batchesOf, inPlayOrder, matchedHosts, patternsOf } from './play-hosts.js'
import { askForVariables } from './prompts.js'
import { isAbsent, newCourse, newPlayRun, stateOf, type HostState, type Run, type PlayRun } from './state.js'
import { despiteFailure, runHandlers, runSteps, type StepScope } from './steps.js'
import { runByStrategy, strategyOf } from './strategy.js'
import { templarFor } from './task/lookup-context.js'

/** A play with its own variables read, and no hosts yet. */
export async function openPlayRun(run: Run, play: Play): Promise<PlayRun> {
  const playRun = newPlayRun(run, play)
  await readVarsFiles(playRun, undefined, () => templarFor(playRun, play))
  const templar = templarFor(playRun, play)
  playRun.name =
    (await labelOf(play.keywords.get('name') ?? '', templar)) ||
    (await patternsOf(play, templar).catch(() => [toText(play.keywords.get('hosts') ?? '')])).join(',')
  return playRun
}

/** A playbook goes on only after `done`. `aborted` is for `max_fail_percentage`. */
export type PlayEnd = 'done' | 'stopped' | 'aborted'

/** As in Ansible, a host that is both counts twice. */
const lossesIn = (batch: HostState[]): number => sumBy(batch, host => Number(host.failed) + Number(host.isUnreachable))

export async function runPlay(run: Run, play: Play): Promise<PlayEnd> {
  for (const host of run.hosts.values()) host.isUnreachable ||= host.wasLeftUnreachable
  run.pythonPlugins.checkVariablesIn(play.folder)
  run.inventoryVars.forgetAnswers()
  await askForVariables(run, play, templarFor(await openPlayRun(run, play), play))
  const opened = await openPlayRun(run, play)
  const templar = templarFor(opened, play)
  const matched = await matchedHosts(run, play, templar)
  const ordered = (await inPlayOrder(matched, play, templar)).map(entry => stateOf(run, entry))
  // A value that depends on the host is resolved for each task instead.
  const isChecked = (await boolKeyword(play, 'check_mode', templar).catch(() => undefined)) ?? run.options.check
  if (matched.length === 0) {
    run.emit(playStart({ ...opened, isChecked }))
    run.emit({ event: 'no_hosts' })
  }
  const strategy = await strategyOf(opened, templar)
  const { handlers, roles, usedRoles } = play
  for (const batch of await batchesOf(ordered, play, templar)) {
    // Each batch starts without the roles that the last one included.
    Object.assign(play, { handlers: [...handlers], roles: [...roles], usedRoles: [...usedRoles] })
    const { name, varsFiles, varsFileDoubts } = opened
    const hosts = matched.map(entry => stateOf(run, entry))
    const shared = { name, varsFiles, varsFileDoubts, isChecked, strategy, hosts }
    const playRun: PlayRun = { ...newPlayRun(run, play), ...shared, batch }
    const lostBefore = lossesIn(batch)
    run.emit(playStart(playRun))
    await runBatch(playRun)
    if (playRun.isAborted) run.emit({ event: 'no_hosts_left' })
    if (playRun.isAborted) return 'aborted'
    if (run.options.signal.aborted) return 'stopped'
    if (playRun.isLastBatch) break
    if (lossesIn(batch) - lostBefore === batch.length) return 'stopped'
    for (const host of batch) host.wasLeftUnreachable ||= host.isUnreachable
  }
  return 'done'
}

async function runBatch(playRun: PlayRun): Promise<void> {
  const { run, play, batch } = playRun
  const { settings } = run.options
  for (const host of batch) {
    for (const set of Object.values(host.roles)) set.clear()
    host.course = { ...newCourse(), isFailing: host.failed }
  }
  const templar = templarFor(playRun, play)
  const gathers = (await boolKeyword(play, 'gather_facts', templar)) ?? settings.gathering !== 'explicit'
  const forcesHandlers = (await boolKeyword(play, 'force_handlers', templar)) ?? run.options.forceHandlers
  const awaited = run.startAtTask
  const opening = gathers && play.gatherFacts ? [play.gatherFacts] : []

  await runByStrategy(playRun, batch, async hosts => {
    const lackingFacts = hosts.filter(host => settings.gathering !== 'smart' || !host.facts.has(GATHERED))
    await runSteps(opening, lackingFacts, { playRun })
    for (const host of hosts.filter(isAbsent))
      host.course.rest = [...(host.course.rest ?? opening), ...(play.sections[0] ?? [])]
    await runSteps(play.validation ?? [], hosts, { playRun })
    await runSections(play.sections, hosts, { playRun, start: { awaited } }, forcesHandlers)
  })
  // As in Ansible, hosts whose failures were cleared catch up after the others have finished.
  for (let resumed = takeResumed(playRun); resumed; resumed = takeResumed(playRun)) {
    const { sections } = resumed
    await runByStrategy(playRun, resumed.hosts, hosts => runSections(sections, hosts, { playRun }, forcesHandlers))
  }
}

/** Runs the last sections of the play, or all of them, each followed by its handlers. */
async function runSections(
  sections: Step[][],
  hosts: HostState[],
  scope: StepScope,
  forcesHandlers: boolean,
): Promise<void> {
  let section = scope.playRun.play.sections.length - sections.length
  for (const steps of sections) {
    const entering = hosts.filter(host => !host.course.isFailing && !isAbsent(host))
    for (const { course } of entering) Object.assign(course, { section, awaitsFlush: forcesHandlers })
    await runSteps(steps, entering, scope)
    for (const { course } of entering) course.awaitsFlush = false
    const due = entering.filter(host => !scope.playRun.cleared.has(host))
    const flush = (): Promise<void> => runHandlers(due, scope)
    await (forcesHandlers ? despiteFailure(due, flush) : flush())
    section++
  }
}
