import { isDeepStrictEqual } from 'node:util'
import mapValues from 'lodash/mapValues.js'
import { dig, isObject, objectAt, type JsonObject } from '../values/json.js'
import { withValue, without, type Path } from './edit.js'
import { withoutFields } from './field-paths.js'
import { LAST_APPLIED } from './last-applied.js'
import { describe, versionOf } from './resource.js'
import { isSecret } from './secret.js'
import { SERVER_METADATA, unwritableStatus } from './server-fields.js'
import type { Change } from './write-path.js'

const ANNOTATIONS = ['metadata', 'annotations']
const ROUTE_KEY = ['spec', 'tls', 'key']

/** One object's diff, in the shape that Ansible prints: headed by its name, without volatile keys or Secret values. */
export function diffOf({ target, before, after, madeUp = [] }: Change, hidden: Path[] = []): JsonObject {
  const tidy = (object: JsonObject | undefined): JsonObject => {
    const rest = without(withoutFields(object ?? {}, hidden), [
      ...SERVER_METADATA,
      ...unwritableStatus(target),
      LAST_APPLIED,
    ])
    return Object.keys(objectAt(rest, ...ANNOTATIONS)).length ? rest : without(rest, [ANNOTATIONS])
  }
  const isStored = versionOf(before)
  let [old, next] = [without(tidy(before), isStored ? [] : madeUp), without(tidy(after), madeUp)]
  // The annotation repeats the whole manifest, so it is mentioned only when it is the one thing that changed.
  const noteOf = (object: JsonObject = {}): unknown => dig(withoutFields(object, hidden), ...LAST_APPLIED)
  if (isDeepStrictEqual(old, next) && noteOf(before) !== noteOf(after)) {
    next = withValue(next, LAST_APPLIED, '(updated)')
  }
  if (isSecret(before ?? after))
    [old, next] = [maskData(old, next, '(hidden: old)'), maskData(next, old, '(hidden: new)')]
  if (target.resource.kind === 'Route') [old, next] = [maskKey(old, next, 'old'), maskKey(next, old, 'new')]
  return { before_header: describe(target), after_header: describe(target), before: old, after: next }
}

function maskData(secret: JsonObject, other: JsonObject, ifDifferent: string): JsonObject {
  if (!isObject(secret.data)) return secret
  const mask = (value: unknown, key: string): string =>
    (dig(other, 'data', key) ?? value) === value ? '(hidden)' : ifDifferent
  return { ...secret, data: mapValues(secret.data, mask) }
}

function maskKey(route: JsonObject, other: JsonObject, age: string): JsonObject {
  const key = dig(route, ...ROUTE_KEY)
  const isSame = (dig(other, ...ROUTE_KEY) ?? key) === key
  return key ? withValue(route, ROUTE_KEY, isSame ? '(hidden)' : `(hidden: ${age})`) : route
}
