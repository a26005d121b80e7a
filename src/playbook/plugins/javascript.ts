import { register } from 'node:module'
import { pathToFileURL } from 'node:url'
import once from 'lodash/once.js'
import { untilAborted } from '../../machine/until-aborted.js'
import type { ModuleDefinition } from '../../module/define.js'
import { Callable } from '../../templating/engine.js'
import { InputError, messageOf } from '../../values/input-error.js'
import { fromJson, isObject, toJson, type Json } from '../../values/json.js'
import type { LookupContext } from '../lookups/define.js'
import { importUrl } from './import-url.js'
import type { PluginFile } from './user-functions.js'

export const isJavaScript = (file: string): boolean => /\.[cm]?js$/.test(file)

/** Makes `import … from 'trueup'` mean the trueup that is running, wherever the user's file lies. */
const registerOwnPackage = once((): void => {
  const hook = `export const resolve = (name, context, next) =>
    next(name, name === 'trueup' ? { ...context, parentURL: ${JSON.stringify(import.meta.url)} } : context)`
  register(`data:text/javascript,${encodeURIComponent(hook)}`)
})

function importFile(file: string): Promise<Record<string, unknown>> {
  registerOwnPackage()
  return importUrl(pathToFileURL(file).href) as Promise<Record<string, unknown>>
}

type UsersFunction = (...args: Json[]) => Json | undefined | Promise<Json | undefined>

/** Each function that the file exports, by name or in its default export, is a filter or a test. */
export class JavaScriptFile implements PluginFile {
  private exported: Record<string, unknown> = {}

  constructor(
    readonly file: string,
    readonly prefix: string,
  ) {}

  mayDefine(): boolean {
    return true
  }

  async load(): Promise<string[]> {
    const { default: table, ...named } = await importFile(this.file)
    this.exported = { ...(isObject(table) && table), ...named }
    return Object.keys(this.exported).filter(name => typeof this.exported[name] === 'function')
  }

  callable(name: string, { signal }: LookupContext): Callable {
    const run = this.exported[name] as UsersFunction
    return new Callable(async ({ args, kwargs }) => {
      const given = (kwargs.size ? [...args, kwargs] : args).map(toJson)
      const result = await untilAborted(run(...given), signal)
      if (result === undefined) throw new InputError(`it returned nothing (${this.file}).`)
      return fromJson(result)
    })
  }
}

export async function loadJavaScriptModule(name: string, file: string): Promise<ModuleDefinition> {
  const exported = await importFile(file).catch((error: unknown) => {
    throw new InputError(`Cannot load ${file}: ${messageOf(error)}`)
  })
  const module = usersModule(name, file, exported.default as Partial<ModuleDefinition> | undefined)
  if (!module) throw new InputError(`${file} is no module. Write: export default defineModule({ … }).`)
  return module
}

/** Fills in what a user's definition leaves out, and holds its `run` to the contract. Undefined if it has none. */
export function usersModule(
  name: string,
  origin: string,
  definition: Partial<ModuleDefinition> | undefined,
): ModuleDefinition | undefined {
  const run = definition?.run?.bind(definition)
  if (!run) return undefined
  return {
    summary: origin,
    examples: '',
    arguments: {},
    supportsCheckMode: false,
    ...definition,
    name,
    async run(args, ctx) {
      const result = await untilAborted(run(args, ctx), ctx.signal)
      if (!isObject(result)) throw new InputError(`${origin}: run() must return an object, such as { changed: false }.`)
      return result
    },
  }
}
