import { setTimeout as sleep } from 'node:timers/promises'
import { join } from 'shlex'
import { untilAborted } from '../machine/until-aborted.js'
import type { Answer, PythonProcess, Session } from '../python/process.js'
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
/** A loop over users or environments must not fill a small host's memory. */
const MOST_ON_A_HOST = 4
/** A warm module holds about 7 MB. */
const MOST_WARM = 8
/** After this long a silence the host may have rebooted, or a NAT forgotten us, with nothing to tell us so. */
const TRUSTED_MS = 2000

interface Agent {
  root: PythonProcess
  setting: Setting
  heardAt: number
}

/** The workers on other hosts, or under other users: one for each host, user and Python. */
export class Agents {
  private readonly workers = new Workers(MOST_AGENTS)
  /** By host, and then by setting. The least recently used comes first. */
  private readonly started = new Map<string, Map<string, Agent>>()

  /** `env` is for ssh, kubectl and sudo on this machine. */
  constructor(private readonly env: NodeJS.ProcessEnv) {}

  /** Throws Unreachable if the pipe breaks. The job may have run by then, so it is not sent again. */
  async run(launch: Launch, job: Job, session: Session): Promise<Answer> {
    const setting = this.settingOf(launch)
    const key = JSON.stringify(setting)
    const agents = this.agentsOn(launch.target)
    await this.dropIfBroken(launch.target, agents.get(key), session.signal)
    const answer = await this.workers.run(setting, job, session)
    const agent = agents.get(key)
    if (agent && agents.delete(key)) agents.set(key, { ...agent, heardAt: performance.now() })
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

  private agentsOn({ host }: Target): Map<string, Agent> {
    const agents = this.started.get(host) ?? new Map<string, Agent>()
    this.started.set(host, agents)
    return agents
  }

  /** Once a job is on its way, there is no telling whether it has run. */
  private async dropIfBroken(target: Target, agent: Agent | undefined, signal?: AbortSignal): Promise<void> {
    const { connection } = target
    if (!agent || agent.root.status !== undefined || connection.kind === 'local') return
    if (performance.now() - agent.heardAt < TRUSTED_MS) return
    const seconds = (connection.kind === 'ssh' && connection.timeout) || 10
    const ping = agent.root.call({ call: 'process.ping', args: {} })
    const answer = await untilAborted(Promise.race([ping, sleep(seconds * 1000, undefined, { ref: false })]), signal)
    if (!answer) await this.reset(target)
  }

  private async start(
    { target, pythons, env }: Launch,
    setting: Setting,
    signal?: AbortSignal,
  ): Promise<PythonProcess> {
    const agents = this.agentsOn(target)
    const key = JSON.stringify(setting)
    for (const [each, { root }] of agents) if (root.status !== undefined) agents.delete(each)
    for (const oldest of [...agents.values()].slice(0, 1 - MOST_ON_A_HOST))
      void this.workers.retire(each => each === oldest.setting)

    const pipe = await openPipe(target, lineFor(pythons, env), this.env, signal)
    try {
      const root = await untilAborted(attachPython(pipe, `Python on ${target.host}`, { isFar: true }), signal)
      agents.set(key, { root, setting, heardAt: performance.now() })
      return root
    } catch (error) {
      pipe.stop()
      throw error
    }
  }

  private settingOf(launch: Launch): Setting {
    const { target, pythons, env } = launch
    const setting: Setting = {
      target,
      python: pythons.flat(),
      env,
      mostParents: MOST_WARM,
      start: signal => this.start(launch, setting, signal),
    }
    return setting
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
