import type { PlayFlags } from './flags/ansible-flags.js'
import { taskOptions } from './options.js'
import { refuseConflicts } from './plan/conflicts.js'
import { playWith } from './plan/play-with.js'
import { withReports } from './play-reports.js'

export async function play(flags: PlayFlags): Promise<void> {
  refuseConflicts(flags)
  const inspections = {
    syntax: flags['syntax-check'],
    hosts: flags['list-hosts'],
    tasks: flags['list-tasks'],
    tags: flags['list-tags'],
  }
  const inspect = (['syntax', 'hosts', 'tasks', 'tags'] as const).filter(name => inspections[name])
  process.exitCode = await withReports(flags, async listenerFor => {
    // First of all, so that no failure leaves an older plan to be taken for this one.
    if (flags['save-plan'] !== undefined) (await import('../plan/saved/file.js')).makeWayForPlan(flags['save-plan'])
    const options = await taskOptions(flags, { playbooks: flags.playbooks, inspect })
    const listener = await listenerFor(options)
    return playWith(flags, options, listener)
  })
}
