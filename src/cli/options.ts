import path from 'node:path'
import { expandPath } from '../machine/files/expand-path.js'
import { ask } from '../machine/prompt.js'
import { EXIT } from '../playbook/errors.js'
import { completeOptions, type GivenOptions } from '../playbook/options.js'
import type { RunOptions } from '../playbook/run/state.js'
import { readPasswordFile } from '../playbook/vault-passwords.js'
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
    signal: more.signal ?? interruption(EXIT.interrupted),
    ask,
    ...more,
  })

export async function taskOptions(flags: TaskFlags, more: Partial<GivenOptions>): Promise<RunOptions> {
  if (flags.forks !== undefined && flags.forks < 1) throw new UsageError('--forks must be a whole number, 1 or more.')
  const key = flags['private-key']
  const options = hostOptions(flags, {
    modulePath: flags['module-path']?.flatMap(each => each.split(':').filter(Boolean)).map(expanded),
    login: {
      user: flags.user,
      timeout: flags.timeout,
      privateKey: key && path.resolve(expanded(key)),
      sshCommonArgs: flags['ssh-common-args'],
      sshExtraArgs: flags['ssh-extra-args'],
      becomeMethod: flags['become-method'],
    },
    legacy: flags['legacy-templating'],
    ...more,
  })
  return options.inspect.length
    ? options
    : { ...options, login: { ...options.login, ...(await readPasswords(flags, options)) } }
}

async function readPasswords(flags: TaskFlags, options: RunOptions): Promise<Partial<RunOptions['login']>> {
  const { config } = options.settings
  const read = async (asks: boolean | undefined, prompt: string, file: string | null): Promise<string | undefined> => {
    if (asks) return ask(prompt, { hidden: true, fromPipe: true, signal: options.signal })
    return file ? readPasswordFile(expanded(file), options) : undefined
  }
  const asks = flags['ask-pass'] ?? config.get('DEFAULT_ASK_PASS')
  const password = await read(
    asks,
    'SSH password: ',
    flags['connection-password-file'] ?? config.get('CONNECTION_PASSWORD_FILE'),
  )
  const asksAgain = flags['ask-become-pass'] ?? config.get('DEFAULT_BECOME_ASK_PASS')
  const prompt = `BECOME password${asks ? '[defaults to SSH password]' : ''}: `
  const second = await read(asksAgain, prompt, flags['become-password-file'] ?? config.get('BECOME_PASSWORD_FILE'))
  return { password: password || undefined, becomePassword: second || (asks && asksAgain ? password : undefined) }
}

/** What the user has named to stand for the playbook's folder, in a command that has no playbook. */
export function playbookFolder(flags: { 'playbook-dir'?: string }, { settings }: RunOptions): string | undefined {
  const folder = flags['playbook-dir'] ?? settings.config.get('PLAYBOOK_DIR')
  return folder ? path.resolve(expanded(folder)) : undefined
}
