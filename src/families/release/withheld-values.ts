import cloneDeepWith from 'lodash/cloneDeepWith.js'
import type { ModuleContext } from '../../module/define.js'
import type { JsonObject } from '../../values/json.js'

const NAMES_OBJECTS = /^(name|fullname|namespace)(Override)?$/

/** Helm, a chart's notes and the server all quote a chart's values. Those that name its objects are public. */
export function withholdValues(ctx: ModuleContext, values: JsonObject): void {
  const unlessName = (value: unknown, key?: string | number): null | undefined =>
    typeof value === 'string' && NAMES_OBJECTS.test(String(key)) ? null : undefined
  ctx.withhold(cloneDeepWith(values, unlessName) as JsonObject)
}
