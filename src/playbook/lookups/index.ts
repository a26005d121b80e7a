import type { Lookup } from './define.js'

export const LOOKUPS = new Map<string, Lookup>([['list', terms => terms]])

export const findLookup = (name: string): Lookup | undefined =>
  LOOKUPS.get(name.replace(/^ansible\.(builtin|legacy)\./, ''))
