import path from 'node:path'
import { InputError } from '../values/input-error.js'
import { parseBoolean } from '../values/text.js'
import { shardMatcher } from './inventory/shard.js'
import type { RunOptions } from './run/state.js'
import { loadSettings } from './settings/settings.js'
import { completeLogin, type Login } from './variables/login.js'
import { allVaultIds } from './vault-passwords.js'

export type GivenOptions = Pick<RunOptions, 'playbooks'> &
  Partial<Omit<RunOptions, 'settings' | 'login'>> & { askVaultPassword?: boolean; login?: Partial<Login> }

/** Fills in what was not given from the environment, ansible.cfg and Ansible's defaults. */
export function completeOptions(given: GivenOptions): RunOptions {
  const { env = { ...process.env }, modulePath = [] } = given
  const settings = loadSettings(env, process.cwd())
  const tagList = (tags: string[]): string[] => tags.flatMap(each => each.split(',')).flatMap(tag => tag.trim() || [])
  const tags = [...settings.tags, ...(given.tags ?? [])]
  const forks = given.forks ?? settings.forks
  if (!Number.isInteger(forks) || forks < 1) throw new InputError('--forks must be a whole number, 1 or more.')
  // It would stand for the current folder, and each script there would be run as an inventory.
  if (given.inventory?.includes('')) throw new InputError('--inventory is blank. Name one, or leave the flag out.')
  // A bad one is refused before anything is loaded.
  shardMatcher(given.shard)
  return {
    playbooks: given.playbooks,
    inventory: given.inventory ?? settings.inventory,
    modulePath: modulePath.flatMap(each => each.split(':')).map(each => path.resolve(each)),
    limit: given.limit,
    shard: given.shard,
    extraVars: given.extraVars ?? [],
    vaultIds: allVaultIds(given.vaultIds ?? [], settings, given.askVaultPassword),
    // As in Ansible, a blank `--tags` selects nothing.
    tags: tags.length ? tagList(tags) : ['all'],
    skipTags: tagList([...settings.skipTags, ...(given.skipTags ?? [])]),
    startAtTask: given.startAtTask,
    step: given.step ?? false,
    connection: given.connection ?? settings.connection ?? 'ssh',
    login: completeLogin(given.login, settings.config),
    become: given.become ?? settings.become,
    becomeUser: given.becomeUser ?? settings.becomeUser ?? 'root',
    forks,
    forceHandlers: given.forceHandlers ?? settings.forceHandlers,
    flushCache: given.flushCache ?? false,
    check: given.check ?? false,
    readsAhead: parseBoolean(env.TRUEUP_READ_AHEAD ?? true) ?? true,
    forecast: given.forecast ?? true,
    diff: given.diff ?? settings.diff,
    legacy: given.legacy ?? parseBoolean(env.TRUEUP_LEGACY_TEMPLATING ?? false) ?? false,
    detailedExitcode: given.detailedExitcode ?? false,
    verbosity: settings.verbosity + (given.verbosity ?? 0),
    inspect: given.inspect ?? [],
    settings,
    env,
    signal: given.signal ?? new AbortController().signal,
    ask: given.ask ?? (() => Promise.resolve(undefined)),
  }
}
