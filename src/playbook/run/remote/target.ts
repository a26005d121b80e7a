import os from 'node:os'
import { expandPath } from '../../../machine/files/expand-path.js'
import { splitWords } from '../../../machine/processes/command-line.js'
import type { Become, Pod, Ssh, Target } from '../../../remote/target.js'
import type { Templar } from '../../../templating/templar.js'
import { InputError } from '../../../values/input-error.js'
import { parseBoolean, toText } from '../../../values/text.js'
import { isDict } from '../../../values/value.js'
import type { Node } from '../../model.js'
import { inherited } from '../keywords.js'
import type { Run } from '../state.js'
import { HostOptions } from './host-options.js'

const withoutBuiltin = (name: string): string => name.replace(/^ansible\.(builtin|legacy)\./, '')

/** Where a task runs for a host, whose variables `templar` sees. Undefined if that is here, as ourselves. */
export async function findTarget(task: Node, host: string, templar: Templar, run: Run): Promise<Target | undefined> {
  const options = new HostOptions(templar, run.options.settings.config)
  const name = withoutBuiltin((await options.variable('ansible_connection')) ?? '')
  const connection = name === 'local' ? ({ kind: 'local' } as const) : await connectionOf(name, host, options, run)
  const become = await becomeOf(task, connection, options, run)
  return connection.kind === 'local' && !become ? undefined : { host, connection, become }
}

function connectionOf(name: string, host: string, options: HostOptions, run: Run): Promise<Ssh | Pod> {
  if (name === 'ssh' || name === 'smart') return sshOf(host, options, run)
  const cli = /^(?:(?:kubernetes\.core|community\.kubernetes)\.)?(kubectl)$|^(?:community\.okd\.)?(oc)$/.exec(name)
  if (cli) return podOf(cli[1] ?? 'oc', host, options, run)
  throw new InputError(
    `The host ${host} uses the connection '${name}', which is not supported. Use ssh, kubectl or local.`,
  )
}

async function sshOf(host: string, options: HostOptions, { options: { login, env }, modules }: Run): Promise<Ssh> {
  const words = async (name: 'ssh_args' | 'ssh_common_args' | 'ssh_extra_args', flag?: string): Promise<string[]> =>
    splitWords(await options.get(`connection.ssh.${name}`, flag))
  const password = await options.variable('ansible_ssh_password', 'ansible_ssh_pass')
  if (password) modules.secrets.add(password)
  if (await options.get('connection.ssh.private_key'))
    throw new InputError(
      'ansible_private_key, a key given as text, is not supported. Add the key to ssh-agent, or set ansible_private_key_file.',
    )
  const key = await options.variable('ansible_ssh_private_key_file')
  const timeout = await options.get('connection.ssh.timeout')
  return {
    kind: 'ssh',
    program: await options.get('connection.ssh.ssh_executable'),
    address: (await options.variable('ansible_ssh_host')) ?? host,
    port: (await options.get('connection.ssh.port')) ?? undefined,
    user: await options.variable('ansible_ssh_user'),
    key: key && expandPath(key, env),
    password: (await options.get('connection.ssh.password_mechanism')) === 'disable' ? undefined : password,
    pkcs11: (await options.get('connection.ssh.pkcs11_provider')) || undefined,
    timeout,
    usesTerminal: await options.get('connection.ssh.use_tty'),
    checksHostKey: await options.get('connection.ssh.host_key_checking'),
    retries: await options.get('connection.ssh.reconnection_retries'),
    args: await words('ssh_args'),
    moreArgs: [
      ...(await words('ssh_common_args', login.sshCommonArgs)),
      ...(await words('ssh_extra_args', login.sshExtraArgs)),
    ],
    controlFolder: expandPath(await options.get('connection.ssh.control_path_dir'), env),
    controlPath: (await options.get('connection.ssh.control_path')) ?? undefined,
  }
}

async function podOf(program: string, host: string, options: HostOptions, { options: { env } }: Run): Promise<Pod> {
  const option = async (name: string, ...aliases: string[]): Promise<string | undefined> =>
    (await options.variable(...[...aliases, name].map(each => `ansible_${program}_${each}`))) ??
    (env[`K8S_AUTH_${name.toUpperCase()}`] || undefined)
  const chosen = {
    kubeconfig: await option('kubeconfig', 'config'),
    context: await option('context'),
    namespace: await option('namespace'),
  }
  const flags = Object.entries(chosen).flatMap(([name, value]) => (value ? `--${name}=${value}` : []))
  const local = await options.value(`ansible_${program}_local_env_vars`)
  return {
    kind: 'kubectl',
    program,
    pod: (await option('pod')) ?? (await options.variable('ansible_host')) ?? host,
    container: await option('container'),
    flags: [...flags, ...splitWords((await option('extra_args')) ?? '')],
    env: Object.fromEntries(Array.from(isDict(local) ? local : [], ([name, value]) => [name, toText(value)])),
  }
}

async function becomeOf(
  task: Node,
  connection: Target['connection'],
  options: HostOptions,
  run: Run,
): Promise<Become | undefined> {
  const { login, settings } = run.options
  const keyword = async (name: string): Promise<string | undefined> => {
    const value = (await inherited(task, name, options.templar))?.value
    return value == null ? undefined : toText(value)
  }
  const isOn = (await options.variable('ansible_become')) ?? (await keyword('become')) ?? run.options.become
  if (parseBoolean(isOn) === false) return undefined
  const chosen =
    (await options.variable('ansible_become_method')) ?? (await keyword('become_method')) ?? login.becomeMethod
  const method = withoutBuiltin(chosen ?? settings.config.get('DEFAULT_BECOME_METHOD'))
  const plugin = method === 'su' ? 'su' : 'sudo'
  const user = await options.get(
    `become.${plugin}.become_user`,
    (await keyword('become_user')) ?? run.options.becomeUser,
  )
  const isSame = connection.kind === 'local' ? isOwnUser(user) : connection.kind === 'ssh' && connection.user === user
  if (isSame && (connection.kind === 'local' || !settings.config.get('BECOME_ALLOW_SAME_USER'))) return undefined
  if (method !== plugin) throw new InputError(`The become method '${method}' is not supported. Use sudo or su.`)
  const password = (await options.get(`become.${plugin}.become_pass`, login.becomePassword)) || undefined
  if (password) run.modules.secrets.add(password)
  return {
    method: plugin,
    user,
    password,
    program: await options.get(`become.${plugin}.become_exe`, await keyword('become_exe')),
    flags: splitWords(await options.get(`become.${plugin}.become_flags`, await keyword('become_flags'))),
    folder: (await options.get('become.sudo.sudo_chdir')) ?? undefined,
    timeout: (connection.kind === 'ssh' ? connection.timeout : login.timeout) + 2,
  }
}

function isOwnUser(user: string): boolean {
  const uid = process.getuid?.()
  return user === (uid === 0 ? 'root' : String(uid)) || (user !== 'root' && user === os.userInfo().username)
}
