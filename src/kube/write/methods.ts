// How each method turns a manifest and the live object into a write. All of it is pure.
import isEmpty from 'lodash/isEmpty.js'
import { mergePatchBetween, withValue, without, withoutNulls, type Path } from '../../values/json-edit.js'
import { dig, type JsonObject } from '../../values/json.js'
import type { Write } from '../client/store.js'
import { keepAggregatedRules, keepFilledIn, spareTheirAnnotations } from '../object/controller-fields.js'
import { withoutFields } from '../object/field-paths.js'
import { asRecorded, readLastApplied, withLastApplied } from '../object/last-applied.js'
import { appliedAlone, belongsToOthers } from '../object/managed-fields.js'
import type { MergeRules } from '../object/merge/rules.js'
import { threeWayMerge } from '../object/merge/three-way.js'
import { VERSION, type Target } from '../object/resource.js'
import { foldStringData } from '../object/secret.js'
import { SERVER_METADATA, unwritableStatus } from '../object/server-fields.js'
import { serverSideApply } from './server-side.js'
import { strategicPatch } from './strategic-patch.js'

export type MergeType = 'strategic-merge' | 'merge'

/** Copies into a manifest the live values of the fields that a controller owns. */
export type Adopt = (manifest: JsonObject) => JsonObject

export interface MethodOptions {
  /** How an object that exists is updated: by a patch, by a three-way apply, by the server's own apply, or whole. */
  method: 'merge' | 'apply' | 'server-side' | 'replace'
  forceConflicts?: boolean
  /** Goes with each write: `fieldManager`, `fieldValidation`. */
  query?: Record<string, string>
  /** Fields that keep their live values. A change in them is no reason to write. */
  ignored?: Path[]
  /** For an apply whose caller keeps its own record: the manifests applied before. No annotation is read or written. */
  earlier?: JsonObject[]
}

/** One object as a task wants it. */
export interface Desired extends MethodOptions {
  target: Target
  manifest: JsonObject
}

interface Current {
  live: JsonObject
  rules: MergeRules
  mergeType: MergeType
  adopt?: Adopt
}

export function planCreate(desired: Desired): Write {
  const { target, manifest, method, query, ignored = [], earlier } = desired
  const noted = method === 'apply' && !earlier ? withLastApplied(manifest, withoutFields(manifest, ignored)) : manifest
  const body = withValue(noted, VERSION, undefined)
  if (method === 'server-side' && target.name) return serverSideApply(target, body, desired)
  // To a patch a null means absent. A create would store it as an empty value, for the next run to remove.
  return { verb: 'create', body: method === 'merge' || method === 'apply' ? withoutNulls(body) : body, query }
}

/** Undefined if no write is needed. */
export function planUpdate(desired: Desired, current: Current): Write | undefined {
  const { target, method, query } = desired
  const { live } = current
  const adopt: Adopt = object => keepAggregatedRules(target.resource, current.adopt?.(object) ?? object, live)
  const body = keepIgnored(desired, live)
  switch (method) {
    case 'merge':
      return planMerge(adopt(body), desired, current)
    case 'apply':
      return planApply(body, desired, current, adopt)
    case 'server-side':
      return serverSideApply(target, adopt(body), desired)
    case 'replace':
      return { verb: 'replace', body: keepFilledIn(target.resource, adopt(body), live), query }
  }
}

function planMerge(body: JsonObject, { query }: Desired, { live, rules, mergeType }: Current): Write | undefined {
  const patch = spareTheirAnnotations(body, live)
  const sent = mergeType === 'merge' ? { type: mergeType, body: patch } : strategicPatch(patch, live, rules)
  return sent && { verb: 'patch', ...sent, query }
}

function planApply(body: JsonObject, desired: Desired, { live, rules }: Current, adopt: Adopt): Write | undefined {
  const { target, manifest, query, ignored = [], earlier } = desired
  const side = (object: JsonObject): JsonObject =>
    adopt(without(asRecorded(object), [...SERVER_METADATA, ...unwritableStatus(target)]))
  const lasts = (earlier?.length ? earlier.map(foldStringData) : [earlier ? {} : readLastApplied(live)]).map(last =>
    without(side(withoutFields(last, ignored)), [['metadata', 'namespace']]),
  )
  const merged = lasts.reduce((sum, last) => threeWayMerge({ last, desired: side(body), live: sum }, rules), live)
  const patch = mergePatchBetween(live, earlier ? merged : withLastApplied(merged, withoutFields(manifest, ignored)))
  if (isEmpty(patch)) return undefined
  return { verb: 'patch', type: 'merge', body: withValue(patch, VERSION, dig(body, ...VERSION)), query }
}

/** What this method's last write set, where the object records that. */
export function lastAppliedOf({ manifest, method, query, earlier }: Desired, live: JsonObject): JsonObject | undefined {
  if (method === 'server-side') return appliedAlone(live, query?.fieldManager, manifest)
  return method === 'apply' && !earlier ? readLastApplied(live) : undefined
}

function keepIgnored({ manifest, method, query, ignored = [] }: Desired, live: JsonObject): JsonObject {
  // Applying even the live value would claim a share in the field, and block its owner's next apply.
  const isLeftOut = (path: Path): boolean =>
    method === 'server-side' && !/^\d+$/.test(String(path.at(-1))) && belongsToOthers(live, path, query?.fieldManager)
  // A replacement drops what it leaves out, so there the live value is added as well.
  const isWritten = (path: Path): boolean =>
    dig(manifest, ...path) !== undefined || (method === 'replace' && !path.some(key => /^\d+$/.test(String(key))))
  return ignored
    .filter(path => isWritten(path) && dig(live, ...path) !== undefined)
    .reduce((kept, path) => withValue(kept, path, isLeftOut(path) ? undefined : dig(live, ...path)), manifest)
}
