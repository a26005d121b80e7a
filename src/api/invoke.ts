import type { ModuleResult } from '../module/define.js'
import { messageOf } from '../values/input-error.js'
import { fromJson, type JsonObject } from '../values/json.js'
import { isDict } from '../values/value.js'
import { INVOKE_OPTIONS, refuseUnknown } from './option-names.js'
import { withSession } from './session.js'
import type { InvokeOptions } from './types.js'

export async function invoke(name: string, args: JsonObject, options: InvokeOptions): Promise<ModuleResult> {
  refuseUnknown(options, INVOKE_OPTIONS)
  const given = fromJson(args)
  if (!isDict(given)) throw new TypeError(`The arguments of ${name} must be an object.`)
  return withSession(options, async ({ modules, env, stop: { signal } }) => {
    if (signal.aborted) return { changed: false, failed: true, msg: messageOf(signal.reason) }
    const checkMode = options.check ? 'forecast' : 'off'
    return modules.invokeForCaller(name, given, {
      checkMode,
      diffMode: options.diff ?? false,
      signal,
      env,
      cwd: process.cwd(),
    })
  })
}
