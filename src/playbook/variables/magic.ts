import path from 'node:path'
import mapValues from 'lodash/mapValues.js'
import type { Engine } from '../../templating/engine.js'
import { Computed, OMIT, dictOf, isLazy, type Value } from '../../values/value.js'
import { shortNameOf } from '../inventory/host-names.js'
import { lineage, ownNameOf, type Node, type Role } from '../model.js'
import { searchPathOf } from '../paths.js'
import type { HostState, PlayRun } from '../run/state.js'
import { withoutPrefix } from './facts.js'
import type { Layer } from './layers.js'
import { LOGIN_VARIABLES } from './login.js'
import { perRevision } from './per-revision.js'

export interface VariableScope {
  playRun: PlayRun
  /** Undefined for `hostvars`, which leaves out the play's and the task's variables. */
  node?: Node
  host?: HostState
}

type Getters = Record<string, (view: VariableScope) => Value | undefined>

/** The version of ansible-core that a run behaves as. */
export const ansibleVersion = (legacy: boolean): [number, number, number] => (legacy ? [2, 17, 5] : [2, 20, 3])

const names = (list: { name: string }[]): string[] => list.map(each => each.name)
const stillIn = ({ ended, cleared }: PlayRun, hosts: HostState[]): string[] =>
  names(hosts.filter(host => !host.failed && !host.isUnreachable && !ended.has(host) && !cleared.has(host)))
const roleNames = ({ playRun }: VariableScope): string[] => names(playRun.play.usedRoles)
const allDependencies = (role: Role): Role[] => role.dependencies.flatMap(each => [...allDependencies(each), each])
const dependencyNames = ({ playRun }: VariableScope): string[] => [
  ...new Set(names(playRun.play.usedRoles.flatMap(allDependencies))),
]
const parentRoles = ({ node }: VariableScope, field: 'name' | 'path'): Value | undefined =>
  node?.role?.includers.length ? node.role.includers.map(role => role[field]).reverse() : undefined

/** Unlike the rest, these give way to any variable of the same name. */
const OF_A_HOST: Getters = {
  inventory_hostname: ({ host }) => host?.name,
  inventory_hostname_short: ({ host }) => host && shortNameOf(host.name),
  group_names: ({ playRun, host }) => host && names(playRun.run.inventory.groupsOf(host.entry)).sort(),
}

const groupsOf = perRevision(
  ({ run: { inventory } }): Value =>
    new Map(Array.from(inventory.groups, ([name, group]) => [name, names(inventory.membersOf(group))])),
)

const ANYWHERE: Getters = {
  groups: ({ playRun }) => groupsOf(playRun),
  ansible_facts: ({ host }) => host && withoutPrefix(host.facts),
  playbook_dir: ({ playRun }) => playRun.play.folder,
  ansible_check_mode: ({ playRun }) => playRun.run.options.check,
  ansible_diff_mode: ({ playRun }) => playRun.run.options.diff,
  ansible_verbosity: ({ playRun }) => playRun.run.options.verbosity,
  ansible_forks: ({ playRun }) => playRun.run.options.forks,
  ansible_run_tags: ({ playRun }) => playRun.run.options.tags,
  ansible_skip_tags: ({ playRun }) => playRun.run.options.skipTags,
  ansible_limit: ({ playRun }) => playRun.run.options.limit,
  ansible_inventory_sources: ({ playRun }) =>
    playRun.run.options.inventory.map(each => (each.includes(',') ? each : path.resolve(each))),
  ansible_config_file: ({ playRun }) => playRun.run.options.settings.file ?? null,
  ansible_playbook_python: ({ playRun }) => playRun.run.installs.playbookPython,
  ansible_version: ({ playRun }) => {
    const [major, minor, revision] = ansibleVersion(playRun.run.options.legacy)
    const full = `${major}.${minor}.${revision}`
    return dictOf({ string: full, full, major, minor, revision })
  },
}

const IN_A_PLAY: Getters = {
  ...ANYWHERE,
  ansible_play_name: ({ playRun }) => playRun.name,
  ansible_play_hosts_all: ({ playRun }) => names(playRun.hosts),
  ansible_play_hosts: ({ playRun }) => stillIn(playRun, playRun.hosts),
  ansible_play_batch: ({ playRun }) => stillIn(playRun, playRun.batch),
  ansible_current_hosts: ({ playRun }) => names(playRun.batch.filter(host => !host.failed && !host.isUnreachable)),
  ansible_failed_hosts: ({ playRun }) => names(playRun.batch.filter(host => host.failed)),
  play_hosts: ({ playRun }) => stillIn(playRun, playRun.batch),
  ansible_search_path: ({ playRun, node }) => node && searchPathOf(playRun.play, node),
  ansible_play_role_names: roleNames,
  role_names: roleNames,
  ansible_dependent_role_names: dependencyNames,
  ansible_role_names: view => [...new Set([...dependencyNames(view), ...roleNames(view)])],
  role_name: ({ node }) => node?.role && ownNameOf(node.role),
  role_uuid: ({ node }) => node?.role?.uuid,
  role_path: ({ node }) => node?.role?.path,
  ansible_role_name: ({ node }) => node?.role?.name,
  ansible_collection_name: ({ node }) => node?.role && (node.role.collection ?? null),
  ansible_parent_role_names: view => parentRoles(view, 'name'),
  ansible_parent_role_paths: view => parentRoles(view, 'path'),
}

const OF_AN_UNLISTED_HOST: Getters = {
  ansible_python_interpreter: view =>
    view.host?.entry.vars.has('inventory_file') ? undefined : ANYWHERE.ansible_playbook_python?.(view),
}

/** What Ansible fills in where the user has set nothing. */
const FALLBACKS: Getters = {
  ...mapValues(LOGIN_VARIABLES, get => (view: VariableScope) => get(view.playRun.run.options.login, view.node)),
  ansible_host: ({ host }) => host?.name,
  ansible_ssh_host: ({ host }) => host?.name,
  ansible_shell_executable: ({ playRun }) => playRun.run.options.settings.config.get('DEFAULT_EXECUTABLE'),
  ansible_connection: ({ playRun, node }) => {
    const written = (node ? lineage(node) : []).map(each => each.keywords.get('connection') ?? null).filter(Boolean)
    const { connection } = playRun.run.options
    if (!written.some(isLazy)) return written[0] ?? connection
    return new Computed(async reader => {
      for (const each of written) {
        const value = await (reader as Engine).resolve(each)
        if (value !== OMIT) return value
      }
      return connection
    })
  },
  ...OF_AN_UNLISTED_HOST,
}

/** Each is worked out only when it is read. */
function layerOf(getters: Getters, view: VariableScope): Layer {
  const get = (name: string): Value | undefined => (Object.hasOwn(getters, name) ? getters[name]?.(view) : undefined)
  return { get, keys: () => Object.keys(getters).filter(name => get(name) !== undefined) }
}

export const magicVariables = (view: VariableScope): Layer => layerOf(view.node ? IN_A_PLAY : ANYWHERE, view)
export const hostNameVariables = (view: VariableScope): Layer => layerOf(OF_A_HOST, view)
export const unlistedHostVariables = (view: VariableScope): Layer => layerOf(OF_AN_UNLISTED_HOST, view)
export const fallbackVariables = (view: VariableScope): Layer => layerOf(FALLBACKS, view)
