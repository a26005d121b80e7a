import pick from 'lodash/pick.js'
import type { Arguments } from '../module/schema.js'
import { DEFAULT_SYNTAX, type SyntaxOptions } from '../templating/syntax/delimiters.js'
import { InputError } from '../values/input-error.js'

type Delimiter = { type: 'str'; default: string; description: string }

const delimiter = (name: keyof typeof DEFAULT_SYNTAX & `${string}_string`, description: string): Delimiter => ({
  type: 'str',
  default: DEFAULT_SYNTAX[name],
  description,
})

/** How a task sets a template file's delimiters. */
export const SYNTAX_ARGUMENTS = {
  block_start_string: delimiter('block_start_string', 'What begins a statement.'),
  block_end_string: delimiter('block_end_string', 'What ends a statement.'),
  variable_start_string: delimiter('variable_start_string', 'What begins an expression.'),
  variable_end_string: delimiter('variable_end_string', 'What ends an expression.'),
  comment_start_string: delimiter('comment_start_string', 'What begins a comment.'),
  comment_end_string: delimiter('comment_end_string', 'What ends a comment.'),
  trim_blocks: { type: 'bool', default: true, description: 'Drop the first newline after a statement.' },
  lstrip_blocks: { type: 'bool', default: false, description: 'Drop the indentation before a statement.' },
  newline_sequence: { type: 'str', default: '\\n', description: 'What ends a line: \\n, \\r or \\r\\n.' },
} as const

export const syntaxOf = (args: Arguments<typeof SYNTAX_ARGUMENTS>): Partial<SyntaxOptions> => ({
  ...pick(args, Object.keys(SYNTAX_ARGUMENTS)),
  newline_sequence: newlineOf(args.newline_sequence),
})

function newlineOf(written: string): string {
  const newline = written.replace('\\r', '\r').replace('\\n', '\n')
  if (!/^(\n|\r|\r\n)$/.test(newline)) throw new InputError('newline_sequence needs to be one of: \\n, \\r or \\r\\n')
  return newline
}
