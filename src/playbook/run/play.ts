import pMap from 'p-map'
import { toText } from '../../values/text.js'
import type { Play } from '../model.js'
import { readVarsFiles } from '../variables/vars-files.js'
import { flag, inherited, labelOf } from './keywords.js'
import { batchesOf, hostsOf, patternsOf } from './play-hosts.js'
import { askForVariables } from './prompts.js'
import { newStage, stateOf, type HostState, type Run, type Stage } from './state.js'
import { runHandlers, runSteps } from './steps.js'
import { templarFor } from './task/lookup-context.js'

/** A play with its own variables read, and no hosts yet. */
export async function openStage(run: Run, play: Play): Promise<Stage> {
  const stage = newStage(run, play)
  await readVarsFiles(stage, undefined, () => templarFor(stage, play))
  const templar = templarFor(stage, play)
  const name =
    play.keywords.get('name') ||
    (await patternsOf(play, templar).catch(() => [toText(play.keywords.get('hosts') ?? '')])).join(',')
  stage.name = await labelOf(name, templar)
  return stage
}

/** Gives false when a whole batch has failed, which ends the playbook. */
export async function runPlay(run: Run, play: Play): Promise<boolean> {
  await askForVariables(run, play, templarFor(await openStage(run, play), play))
  const opened = await openStage(run, play)
  const templar = templarFor(opened, play)
  const hosts = (await hostsOf(run, play, templar)).map(entry => stateOf(run, entry))
  // A value that depends on a host is settled for each task.
  const isChecked = (await flag(play, 'check_mode', templar).catch(() => undefined)) ?? run.options.check
  if (hosts.length === 0) {
    run.emit({ event: 'play', name: opened.name })
    run.emit({ event: 'no_hosts' })
  }
  for (const all of await batchesOf(hosts, play, templar)) {
    const batch = all.filter(host => !host.failed)
    const stage: Stage = {
      ...opened,
      isChecked,
      hosts,
      batch,
      ended: new Set(),
      notified: new Map(),
      topics: new Map(),
    }
    run.emit({ event: 'play', name: stage.name })
    await runBatch(stage)
    if (run.options.signal.aborted || (batch.length === all.length && batch.every(host => host.failed))) return false
    if (stage.isLastBatch) break
  }
  return true
}

async function runBatch(stage: Stage): Promise<void> {
  const { run, play, batch } = stage
  const { settings, forks } = run.options
  const templar = templarFor(stage, play)
  for (const host of batch) for (const set of Object.values(host.roles)) set.clear()
  const gathers = (await flag(play, 'gather_facts', templar)) ?? settings.gathering !== 'explicit'
  const despiteFailure = (await flag(play, 'force_handlers', templar)) ?? run.options.forceHandlers

  const runThrough = async (hosts: HostState[]): Promise<void> => {
    const lackingFacts = hosts.filter(host => settings.gathering !== 'smart' || !host.facts.has('module_setup'))
    if (gathers && play.gatherFacts) await runSteps([play.gatherFacts], lackingFacts, { stage })
    await runSteps(play.validation ?? [], hosts, { stage })
    for (const section of play.sections) {
      const going = hosts.filter(host => !host.failed)
      await runSteps(section, going, { stage })
      await runHandlers(going, { stage, despiteFailure })
    }
  }
  const strategy = toText((await inherited(play, 'strategy', templar))?.value ?? settings.strategy)
  if (/(free|host_pinned)$/.test(strategy)) await pMap(batch, host => runThrough([host]), { concurrency: forks })
  else await runThrough(batch)
}
