import { InputError } from '../../values/input-error.js'

/** Jinja's settings that affect syntax, under their own names. */
export interface SyntaxOptions {
  block_start_string: string
  block_end_string: string
  variable_start_string: string
  variable_end_string: string
  comment_start_string: string
  comment_end_string: string
  /** Empty for none. */
  line_statement_prefix: string
  line_comment_prefix: string
  trim_blocks: boolean
  lstrip_blocks: boolean
  newline_sequence: string
  keep_trailing_newline: boolean
}

export const DEFAULT_SYNTAX: SyntaxOptions = {
  block_start_string: '{%',
  block_end_string: '%}',
  variable_start_string: '{{',
  variable_end_string: '}}',
  comment_start_string: '{#',
  comment_end_string: '#}',
  line_statement_prefix: '',
  line_comment_prefix: '',
  trim_blocks: true,
  lstrip_blocks: false,
  newline_sequence: '\n',
  keep_trailing_newline: false,
}

/** Reads a first line such as `#jinja2: trim_blocks: False`. `start` is where the template proper begins. */
export function readHeader(text: string, base: SyntaxOptions): { options: SyntaxOptions; start: number } {
  const header = /^#jinja2:(.*)\n/.exec(text)
  if (!header) return { options: base, start: 0 }
  const overrides = (header[1] ?? '').split(',').map(pair => {
    const [, name = '', quoted, word] = /^\s*(\w+)\s*:\s*(?:["'](.*)["']|(True|False))\s*$/.exec(pair) ?? []
    if (!Object.hasOwn(base, name)) {
      throw new InputError(
        `Cannot read '${pair.trim()}' in the #jinja2: line. It takes ${Object.keys(base).join(', ')}.`,
      )
    }
    const text = quoted?.replaceAll('\\n', '\n').replaceAll('\\r', '\r')
    return [name, typeof base[name as keyof SyntaxOptions] === 'string' ? text : (text ?? word) === 'True']
  })
  return { options: { ...base, ...Object.fromEntries(overrides) } as SyntaxOptions, start: header[0].length }
}
