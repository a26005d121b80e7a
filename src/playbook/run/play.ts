import pMap from 'p-map'
import { toText } from '../../values/text.js'
import { GATHERED } from '../actions/gather-facts.js'
import type { Play } from '../model.js'
import { readVarsFiles } from '../variables/vars-files.js'
import { playStart } from './announce.js'
import { boolKeyword, inherited, labelOf } from './keywords.js'
import { batchesOf, hostsOf, patternsOf } from './play-hosts.js'
import { askForVariables } from './prompts.js'
import { newPlayRun, stateOf, type HostState, type Run, type PlayRun } from './state.js'
import { runHandlers, runSteps } from './steps.js'
import { templarFor } from './task/lookup-context.js'

/** A play with its own variables read, and no hosts yet. */
export async function openPlayRun(run: Run, play: Play): Promise<PlayRun> {
  const playRun = newPlayRun(run, play)
  await readVarsFiles(playRun, undefined, () => templarFor(playRun, play))
  const templar = templarFor(playRun, play)
  const name =
    play.keywords.get('name') ||
    (await patternsOf(play, templar).catch(() => [toText(play.keywords.get('hosts') ?? '')])).join(',')
  playRun.name = await labelOf(name, templar)
  return playRun
}

/** Gives false when a whole batch has failed, which ends the playbook. */
export async function runPlay(run: Run, play: Play): Promise<boolean> {
  await askForVariables(run, play, templarFor(await openPlayRun(run, play), play))
  const opened = await openPlayRun(run, play)
  const templar = templarFor(opened, play)
  const hosts = (await hostsOf(run, play, templar)).map(entry => stateOf(run, entry))
  // A value that depends on the host is resolved for each task instead.
  const isChecked = (await boolKeyword(play, 'check_mode', templar).catch(() => undefined)) ?? run.options.check
  if (hosts.length === 0) {
    run.emit(playStart({ ...opened, isChecked }))
    run.emit({ event: 'no_hosts' })
  }
  for (const all of await batchesOf(hosts, play, templar)) {
    const batch = all.filter(host => !host.failed)
    const playRun: PlayRun = {
      ...opened,
      isChecked,
      hosts,
      batch,
      ended: new Set(),
      notified: new Map(),
      topics: new Map(),
    }
    run.emit(playStart(playRun))
    await runBatch(playRun)
    if (run.options.signal.aborted || (batch.length === all.length && batch.every(host => host.failed))) return false
    if (playRun.isLastBatch) break
  }
  return true
}

async function runBatch(playRun: PlayRun): Promise<void> {
  const { run, play, batch } = playRun
  const { settings, forks } = run.options
  const templar = templarFor(playRun, play)
  for (const host of batch) for (const set of Object.values(host.roles)) set.clear()
  const gathers = (await boolKeyword(play, 'gather_facts', templar)) ?? settings.gathering !== 'explicit'
  const despiteFailure = (await boolKeyword(play, 'force_handlers', templar)) ?? run.options.forceHandlers

  const runThrough = async (hosts: HostState[]): Promise<void> => {
    const lackingFacts = hosts.filter(host => settings.gathering !== 'smart' || !host.facts.has(GATHERED))
    if (gathers && play.gatherFacts) await runSteps([play.gatherFacts], lackingFacts, { playRun })
    await runSteps(play.validation ?? [], hosts, { playRun })
    for (const section of play.sections) {
      const active = hosts.filter(host => !host.failed)
      await runSteps(section, active, { playRun })
      await runHandlers(active, { playRun, despiteFailure })
    }
  }
  const strategy = toText((await inherited(play, 'strategy', templar))?.value ?? settings.strategy)
  if (/(free|host_pinned)$/.test(strategy)) await pMap(batch, host => runThrough([host]), { concurrency: forks })
  else await runThrough(batch)
}
