import type { PlayFlags } from './flags/ansible-flags.js'
import { taskOptions } from './options.js'
import { runOnce } from './plan/run-once.js'
import { withReports } from './play-reports.js'

export async function play(flags: PlayFlags): Promise<void> {
  const inspections = {
    syntax: flags['syntax-check'],
    hosts: flags['list-hosts'],
    tasks: flags['list-tasks'],
    tags: flags['list-tags'],
  }
  const inspect = (['syntax', 'hosts', 'tasks', 'tags'] as const).filter(name => inspections[name])
  process.exitCode = await withReports(flags, async listenerFor => {
    const options = await taskOptions(flags, { playbooks: flags.playbooks, inspect })
    const listener = await listenerFor(options)
    return runOnce(flags, options, listener)
  })
}
