import type { Write } from '../../kube/client/store.js'
import { applyJsonPatch } from '../../kube/object/merge/json-patch.js'
import { isInEveryNamespace, uidOf, type Target } from '../../kube/object/resource.js'
import { dig, isObject, objectsAt, type JsonObject } from '../../values/json.js'
import { contentOf, differences, nameOfField, valueAt, type Steps } from './fields.js'
import type { Pattern, PlannedField, PlannedObject } from './format.js'
import type { Matcher, Tolerance } from './patterns.js'

const ANYTHING: Tolerance = () => true
const MOST_NAMED = 5

/** What a plan allows for one object. Each method gives the reason for a refusal, or undefined. */
export class Allowance {
  constructor(
    readonly planned: PlannedObject,
    private readonly matcher: Matcher,
  ) {}

  /** Whether the object is as the plan found it, or as the plan would leave it at some point. */
  staleness(target: Target, live: JsonObject | undefined): string | undefined {
    const { uid, action, fields } = this.planned
    if (!live) return action === 'update' ? 'has been deleted' : undefined
    if (!this.isOriginal(live)) {
      if (this.isOwnCreation(target, live) || (!uid && isInEveryNamespace(target))) return undefined
      return uid ? 'has been deleted and created again' : 'has been created, and is not as planned'
    }
    const moved = fields.filter(field => !isStatus(field) && !this.isExpected(field, live))
    return moved.length ? `has changed in ${listOf(moved.map(({ path }) => path.map(String)))}` : undefined
  }

  refusalToDelete(target: Target, live: JsonObject | undefined): string | undefined {
    const { action, states } = this.planned
    const isHook = dig(live, 'metadata', 'annotations', 'helm.sh/hook') !== undefined && states
    if ((action === 'create' || action === 'update') && !isHook) return 'the plan does not delete it'
    return !live || this.isOriginal(live) || this.isOwnCreation(target, live)
      ? undefined
      : 'it is not the object that the plan deletes'
  }

  /** There is no `answer` while the object that this one replaces is in the way of a dry run. */
  refusalToCreate(target: Target, write: Write, answer?: JsonObject): string | undefined {
    const { states = [], mayGainDefaults } = this.planned
    if (states.length === 0) return 'the plan does not create it'
    const sent = sentBy(target, write, {})
    const made = answer ? contentOf(target, answer) : sent
    const tolerates = this.toleranceOf(sent)
    const fits = states.some(
      state => this.matcher.matches(state, made, tolerates) || (mayGainDefaults && this.matcher.matches(state, sent)),
    )
    if (fits) return undefined
    const others = differences({}, mayGainDefaults ? sent : made).filter(
      steps => !this.isInStates(steps, made, tolerates),
    )
    return others.length ? `the plan has other values for ${listOf(others)}` : 'it lacks fields that the plan gives it'
  }

  refusalToUpdate(target: Target, write: Write, live: JsonObject, answer: JsonObject): string | undefined {
    const [before, after] = [contentOf(target, live), contentOf(target, answer)]
    const isOriginal = this.isOriginal(live)
    if (!isOriginal && !this.planned.states) return 'it has been deleted and created again'
    const sent = sentBy(target, write, live)
    const tolerates = this.toleranceOf(sent)
    const isAllowed = (steps: Steps): boolean => {
      // The server adds defaults that the forecast has not seen, and takes them away again.
      const mayBeDefault =
        valueAt(before, steps) === undefined || (!isOriginal && this.patternsAt(steps).every(each => each == null))
      if (mayBeDefault && tolerates?.(steps)) return true
      // What a new webhook makes of a planned value cannot be forecast.
      const versions = tolerates && valueAt(sent, steps) !== undefined ? [after, sent] : [after]
      return versions.some(each =>
        isOriginal ? this.isInFields(steps, before, each, tolerates) : this.isInStates(steps, each, tolerates),
      )
    }
    const others = differences(before, after).filter(steps => !isAllowed(steps))
    return others.length ? `the plan does not have this change of ${listOf(others)}` : undefined
  }

  private isInFields(steps: Steps, before: JsonObject, after: JsonObject, tolerates: Tolerance | undefined): boolean {
    const { matcher } = this
    return this.planned.fields.some(field => {
      if (!field.path.every((step, n) => matcher.isStep(String(step), steps[n] ?? ''))) return false
      const place = steps.slice(0, field.path.length)
      const isPlanned = field.to.some(pattern =>
        matcher.matches(pattern, valueAt(after, place), pattern === null ? undefined : tolerates, place),
      )
      return isPlanned && (isStatus(field) || this.isExpected(field, before))
    })
  }

  private isInStates(steps: Steps, after: JsonObject, tolerates: Tolerance | undefined): boolean {
    const patterns = this.patternsAt(steps)
    // A field that no state has is someone else's.
    return (
      patterns.some(pattern => pattern != null) &&
      patterns.some(pattern =>
        this.matcher.matches(pattern, valueAt(after, steps), pattern == null ? undefined : tolerates, steps),
      )
    )
  }

  private patternsAt(steps: Steps): (Pattern | undefined)[] {
    return (this.planned.states ?? []).map(state => this.matcher.patternAt(state, steps))
  }

  private isExpected({ path, from, to }: PlannedField, live: JsonObject): boolean {
    const value = this.matcher.valueAt(live, path.map(String))
    const isDone = to.some(pattern => this.matcher.matches(pattern, value, isObject(pattern) ? ANYTHING : undefined))
    return isDone || this.matcher.matches(from, value)
  }

  private isOriginal(live: JsonObject): boolean {
    return this.planned.uid === this.matcher.digests.of(uidOf(live))
  }

  /** Controllers and others may have added to it since. */
  private isOwnCreation(target: Target, live: JsonObject): boolean {
    const content = contentOf(target, live)
    return (this.planned.states ?? []).some(
      state => isObject(state) && this.matcher.matches({ ...state, status: null }, content, ANYTHING),
    )
  }

  /** What the request does not mention is the server's addition. */
  private toleranceOf(sent: JsonObject): Tolerance | undefined {
    return this.planned.mayGainDefaults ? steps => valueAt(sent, steps) == null : undefined
  }
}

const isStatus = ({ path }: PlannedField): boolean => path[0] === 'status'

const sentBy = (target: Target, { body }: Write, live: JsonObject): JsonObject =>
  contentOf(target, isObject(body) ? body : applyJsonPatch(live, objectsAt(body)))

const listOf = (fields: Steps[]): string =>
  fields.slice(0, MOST_NAMED).map(nameOfField).join(', ') +
  (fields.length > MOST_NAMED ? ` and ${fields.length - MOST_NAMED} more` : '')
