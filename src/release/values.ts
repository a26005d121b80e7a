import type { ModuleContext } from '../module/define.js'
import { InputError } from '../values/input-error.js'
import { isDict, typeName, type Dict, type Value } from '../values/value.js'
import { readPlaybookYaml } from '../yaml/playbook.js'
import type { Engine } from './engines/engine.js'

/** The files in order, and then `given`. Mappings merge; anything else, a null included, replaces. */
export function gatherValues(ctx: ModuleContext, engine: Engine, names: string[], given: Value | undefined): Dict {
  const fromFiles = names.flatMap(name => {
    const { file, text } = ctx.files.loadText(name)
    return (engine.readValues?.(text, file) ?? [readPlaybookYaml(text, file)]).map(each => mappingOf(each, file))
  })
  return [...fromFiles, mappingOf(given, "'values'")].reduce(merged, new Map())
}

function mappingOf(value: Value | undefined, origin: string): Dict {
  if (value == null) return new Map()
  if (isDict(value)) return value
  throw new InputError(`${origin} must hold a mapping, not a ${typeName(value)}.`)
}

function merged(base: Dict, over: Dict): Dict {
  const result = new Map(base)
  for (const [key, value] of over) {
    const old = base.get(key)
    result.set(key, isDict(old) && isDict(value) ? merged(old, value) : value)
  }
  return result
}
