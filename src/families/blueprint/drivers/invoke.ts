import type { ModuleContext, ModuleResult } from '../../../module/define.js'
import { ModuleFailure } from '../../../module/failure.js'
import { textAt, type JsonObject } from '../../../values/json.js'

/** Calls a module. A failed result is thrown, with whatever it changed first. */
export async function invoke(ctx: ModuleContext, name: string, args: JsonObject): Promise<ModuleResult> {
  const result = await ctx.invoke(name, args)
  if (!result.failed) return result
  throw new ModuleFailure(textAt(result, 'msg') ?? `${name} failed.`, { changed: result.changed, diff: result.diff })
}
