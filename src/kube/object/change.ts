import type { Path } from '../../values/json-edit.js'
import type { JsonObject } from '../../values/json.js'
import type { Target } from './resource.js'

/** What one object went through. `before` is missing for a create, `after` for a delete. */
export interface Change {
  target: Target
  changed: boolean
  before?: JsonObject
  after?: JsonObject
  /** The server's answer to the write, if one was needed. */
  answer?: JsonObject
  /** It was deleted and created, not updated. */
  recreated?: boolean
  /** Where each side holds what a dry run made up, such as a Service's address. */
  allocated?: { before?: Path[]; after?: Path[] }
}
