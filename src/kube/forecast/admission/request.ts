import type { Json, JsonObject } from '../../../values/json.js'
import type { Target } from '../../object/resource.js'
import type { Forecast, Overlay } from '../overlay.js'

/** A write whose dry run the server has accepted, or could not evaluate. */
export interface AdmissionRequest {
  target: Target
  body: Json
  /** As forecast so far. */
  before?: JsonObject
  /** As the cluster has it. */
  stored?: JsonObject
  after: JsonObject
}

export interface AdmissionContext {
  overlay: Overlay
  /** The would-be changes to other objects. */
  earlier: Forecast[]
  /** Reads the cluster as it is, once for a whole check. */
  ask: (path: string) => Promise<JsonObject>
}
