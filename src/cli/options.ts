import path from 'node:path'
import { expandPath } from '../machine/files/expand-path.js'
import { ask } from '../machine/prompt.js'
import { EXIT } from '../playbook/errors.js'
import { completeOptions, type GivenOptions } from '../playbook/options.js'
import type { RunOptions } from '../playbook/run/state.js'
import type { HostFlags, TaskFlags, VaultPasswordFlags } from './flags/ansible-flags.js'
import { UsageError } from './flags/flag.js'
import { interruption } from './terminal.js'

/** No shell expands the `~` in `--inventory=~/hosts`, so Ansible does. */
export const expanded = (text: string): string => expandPath(text, process.env)

/** A file has no label, whatever is in its name. */
export const vaultIdsIn = (flags: VaultPasswordFlags): string[] => [
  ...(flags['vault-id'] ?? []),
  ...(flags['vault-password-file'] ?? []).map(file => `@${file === 'prompt' ? './prompt' : file}`),
]

export const hostOptions = (flags: HostFlags, more: Partial<GivenOptions> = {}): RunOptions =>
  completeOptions({
    playbooks: [],
    // yargs gives each flag in camel case too, which is the name of its option.
    ...flags,
    inventory: flags.inventory?.map(source => (source.includes(',') ? source : expanded(source))),
    extraVars: flags['extra-vars']?.map(each => each.replace(/(?<=^@).*/s, expanded)),
    vaultIds: vaultIdsIn(flags),
    verbosity: flags.verbose,
    signal: interruption(EXIT.interrupted),
    ask,
    ...more,
  })

export async function taskOptions(flags: TaskFlags, more: Partial<GivenOptions>): Promise<RunOptions> {
  if (flags.forks !== undefined && flags.forks < 1) throw new UsageError('--forks must be a whole number, 1 or more.')
  const options = hostOptions(flags, {
    modulePath: flags['module-path']?.flatMap(each => each.split(':').filter(Boolean)).map(expanded),
    legacy: flags['legacy-templating'],
    ...more,
  })
  if (!options.inspect.length) await askForUnusedPasswords(flags, options)
  return options
}

/** No local task needs these. But a script that drives Ansible waits for the prompts, or pipes in a line for each. */
async function askForUnusedPasswords(flags: TaskFlags, { signal }: RunOptions): Promise<void> {
  const how = { hidden: true, fromPipe: true, signal }
  if (flags['ask-pass']) await ask('SSH password: ', how)
  if (flags['ask-become-pass'])
    await ask(`BECOME password${flags['ask-pass'] ? '[defaults to SSH password]' : ''}: `, how)
}

/** What stands for the playbook's folder in a command that has no playbook. */
export const playbookFolder = (flags: { 'playbook-dir'?: string }, { settings }: RunOptions): string =>
  path.resolve(expanded(flags['playbook-dir'] ?? settings.config.get('PLAYBOOK_DIR') ?? ''))
