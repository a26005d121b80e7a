import type { ModuleContext, ModuleResult } from '../../../module/define.js'
import { ModuleFailure } from '../../../module/failure.js'
import { textAt, type JsonObject } from '../../../values/json.js'
import type { Type } from '../parse/types.js'

/** An instance, as far as making its resources goes. */
export interface Subject {
  id: string
  /** The type, then its ancestors. */
  lineage: string[]
  properties: JsonObject
  attributes: JsonObject
  related: () => { relationship: Type; subject: Subject }[]
}

export interface Site {
  ctx: ModuleContext
  /** The blueprint's. */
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
  wantedBy(subject: Subject, site: Site): Wanted[] | Promise<Wanted[]>
  /** When in doubt, true: it decides what is spared from deletion. */
  maybeSame(a: JsonObject, b: JsonObject): boolean
  describe(where: JsonObject): string
  read(where: JsonObject, login: JsonObject, site: Site): Promise<JsonObject | undefined>
  write(wanted: Wanted, login: JsonObject, site: Site): Promise<Written>
  remove(where: JsonObject, login: JsonObject, site: Site): Promise<ModuleResult>
  attributesOf(found: JsonObject[]): JsonObject
}

/** Calls a module. A failed result is thrown, with whatever it changed first. */
export async function invoke(ctx: ModuleContext, name: string, args: JsonObject): Promise<ModuleResult> {
  const result = await ctx.invoke(name, args)
  if (!result.failed) return result
  throw new ModuleFailure(textAt(result, 'msg') ?? `${name} failed.`, { changed: result.changed, diff: result.diff })
}
