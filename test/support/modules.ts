import t from 'tap'
import { registry } from '../../modules/index.js'
import { ModuleRuntime } from '../../src/module/runtime.js'
import { programFolder } from '../../src/sandbox/folders.js'
import { fromJson, parseJson, stringifyJson } from '../../src/values/json.js'
import { cleanEnv, root } from './command.js'

/** It has a forecast of its own. Close it. */
export const newRuntime = () => new ModuleRuntime(registry, [programFolder(process.env)])

const shared = newRuntime()
t.teardown(() => shared.close())

/** Calls a module in this process, with diffs on. A checked call leaves no forecast behind for the next, unless `check` is 'forecast'. */
export async function callModule(
  name,
  args,
  { check = false, env = {}, cwd = root, diff = true, runtime = shared } = {},
) {
  const invocation = {
    checkMode: check === true ? 'isolated' : check || 'off',
    diffMode: diff,
    signal: new AbortController().signal,
    env: { ...cleanEnv, ...env },
    cwd,
  }
  return parseJson(stringifyJson(await runtime.invokeForCaller(name, fromJson(args), invocation)))
}
