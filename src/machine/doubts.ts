import path from 'node:path'
import { scalarsIn } from '../values/members.js'
import type { Unknowns } from '../values/unknowns.js'

/** How far a check-mode answer falls short of `verified`. */
export type Doubt = 'estimated' | 'unknown'

export const worstOf = (doubts: (Doubt | undefined)[]): Doubt | undefined =>
  doubts.includes('unknown') ? 'unknown' : doubts.find(Boolean)

/** The arguments by which a task names the file or the folder that it writes. */
export const TARGETS = ['dest', 'path', 'destfile', 'destination', 'output_dir']

const ALLOCATED = /^(uid|clusterIP|nodePort|healthCheckNodePort|generateName)$/
const LACKS_MEMBER = /has no (attribute|element)/

/** What one task of a forecast has read that may differ in the real run. */
export class Doubts {
  /** It read something that check mode cannot know, so a failure says nothing of the real run. */
  hasUnknownInput = false
  /** Check mode skipped its work, so its result is only a placeholder. */
  wasSkipped = false
  private ofInputs: Doubt | undefined
  /** The grade that a cluster gave its result. */
  private ofResult: Doubt | undefined
  /** The worst grade of the cluster results that it has read. */
  private ofAnswers: Doubt | undefined
  /** Server-allocated values from dry runs, in its result or in those that it has read. */
  private readonly allocated = new Set<string>()
  private readonly ofPaths = new Map<string, Doubt>()
  private readonly missingFiles = new Set<string>()

  /** `changesNothing` means that the playbook declares the task to change nothing. */
  constructor(
    readonly changesNothing = false,
    /** Only for a saved plan. */
    readonly unknowns?: Unknowns,
  ) {}

  get grade(): Doubt | undefined {
    return worstOf([this.ofInputs, ...this.ofPaths.values()])
  }

  /** Whether a task that reads its result has anything to inherit. */
  get isEmpty(): boolean {
    return !this.grade && !this.ofResult && this.allocated.size === 0 && (this.unknowns?.isEmpty ?? true)
  }

  /** The doubt about what the task writes to `file`. Doubts about the old file and its folders do not count. */
  about(file: string): Doubt | undefined {
    const others = [...this.ofPaths].filter(([each]) => !`${file}/`.startsWith(path.join(each, '/')))
    return worstOf([this.ofInputs, ...others.map(([, doubt]) => doubt)])
  }

  note(doubt: Doubt | undefined): void {
    this.ofInputs = worstOf([this.ofInputs, doubt])
    if (this.unknowns && doubt === 'unknown') this.unknowns.hasBlanks = true
  }

  noteUnknowable(): void {
    this.note('unknown')
    this.hasUnknownInput = true
  }

  notePath(file: string, doubt: Doubt, exists: boolean): void {
    if (this.ofPaths.get(file) !== 'unknown') this.ofPaths.set(file, doubt)
    this.hasUnknownInput ||= doubt === 'unknown'
    if (!exists) this.missingFiles.add(path.basename(file))
  }

  /** A cluster's answer to this task. It affects only the tasks that read its result. */
  noteResult(grade: unknown, written: unknown): void {
    if (grade === 'estimated' || grade === 'unknown') this.ofResult = grade
    for (const [name, text] of scalarsIn(written)) if (ALLOCATED.test(name) && text !== 'None') this.allocated.add(text)
  }

  /** A cluster's answer to a lookup, or to an earlier task. */
  noteAnswer(grade: unknown): void {
    if (grade !== 'estimated' && grade !== 'unknown') return
    this.note(grade)
    this.ofAnswers = worstOf([this.ofAnswers, grade])
  }

  /** A task's arguments may contain a server-allocated value. Undefined stands for a template file, which may hold anything. */
  noteUse(args: unknown): void {
    const allocated = [...this.allocated]
    const hasAllocated = ([, text]: [string, string]): boolean => allocated.some(each => text.includes(each))
    if (allocated.length && (args === undefined || [...scalarsIn(args)].some(hasAllocated))) this.note('estimated')
  }

  /** Inherits the doubts of a task whose result this one reads. */
  inherit(other: Doubts): void {
    this.note(other.grade)
    this.noteAnswer(other.wasSkipped ? 'unknown' : worstOf([other.ofResult, other.ofAnswers]))
    for (const text of other.allocated) this.allocated.add(text)
    this.hasUnknownInput ||= other.hasUnknownInput
    if (other.unknowns) this.unknowns?.inherit(other.unknowns)
  }

  /** Whether these doubts may be the cause of a failure, so that the real run would succeed. */
  mayExplain(message: string): boolean {
    // A would-be object has no status yet, nor anything else that controllers fill in.
    if (this.ofAnswers === 'unknown' || (this.ofAnswers && LACKS_MEMBER.test(message))) return true
    return this.hasUnknownInput || [...this.missingFiles].some(name => message.includes(name))
  }
}
