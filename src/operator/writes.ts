import type { Write } from '../kube/client/store.js'
import type { Attempt, Destination, Interceptor } from '../kube/interceptor.js'
import { changedFields, fieldName } from '../kube/object/changed-fields.js'
import { describe, isTerminating, keyOf, targetOf, uidOf, versionOf, type Target } from '../kube/object/resource.js'
import type { JsonObject } from '../values/json.js'
import { withOwner } from './owners.js'

/** What a run did to one object. It names fields, and holds none of their values. */
export interface ObjectChange {
  object: string
  action: 'created' | 'updated' | 'deleted'
  fields?: string[]
}

/** One version of one object, or its deletion. */
export const markOf = (object: JsonObject, isDeleted = false): string =>
  `${uidOf(object)} ${isDeleted || isTerminating(object) ? 'deleted' : versionOf(object)}`

export interface WriteSettings {
  /** The operator's own cluster. In any other, an owner reference would lead nowhere. */
  cluster: string
  /** Undefined with `--inject-owner-ref=false`. */
  owner: JsonObject | undefined
  /** The operator's $KUBECONFIG. */
  kubeconfig: string | undefined
  signal: AbortSignal
  /** Is given each object of the operator's cluster that the run reads or writes. */
  onObject(target: Target, object: JsonObject): void
}

interface Touched {
  target: Target
  before?: JsonObject
  after?: JsonObject
  /** Otherwise it was a controller that moved the status, between two of the run's writes. */
  hasSetStatus: boolean
}

/** Gives what a run creates its owner, and notes what the run changes. */
export class RunWrites implements Interceptor {
  /** The `markOf` each write, whose event must start no further run. */
  readonly marks = new Set<string>()
  readonly expectsNoChange = true
  private readonly touched = new Map<string, Touched>()

  constructor(private readonly settings: WriteSettings) {}

  /** From how each object was at first to how it was left, so that a change which the run undid is none. */
  get changes(): ObjectChange[] {
    return [...this.touched.values()].flatMap(({ target, before, after, hasSetStatus }): ObjectChange | [] => {
      const object = describe(target)
      if (!before || !after) return before === after ? [] : { object, action: after ? 'created' : 'deleted' }
      const fields = changedFields(before, after)
        .filter(([first]) => hasSetStatus || first !== 'status')
        .map(fieldName)
      return fields.length ? { object, action: 'updated', fields } : []
    })
  }

  /** A task that names another kubeconfig may be about to write that file. */
  coversProgram(env: NodeJS.ProcessEnv): boolean {
    return (env.KUBECONFIG ?? '') === (this.settings.kubeconfig ?? '')
  }

  read(target: Target, object: JsonObject | undefined, { cluster }: Destination): void {
    if (object && cluster === this.settings.cluster && !target.subresource) this.settings.onObject(target, object)
  }

  async write(attempt: Attempt, send: (write: Write) => Promise<JsonObject>): Promise<JsonObject> {
    const { cluster, owner, signal } = this.settings
    const { target, write, live } = attempt
    // Without its lease the operator must not write, whatever program the write comes from.
    signal.throwIfAborted()
    const answer = await send(owner && attempt.cluster === cluster ? withOwner(attempt, owner) : write)
    if (attempt.isDiscarded || !target.resource.verbs.includes('get')) return answer
    const isDeleted = write.verb === 'delete'
    // The answer of a subresource such as scale is not the object.
    const after = isDeleted ? undefined : answer.kind === target.resource.kind ? answer : live
    const place = after ? targetOf(target.resource, after) : target
    if (isDeleted && live) this.marks.add(markOf(live, true))
    else if (versionOf(answer) !== versionOf(live)) this.marks.add(markOf(answer))
    const key = `${attempt.cluster} ${keyOf(place)}`
    const earlier = this.touched.get(key)
    const hasSetStatus =
      Boolean(earlier?.hasSetStatus) ||
      target.subresource === 'status' ||
      (!target.resource.subresources.includes('status') && changedFields(live?.status, after?.status).length > 0)
    this.touched.set(key, { target: place, before: live, ...earlier, after, hasSetStatus })
    this.read(place, after, attempt)
    return answer
  }
}
