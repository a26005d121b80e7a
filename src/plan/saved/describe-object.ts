import uniqBy from 'lodash/uniqBy.js'
import { LAST_APPLIED } from '../../kube/object/last-applied.js'
import { isKind, uidOf, type Target } from '../../kube/object/resource.js'
import type { Secrets } from '../../module/secrets/secrets.js'
import type { Path } from '../../values/json-edit.js'
import { canonicalJson, dig, isObject, textAt } from '../../values/json.js'
import type { Json, JsonObject } from '../../values/json.js'
import { Unknowns, partsAround } from '../../values/unknowns.js'
import type { Digests } from './digests.js'
import { contentOf, differences, nameOfField, stepsIn, valueAt, type Steps } from './fields.js'
import type { Action, Pattern, PlannedField, PlannedObject } from './format.js'
import type { History, Step } from './history.js'
import { DIGEST, UNKNOWN } from './patterns.js'
import { SHOWN_UNKNOWN, shownDiff } from './shown-diff.js'

const LONGEST_SHOWN = 100

/** Turns what a forecast did to an object into its entry in the plan, without its secrets and its unknown values. */
export class ObjectDescriber {
  private readonly unknownFields = new Set<string>()
  private readonly isSecret: boolean
  /** Without those that are only this object's tasks', which may be ordinary words. */
  private readonly ofRun: Unknowns

  constructor(
    private readonly history: History,
    private readonly digests: Digests,
    private readonly secrets: Secrets,
  ) {
    this.ofRun = new Unknowns(history.unknowns)
    this.isSecret = isKind(history.target.resource, '', 'Secret')
  }

  describe(): PlannedObject {
    const { target, stored, steps, grade, task, isHidden, isPruned, mayGainDefaults } = this.history
    const { apiVersion, kind, plural } = target.resource
    const firstDeletion = steps.findIndex(step => !step.after)
    const updates = stored ? steps.slice(0, firstDeletion < 0 ? undefined : firstDeletion) : []
    const states = steps
      .slice(updates.length)
      .flatMap(({ target: written, before, after, sent }) =>
        [!before && (mayGainDefaults || stored) ? sent : undefined, after].flatMap(each =>
          each ? [this.patternOf(this.content(written, each), [])] : [],
        ),
      )
    const fields = this.fieldsOf(updates)
    const [namespace, name = ''] = [target.namespace, target.name].map(each => each && this.shownText(each))
    const isWhole = namespace === target.namespace && name === target.name
    const place = isWhole ? undefined : [target.namespace ?? '', target.name].map(each => this.leafOf(each, false))
    return {
      apiVersion,
      kind,
      plural,
      namespace,
      name,
      place,
      action: this.action(firstDeletion >= 0),
      grade,
      task: task && this.secrets.mask(task),
      isPruned: isPruned || undefined,
      uid: stored && this.digests.of(uidOf(stored)),
      fields,
      states: states.length ? uniqBy(states, canonicalJson) : undefined,
      mayGainDefaults: mayGainDefaults || undefined,
      unknown: [...this.unknownFields],
      diff: isHidden ? undefined : shownDiff(this.history, { ...target, namespace, name }, this.secrets),
    }
  }

  private action(isDeleted: boolean): Action {
    const { stored, steps } = this.history
    const last = steps.at(-1)?.after
    // The helm program deletes such a hook, and its forecast only assumes so.
    const policy = textAt(last, 'metadata', 'annotations', 'helm.sh/hook-delete-policy')
    if (!last || policy?.includes('hook-succeeded')) return stored ? 'delete' : 'transient'
    return stored ? (isDeleted ? 'recreate' : 'update') : isDeleted ? 'recreate' : 'create'
  }

  private content(target: Target, object: JsonObject | undefined): JsonObject {
    return contentOf(target, object ?? {})
  }

  private fieldsOf(updates: Step[]): PlannedField[] {
    const versions = updates.map(({ target, before, after }) => [before, after].map(each => this.content(target, each)))
    const changed = [
      ...versions.flatMap(([before, after]) => differences(before, after)),
      // An unknown value may by chance be the one that is there.
      ...updates.flatMap(({ target, sent }) => this.unknownIn(this.content(target, sent), [])),
    ].map(steps => this.knownPartOf(steps))
    return uniqBy(changed, canonicalJson).map(steps => {
      const old = valueAt(this.history.stored, steps)
      // An old value may be a secret that this run has never seen.
      const from = old == null ? null : isLastApplied(steps) ? { [UNKNOWN]: true } : this.hidden(old)
      const values = versions
        .map(([, after]) => valueAt(after, steps))
        .map(value =>
          canonicalJson(value) === canonicalJson(old) && !this.isUnknown(value) ? from : this.patternOf(value, steps),
        )
      return { path: steps.map(step => this.keyOf(step)), from, to: uniqBy(values, canonicalJson) }
    })
  }

  private isUnknown(value: Json | undefined): boolean {
    return value != null && !stepsIn(value) && this.history.unknowns.isIn(value)
  }

  private unknownIn(value: Json | undefined, steps: Steps): Steps[] {
    if (this.isUnknown(value)) return [steps]
    return [...(stepsIn(value) ?? [])].flatMap(([step, inner]) => this.unknownIn(inner, [...steps, step]))
  }

  /** A field whose own name is unknown counts as the one around it. */
  private knownPartOf(steps: Steps): Steps {
    const first = steps.findIndex(step => this.isUnknownKey(step))
    return first < 1 ? steps : steps.slice(0, first)
  }

  private isUnknownKey(key: string): boolean {
    return this.ofRun.find(key).some(([start, end]) => end - start > 4)
  }

  private keyOf(key: string): string {
    const isHidden = key === UNKNOWN || key.startsWith(DIGEST) || this.holdsSecret(key)
    return isHidden && this.digests.key ? `${DIGEST}:${this.digests.of(key)}` : this.secrets.mask(key)
  }

  private patternOf(value: Json | undefined, steps: Steps): Pattern {
    // It only repeats the manifest.
    if (isLastApplied(steps)) return value == null ? null : { [UNKNOWN]: true }
    const pattern = this.isAllocated(value, steps) ? { [UNKNOWN]: true } : this.shapeOf(value, steps)
    if (dig(pattern, UNKNOWN)) this.unknownFields.add(nameOfField(steps.map(step => this.secrets.mask(step))))
    return pattern
  }

  private shapeOf(value: Json | undefined, steps: Steps): Pattern {
    if (Array.isArray(value) && !this.history.unknowns.isBlank(value)) {
      const names = [...(stepsIn(value)?.keys() ?? [])]
      return value.map((item, n) => this.patternOf(item, [...steps, names[n] ?? String(n)]))
    }
    if (isObject(value)) {
      if (Object.keys(value).some(key => this.isUnknownKey(key))) return { [UNKNOWN]: true }
      return Object.fromEntries(
        Object.entries(value).map(([key, item]) => [this.keyOf(key), this.patternOf(item, [...steps, key])]),
      )
    }
    if (value === undefined) return null
    const [first = '', second] = steps
    if (this.isSecret && first === 'data' && typeof value === 'string' && this.history.unknowns.isIn(decoded(value)))
      return { [UNKNOWN]: true }
    const isPrivate = this.isSecret ? first !== 'type' && second !== 'labels' : steps.join('.') === 'spec.tls.key'
    return this.leafOf(value, isPrivate || this.history.isHidden)
  }

  private leafOf(value: Json, isPrivate: boolean): Pattern {
    const { unknowns } = this.history
    if (unknowns.isBlank(value)) return { [UNKNOWN]: true }
    if (value === null || typeof value === 'boolean') return value
    const text = typeof value === 'string' ? value : canonicalJson(value)
    const parts = partsAround(text, unknowns.find(text))
    if (parts.length === 1)
      return isPrivate || text.length > LONGEST_SHOWN || this.holdsSecret(text) ? this.hidden(value) : value
    const isTelling = typeof value === 'string' && !isPrivate && parts.some(Boolean)
    // A blank may have been next to the text that stands for it, beyond a space.
    const known = parts.flatMap(part => partsAround(part, this.secrets.find(part)))
    return { [UNKNOWN]: isTelling ? known.map(part => (unknowns.hasBlanks ? part.trim() : part)) : true }
  }

  private isAllocated(value: Json | undefined, steps: Steps): boolean {
    const generic = (path: Path): string => path.filter(step => !/^(\d+|name=.*)$/.test(String(step))).join('.')
    const [{ allocated, unknowns }, here] = [this.history, generic(steps)]
    // Of a Service's node ports, some may be given.
    return (
      value != null &&
      allocated.some(path => generic(path) === here && (path.at(-1) !== 'nodePort' || unknowns.isIn(value)))
    )
  }

  private hidden(value: Json): Pattern {
    return this.digests.key ? { [DIGEST]: this.digests.of(value) } : { [UNKNOWN]: true }
  }

  private holdsSecret(text: string): boolean {
    return this.secrets.find(text).length > 0
  }

  private shownText(text: string): string {
    return this.secrets.mask(partsAround(text, this.history.unknowns.find(text)).join(SHOWN_UNKNOWN))
  }
}

const isLastApplied = (steps: Steps): boolean => steps.length === 3 && steps[2] === LAST_APPLIED[2]

const decoded = (text: string): string => Buffer.from(text, 'base64').toString()
