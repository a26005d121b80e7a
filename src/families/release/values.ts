import type { ModuleContext } from '../../module/define.js'
import { InputError } from '../../values/input-error.js'
import { mergeHashes } from '../../values/merge.js'
import { isDict, typeName, type Dict, type Value } from '../../values/value.js'
import { readPlaybookYaml } from '../../yaml/playbook.js'
import type { Engine } from './engines/engine.js'

/** The files in order, and then `given`. */
export function gatherValues(ctx: ModuleContext, engine: Engine, names: string[], given: Value | undefined): Dict {
  const fromFiles = names.flatMap(name => {
    const { file, text } = ctx.files.loadText(name)
    return (engine.readValues?.(text, file) ?? [readPlaybookYaml(text, file)]).map(each => mappingOf(each, file))
  })
  return [...fromFiles, mappingOf(given, "'values'")].reduce(mergeHashes, new Map())
}

function mappingOf(value: Value | undefined, origin: string): Dict {
  if (value == null) return new Map()
  if (isDict(value)) return value
  throw new InputError(`${origin} must hold a mapping, not a ${typeName(value)}.`)
}
