import { untilAborted } from '../machine/until-aborted.js'
import type { Sources } from './module-sources.js'
import type { Answer, Call, PythonProcess, Session } from './process.js'

/** One run of a plugin. */
export interface Job {
  /** Jobs with the same key fork from one warm parent. */
  key: string
  /** Imports what the job needs, and answers true if forks may share that. */
  warm?: Call
  task: Call
  /** Code that the worker must have first. */
  sources?: () => Sources
  /** A fork that answers is kept for the next job. Filters are called too often for a fork each. */
  sharesProcess?: boolean
  /** It runs even if a library was installed since the worker started. */
  acceptsStale?: boolean
  /** It lasts until it is stopped, and does not keep its worker from being ended as idle. */
  isBackground?: boolean
}

interface Parent {
  /** The root itself, if the plugin cannot be warmed. */
  process: Promise<PythonProcess>
  idle: PythonProcess[]
  running: number
}

/** Each holds 10 to 60 MB of its own. */
const MOST_PARENTS = 16

/** A tree of Python processes on one pipe: a root, a warm parent for each plugin, and a fork for each task. */
export class Worker {
  /** The least recently used comes first. */
  private readonly parents = new Map<string, Parent>()
  private readonly sent = new Set<string>()

  constructor(
    readonly root: PythonProcess,
    private readonly mostParents = MOST_PARENTS,
  ) {}

  async run(job: Job, session: Session): Promise<Answer> {
    const parent = this.parents.get(job.key) ?? { process: this.warm(job, session), idle: [], running: 0 }
    this.parents.delete(job.key)
    this.parents.set(job.key, parent)
    parent.running++
    try {
      const warm = await untilAborted(parent.process, session.signal)
      if (warm.status !== undefined && warm !== this.root) {
        this.forget(job.key, parent)
        return await this.run(job, session)
      }
      parent.idle = parent.idle.filter(each => each.status === undefined)
      const kept = parent.idle.pop()
      const fork = kept ?? warm.fork()
      const unlessStale = !kept && !job.acceptsStale
      const answer = await fork.call({ ...job.task, isLast: !job.sharesProcess, unlessStale }, session)
      if (job.sharesProcess && !session.signal?.aborted) parent.idle.push(fork)
      return answer
    } finally {
      parent.running--
      this.trim()
    }
  }

  private async warm(job: Job, session: Session): Promise<PythonProcess> {
    const unsent = Array.from(job.sources?.() ?? []).filter(([name, source]) => {
      const key = `${name} ${source?.file}`
      return !this.sent.has(key) && this.sent.add(key)
    })
    const args = { sources: Object.fromEntries(unsent) }
    if (unsent.length) void this.root.call({ call: 'modules.add', args }, { answers: session.answers })
    if (!job.warm) return this.root
    const parent = this.root.fork()
    const answer = await parent.call(job.warm, session)
    if ('value' in answer && answer.value === true) return parent
    // Whatever went wrong will do so again in the task, which reports it.
    void parent.end()
    return this.root
  }

  private forget(key: string, parent: Parent): void {
    if (this.parents.get(key) === parent) this.parents.delete(key)
    for (const each of parent.idle.splice(0)) void each.end()
    void parent.process.then(warm => (warm === this.root ? undefined : warm.end()))
  }

  private trim(): void {
    for (const [key, parent] of this.parents)
      if (this.parents.size > this.mostParents && parent.running === 0) this.forget(key, parent)
  }
}
