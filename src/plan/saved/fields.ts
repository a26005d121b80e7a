import { isDeepStrictEqual } from 'node:util'
import { fieldName } from '../../kube/object/changed-fields.js'
import type { Target } from '../../kube/object/resource.js'
import { foldStringData } from '../../kube/object/secret.js'
import { SERVER_METADATA, unwritableStatus } from '../../kube/object/server-fields.js'
import type { Attempt } from '../../kube/interceptor.js'
import { withValue, without } from '../../values/json-edit.js'
import { canonicalJson, dig, isObject, textAt, type Json, type JsonObject } from '../../values/json.js'

/** Keys, and `name=…` for an item of a list, which keeps its meaning when others add to the list. */
export type Steps = string[]

const IDENTITY = [['apiVersion'], ['kind'], ['metadata', 'name'], ['metadata', 'namespace']]

/** The part of an object that a write to `target` decides. */
export const contentOf = (target: Target, object: JsonObject): JsonObject =>
  without(foldStringData(object), [...IDENTITY, ...SERVER_METADATA, ...unwritableStatus(target)])

/** A mapping's members, or a list's if each has a name of its own. Nothing at all has none. */
export function stepsIn(value: Json | undefined): Map<string, Json | undefined> | undefined {
  if (value == null || isObject(value)) return new Map(Object.entries(value ?? {}))
  if (!Array.isArray(value) || !value.every(item => textAt(item, 'name'))) return undefined
  const items = new Map(value.map(item => [`name=${textAt(item, 'name')}`, item]))
  return items.size === value.length ? items : undefined
}

export const valueAt = (value: Json | undefined, steps: Steps): Json | undefined =>
  steps.reduce((inner, step) => stepsIn(inner)?.get(step) ?? dig(inner, Number(step)), value)

/** The smallest fields in which two versions differ. A list whose order has changed is one field. */
export function differences(before: Json | undefined, after: Json | undefined, steps: Steps = []): Steps[] {
  if (before === after) return []
  const [old, next] = [stepsIn(before), stepsIn(after)]
  const shared = (a: Map<string, unknown>, b: Map<string, unknown>): string[] => [...a.keys()].filter(key => b.has(key))
  const isWholeItem = (before == null || after == null) && steps.at(-1)?.startsWith('name=')
  if (old && next && (old.size || next.size) && !isWholeItem)
    if (!Array.isArray(after) || isDeepStrictEqual(shared(old, next), shared(next, old)))
      return [...new Set([...old.keys(), ...next.keys()])].flatMap(key =>
        differences(old.get(key), next.get(key), [...steps, key]),
      )
  return canonicalJson(before) === canonicalJson(after) ? [] : [steps]
}

export const nameOfField = (steps: Steps): string => fieldName(steps)

/** The object after a write. The answer of the scale subresource is not the object. */
export const wholeAfter = ({ target, live }: Attempt, answer: JsonObject): JsonObject =>
  live && target.subresource === 'scale'
    ? withValue(live, ['spec', 'replicas'], dig(answer, 'spec', 'replicas') ?? 0)
    : answer
