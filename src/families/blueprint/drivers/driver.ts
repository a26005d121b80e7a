import type { ModuleContext, ModuleResult } from '../../../module/define.js'
import { ModuleFailure } from '../../../module/failure.js'
import { textAt, type JsonObject } from '../../../values/json.js'
import type { Type } from '../parse/types.js'

/** What a driver needs to know about a node instance. */
export interface Subject {
  id: string
  /** The type, then its ancestors. */
  lineage: string[]
  properties: JsonObject
  attributes: JsonObject
  related: () => { relationship: Type; subject: Subject }[]
}

export interface DriverContext {
  ctx: ModuleContext
  /** The blueprint's folder. */
  folder: string
}

export interface Wanted {
  /** What names the resource. The state file keeps this. */
  where: JsonObject
  settings: JsonObject
}

export interface Written {
  result: ModuleResult
  found: JsonObject
  /** As the service has it, which may know better: a Namespace is in no namespace. */
  where: JsonObject
}

/** Turns a family of node types into calls of a module. `login` is plain data, so that it outlives the node. */
export interface Driver {
  loginOf(subject: Subject): JsonObject
  wantedBy(subject: Subject, context: DriverContext): Wanted[] | Promise<Wanted[]>
  /** True if unsure, since it decides what is kept from deletion. */
  maybeSame(a: JsonObject, b: JsonObject): boolean
  describe(where: JsonObject): string
  read(where: JsonObject, login: JsonObject, context: DriverContext): Promise<JsonObject | undefined>
  write(wanted: Wanted, login: JsonObject, context: DriverContext): Promise<Written>
  remove(where: JsonObject, login: JsonObject, context: DriverContext): Promise<ModuleResult>
  attributesOf(found: JsonObject[]): JsonObject
}

/** Calls a module. A failed result is thrown, with whatever it changed first. */
export async function invoke(ctx: ModuleContext, name: string, args: JsonObject): Promise<ModuleResult> {
  const result = await ctx.invoke(name, args)
  if (!result.failed) return result
  throw new ModuleFailure(textAt(result, 'msg') ?? `${name} failed.`, { changed: result.changed, diff: result.diff })
}
