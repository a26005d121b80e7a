import type { Json } from '../../../values/json.js'

/** How one field merges, by the server's own schema. */
export interface FieldRule {
  /** For a list with keys: a strategic patch replaces it whole, though an apply may merge it. */
  patchReplaces?: boolean
  /** For a list: the fields that identify an item, each with its default. Empty for a set of scalars. */
  keys?: [name: string, fallback: Json | undefined][]
  /** For a map or a list's items: it is a union, so a change keeps only the keys that were asked for. */
  retainKeys?: boolean
}

/** The rule at a path of field names (list positions left out); undefined where the schema says nothing. */
export type MergeRules = (path: string[]) => FieldRule | undefined
