import {
  FILE_EDIT_ARGUMENTS,
  FILE_EDIT_NOTE,
  editFile,
  fileExists,
  missingFile,
} from '../../../src/families/builtin/files/edit.js'
import {
  insertion,
  linesOf,
  terminated,
  withPlainLineEnds,
  type Splice,
} from '../../../src/families/builtin/files/text-edit.js'
import { defineModule } from '../../../src/module/define.js'
import type { ArgumentSchema, Arguments } from '../../../src/module/schema.js'
import { compilePattern } from '../../../src/values/python/regex.js'

const ARGUMENTS = {
  block: { type: 'str', default: '', aliases: ['content'], description: 'The lines. If empty, the block is removed.' },
  state: { type: 'str', default: 'present', choices: ['absent', 'present'], description: 'Whether it is there.' },
  marker: { type: 'str', default: '# {mark} ANSIBLE MANAGED BLOCK', description: 'The line before and after it.' },
  marker_begin: { type: 'str', default: 'BEGIN', description: 'What {mark} stands for in the first marker.' },
  marker_end: { type: 'str', default: 'END', description: 'What {mark} stands for in the second.' },
  insertafter: { type: 'str', description: 'A pattern for the line that a new block follows, or EOF (the default).' },
  insertbefore: { type: 'str', description: 'A pattern for the line that a new block precedes, or BOF.' },
  prepend_newline: { type: 'bool', default: false, description: 'Keep a blank line before the block.' },
  append_newline: { type: 'bool', default: false, description: 'Keep a blank line after the block.' },
  create: { type: 'bool', default: false, description: 'Make the file and its folders if they are missing.' },
  ...FILE_EDIT_ARGUMENTS,
} as const satisfies ArgumentSchema

type BlockArguments = Arguments<typeof ARGUMENTS>
type Span = Omit<Splice, 'text'>

export default defineModule({
  name: 'blockinfile',
  summary: 'Keep a block of lines between two markers in a file',
  notes: [
    FILE_EDIT_NOTE,
    'A pattern that starts with (?m) is matched against the whole file, and its first match counts.',
  ],
  arguments: ARGUMENTS,
  exclusive: [['insertbefore', 'insertafter']],
  supportsCheckMode: true,
  alwaysReturnsDiff: true,
  returns: { msg: 'What was done.', backup_file: 'Where the old content is, if a backup was made.' },
  examples: `
- blockinfile:
    path: build/app.env
    marker: "# {mark} database"
    block: |
      DB_HOST=postgres
      DB_PORT=5432`,

  async run(args, ctx) {
    if (!fileExists(ctx, args.path)) {
      if (!args.create) throw missingFile(`Path ${args.path}`)
      if (args.state === 'absent') return { changed: false, msg: `File ${args.path} not present` }
    }
    const block = args.state === 'present' && args.block ? terminated(args.block) : ''
    if (block && (!args.marker.includes('{mark}') || args.marker_begin === args.marker_end))
      ctx.warn('The two markers are the same, so every run adds the block again. Put {mark} in marker.')
    const { backupFile, ...edited } = await editFile(ctx, args, text => ({
      splices: placeBlock(text ?? '', block, args),
      msg: text === undefined ? 'File created' : block ? 'Block inserted' : 'Block removed',
    }))
    return { ...edited, backup_file: backupFile }
  },
})

function placeBlock(text: string, block: string, args: BlockArguments): Splice[] {
  const markerFor = (mark: string): string => `${args.marker.replaceAll('{mark}', () => mark)}\n`
  const [opening, closing] = [markerFor(args.marker_begin), markerFor(args.marker_end)]
  const old = findBlock(text, opening, closing)
  if (!block) return old ? [{ ...old, text: '' }] : []

  const start = old?.start ?? placeOfNew(text, args)
  const end = old?.end ?? start
  const above = args.prepend_newline && !`\n\n${text.slice(0, start)}`.endsWith('\n\n') ? '\n' : ''
  const below = args.append_newline && end < text.length && text[end] !== '\n' ? '\n' : ''
  const lines = above + opening + block + closing + below
  if (withPlainLineEnds(lines) === text.slice(start, end)) return []
  return [{ ...insertion(text, start, lines), end }]
}

/** From the last opening marker to the last closing one, whichever comes first. */
function findBlock(text: string, opening: string, closing: string): Span | undefined {
  const [lines, whole] = [linesOf(text), terminated(text)]
  const [first, second] = [opening, closing].map(withPlainLineEnds).map(marker => {
    const start = lines.findLast(line => whole.startsWith(marker, line.start))?.start
    return start === undefined ? undefined : { start, end: Math.min(start + marker.length, text.length) }
  })
  return first && second && { start: Math.min(first.start, second.start), end: Math.max(first.end, second.end) }
}

function placeOfNew(text: string, { insertafter, insertbefore }: BlockArguments): number {
  if (insertbefore === 'BOF') return 0
  const pattern = insertafter ?? insertbefore
  if (pattern === undefined || insertafter === 'EOF') return text.length
  const isAfter = insertafter !== undefined
  const regex = compilePattern(pattern)
  const lines = linesOf(text)
  const lineOf = (match: RegExpExecArray | null): Span | undefined =>
    match ? lines.find(line => line.end > match.index + (isAfter ? match[0].length : 0)) : undefined
  const anchor = /^\(\?\w*m\w*\)/.test(pattern)
    ? lineOf(regex.exec(text))
    : lines.findLast(line => regex.test(line.text))
  return (isAfter ? anchor?.end : anchor?.start) ?? text.length
}
