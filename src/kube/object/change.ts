import type { Path } from '../../values/json-edit.js'
import type { JsonObject } from '../../values/json.js'
import type { Target } from './resource.js'

/** What a task did to one object. `before` is missing for a create, `after` for a delete. */
export interface Change {
  target: Target
  changed: boolean
  before?: JsonObject
  after?: JsonObject
  /** The server's answer to the write, if one was needed. */
  answer?: JsonObject
  /** It was deleted and created, not updated. */
  recreated?: boolean
  /** Where each side has values that a dry run allocated, such as a Service's cluster IP. */
  allocated?: { before?: Path[]; after?: Path[] }
}
