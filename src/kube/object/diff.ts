import { isDeepStrictEqual } from 'node:util'
import mapValues from 'lodash/mapValues.js'
import { withValue, without, type Path } from '../../values/json-edit.js'
import { dig, isObject, objectAt, type JsonObject } from '../../values/json.js'
import type { Change } from './change.js'
import { withoutFields } from './field-paths.js'
import { LAST_APPLIED } from './last-applied.js'
import { describe } from './resource.js'
import { isSecret } from './secret.js'
import { SERVER_METADATA, unwritableStatus } from './server-fields.js'

const ANNOTATIONS = ['metadata', 'annotations']
/** OpenShift repeats a service account's token here, on its pull secret. */
const PULL_TOKEN = [...ANNOTATIONS, 'openshift.io/token-secret.value']
const ROUTE_KEY = ['spec', 'tls', 'key']

/** One object's diff, in the shape that Ansible prints: headed by its name, without volatile keys or Secret values. */
export function diffOf({ target, before, after, allocated }: Change, hidden: Path[] = []): JsonObject {
  const tidy = (object: JsonObject | undefined): JsonObject => {
    const rest = without(withoutFields(object ?? {}, hidden), [
      ...SERVER_METADATA,
      ...unwritableStatus(target),
      LAST_APPLIED,
    ])
    return Object.keys(objectAt(rest, ...ANNOTATIONS)).length ? rest : without(rest, [ANNOTATIONS])
  }
  let [old, next] = [without(tidy(before), allocated?.before ?? []), without(tidy(after), allocated?.after ?? [])]
  // The annotation repeats the whole manifest, so it is mentioned only when it is the one thing that changed.
  const noteOf = (object: JsonObject = {}): unknown => dig(withoutFields(object, hidden), ...LAST_APPLIED)
  if (isDeepStrictEqual(old, next) && noteOf(before) !== noteOf(after)) {
    next = withValue(next, LAST_APPLIED, '(updated)')
  }
  const { kind } = target.resource
  if (isSecret(before ?? after) || kind === 'Route')
    [old, next] = [masked(old, next, kind, 'old'), masked(next, old, kind, 'new')]
  return { before_header: describe(target), after_header: describe(target), before: old, after: next }
}

/** One side of a Secret's or a Route's diff. It shows which values differ from the other side's, and none of them. */
function masked(side: JsonObject, other: JsonObject, kind: string, age: 'old' | 'new'): JsonObject {
  const mask = (path: Path): string => {
    const value = dig(side, ...path)
    return (dig(other, ...path) ?? value) === value ? '(hidden)' : `(hidden: ${age})`
  }
  const field = kind === 'Route' ? ROUTE_KEY : PULL_TOKEN
  const shown = dig(side, ...field) ? withValue(side, field, mask(field)) : side
  return isObject(side.data) ? { ...shown, data: mapValues(side.data, (_, key) => mask(['data', key])) } : shown
}
