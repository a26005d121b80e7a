import { canonicalJson, objectAt, type Json } from '../../values/json.js'
import { ConnectionError } from '../object/errors.js'
import { subjectOf } from './request-subject.js'

interface Request {
  method?: string
  path: string
  body?: Json
}

/** The API server gives up on a request after a minute, so silence past that is a dead connection. */
export const ANSWER_TIMEOUT_MS = 75_000
const ANSWER_TIMEOUT_AFTER_ANOTHER_MS = 3000
const SHORTEST_ANSWER_TIMEOUT_MS = 500
/** After this long, whatever hung may have recovered. */
const MEMORY_MS = 10_000

/** The requests of one task that have timed out, so that its other objects and loop items do not each wait as long. */
export class TimeOuts {
  private recent: { key: string; kind: string; isRead: boolean; error: Error; at: number }[] = []

  note(request: Request, error: Error): void {
    this.recent.push({
      key: keyOf(request),
      kind: kindOf(request),
      isRead: isRead(request),
      error,
      at: performance.now(),
    })
  }

  /** For a time-out whose cause the task is about to remove. */
  forget(error: unknown): void {
    this.recent = this.recent.filter(each => each.error !== error)
  }

  /** How long to wait for this request's answer. Throws if one just like it has timed out. */
  limitFor(request: Request): number {
    this.recent = this.recent.filter(({ at }) => performance.now() - at < MEMORY_MS)
    // A webhook holds up only writes.
    const related = this.recent.filter(each => each.isRead || !isRead(request))
    if (related.length === 0) return ANSWER_TIMEOUT_MS
    const key = keyOf(request)
    const twin = related.find(each => each.key === key)
    if (!twin) {
      // A hang that affects many namespaces must not cost seconds for each. An unaffected one answers at once.
      const alike = new Set(related.filter(each => each.kind === kindOf(request)).map(each => each.key)).size
      return alike > 1 ? SHORTEST_ANSWER_TIMEOUT_MS : ANSWER_TIMEOUT_AFTER_ANOTHER_MS
    }
    // A write that is not sent cannot have landed. A wait may go on reading until its own time is up.
    const message = `It was not sent, since a request just like it has timed out: ${twin.error.message}`
    throw Object.assign(new ConnectionError(message, isRead(request)), { timedOut: true })
  }
}

const isRead = ({ method = 'GET' }: Request): boolean => method === 'GET'

/** What a webhook chooses its requests by. */
function keyOf({ method = 'GET', path, body }: Request): string {
  const { name: _name, ...subject } = subjectOf(path)
  return canonicalJson([method, subject, objectAt(body, 'metadata', 'labels')])
}

function kindOf({ method = 'GET', path }: Request): string {
  const { group, plural } = subjectOf(path)
  return `${method} ${group}/${plural}`
}
