import pick from 'lodash/pick.js'
import { InputError } from '../values/input-error.js'
import { canonicalJson, listAt, type Json, type JsonObject } from '../values/json.js'
import { Compute, type Write } from './compute.js'
import type { Target } from './links.js'

/** Stands in a forecast for an address that Google would pick, so that later tasks can read it. It is never routed. */
export const MADE_UP_ADDRESS = '192.0.2.0'

/** One write of an update. Its functions get the resource as it is by then, so fingerprints are fresh. */
export interface Step extends Pick<Write, 'method' | 'verb' | 'query' | 'needs'> {
  body?: (current: JsonObject) => JsonObject
  outcome: (current: JsonObject) => JsonObject
  /** What takes it back, if a later step fails. */
  undo?: Step
  /** If this step fails, ways to put back what the one before removed to make room for it. The first that works counts. */
  restore?: Step[]
}

/** Reads the resources that the task does not manage. */
export type Reader = Pick<Compute, 'peek' | 'peekAll'>
export type Related = Map<string, JsonObject | undefined>

/** What a task wants of one resource, as pure functions. Each throws for what cannot be done. */
export interface Goal {
  create(): { body: JsonObject; outcome: JsonObject; needs?: string[]; afterwards?: Step[] }
  /** Reads the other resources that `update` needs, by their links. */
  survey?(live: JsonObject, reader: Reader): Promise<Related>
  update(live: JsonObject, related: Related): Step[]
  isSettled?: (live: JsonObject) => boolean
}

/** What the parts of an instance's update are planned from. */
export interface Update {
  wanted: JsonObject
  live: JsonObject
  target: Target
  related: Related
  refusals: Refusals
  warn: (message: string) => void
}

/** A step whose body is these fields, and which leaves them on the resource. */
export const setting = (method: Step['method'], verb: string | undefined, fields: JsonObject): Step => ({
  method,
  verb,
  body: () => fields,
  outcome: current => ({ ...current, ...fields }),
})

/** The same for a call that has no body. */
export const action = (verb: string, fields: JsonObject, query?: Step['query']): Step => ({
  ...setting('POST', verb, fields),
  body: undefined,
  query,
})

/** Collects the differences that no write can mend, to refuse them all at once. */
export class Refusals {
  private readonly reasons: string[] = []

  add(reason: string): void {
    this.reasons.push(reason)
  }

  fixed(argument: string, wanted: Json | undefined, live: Json | undefined, isSame = isSameValue): void {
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

/** Google leaves out what is false or empty. */
export const isSameValue = (one: Json | undefined, other: Json | undefined): boolean =>
  canonicalJson(one || null) === canonicalJson(other || null)

export function isSameSet(one: Json[], other: Json[]): boolean {
  const [ours, theirs] = [one, other].map(items => [...new Set(items.map(item => canonicalJson(item)))].sort().join())
  return ours === theirs
}

/** Whether each field that is wanted already has its value. */
export const holds = (wanted: JsonObject, live: JsonObject): boolean =>
  Object.entries(wanted).every(([key, value]) => value === undefined || isSameValue(value, live[key]))

export const given = (fields: JsonObject, names = Object.keys(fields)): JsonObject =>
  pick(fields, ...names.filter(name => fields[name] !== undefined))

export const textsAt = (value: Json | undefined, ...path: string[]): string[] =>
  listAt(value, ...path).filter(item => typeof item === 'string')

export function requireForCreation(values: Record<string, Json | undefined>): void {
  const missing = Object.keys(values).filter(name => values[name] === undefined)
  if (missing.length) throw new InputError(`It does not exist, and creating it needs: ${missing.join(', ')}.`)
}
