import type { Author } from '../../kube/interceptor.js'
import { tasksIn, writtenArguments, type Play, type Step, type Task } from '../../playbook/model.js'
import type { Run } from '../../playbook/run/state.js'
import { formatLocation } from '../../values/input-error.js'
import { isDict, type Dict, type Value } from '../../values/value.js'
import type { Entry } from './format.js'
import { bearingOn, idsOf, isRecorded, mayLeadToObjects } from './task-ids.js'

/** Comes before the id of an include that a task is inside. */
const WITHIN = '<'

/** A task that did not do all that it might. */
interface Gap {
  task: Task
  ids: string[]
  what: string
  /** Undefined for every host. */
  hosts?: Set<string>
}

/** How much of the playbook a run has covered. */
export class Coverage {
  readonly leftOut = new Set<string>()
  earlyEnd: string | undefined
  private readonly gaps = new Map<string, Gap>()
  /** By place and ids: an include that is loaded twice gives two objects for one task. */
  private readonly reached = new Set<string>()
  private readonly hosts = new Set<string>()
  /** Each task that is known, with the ids of the includes around it. */
  private readonly within = new Map<Task, string[]>()
  private readonly withinRole = new Map<string, string[]>()
  private readonly ids = new WeakMap<Task, string[]>()

  /** It has no ids if what the task creates is not recorded. */
  authorOf(task: Task, host: string): Author {
    return { host, ids: isRecorded(task) ? [...this.idsOf(task), ...this.includesAround(task)] : [] }
  }

  noteTask(task: Task, host: string, result: Dict, inclusions: { target: string; steps: Step[] }[] = []): void {
    this.hosts.add(host)
    if (!mayLeadToObjects(task)) return
    this.reached.add(this.placeOf(task))
    const what = gapIn(task, result)
    if (what) this.noteGap(task, host, what)
    for (const { target, steps } of inclusions) {
      const around = [...new Set([...this.idsOf(task).map(id => WITHIN + id), ...this.includesAround(task)])]
      for (const inner of tasksIn(steps).filter(mayLeadToObjects)) this.within.set(inner, around)
      // Its handlers are not among its steps.
      if (task.action === 'include_role') this.withinRole.set(target, around)
    }
  }

  noteGap(task: Task, host: string, what: string): void {
    if (!mayLeadToObjects(task)) return
    const gap = this.gaps.get(this.placeOf(task)) ?? { task, ids: this.idsOf(task), what, hosts: new Set<string>() }
    gap.hosts?.add(host)
    this.gaps.set(this.placeOf(task), gap)
  }

  /** Notes the tasks that no host came to, such as a handler that was not notified. Gives the ids of all tasks. */
  close(plays: Play[]): string[] {
    const written = plays.flatMap(play => [
      ...tasksIn(play.sections.flat()),
      ...play.handlers,
      ...play.usedRoles.flatMap(role => role.handlers),
    ])
    const tasks = [...written.filter(mayLeadToObjects), ...this.within.keys()]
    for (const task of tasks)
      if (!this.reached.has(this.placeOf(task)))
        this.gaps.set(this.placeOf(task), { task, ids: this.idsOf(task), what: 'did not run' })
    return [...new Set(tasks.flatMap(task => this.idsOf(task)))].sort()
  }

  /** Why the run is not the whole playbook, if it is not. */
  narrowing({ options, hosts }: Run, status: number): string | undefined {
    const any = (count: 'failed' | 'rescued' | 'ignored' | 'unreachable'): boolean =>
      [...hosts.values()].some(host => host.tally[count])
    const reasons: [unknown, string][] = [
      [options.signal.aborted, 'the run was interrupted'],
      [any('unreachable'), 'a host was unreachable'],
      [status || any('failed'), 'a task failed'],
      [any('rescued'), 'a failure was rescued'],
      [any('ignored'), 'a failure was ignored'],
      [!options.tags.includes('all') || options.skipTags.length, 'tags narrowed the run'],
      [options.startAtTask !== undefined, '--start-at-task narrowed the run'],
      [options.step, '--step may have narrowed the run'],
      [this.earlyEnd, `${this.earlyEnd} ended a part of the run early`],
    ]
    return reasons.find(([holds]) => holds)?.[1]
  }

  /** Says which task may still want an object that none has declared. `known` are the tasks of the record. */
  excuseFor(entry: Entry, known: Set<string>): string | undefined {
    const gaps = [...this.gaps.values()]
    const isOnItsHost = ({ hosts }: Gap): boolean =>
      !hosts || entry.hosts.some(host => hosts.has(host) || !this.hosts.has(host))
    const own = gaps.find(
      gap => isOnItsHost(gap) && gap.ids.some(id => entry.tasks.includes(id) || entry.tasks.includes(WITHIN + id)),
    )
    if (own) return `${titleOf(own.task)} ${own.what}`
    const naming = gaps.find(gap => bearingOn(gap.task, entry) === 'names')
    if (naming) return `${titleOf(naming.task)}, which names it, ${naming.what}`
    const [suspect] = this.suspectsFor(entry, known)
    return suspect && `${titleOf(suspect.task)} ${suspect.what}, and is new or edited, so it may have made it`
  }

  /** The tasks with gaps that the record cannot vouch for: one may be the entry's own, changed past recognition. */
  suspectsFor(entry: Entry, known: Set<string>): Gap[] {
    return [...this.gaps.values()].filter(({ task, ids }) => !ids.every(id => known.has(id)) && bearingOn(task, entry))
  }

  /** Those of an entry's ids whose tasks have gaps. */
  skippedAmong(ids: string[]): string[] {
    const gaps = [...this.gaps.values()]
    return ids.filter(id => gaps.some(gap => gap.ids.includes(id.replace(WITHIN, ''))))
  }

  hasRun(host: string): boolean {
    return this.hosts.has(host)
  }

  private idsOf(task: Task): string[] {
    const ids = this.ids.get(task) ?? idsOf(task)
    this.ids.set(task, ids)
    return ids
  }

  private includesAround(task: Task): string[] {
    const roles = task.role ? [task.role, ...task.role.parents] : []
    return this.within.get(task) ?? roles.flatMap(role => this.withinRole.get(role.name) ?? [])
  }

  private placeOf(task: Task): string {
    return `${task.location && formatLocation(task.location)} ${this.idsOf(task).join()}`
  }
}

export const isOwnId = (id: string): boolean => !id.startsWith(WITHIN)

const titleOf = ({ spelling, location }: Task): string =>
  `the ${spelling} task${location ? ` at ${formatLocation(location)}` : ''}`

function gapIn(task: Task, result: Dict): string | undefined {
  const isSkipped = (each: Value | undefined): boolean => isDict(each) && each.get('skipped') === true
  const items = task.loopKey ? result.get('results') : undefined
  if (Array.isArray(items) && items.length === 0) return 'had an empty loop'
  if (isSkipped(result)) return 'was skipped'
  if (Array.isArray(items) && items.some(isSkipped)) return 'was skipped for an item'
  const control = task.keywords.get('loop_control')
  if (isDict(control) && control.has('break_when')) return 'may have left its loop early'
  if (result.has('ansible_job_id') && !result.get('finished')) return 'was not waited for'
  return writtenArguments(task).has('label_selectors') ? 'filters its objects by label' : undefined
}
