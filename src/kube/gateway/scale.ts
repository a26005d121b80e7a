import pick from 'lodash/pick.js'
import { applyMergePatch, withValue } from '../../values/json-edit.js'
import { numberAt, objectAt, objectsAt, type JsonObject } from '../../values/json.js'
import type { Write } from '../client/store.js'
import { applyJsonPatch } from '../object/merge/json-patch.js'

const REPLICAS = ['spec', 'replicas']

/** An object as its scale subresource shows it. */
export const scaleOf = (object: JsonObject): JsonObject => ({
  apiVersion: 'autoscaling/v1',
  kind: 'Scale',
  metadata: pick(objectAt(object, 'metadata'), 'name', 'namespace', 'uid', 'resourceVersion', 'creationTimestamp'),
  spec: { replicas: numberAt(object, ...REPLICAS) ?? 0 },
  status: { replicas: numberAt(object, 'status', 'replicas') ?? 0 },
})

/** A write to the scale subresource, in the form that lets the forecast keep the whole object. */
export function throughScale(object: JsonObject, write: Write): Write {
  const patched =
    write.verb === 'patch' && write.type === 'json'
      ? applyJsonPatch(scaleOf(object), objectsAt(write.body))
      : applyMergePatch(write.verb === 'patch' ? scaleOf(object) : {}, write.body)
  return {
    verb: 'patch',
    type: 'merge',
    body: { spec: { replicas: numberAt(patched, ...REPLICAS) ?? 0 } },
    query: write.query,
    through: { subresource: 'scale', outcome: view => withValue(object, REPLICAS, numberAt(view, ...REPLICAS) ?? 0) },
  }
}
