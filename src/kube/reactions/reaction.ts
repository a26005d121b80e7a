import type { Json, JsonObject } from '../../values/json.js'
import type { Subject } from '../client/request-subject.js'
import { objectPath, type Target } from '../object/resource.js'

/** Something that the control plane does by itself, within moments of a write. */
export interface Reaction {
  /** Counted from the write, or from the end of the controllers' backlog. After that nothing waits for it. */
  timeoutMs: number
  /** Whether a request must wait for it. With this, other programs wait too, since they may look at anything. */
  delays?: (access: Access) => boolean
  /** Without this it cannot be observed, and all of its time is waited. */
  isDone?: (read: Read) => Promise<boolean>
  /** Whether an object that was read shows that it has yet to happen. The read is then repeated. */
  isPendingIn?: (object: JsonObject) => boolean
  /** The 403 messages that may stop once it has happened. Such a request is retried. */
  cures?: RegExp
}

/** A request that is about to be sent. */
export interface Access extends Subject {
  isWrite: boolean
  /** It comes from another user than the write did. */
  isByAnother: boolean
}

/** Reads a path as the writer. A 404 gives undefined. */
export type Read = (path: string, accept?: string) => Promise<JsonObject | undefined>

/** For what cannot be observed, such as the API server's own caches. They take some milliseconds. */
export const PAUSE_MS = 500
/** For what usually follows at once, but may rightly be held up. */
export const LIKELY_MS = 2000
/** For what always follows, wherever the controllers run. */
export const CERTAIN_MS = 5000

export const pauseBefore = (delays: Reaction['delays'], timeoutMs = PAUSE_MS): Reaction => ({ timeoutMs, delays })

export const isIn = (access: Access, namespace: string | undefined): boolean =>
  !access.namespace || access.namespace === namespace

/** Whether a request is for this object, or for a list that would hold it. */
export const reaches = (access: Access, plural: string, namespace: string | undefined, name: string): boolean =>
  access.plural === plural && isIn(access, namespace) && (access.name ? access.name === name : !access.isWrite)

/** A reaction that shows in the object itself. */
export function untilObject(
  { resource, namespace, name }: Target,
  hasReacted: (object: JsonObject, read: Read) => Json | undefined | Promise<boolean>,
  { timeoutMs = LIKELY_MS, delays }: Partial<Pick<Reaction, 'timeoutMs' | 'delays'>> = {},
): Reaction {
  return {
    timeoutMs,
    delays: access => reaches(access, resource.plural, namespace, name) || Boolean(delays?.(access)),
    async isDone(read) {
      const object = await read(objectPath({ resource, namespace, name }))
      return !object || Boolean(await hasReacted(object, read))
    },
  }
}
