import { InputError } from '../values/input-error.js'
import { canonicalJson, type Json, type JsonObject } from '../values/json.js'
import { Compute, type ComputeWrite } from './compute.js'
import { isSameValue } from './fields.js'
import type { Target } from './links.js'

/** Stands in a forecast for an address that Google would pick, so that later tasks can read it. It is never routed. */
export const PLACEHOLDER_ADDRESS = '192.0.2.0'

/** One write of an update. Its functions get the resource as it is by then, so fingerprints are fresh. */
export interface ComputeStep extends Pick<ComputeWrite, 'method' | 'verb' | 'query' | 'needs'> {
  body?: (current: JsonObject) => JsonObject
  outcome: (current: JsonObject) => JsonObject
  /** Undoes it, if a later step fails. */
  undo?: ComputeStep
  /** If this step fails: ways to restore what the previous step removed. They are tried until one works. */
  restore?: ComputeStep[]
}

/** Reads the resources that the task does not manage. */
export type Reader = Pick<Compute, 'getIfAllowed' | 'listIfAllowed'>
export type Related = Map<string, JsonObject | undefined>

/** What a task wants of one resource, as pure functions. Each throws for what cannot be done. */
export interface DesiredState {
  create(): { body: JsonObject; outcome: JsonObject; needs?: string[]; afterwards?: ComputeStep[] }
  /** Reads the other resources that `update` needs, by their links. */
  readRelated?(live: JsonObject, reader: Reader): Promise<Related>
  update(live: JsonObject, related: Related): ComputeStep[]
  isStable?: (live: JsonObject) => boolean
}

/** What the parts of an instance's update are planned from. */
export interface Update {
  wanted: JsonObject
  live: JsonObject
  target: Target
  related: Related
  blockers: Blockers
  warn: (message: string) => void
}

/** A step whose body is these fields, and which leaves them on the resource. */
export const setFields = (
  method: ComputeStep['method'],
  verb: string | undefined,
  fields: JsonObject,
): ComputeStep => ({ method, verb, body: () => fields, outcome: current => ({ ...current, ...fields }) })

/** A POST with no body, which leaves these fields on the resource. */
export const action = (verb: string, fields: JsonObject, query?: ComputeStep['query']): ComputeStep => ({
  ...setFields('POST', verb, fields),
  body: undefined,
  query,
})

/** Collects the differences that no update can fix, to report them all at once. */
export class Blockers {
  private readonly reasons: string[] = []

  add(reason: string): void {
    this.reasons.push(reason)
  }

  immutable(argument: string, wanted: Json | undefined, live: Json | undefined, isSame = isSameValue): void {
    if (wanted === undefined || isSame(wanted, live)) return
    this.add(`${argument} cannot change from ${canonicalJson(live)} to ${canonicalJson(wanted)}`)
  }

  raise(): void {
    if (this.reasons.length === 0) return
    throw new InputError(
      `${this.reasons.join('; ')}. Nothing was changed. Keep what it has, or delete it first with state: absent.`,
    )
  }
}

export function requireForCreation(values: Record<string, Json | undefined>): void {
  const missing = Object.keys(values).filter(name => values[name] === undefined)
  if (missing.length) throw new InputError(`It does not exist, and creating it needs: ${missing.join(', ')}.`)
}
