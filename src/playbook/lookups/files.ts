import { isUtf8 } from 'node:buffer'
import omit from 'lodash/omit.js'
import { decodeText } from '../../machine/files/text-file.js'
import { asString } from '../../templating/convert.js'
import { decode } from '../../templating/python/bytes.js'
import { InputError } from '../../values/input-error.js'
import { toText } from '../../values/text.js'
import { isDict } from '../../values/value.js'
import { renderTemplateFile } from '../template-file.js'
import { SYNTAX_ARGUMENTS } from '../template-syntax.js'
import { foldersFor, type Lookup, type LookupContext } from './define.js'
import { readOptions } from './options.js'
import { findOnPath, globFiles, seekOnPath } from './search-path.js'

export const file: Lookup = (terms, given, context, engine) => {
  const schema = { lstrip: { type: 'bool', default: false }, rstrip: { type: 'bool', default: true } } as const
  const { lstrip, rstrip } = readOptions('file', schema, given, context, engine)
  return terms.map(term => {
    const text = contentOf(toText(term), context)
    const rest = lstrip ? text.trimStart() : text
    return rstrip ? rest.trimEnd() : rest
  })
}

export const unvault: Lookup = (terms, _options, context) => terms.map(term => contentOf(toText(term), context))

/** A binary file, such as a keystore, keeps every byte on its way to `b64encode`. */
function contentOf(name: string, context: LookupContext): string {
  const found = findOnPath(name, 'files', context)
  const bytes = context.readBytes(found)
  return isUtf8(bytes) ? decodeText(bytes, found) : decode(bytes)
}

/** Only the last part of a term is a pattern. The first folder that has a match gives them all. */
export const fileglob: Lookup = (terms, _options, context) =>
  terms.map(asString).flatMap(term => {
    const cut = term.lastIndexOf('/') + 1
    const folders = cut ? [seekOnPath(term.slice(0, cut), 'files', context)] : foldersFor(context.searchPath(), 'files')
    const matches = folders.map(folder => (folder ? globFiles(context.files, term.slice(cut), folder) : []))
    return matches.find(files => files.length) ?? []
  })

const TEMPLATE_OPTIONS = {
  template_vars: { type: 'value', default: {} },
  ...omit(SYNTAX_ARGUMENTS, 'block_start_string', 'block_end_string', 'lstrip_blocks', 'newline_sequence'),
  // ansible-core 2.20 still takes these two, and they do nothing there. Legacy templating heeds the first.
  convert_data: { type: 'bool', default: true },
  jinja2_native: { type: 'bool' },
} as const

export const template: Lookup = async (terms, given, context, engine) => {
  const options = readOptions('template', TEMPLATE_OPTIONS, given, context, engine)
  const { template_vars: variables, convert_data: readsBack, jinja2_native: _native, ...syntax } = options
  if (!isDict(variables)) throw new InputError('template_vars must be a mapping.')
  const rendered = []
  for (const term of terms)
    rendered.push(await renderTemplateFile(toText(term), context, engine, { syntax, variables, readsBack }))
  if (!readsBack) for (const text of rendered) if (typeof text === 'string') engine.host.textResults?.add(text)
  return rendered
}
