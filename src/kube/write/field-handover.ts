import isEmpty from 'lodash/isEmpty.js'
import merge from 'lodash/merge.js'
import omit from 'lodash/omit.js'
import { withValue, without, type Path } from '../../values/json-edit.js'
import { canonicalJson, dig, isObject, objectAt, objectsAt, type Json, type JsonObject } from '../../values/json.js'
import { withoutFields } from '../object/field-paths.js'
import { LAST_APPLIED, readLastApplied } from '../object/last-applied.js'
import { MANAGED, childNamed, isApplyOf } from '../object/managed-fields.js'
import { isSharedMap } from '../object/merge/three-way.js'
import { isSecret } from '../object/secret.js'

const OWNED_ANNOTATION = LAST_APPLIED.map(key => `f:${key}`)

/** `live`, with `manager` owning what earlier forms of its task set. It is `live` itself if there is nothing to hand over. */
export function withHandover(
  live: JsonObject,
  manifest: JsonObject,
  manager: string | undefined,
  ignored: Path[],
): JsonObject {
  return fromClientSide(fromStringData(live, manager), manifest, manager, ignored)
}

/** Other tools apply `stringData` as it is, and so come to own keys that the server never stores. */
function fromStringData(live: JsonObject, manager: string | undefined): JsonObject {
  const entries = objectsAt(live, ...MANAGED)
  const at = entries.findIndex(entry => isApplyOf(entry, manager))
  const { 'f:stringData': keys, ...rest } = objectAt(entries[at], 'fieldsV1')
  if (!keys || !isSecret(live)) return live
  return withValue(live, [...MANAGED, at, 'fieldsV1'], merge({}, rest, { 'f:data': keys }))
}

function fromClientSide(
  live: JsonObject,
  manifest: JsonObject,
  manager: string | undefined,
  ignored: Path[],
): JsonObject {
  const entries = objectsAt(live, ...MANAGED)
  const isApplier = ({ operation, fieldsV1 }: JsonObject): boolean =>
    operation === 'Update' && dig(fieldsV1, ...OWNED_ANNOTATION) !== undefined
  if (!entries.some(isApplier)) return live
  const last = withoutFields(readLastApplied(live), ignored)
  if (!isNextVersion(manifest, last)) return live

  // Each tool that has applied the object still owns the fields that it was the last to change.
  const isClientSide = (entry: JsonObject): boolean =>
    isApplier(entry) || (entry.operation === 'Update' && !entry.subresource && APPLIERS.has(entry.manager))
  const own = entries.find(entry => isApplyOf(entry, manager))
  let fieldsV1 = objectAt(own, 'fieldsV1')
  const others = entries.flatMap(entry => {
    if (!isClientSide(entry)) return entry === own ? [] : [entry]
    const [moved, kept] = split(without(objectAt(entry, 'fieldsV1'), [OWNED_ANNOTATION]), last)
    fieldsV1 = merge({}, fieldsV1, moved)
    return isEmpty(kept) ? [] : [{ ...entry, fieldsV1: kept }]
  })
  const taken = { manager, operation: 'Apply', apiVersion: live.apiVersion, fieldsType: 'FieldsV1', ...own, fieldsV1 }
  return withValue(without(live, [LAST_APPLIED]), MANAGED, [taken, ...others])
}

/** kubectl and oc, kubernetes.core, and trueup. */
const APPLIERS = new Set<Json | undefined>(['kubectl-client-side-apply', 'OpenAPI-Generator', 'trueup'])

/**
 * Whether a manifest is the next version of `last`: it repeats at least half of its values. One that only adds or sets
 * a few fields is another task's, and taking over would have it remove all the rest.
 */
function isNextVersion(manifest: JsonObject, last: JsonObject): boolean {
  const content = valuesIn(omit(last, 'apiVersion', 'kind', 'type', 'metadata'))
  const before = content.length
    ? content
    : valuesIn({ metadata: omit(objectAt(last, 'metadata'), 'name', 'namespace') })
  const now = valuesIn(manifest)
  // The record of a large object has blanks for its texts.
  const repeated = new Set(now.flatMap(([path, value]) => [path + value, `${path}""`]))
  return before.length > 0 && before.filter(([path, value]) => repeated.has(path + value)).length * 2 >= before.length
}

function valuesIn(value: Json | undefined, path = ''): [path: string, json: string][] {
  if (Array.isArray(value)) return value.flatMap(item => valuesIn(item, path))
  if (isObject(value)) return Object.entries(value).flatMap(([key, item]) => valuesIn(item, `${path}${key}/`))
  return value == null ? [] : [[path, canonicalJson(value)]]
}

/**
 * A client-side applier's fields: those that `last` names, and those that it keeps, since a patch of its own may have
 * added them. The rest are mostly defaults. They are left with no owner, or they would keep their parents from going.
 */
function split(fields: JsonObject, last: Json, isShared = false): [moved: JsonObject, kept: JsonObject] {
  const [moved, kept]: [JsonObject, JsonObject] = [{}, {}]
  for (const [key, inner] of Object.entries(fields)) {
    const child = key === '.' ? last : childNamed(last, key)
    if (child == null) {
      if (isShared || !key.startsWith('f:')) kept[key] = inner
      continue
    }
    const [ours, theirs] = split(objectAt(inner), child, isSharedMap(key.slice(2)))
    if (isEmpty(inner) || !isEmpty(ours)) moved[key] = ours
    if (!isEmpty(theirs)) kept[key] = theirs
  }
  return [moved, kept]
}
