import path from 'node:path'

/** How far a check-mode answer falls short of `verified`. */
export type Doubt = 'estimated' | 'unknown'

export const worstOf = (doubts: (Doubt | undefined)[]): Doubt | undefined =>
  doubts.includes('unknown') ? 'unknown' : doubts.find(Boolean)

/** What one task of a forecast has read that may be otherwise in the real run. */
export class Doubts {
  /** It read something that check mode cannot know, so a failure says nothing of the real run. */
  isBlind = false
  /** Check mode left its work undone, so its result is only a placeholder. */
  isUnrun = false
  private ofInputs: Doubt | undefined
  private readonly ofPaths = new Map<string, Doubt>()
  private readonly missed = new Set<string>()

  /** `changesNothing` is the playbook's own word on the task. */
  constructor(readonly changesNothing = false) {}

  get grade(): Doubt | undefined {
    return worstOf([this.ofInputs, ...this.ofPaths.values()])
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

  /** Takes on the doubts of a task whose result this one reads. */
  inherit(other: Doubts): void {
    this.note(other.isUnrun ? 'unknown' : other.grade)
    this.isBlind ||= other.isBlind
  }

  /** Whether the real run may well be spared this failure. */
  excuses(message: string): boolean {
    return this.isBlind || [...this.missed].some(name => message.includes(name))
  }
}
