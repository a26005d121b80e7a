import { decodeFile } from '../../machine/files/encoding.js'
import { asString } from '../../templating/convert.js'
import { interpolate, readSections, withDefaults } from '../../values/ini.js'
import { InputError } from '../../values/input-error.js'
import { compilePattern, matchAtStart } from '../../values/python/regex.js'
import { toText } from '../../values/text.js'
import type { Dict, Value } from '../../values/value.js'
import type { Lookup, LookupContext } from './define.js'
import { readOptions, splitTerm } from './options.js'
import { findOnPath } from './search-path.js'

const CSV_OPTIONS = {
  file: { type: 'str', default: 'ansible.csv' },
  col: { type: 'int', default: 1 },
  keycol: { type: 'int', default: 0 },
  delimiter: { type: 'str', default: 'TAB' },
  default: { type: 'value' },
  encoding: { type: 'str', default: 'utf-8' },
} as const

export const csvfile: Lookup = async (terms, given, context, engine) => {
  const { dsvFormat } = await import('d3-dsv')
  const found: Value[] = []
  for (const term of terms.length ? terms : ['']) {
    const { subject: key, options: inline } = splitTerm(toText(term), CSV_OPTIONS, given)
    if (!key) throw new InputError('Search key is required but was not found.')
    const options = readOptions('csvfile', CSV_OPTIONS, inline, context, engine)
    const delimiter = options.delimiter === 'TAB' ? '\t' : options.delimiter
    if (delimiter.length !== 1) throw new InputError('The delimiter must be one character, or TAB.')
    const text = await readTable(options, context)
    const [row] = dsvFormat(delimiter).parseRows(text, each => (each.at(options.keycol) === key ? each : null))
    const value = row ? row.at(options.col) : (options.default ?? [])
    if (value === undefined) throw new InputError(`The row '${key}' has no column ${options.col}. The first is 0.`)
    found.push(value)
  }
  return found.flat()
}

const INI_OPTIONS = {
  file: { type: 'str', default: 'ansible.ini' },
  type: { type: 'str', default: 'ini', choices: ['ini', 'properties'] },
  section: { type: 'str', default: 'global' },
  re: { type: 'bool', default: false },
  encoding: { type: 'str', default: 'utf-8' },
  default: { type: 'value', default: '' },
  case_sensitive: { type: 'bool', default: false },
  allow_no_value: { type: 'bool', default: false, aliases: ['allow_none'] },
  interpolation: { type: 'bool', default: true },
} as const

export const ini: Lookup = async (terms, given, context, engine) => {
  const found: Value[] = []
  for (const term of terms.map(asString)) {
    const { key, inline } = splitIniTerm(term, given)
    const options = readOptions('ini', INI_OPTIONS, inline, context, engine)
    const fold = (name: string): string => (options.case_sensitive ? name : name.toLowerCase())
    const [name, header] = options.type === 'ini' ? [options.section, ''] : ['java_properties', '[java_properties]\n']
    const text = header + (await readTable(options, context))
    const advice = 'For a file with none, give type=properties.'
    const sections = readSections(text, options.file, { fold, allowNoValue: options.allow_no_value, advice })
    const own = sections.get(name)
    if (!own) throw new InputError(`No section '${name}' in ${options.file}.`)
    const section = withDefaults(sections, own)
    const valueOf = (each: string): Value =>
      options.interpolation ? interpolate(each, section, fold) : (section.get(each) ?? null)
    if (options.re) found.push([...section.keys()].filter(each => matchAtStart(compilePattern(key), each)).map(valueOf))
    else found.push((section.has(fold(key)) ? valueOf(fold(key)) : options.default) ?? [])
  }
  return found.flat()
}

/** Here a key or a value may hold spaces with no quotes around it: `user name section=my db`. */
function splitIniTerm(term: string, given: Dict): { key: string; inline: Dict } {
  const [key = '', ...pairs] = term.trim().split(/\s+(?=\w+=)/)
  const inline = new Map(given)
  for (const pair of pairs) {
    const name = pair.slice(0, pair.indexOf('='))
    if (!Object.hasOwn(INI_OPTIONS, name)) throw new InputError(`'${name}' is not a valid option.`)
    inline.set(name, pair.slice(name.length + 1))
  }
  if (/^\w+=/.test(key)) throw new InputError('Give the key to look up first, and then the options.')
  return { key, inline }
}

async function readTable(table: { file: string; encoding: string }, context: LookupContext): Promise<string> {
  const found = findOnPath(table.file, 'files', context)
  return (await decodeFile(context.readBytes(found), table.encoding, found)).text
}
