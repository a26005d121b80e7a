import fs from 'node:fs'
import once from 'lodash/once.js'
import { makeTempFolder } from '../../../machine/files/temp-folder.js'
import type { Session } from '../../../python/process.js'
import { Shell, type Ran } from '../../../remote/shell.js'
import { Unreachable, type ByPlugins, type Target } from '../../../remote/target.js'
import { InputError } from '../../../values/input-error.js'
import type { TaskCall } from '../task/task-call.js'
import { launchFor } from './launch.js'

/** A larger file is streamed down a pipe of its own. */
const MOST_BYTES_BY_AGENT = 2 ** 20

/** What worker/connections.py needs to describe the target to an action plugin. */
export function describeTarget({ host, connection, become }: Target): object {
  if (connection.kind === 'plugin') return { plugins: { ...describePlugins(connection), temp: tempFolder() } }
  const ssh = connection.kind === 'ssh' ? connection : undefined
  const isUnprivileged = become && become.user !== 'root'
  return {
    context: {
      connection: connection.kind,
      remote_addr: ssh?.address ?? host,
      remote_user: ssh?.user ?? null,
      port: ssh?.port ?? null,
      private_key_file: ssh?.key ?? null,
      become: Boolean(become),
      become_user: become?.user ?? null,
      become_method: become?.method ?? null,
    },
    // Ansible expands `~` for this user.
    options: {
      host: ssh?.address ?? host,
      remote_user: become?.user ?? ssh?.user,
      ssh_args: ssh?.args.join(' '),
      ssh_common_args: ssh?.moreArgs.join(' '),
    },
    // A service's account often has no home.
    shell: isUnprivileged ? { remote_tmp: '/var/tmp' } : {},
  }
}

/** The same for worker/by_plugins.py. */
export const describePlugins = ({ connection, become, keywords }: ByPlugins): object => ({
  name: connection.name,
  method: become?.name ?? null,
  keywords,
})

/** Where Ansible builds the modules that it sends. */
const tempFolder = once((): string => makeTempFolder().folder)

/** Carries out what an action plugin asks of its connection: by the agent if one is running, which saves a login. */
export async function connectionAnswers(call: TaskCall, target: Target): Promise<NonNullable<Session['answers']>> {
  const { run, signal } = call
  if (target.connection.kind === 'plugin')
    return { secret: ({ text }: { text: string }) => run.modules.secrets.add(text) }
  const shell = new Shell(target, run.options.env, signal)
  const { launch } = await launchFor(call, target)
  const hasAgent = (): boolean => run.agents.has(launch)
  // The user's own line may want a terminal, remove Python, or stop every process of its user.
  const hasUsersLine = /(^|\.)(raw|script)$/.test(call.task.action)
  const byAgent = async (name: string, args: object): Promise<unknown> => {
    const answer = await run.agents.run(launch, { key: 'shell', task: { call: `shell.${name}`, args } }, { signal })
    if ('value' in answer) return answer.value
    throw new InputError('error' in answer ? answer.error : `The command was ended on ${target.host}.`)
  }
  const encoded = ({ rc, stdout, stderr }: Ran): object => ({
    rc,
    stdout: stdout.toString('base64'),
    stderr: stderr.toString('base64'),
  })
  return {
    exec: ({ line, data, sudoable }: { line: string; data: string; sudoable: boolean }) =>
      orUnreachable(
        hasAgent() && !(hasUsersLine && sudoable)
          ? byAgent('run', { line, data, in_login_shell: !target.become })
          : shell.run(line, data ? Buffer.from(data, 'base64') : undefined, hasUsersLine && sudoable).then(encoded),
      ),
    put: ({ local, remote }: { local: string; remote: string }) =>
      orUnreachable(
        hasAgent() && fs.statSync(local).size <= MOST_BYTES_BY_AGENT
          ? byAgent('put', { file: remote, data: fs.readFileSync(local, 'base64') })
          : shell.put(local, remote),
      ),
    fetch: ({ local, remote }: { local: string; remote: string }) => orUnreachable(shell.fetch(remote, local)),
    reset: () => run.agents.reset(target),
  }
}

const orUnreachable = (work: Promise<unknown>): Promise<unknown> =>
  work.catch((error: unknown) => {
    if (error instanceof Unreachable) return { unreachable: error.message }
    throw error
  })
