import { createHash } from 'node:crypto'
import type { ObjectChange } from './writes.js'

/** A field that this many runs in a row have changed, for one generation, is not going to settle. */
const UNSETTLED_AFTER = 3
const [FIRST_BACKOFF_MS, LONGEST_BACKOFF_MS] = [500, 1_000_000]
/** A person may well undo the operator's work several times. More than this is another controller. */
const [PAUSES_AFTER, LONGEST_PAUSE_MS] = [10, 30_000]
/** A repair that comes later than this after the last run answers a new accident. */
const SAME_QUARREL_MS = 60_000

export interface Circumstances {
  generation: number | undefined
  /** A check changes nothing, so it finds the same each time. */
  isCheck: boolean
  /** Only dependents' events started it. */
  isRepair: boolean
  /** When it began and ended, in milliseconds. */
  began: number
  ended: number
}

/** What one resource's last runs came to. */
export class History {
  generation: number | undefined
  /** The CRD's schema has no place for conditions, so that writing them again would be in vain. */
  dropsConditions = false
  private ended = 0
  private failures = 0
  private lastFailure = ''
  /** For each field that the last run changed, how many runs in a row have. */
  private streaks = new Map<string, number>()

  get backoffMs(): number {
    return Math.min(FIRST_BACKOFF_MS * 2 ** (this.failures - 1), LONGEST_BACKOFF_MS)
  }

  /** How long a dependent's edit waits for its run. */
  get pauseMs(): number {
    const longest = Math.max(0, ...this.streaks.values())
    return longest < PAUSES_AFTER ? 0 : Math.min(100 * 2 ** (longest - PAUSES_AFTER), LONGEST_PAUSE_MS)
  }

  /** `isNews` is false for a run that an Event would only repeat. */
  add(
    { failures, changes }: { failures: string[]; changes: ObjectChange[] },
    { generation, isCheck, isRepair, began, ended }: Circumstances,
  ): { unsettled: string[]; isNews: boolean } {
    const isAccident = isRepair && began - this.ended > SAME_QUARREL_MS
    const isSequel = (generation ?? this.generation) === this.generation && !isCheck && !isAccident
    const earlier = isSequel ? this.streaks : undefined
    this.ended = ended
    const moved = changes.flatMap(
      ({ object, action, fields }) => fields?.map(field => `${object} ${field}`) ?? `${object} (${action})`,
    )
    this.streaks = new Map(moved.map(each => [each, (earlier?.get(each) ?? 0) + 1]))
    const failure = failures.length ? createHash('md5').update(failures.join('\n')).digest('base64') : ''
    const isNews = failure
      ? failure !== this.lastFailure
      : [...this.streaks.values()].some(runs => runs <= UNSETTLED_AFTER)
    this.generation = generation ?? this.generation
    this.failures = failure ? this.failures + 1 : 0
    this.lastFailure = failure
    return { unsettled: moved.filter(each => (this.streaks.get(each) ?? 0) >= UNSETTLED_AFTER), isNews }
  }
}
