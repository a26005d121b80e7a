import { canonicalJson, dig, isObject, textAt, type Json } from '../../values/json.js'
import type { Digests } from './digests.js'
import { stepsIn, type Steps } from './fields.js'
import type { Pattern } from './format.js'

/** Its value is true, or for a text the known parts around the unknown ones. */
export const UNKNOWN = '$unknown'
export const DIGEST = '$digest'

/** Whether a field that the pattern lacks may be there all the same. */
export type Tolerance = (steps: Steps) => boolean

/** Compares values with a plan's patterns. */
export class Matcher {
  constructor(readonly digests: Digests) {}

  /** A key that cannot be shown is there as its digest. */
  isStep(planned: string, step: string): boolean {
    return planned === step || (planned.startsWith(`${DIGEST}:`) && planned === `${DIGEST}:${this.digests.of(step)}`)
  }

  valueAt(value: Json | undefined, planned: Steps): Json | undefined {
    return planned.reduce(
      (inner, step) => [...(stepsIn(inner) ?? [])].find(([key]) => this.isStep(step, key))?.[1],
      value,
    )
  }

  /** The part of a pattern for one field. All that is inside an unknown value is unknown. */
  patternAt(pattern: Pattern | undefined, [step, ...rest]: Steps): Pattern | undefined {
    if (step === undefined || dig(pattern, UNKNOWN) === true) return pattern
    const inner = Array.isArray(pattern)
      ? pattern.find(item => this.matches(dig(item, 'name'), step.slice('name='.length)))
      : Object.entries(isObject(pattern) ? pattern : {}).find(([key]) => this.isStep(key, step))?.[1]
    return this.patternAt(inner, rest)
  }

  matches(pattern: Pattern | undefined, value: Json | undefined, tolerates?: Tolerance, steps: Steps = []): boolean {
    if (pattern == null) return value == null || (tolerates?.(steps) ?? false)
    if (Array.isArray(pattern)) return this.matchesList(pattern, value ?? [], tolerates, steps)
    if (!isObject(pattern)) return canonicalJson(pattern) === canonicalJson(value)
    const [unknown, digest] = [dig(pattern, UNKNOWN), textAt(pattern, DIGEST)]
    if (unknown) return !Array.isArray(unknown) || (typeof value === 'string' && hasParts(value, unknown as string[]))
    if (digest) return digest === this.digests.of(value)
    if (!isObject(value) && value != null) return false
    const members = new Map(Object.entries(value ?? {}))
    for (const [planned, inner] of Object.entries(pattern)) {
      const key = members.has(planned) ? planned : ([...members.keys()].find(each => this.isStep(planned, each)) ?? '')
      if (!this.matches(inner, members.get(key), tolerates, [...steps, key])) return false
      members.delete(key)
    }
    // A mapping that holds only what is tolerated is no more than its members.
    return [...members].every(([key, inner]) =>
      this.matches(isFilled(inner) ? {} : null, inner, tolerates, [...steps, key]),
    )
  }

  private matchesList(pattern: Pattern[], value: Json, tolerates: Tolerance | undefined, steps: Steps): boolean {
    if (!Array.isArray(value)) return false
    const names = [...(stepsIn(value)?.keys() ?? [])]
    let next = 0
    for (const [n, item] of value.entries()) {
      const place = [...steps, names[n] ?? String(n)]
      if (next < pattern.length && this.matches(pattern[next], item, tolerates, place)) next++
      else if (!tolerates?.(place)) return false
    }
    return next === pattern.length
  }
}

const isFilled = (value: Json | undefined): boolean => isObject(value) && Object.keys(value).length > 0

function hasParts(text: string, [first = '', ...rest]: string[]): boolean {
  const last = rest.pop() ?? ''
  let at = first.length
  for (const part of rest) {
    at = text.indexOf(part, at)
    if (at < 0) return false
    at += part.length
  }
  return text.startsWith(first) && text.endsWith(last) && at <= text.length - last.length
}
