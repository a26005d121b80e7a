import { untilAborted } from '../machine/until-aborted.js'
import { InputError } from '../values/input-error.js'
import type { Answer, Call, PythonProcess, Session } from './process.js'
import { startPython } from './start.js'
import { Worker, type Job } from './worker.js'

/** All that makes one worker differ from another. Python and its libraries read the environment as they start. */
export interface Setting {
  python: string[]
  env: NodeJS.ProcessEnv
  setUp?: Call
  /** For a worker elsewhere: where that is, and how to start it. */
  target?: object
  /** How many plugins it keeps warm. */
  mostParents?: number
  start?: (signal: AbortSignal | undefined) => Promise<PythonProcess>
}

interface Started {
  setting: Setting
  worker: Promise<Worker>
  running: number
}

const MOST_TRIES = 5

/** Each worker starts when it is first needed, and again if it has ended. */
export class Workers {
  /** The least recently used comes first. */
  private readonly current = new Map<string, Started>()
  private readonly all = new Set<Started>()

  constructor(private readonly most = 6) {}

  async run(setting: Setting, job: Job, session: Session, tries = MOST_TRIES): Promise<Answer> {
    const { started, retire } = this.start(setting, session)
    const weight = job.isBackground ? 0 : 1
    started.running += weight
    try {
      const worker = await untilAborted(started.worker, session.signal)
      const answer = worker.root.status === undefined ? await worker.run(job, session) : undefined
      if (answer && !('isStale' in answer)) return answer
      retire()
    } finally {
      started.running -= weight
      this.trim()
    }
    if (tries === 1) throw new InputError('Python keeps ending before it has begun the task.')
    // Something may be installing libraries all the while.
    return this.run(setting, { ...job, acceptsStale: tries === 2 }, session, tries - 1)
  }

  /** Unless it is running. One that fails to start is forgotten. */
  start(setting: Setting, session: Session = {}): { started: Started; retire: () => boolean } {
    const key = JSON.stringify(setting)
    const started = this.current.get(key) ?? { setting, worker: startWorker(setting, session), running: 0 }
    this.current.delete(key)
    this.current.set(key, started)
    this.all.add(started)
    const retire = (): boolean => this.current.get(key) === started && this.current.delete(key)
    started.worker.catch(retire)
    return { started, retire }
  }

  has(setting: Setting): boolean {
    return this.current.has(JSON.stringify(setting))
  }

  /** They take no more jobs. It resolves once the idle ones have ended. */
  async retire(isChosen: (setting: Setting) => boolean): Promise<void> {
    const chosen = [...this.current].filter(([, { setting }]) => isChosen(setting))
    for (const [key] of chosen) this.current.delete(key)
    await Promise.all(chosen.filter(([, each]) => each.running === 0).map(([, each]) => this.end(each)))
  }

  async close(): Promise<void> {
    this.current.clear()
    await Promise.all(Array.from(this.all, each => this.end(each)))
  }

  private trim(): void {
    for (const key of this.current.keys()) if (this.current.size > this.most) this.current.delete(key)
    if (this.all.size === this.current.size) return
    const wanted = new Set(this.current.values())
    for (const each of this.all) if (each.running === 0 && !wanted.has(each)) void this.end(each)
  }

  private async end(started: Started): Promise<void> {
    await (await started.worker.catch(() => undefined))?.root.end()
    this.all.delete(started)
  }
}

async function startWorker(
  { python, env, setUp, start, mostParents }: Setting,
  { onNotice, signal }: Session,
): Promise<Worker> {
  const root = await (start?.(signal) ?? startPython(python, env))
  const answer = setUp && (await root.call(setUp, { onNotice }))
  if (!answer || 'value' in answer) return new Worker(root, mostParents)
  await root.end()
  throw new InputError(`${python.join(' ')} cannot load Ansible: ${'error' in answer ? answer.error : answer.stderr}`)
}
