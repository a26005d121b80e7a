import { join } from 'shlex'
import type { Answer, Session } from '../python/process.js'
import { BOOT_ARGUMENTS, attachPython } from '../python/start.js'
import type { Job } from '../python/worker.js'
import { Workers, type Setting } from '../python/workers.js'
import { openPipe, startCommand } from './pipe.js'
import { stopSharing } from './ssh.js'
import { Unreachable, type Target } from './target.js'

/** How an agent is started on its target. */
export interface Launch {
  target: Target
  /** Commands that start a Python. The first that the target has is taken. */
  pythons: string[][]
  /** Those variables of a task's `environment` that Python reads as it starts. */
  env: Record<string, string>
}

/** Each is an ssh process here. Beyond that, the one that has been idle longest is closed. */
const MOST_AGENTS = 500

/** The workers on other hosts, or under other users: one for each host, user and Python. */
export class Agents {
  private readonly workers = new Workers(MOST_AGENTS)

  /** `env` is for ssh, kubectl and sudo on this machine. */
  constructor(private readonly env: NodeJS.ProcessEnv) {}

  /** Throws Unreachable if the pipe breaks. The job may have run by then, so it is not sent again. */
  async run(launch: Launch, job: Job, session: Session): Promise<Answer> {
    const answer = await this.workers.run(this.settingOf(launch), job, session)
    if (!('exit' in answer && answer.isCut) || session.signal?.aborted) return answer
    const said = answer.stderr.trim().split('\n').at(-1)
    throw new Unreachable(
      `The connection to ${launch.target.host} broke during the task, which may have run. ${said}`.trim(),
    )
  }

  /** Whether a job would find its agent running. */
  has(launch: Launch): boolean {
    return this.workers.has(this.settingOf(launch))
  }

  /** Ends the agents of these targets, once they are idle. */
  retire(isChosen: (target: Target) => boolean): Promise<void> {
    return this.workers.retire(setting => isChosen(setting.target as Target))
  }

  /** The host's next task logs in afresh. */
  async reset({ host, connection }: Target): Promise<void> {
    await this.retire(target => target.host === host)
    const command = connection.kind === 'ssh' && stopSharing(connection)
    const pipe = command && startCommand(command, this.env)
    if (!pipe) return
    pipe.stop(connection.timeout * 1000)
    await pipe.ended
  }

  close(): Promise<void> {
    return this.workers.close()
  }

  private settingOf({ target, pythons, env }: Launch): Setting {
    return {
      target,
      python: pythons.flat(),
      env,
      start: async signal => {
        const pipe = await openPipe(target, lineFor(pythons, env), this.env, signal)
        return attachPython(pipe, `Python on ${target.host}`, { isFar: true })
      },
    }
  }
}

/** It has no `$`, which `sudo -i` would expand. */
function lineFor(pythons: string[][], env: Record<string, string>): string {
  const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`)
  const start = (python: string[]): string =>
    `exec ${join([...(variables.length ? ['env', ...variables] : []), ...python, ...BOOT_ARGUMENTS])}`
  const [only] = pythons
  if (only && pythons.length === 1) return start(only)
  const tries = pythons.map(python => `${join(python)} -S -c 0 </dev/null >/dev/null 2>&1 && ${start(python)}`)
  return [...tries, 'echo There is none. Install it with a raw task, or set ansible_python_interpreter. >&2'].join('; ')
}
