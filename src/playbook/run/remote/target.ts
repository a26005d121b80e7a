import { expandPath } from '../../../machine/files/expand-path.js'
import { splitWords } from '../../../machine/processes/command-line.js'
import type { Become, ByPlugins, Ssh, Target } from '../../../remote/target.js'
import type { Templar } from '../../../templating/templar.js'
import { InputError } from '../../../values/input-error.js'
import type { Node } from '../../model.js'
import type { Run } from '../state.js'
import { HostOptions } from './host-options.js'
import { podOf } from './pod.js'
import { keywordOf, pluginsFor, podProgramOf, routeOf, type Route } from './route.js'

/** Where a task runs for a host, whose variables `templar` sees. Undefined if that is here, as ourselves. */
export async function findTarget(task: Node, host: string, templar: Templar, run: Run): Promise<Target | undefined> {
  const options = new HostOptions(templar, run.options.settings.config)
  const route = await routeOf(task, options, run)
  if (!route) return undefined
  const plugins = await pluginsFor(route, options, run)
  const program = podProgramOf(route.connection)
  const pod = program ? await podOf(program, host, options, run) : undefined
  if (plugins && pod?.user)
    throw new InputError(
      `Ansible's own ${program} connection is needed here, and would put the token or password of ${host} on a ` +
        'command line. Log in with a kubeconfig instead.',
    )
  if (plugins)
    return { host, connection: { kind: 'plugin', ...plugins, keywords: await keywordsOf(task, route, options, run) } }
  const connection =
    pod ?? (route.connection === 'ssh' ? await sshOf(host, options, run) : ({ kind: 'local' } as const))
  return { host, connection, become: route.become && (await becomeOf(task, route.become, connection, options, run)) }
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

async function becomeOf(
  task: Node,
  { method, user }: NonNullable<Route['become']>,
  connection: Target['connection'],
  options: HostOptions,
  run: Run,
): Promise<Become> {
  const { login } = run.options
  const plugin = method === 'su' ? 'su' : 'sudo'
  const password = (await options.get(`become.${plugin}.become_pass`, login.becomePassword)) || undefined
  if (password) run.modules.secrets.add(password)
  return {
    method: plugin,
    user,
    password,
    program: await options.get(`become.${plugin}.become_exe`, await keywordOf(task, 'become_exe', options)),
    flags: splitWords(
      await options.get(`become.${plugin}.become_flags`, await keywordOf(task, 'become_flags', options)),
    ),
    folder: (await options.get('become.sudo.sudo_chdir')) ?? undefined,
    timeout: (connection.kind === 'ssh' ? connection.timeout : login.timeout) + 2,
  }
}

async function keywordsOf(
  task: Node,
  { become }: Route,
  options: HostOptions,
  run: Run,
): Promise<ByPlugins['keywords']> {
  const { login } = run.options
  if (login.becomePassword) run.modules.secrets.add(login.becomePassword)
  return {
    become_user: become?.user,
    become_exe: await keywordOf(task, 'become_exe', options),
    become_flags: await keywordOf(task, 'become_flags', options),
    become_pass: login.becomePassword,
    ssh_common_args: login.sshCommonArgs,
    ssh_extra_args: login.sshExtraArgs,
  }
}
