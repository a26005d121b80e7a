import {
  FILE_EDIT_ARGUMENTS,
  FILE_EDIT_NOTE,
  editFile,
  fileExists,
  missingFile,
  type Edit,
} from '../../../src/families/builtin/files/edit.js'
import {
  insertion,
  linesOf,
  terminated,
  withPlainLineEnds,
  type Line,
} from '../../../src/families/builtin/files/text-edit.js'
import { defineModule, type ModuleContext, type ModuleResult } from '../../../src/module/define.js'
import type { ArgumentSchema, Arguments } from '../../../src/module/schema.js'
import { InputError } from '../../../src/values/input-error.js'
import { compilePattern, expandReplacement } from '../../../src/values/python/regex.js'

const ARGUMENTS = {
  line: { type: 'str', aliases: ['value'], description: 'The line.' },
  state: { type: 'str', default: 'present', choices: ['absent', 'present'], description: 'Whether it is there.' },
  regexp: { type: 'str', aliases: ['regex'], description: 'Finds the line to replace, or the lines to remove.' },
  search_string: { type: 'str', description: 'The same, as plain text.' },
  backrefs: { type: 'bool', default: false, description: "Fill in regexp's groups, and add nothing if none matches." },
  insertafter: { type: 'str', description: 'A pattern for the line that a new one follows, or EOF (the default).' },
  insertbefore: { type: 'str', description: 'A pattern for the line that a new one precedes, or BOF.' },
  firstmatch: { type: 'bool', default: false, description: 'Take the first line that matches, and not the last.' },
  create: { type: 'bool', default: false, description: 'Make the file and its folders if they are missing.' },
  ...FILE_EDIT_ARGUMENTS,
} as const satisfies ArgumentSchema

type LineArguments = Arguments<typeof ARGUMENTS>
type Test = (line: Line) => boolean

export default defineModule({
  name: 'lineinfile',
  summary: 'Add, replace or remove a line of a file',
  notes: [FILE_EDIT_NOTE],
  arguments: ARGUMENTS,
  exclusive: [
    ['insertbefore', 'insertafter'],
    ['regexp', 'search_string'],
    ['backrefs', 'search_string'],
  ],
  supportsCheckMode: true,
  alwaysReturnsDiff: true,
  returns: {
    msg: 'What was done.',
    found: 'How many lines were removed.',
    backup: 'Where the old content is, if a backup was made.',
  },
  examples: `
- lineinfile:
    path: build/app.env
    regexp: ^REPLICAS=
    line: REPLICAS=3`,

  run(args, ctx) {
    if (args.regexp === '') ctx.warn("regexp is empty, so it matches every line. Write '^' if that is meant.")
    if (args.search_string === '') ctx.warn('search_string is empty, so it matches every line.')
    return args.state === 'present' ? ensurePresent(ctx, args) : ensureAbsent(ctx, args)
  },
})

async function ensurePresent(ctx: ModuleContext, args: LineArguments): Promise<ModuleResult> {
  const { line } = args
  if (args.backrefs && args.regexp === undefined) throw new InputError('regexp is required with backrefs=true')
  if (line === undefined) throw new InputError('line is required with state=present')
  if (!fileExists(ctx, args.path) && !args.create) throw missingFile(`Destination ${args.path}`)
  const { backupFile = '', ...edited } = await editFile(ctx, args, (text = '') => placeLine(text, line, args))
  return { ...edited, backup: backupFile }
}

async function ensureAbsent(ctx: ModuleContext, args: LineArguments): Promise<ModuleResult> {
  const { line } = args
  const isUnwanted = searchOf(args) ?? (line === undefined ? undefined : isExactly(line))
  if (!isUnwanted) throw new InputError('one of line, search_string, or regexp is required with state=absent')
  if (!fileExists(ctx, args.path)) return { changed: false, msg: 'file not present' }
  let found = 0
  const { backupFile = '', ...edited } = await editFile(ctx, args, (text = '') => {
    const unwanted = linesOf(text).filter(isUnwanted)
    found = unwanted.length
    return { splices: unwanted.map(each => ({ ...each, text: '' })), msg: `${found} line(s) removed` }
  })
  return { ...edited, found, backup: backupFile }
}

function searchOf({ regexp, search_string: text }: LineArguments): Test | undefined {
  if (regexp !== undefined) return matches(regexp)
  return text === undefined ? undefined : line => line.text.includes(text)
}

function matches(pattern: string): Test {
  const regex = compilePattern(pattern)
  return line => regex.test(line.text)
}

function isExactly(wanted: string): Test {
  const whole = withPlainLineEnds(`${wanted}\n`)
  return line => terminated(line.text) === whole
}

function placeLine(text: string, wanted: string, args: LineArguments): Edit | undefined {
  const lines = linesOf(text)
  const pick = (test: Test | undefined): Line | undefined =>
    test && (args.firstmatch ? lines.find(test) : lines.findLast(test))
  const matched = pick(searchOf(args))
  if (matched) {
    const groups = args.backrefs ? compilePattern(args.regexp ?? '').exec(matched.text) : null
    return replaceLine(text, matched, groups ? expandReplacement(groups, wanted) : wanted)
  }

  const { insertafter, insertbefore } = args
  const isAtStart = insertafter === 'BOF' || insertbefore === 'BOF'
  const pattern = isAtStart || insertafter === 'EOF' ? undefined : (insertafter ?? insertbefore)
  const anchor = pick(pattern ? matches(pattern) : undefined)
  const at = isAtStart ? 0 : ((insertafter ? anchor?.end : anchor?.start) ?? text.length)
  // With firstmatch, Ansible looks for the line no further than where it would go.
  const reach = args.firstmatch && anchor ? at : text.length
  const candidates = lines.filter(line => line.start <= reach)
  const same = candidates.findLast(isExactly(wanted))
  if (same) return replaceLine(text, same, wanted)
  if (args.backrefs || candidates.some(line => standsAt(text, line, `${wanted}\n`))) return undefined
  return { splices: [insertion(text, at, `${wanted}\n`)], msg: 'line added' }
}

/** `wanted` may be several lines, which must not be added again on each run. */
const standsAt = (text: string, line: Line, wanted: string): boolean =>
  text.startsWith(withPlainLineEnds(wanted), line.start)

function replaceLine(text: string, line: Line, wanted: string): Edit | undefined {
  const whole = terminated(wanted)
  if (standsAt(text, line, whole)) return undefined
  // The line keeps its own end.
  const splice = line.text.endsWith('\n')
    ? { start: line.start, end: line.end - 1, text: whole.replace(/\r?\n$/, '') }
    : { ...line, text: whole }
  return { splices: [splice], msg: 'line replaced' }
}
