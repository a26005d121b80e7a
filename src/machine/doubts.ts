import path from 'node:path'
import { scalarsIn } from '../values/members.js'

/** How far a check-mode answer falls short of `verified`. */
export type Doubt = 'estimated' | 'unknown'

export const worstOf = (doubts: (Doubt | undefined)[]): Doubt | undefined =>
  doubts.includes('unknown') ? 'unknown' : doubts.find(Boolean)

const ALLOCATED = /^(uid|clusterIP|nodePort|healthCheckNodePort|generateName)$/
const LACKS_MEMBER = /has no (attribute|element)/

/** What one task of a forecast has read that may be otherwise in the real run. */
export class Doubts {
  /** It read something that check mode cannot know, so a failure says nothing of the real run. */
  isBlind = false
  /** Check mode left its work undone, so its result is only a placeholder. */
  isUnrun = false
  private ofInputs: Doubt | undefined
  /** The grade that a cluster gave its result. */
  private ofResult: Doubt | undefined
  /** The worst of the results that it has read. */
  private ofAnswers: Doubt | undefined
  /** What dry runs may have made up, in its result or in those that it has read. */
  private readonly allocated = new Set<string>()
  private readonly ofPaths = new Map<string, Doubt>()
  private readonly missed = new Set<string>()

  /** `changesNothing` is the playbook's own word on the task. */
  constructor(readonly changesNothing = false) {}

  get grade(): Doubt | undefined {
    return worstOf([this.ofInputs, ...this.ofPaths.values()])
  }

  /** Whether a task that reads its result has anything to inherit. */
  get isEmpty(): boolean {
    return !this.grade && !this.ofResult && this.allocated.size === 0
  }

  /** The doubt about what the task writes to `file`. What it found in that place has no part in it. */
  about(file: string): Doubt | undefined {
    const others = [...this.ofPaths].filter(([each]) => !`${file}/`.startsWith(path.join(each, '/')))
    return worstOf([this.ofInputs, ...others.map(([, doubt]) => doubt)])
  }

  note(doubt: Doubt | undefined): void {
    this.ofInputs = worstOf([this.ofInputs, doubt])
  }

  noteUnknowable(): void {
    this.note('unknown')
    this.isBlind = true
  }

  notePath(file: string, doubt: Doubt, exists: boolean): void {
    if (this.ofPaths.get(file) !== 'unknown') this.ofPaths.set(file, doubt)
    this.isBlind ||= doubt === 'unknown'
    if (!exists) this.missed.add(path.basename(file))
  }

  /** A cluster's answer to this task. It bears only on those that read its result. */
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

  /** A task's arguments may repeat what was made up. Undefined stands for a template file, which may hold anything. */
  noteUse(args: unknown): void {
    const allocated = [...this.allocated]
    const repeats = ([, text]: [string, string]): boolean => allocated.some(each => text.includes(each))
    if (allocated.length && (args === undefined || [...scalarsIn(args)].some(repeats))) this.note('estimated')
  }

  /** Takes on the doubts of a task whose result this one reads. */
  inherit(other: Doubts): void {
    this.note(other.grade)
    this.noteAnswer(other.isUnrun ? 'unknown' : worstOf([other.ofResult, other.ofAnswers]))
    for (const text of other.allocated) this.allocated.add(text)
    this.isBlind ||= other.isBlind
  }

  /** Whether the real run may well be spared this failure. */
  excuses(message: string): boolean {
    // A would-be object has no status yet, nor what else controllers fill in.
    if (this.ofAnswers === 'unknown' || (this.ofAnswers && LACKS_MEMBER.test(message))) return true
    return this.isBlind || [...this.missed].some(name => message.includes(name))
  }
}
