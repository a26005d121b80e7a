import omit from 'lodash/omit.js'
import type { ModuleContext } from '../module/define.js'
import type { JsonObject } from '../values/json.js'

/** Helm, a chart's notes and the server all quote a chart's values. Those that name its objects are public. */
export const withholdValues = (ctx: ModuleContext, values: JsonObject): void =>
  ctx.withhold(omit(values, 'nameOverride', 'fullnameOverride', 'namespaceOverride'))
