import { YAMLException, parseEvents, type Event } from 'js-yaml'
import { InputError } from '../values/input-error.js'
import { LIMITS } from '../values/limits.js'

const MAX_REPAIRS = 500
/** Each repair parses the text again up to the next, so a long one is given fewer. */
const MAX_REPARSED = 16 * 2 ** 20

/**
 * Parses YAML as leniently as Ansible and kubectl do. js-yaml holds to YAML 1.2 where they do not, so each such
 * error is repaired by an edit that changes no value and no line number. The events point into the returned text.
 */
export function parseLeniently(original: string, file: string): { events: Event[]; text: string } {
  refuseTooManyNodes(original, file)
  let [text, reparsed] = [original, 0]
  for (let repairs = 0; ; repairs++) {
    try {
      return { events: parseEvents(text, { maxDepth: LIMITS.nesting }), text }
    } catch (error) {
      if (!(error instanceof YAMLException)) throw error
      const offset = error.mark?.position ?? 0
      const repaired = repair(text, offset, error.reason)
      if (repaired === undefined) {
        throw new InputError(`Invalid YAML: ${error.reason}.${advice(text, offset)}`, { file, text, offset })
      }
      if (repairs >= MAX_REPAIRS || (reparsed += offset) > MAX_REPARSED) {
        const message = `Invalid YAML: ${error.reason}. ${repairs} such places above were tolerated, which is the limit.`
        const fix = 'Indent continued lines, and put a space before each comment.'
        throw new InputError(`${message} ${fix}`, { file, text, offset })
      }
      text = repaired
    }
  }
}

/** The parser cannot be stopped part-way, so this counts the marks that can start a node. */
function refuseTooManyNodes(text: string, file: string): void {
  if (text.length <= LIMITS.syntaxNodes) return
  const mark = /[\n,[{]|\r(?!\n)|[-?:]\s|["']:/g
  for (let count = 1; mark.test(text); count++) {
    if (count <= LIMITS.syntaxNodes) continue
    const message = `The YAML has more than ${LIMITS.syntaxNodes} lines, keys and items. Split it into several files.`
    throw new InputError(message, { file, text, offset: mark.lastIndex - 1 })
  }
}

function repair(text: string, offset: number, reason: string): string | undefined {
  const splice = (at: number, length: number, insert: string): string =>
    text.slice(0, at) + insert + text.slice(at + length)
  const lineStart = text.lastIndexOf('\n', offset - 1) + 1

  if (reason === 'deficient indentation' && offset < text.length) {
    // Inside quotes and brackets, leading space means nothing.
    const lineAbove = text.slice(text.lastIndexOf('\n', lineStart - 2) + 1, lineStart)
    return splice(lineStart, 0, ' '.repeat(Math.max(4, lineAbove.search(/[^ -]/) + 1)))
  }
  if (reason.startsWith('missed comma') && /^-[,\]}]/.test(text.slice(offset, offset + 2))) {
    return splice(offset, 1, "'-'")
  }
  return /^["'\]}]#/.test(text.slice(offset - 1, offset + 1)) ? splice(offset, 0, ' ') : undefined
}

export const QUOTE_TEMPLATES = ' A value that starts with {{ must be put in quotes.'

function advice(text: string, offset: number): string {
  const start = text.lastIndexOf('\n', offset - 1) + 1
  const line = text.slice(start).split('\n', 1)[0] ?? ''
  const above = text.slice(text.lastIndexOf('\n', start - 2) + 1, start)
  if (/^ *\t/.test(line)) return ' Indent with spaces, not tabs.'
  if (/(^|[:-]) *\u00a0/m.test(`${above}\n${line}`))
    return ' This line or the one above has a no-break space, as text copied from a web page may. Type a plain one.'
  if (/[:-]\s+\{\{/.test(line)) return QUOTE_TEMPLATES
  if (/: [^'"]*: /.test(line)) return ' A value that contains ": " must be put in quotes.'
  return ' Check the indentation, quotes and brackets here and on the lines above.'
}
