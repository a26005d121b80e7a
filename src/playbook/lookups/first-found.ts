import { InputError } from '../../values/input-error.js'
import { parseBoolean } from '../../values/text.js'
import { Undefined, isDict, typeName, type Dict, type Value } from '../../values/value.js'
import type { Lookup } from './define.js'
import { seekOnPath, type Subfolder } from './search-path.js'

/** A term is a name, a list of terms, or a mapping of `files`, `paths` and `skip`. */
export const firstFound: Lookup = (terms, given, context) => {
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
  for (const name of candidates) {
    const found = seekOnPath(name, loopingAction === undefined ? undefined : subfolderFor(loopingAction), context)
    if (found) return [found]
  }
  if (parseBoolean(options.get('skip') ?? given.get('skip') ?? false)) return []
  throw new InputError(
    `No file was found when using first_found. Tried: ${candidates.join(', ') || 'nothing'}. Give skip: true to allow that.`,
  )
}

const under = (folder: string, name: string): string => (!folder || name.startsWith('/') ? name : `${folder}/${name}`)

const subfolderFor = (action: string): Subfolder =>
  action.includes('template') ? 'templates' : action.includes('var') ? 'vars' : 'files'
