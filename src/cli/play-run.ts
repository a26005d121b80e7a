import { withRuntime } from '../api/runtime.js'
import { ask } from '../machine/prompt.js'
import { EXIT } from '../playbook/errors.js'
import { completeOptions } from '../playbook/options.js'
import { runPlaybooks } from '../playbook/run/playbook.js'
import type { RunOptions } from '../playbook/run/state.js'
import type { PlayFlags } from './play-flags.js'
import { withReports } from './play-reports.js'
import { interruption } from './terminal.js'

export async function play(flags: PlayFlags): Promise<void> {
  process.exitCode = await withReports(flags, async listenerFor => {
    const options = optionsFrom(flags)
    const listener = await listenerFor(options)
    return withRuntime(modules => runPlaybooks(options, modules, listener))
  })
}

function optionsFrom(flags: PlayFlags): RunOptions {
  const inspections = {
    syntax: flags['syntax-check'],
    hosts: flags['list-hosts'],
    tasks: flags['list-tasks'],
    tags: flags['list-tags'],
  }
  return completeOptions({
    ...flags,
    forks: flags.forks === undefined ? undefined : Number(flags.forks),
    vaultIds: [
      ...(flags['vault-id'] ?? []),
      ...(flags['vault-password-file'] ?? []),
      ...(flags['ask-vault-password'] ? ['prompt'] : []),
    ],
    legacy: flags['legacy-templating'],
    verbosity: flags.verbose,
    inspect: (['syntax', 'hosts', 'tasks', 'tags'] as const).filter(name => inspections[name]),
    signal: interruption(EXIT.interrupted),
    ask,
  })
}
