import {
  FILE_EDIT_ARGUMENTS,
  FILE_EDIT_NOTE,
  editFile,
  fileExists,
  missingFile,
} from '../../../src/families/builtin/files/edit.js'
import type { Splice } from '../../../src/families/builtin/files/text-edit.js'
import { defineModule } from '../../../src/module/define.js'
import { checkSize } from '../../../src/values/limits.js'
import { matchesIn } from '../../../src/values/pieces.js'
import { compilePattern, everywhere, expandReplacement, withFlags } from '../../../src/values/python/regex.js'

export default defineModule({
  name: 'replace',
  summary: 'Replace every match of a pattern in a file',
  notes: [FILE_EDIT_NOTE, 'A pattern that also matches its own replacement changes the file on every run.'],
  arguments: {
    regexp: { type: 'str', required: true, description: 'The pattern. ^ and $ match at every line.' },
    replace: { type: 'str', default: '', description: 'What takes its place. \\1 and \\g<name> stand for groups.' },
    after: { type: 'str', description: 'Replace only after this pattern, in which . also matches a line end.' },
    before: { type: 'str', description: 'Replace only before this pattern, in which . also matches a line end.' },
    ...FILE_EDIT_ARGUMENTS,
  },
  supportsCheckMode: true,
  returns: { msg: 'How many replacements were made.', backup_file: 'Where the old content is, if a backup was made.' },
  examples: `
- replace:
    path: build/deployment.yml
    regexp: '(image: shop/web):.*'
    replace: '\\1:2.4.0'`,

  async run(args, ctx) {
    if (!fileExists(ctx, args.path)) throw missingFile(`Path ${args.path}`)
    const regex = compilePattern(args.regexp, { multiline: true })
    const bounds = sectionPattern(args.after, args.before)
    let unmatched = ''
    const { changed, msg, backupFile, diff } = await editFile(ctx, args, (text = '') => {
      const section = findSection(text, bounds)
      if (!section) unmatched = `Pattern for before/after params did not match the given file: ${bounds}`
      const splices = section ? replacementsIn(section, regex, args.replace) : []
      return { splices, msg: `${splices.length} replacements made` }
    })
    const [content, attributes] = diff
    const shown =
      content.before === content.after ? attributes : { ...content, before_header: args.path, after_header: args.path }
    return { changed, msg: msg || unmatched, rc: 0, backup_file: backupFile, diff: changed ? shown : undefined }
  },
})

/** With both ends given, the section is the shortest. With one, it is the longest. */
const sectionPattern = (after = '', before = ''): string =>
  `${after}(?P<subsection>.*${after && before ? '?' : ''})${before}`

function findSection(text: string, pattern: string): Splice | undefined {
  const regex = compilePattern(pattern, { dotAll: true })
  // A pattern that starts with .* matches at the start or nowhere, and trying each later place takes quadratic time.
  const sticky = pattern.startsWith(sectionPattern()) ? 'y' : ''
  const span = withFlags(regex, `d${sticky}`).exec(text)?.indices?.groups?.subsection
  return span && { start: span[0], end: span[1], text: text.slice(...span) }
}

function replacementsIn(section: Splice, regex: RegExp, replacement: string): Splice[] {
  let length = 0
  return matchesIn(section.text, everywhere(regex), match => {
    const [start, text] = [section.start + match.index, expandReplacement(match, replacement)]
    checkSize((length += text.length), 'textLength')
    return { start, end: start + match[0].length, text }
  })
}
