import { InputError } from '../../values/input-error.js'
import { parseBoolean } from '../../values/text.js'
import { Undefined, isDict, typeName, type Dict, type Value } from '../../values/value.js'
import type { Lookup } from './define.js'
import { seekOnPath, type Subfolder } from './search-path.js'

/** A term is a name, a list of terms, or a mapping of `files`, `paths` and `skip`. */
export const firstFound: Lookup = (terms, given, context, engine) => {
  const { loopingAction } = context
  let options: Dict = given

  /** `with_first_found` skips undefined terms; `lookup('first_found')` fails on them. */
  const members = (value: Value | undefined): Value[] => {
    if (Array.isArray(value)) return value.flatMap(members)
    if (value instanceof Undefined && (loopingAction === undefined || value.error)) value.raise()
    return value instanceof Undefined || value === undefined ? [] : [value]
  }
  const split = (value: Value | undefined, separators: RegExp): string[] =>
    members(value).flatMap(item => {
      if (typeof item === 'string') return item.split(separators)
      throw new InputError(`A file or a path must be text, not ${typeName(item)}.`)
    })

  const candidates = members(terms.length ? terms : given.get('files')).flatMap(term => {
    if (isDict(term)) options = term
    const files = split(isDict(term) ? term.get('files') : term, /[,;]/)
    const paths = split(options.get('paths') ?? [], /[,:;]/)
    return paths.length ? paths.flatMap(folder => files.map(name => under(folder, name))) : files
  })
  const maySkip = parseBoolean(options.get('skip') ?? given.get('skip') ?? false)
  // Outside a loop, 2.19 and 2.20 forget files/, where other versions look. So it is tried before failing.
  const subfolders: (Subfolder | undefined)[] =
    loopingAction !== undefined || engine.host.legacy
      ? [subfolderFor(loopingAction ?? '')]
      : [undefined, ...(maySkip ? [] : ['files' as const])]
  for (const subfolder of subfolders) {
    for (const name of candidates) {
      const found = seekOnPath(name, subfolder, context)
      if (found) return [found]
    }
  }
  if (maySkip) return []
  throw new InputError(
    `No file was found when using first_found. Tried: ${candidates.join(', ') || 'nothing'}. Give skip: true to allow that.`,
  )
}

const under = (folder: string, name: string): string => (!folder || name.startsWith('/') ? name : `${folder}/${name}`)

const subfolderFor = (action: string): Subfolder =>
  action.includes('template') ? 'templates' : action.includes('var') ? 'vars' : 'files'
