import once from 'lodash/once.js'
import { isDict, type Dict, type Key } from '../../values/value.js'
import { TABLE } from '../settings/table/index.js'
import { namesOf } from '../settings/table/row.js'
import type { Layer } from './layers.js'

const CONNECTION_SETTINGS =
  'connection connection_user host user password port pipelining timeout private_key_file module_compression ' +
  'shell_type shell_executable network_os scp_extra_args sftp_extra_args docker_extra_args become rsync_path ' +
  'playbook_python facts'

const RESERVED = new Set([...CONNECTION_SETTINGS.split(' ').map(name => `ansible_${name}`), 'add_host', 'add_group'])

/** The options of Ansible's own connection plugins. A network bridge may be named like one. */
const OF_A_PLUGIN =
  /^ansible_(become_|(ssh|local|paramiko_ssh|psrp|winrm|kubectl|oc|sudo|su)_(?!(.*_)?(gw)?bridge$)|.*_interpreter$)/

/** The options of the pod connections, and the variables that stand for settings. */
const OF_A_POD = /^ansible_(kubectl|oc)_/
const ofSettings = once(() => new Set(Object.values(TABLE).flatMap(row => namesOf(row).vars)))

/** A module's answer must not decide where, as whom or with which program later tasks run. */
export function isRestricted(fact: Key): boolean {
  const name = String(fact)
  if (!name.startsWith('ansible_')) return RESERVED.has(name)
  return (
    RESERVED.has(name) ||
    OF_A_POD.test(name) ||
    ofSettings().has(name) ||
    (OF_A_PLUGIN.test(name) && !name.startsWith('ansible_ssh_host_key_'))
  )
}

/** The facts that are also variables in their own right. All of them stay in `ansible_facts`. */
export function injectedFacts(facts: Dict, injects: boolean): Layer {
  const isInjected = (name: Key): boolean => (injects ? !isRestricted(name) : name === 'ansible_local')
  return {
    get: name => (facts.has(name) && isInjected(name) ? facts.get(name) : undefined),
    keys: () => [...facts.keys()].filter(isInjected),
  }
}

/** Facts as `ansible_facts` names them. */
export const withoutPrefix = (facts: Dict): Dict =>
  new Map(Array.from(facts, ([name, value]) => [String(name).replace(/^ansible_(?!local$)/, ''), value]))

/** The variables that an action's `ansible_facts` become. Only the user's own words may set a restricted one. */
export function variablesFrom(facts: Dict, action: string, injects: boolean, before: Pick<Layer, 'get'>): Dict {
  if (SETS_VARIABLES.includes(action)) return facts
  if (action === 'debug') return new Map()
  const variables: Dict = new Map(
    Array.from(injectedFacts(facts, injects).keys(), name => [name, facts.get(name) ?? null]),
  )
  const known = before.get('ansible_facts')
  return isDict(known) ? variables.set('ansible_facts', new Map([...known, ...withoutPrefix(facts)])) : variables
}

export const SETS_VARIABLES = ['set_fact', 'include_vars']
