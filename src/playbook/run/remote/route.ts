import fs from 'node:fs'
import os from 'node:os'
import memoize from 'lodash/memoize.js'
import { INSTALL_ADVICE } from '../../../python/install.js'
import { InputError } from '../../../values/input-error.js'
import { suggest } from '../../../values/suggest.js'
import { parseBoolean, toText } from '../../../values/text.js'
import { findAction } from '../../actions/index.js'
import { findPlugin, fullNameOf } from '../../load/routing.js'
import { missingPart } from '../../load/unknown-names.js'
import type { Node, Task } from '../../model.js'
import type { FoundPlugin } from '../../plugins/plugins.js'
import { builtInName } from '../../settings/python-plugins.js'
import { inherited } from '../keywords.js'
import type { Run } from '../state.js'
import type { HostOptions } from './host-options.js'

/** The names of the connection and the become method by which a task reaches its host. */
export interface Route {
  connection: string
  become?: { method: string; user: string }
}

/** The other actions of ours touch no host. */
const ON_A_HOST = ['template', 'fetch', 'gather_facts', 'async_status']

export const touchesHost = ({ plugin, action }: Task): boolean =>
  Boolean(plugin) || (findAction(action) ? ON_A_HOST.includes(action) : action !== 'pause')

/** Undefined if the task runs here, as ourselves. */
export async function routeOf(task: Node, options: HostOptions, run: Run): Promise<Route | undefined> {
  const connection = builtInName((await options.variable('ansible_connection')) ?? '').replace(/^smart$/, 'ssh')
  const become = await becomeOf(task, connection, options, run)
  return connection === 'local' && !become ? undefined : { connection, become }
}

export async function keywordOf(task: Node, name: string, { templar }: HostOptions): Promise<string | undefined> {
  const value = (await inherited(task, name, templar))?.value
  return value == null ? undefined : toText(value)
}

async function becomeOf(task: Node, connection: string, options: HostOptions, run: Run): Promise<Route['become']> {
  const { config } = run.options.settings
  const given = async (name: string): Promise<string | undefined> =>
    (await options.variable(`ansible_${name}`)) ?? keywordOf(task, name, options)
  if (parseBoolean((await given('become')) ?? run.options.become) === false) return undefined
  const chosen = (await given('become_method')) ?? run.options.login.becomeMethod
  const method = builtInName(chosen ?? config.get('DEFAULT_BECOME_METHOD'))
  const user = await options.get(
    `become.${method === 'su' ? 'su' : 'sudo'}.become_user`,
    (await keywordOf(task, 'become_user', options)) ?? run.options.becomeUser,
  )
  const isSame =
    connection === 'local'
      ? isOwnUser(user)
      : connection === 'ssh' &&
        !config.get('BECOME_ALLOW_SAME_USER') &&
        user === (await options.variable('ansible_ssh_user'))
  return isSame ? undefined : { method, user }
}

function isOwnUser(user: string): boolean {
  const uid = process.getuid?.()
  return user === (uid === 0 ? 'root' : String(uid)) || (user !== 'root' && user === os.userInfo().username)
}

/** `kubectl` or `oc`, if the connection is to a pod. */
export const podProgramOf = (connection: string): string | undefined =>
  /^(?:(?:kubernetes\.core|community\.kubernetes)\.)?(kubectl)$|^(?:community\.okd\.)?(oc)$/
    .exec(connection)
    ?.slice(1)
    .find(Boolean)

/** Ansible's plugins for a route that has a part which we lack. Throws if they cannot work. */
export async function pluginsFor(
  { connection, become }: Route,
  options: HostOptions,
  run: Run,
): Promise<{ connection: FoundPlugin; become?: FoundPlugin } | undefined> {
  const shell = await options.variable('ansible_shell_type')
  if (shell && /(^|\.)(powershell|cmd)$/.test(shell)) throw forWindows(`The shell '${shell}'`)
  // The user's own may have the name of one of ours.
  const isOurs =
    (connection === 'local' || connection === 'ssh' || podProgramOf(connection)) &&
    !run.plugins.fileOf('connection', connection) &&
    (!become || (/^su(do)?$/.test(become.method) && !run.plugins.fileOf('become', become.method)))
  if (isOurs) return undefined
  const method = become && pluginNamed('become', become.method, run)
  return { connection: pluginNamed('connection', connection.replace(/^paramiko$/, '$&_ssh'), run), become: method }
}

const sourceOf = memoize((file: string): string => fs.readFileSync(file, 'latin1'))
const IS_PERSISTENT = /^class Connection\(\s*(Network|Persistent)ConnectionBase|^\s*force_persistence = True/m
const NEEDS_POWERSHELL = /^\s*module_implementation_preferences = \(['"]\.ps1/m

function pluginNamed(type: 'connection' | 'become', name: string, run: Run): FoundPlugin {
  const [subject, known] =
    type === 'become'
      ? [`The become method '${name}'`, ['sudo', 'su']]
      : [`The connection '${name}'`, ['local', 'ssh', 'kubectl']]
  if (/^(winrm|psrp|runas)$/.test(name)) throw forWindows(subject)
  if (/^(ansible\.netcommon\.)?(network_cli|netconf|httpapi|grpc|persistent|enable)$/.test(name))
    throw forDevices(subject)
  const hint = suggest(name, known)
  if (!run.installs.first) throw new InputError(`${subject} needs Ansible.${hint} ${INSTALL_ADVICE}`)
  const own = name.includes('.') ? undefined : run.plugins.fileOf(type, name)
  const found = own ? { name, file: own } : findPlugin(type, fullNameOf(name), { run }, () => false)
  if (!found.file) {
    const missing = missingPart(type, fullNameOf(name), run)
    const advice = hint || ` 'ansible-doc -t ${type} -l' lists those that do.`
    throw new InputError(missing ? `${subject} needs ${missing}` : `${subject} does not exist.${advice}`)
  }
  if (IS_PERSISTENT.test(sourceOf(found.file))) throw forDevices(subject)
  if (NEEDS_POWERSHELL.test(sourceOf(found.file))) throw forWindows(subject)
  return { name: found.name, file: found.file }
}

const forWindows = (subject: string): InputError =>
  new InputError(`${subject} is for Windows, and trueup cannot run PowerShell. Run this play with Ansible.`)

const forDevices = (subject: string): InputError =>
  new InputError(`${subject} needs a persistent connection, which trueup lacks. Run this play with Ansible.`)
