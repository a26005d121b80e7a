import { InputError, lineAndColumn, messageOf, type Location } from '../../values/input-error.js'
import { learnSecretObjects } from './learn-objects.js'
import { MASK, type Secrets } from './secrets.js'

const LINES_BEFORE = 3
const LINES_AFTER = 1
/** A longer line is left out whole. A part of it might hold half a secret, which could not be recognised. */
const WIDEST = 200

const FIELD = /^([ \t-]*["']?([\w./-]+)["']?:)(?:[ \t]+(.*))?$/
const CREDENTIAL = /pass|pwd?$|secret$|token|key|credential|auth/i
const ENCODED = /[A-Za-z\d+/]{32,}=*/g
/** They name a Secret, and are no part of its data. */
const NAMING_FIELDS = /^(apiVersion|kind| {1,4}(name|namespace)):/

/** An error's message. If it is about a text that no file holds, such as a template's output, its lines there follow. */
export function messageWithLines(error: unknown, secrets: Secrets): string {
  const location = error instanceof InputError ? error.location : undefined
  return location?.isRendered ? `${messageOf(error)}\n${renderedLines(location, secrets)}` : messageOf(error)
}

export function renderedLines(location: Location, secrets: Secrets): string {
  const { text } = location
  learnSecretObjects(secrets, text)
  // The end of the text is often where an open quote or bracket is noticed.
  const line = Math.min(lineAndColumn(location).line, text.trimEnd().split('\n').length)
  const first = Math.max(1, line - LINES_BEFORE)
  const shown = withoutSecrets(text, secrets).slice(first - 1, line + LINES_AFTER)
  const width = String(first + shown.length - 1).length
  return shown
    .map((each, n) => {
      const margin = `${first + n === line ? '>' : ' '} ${String(first + n).padStart(width)} |`
      return `${margin} ${each.length > WIDEST ? '(a long line)' : each}`.trimEnd()
    })
    .join('\n')
}

/** Broken YAML cannot say where a Secret's data ends, so this hides more than other masking does. */
function withoutSecrets(text: string, secrets: Secrets): string[] {
  let known = text
  for (const [start, end] of secrets.find(text).toReversed())
    known = known.slice(0, start) + text.slice(start, end).replace(/\S[^\n]*/g, MASK) + known.slice(end)
  const hasSecret = /\bkind["']?\s*:\s*["']?Secret/.test(text)
  return known
    .trimEnd()
    .split(/\r?\n(?=---(?:\s|$))/)
    .flatMap(document => {
      const isOtherKind = /^kind:/m.test(document) && !/\bkind["']?\s*:\s*["']?(Secret|\*)/.test(document)
      return withoutValues(document.split(/\r?\n/), hasSecret && !isOtherKind)
    })
}

/** Hides all the values of a Secret, and in any other document those that are named like a credential. */
function withoutValues(lines: string[], isSecret: boolean): string[] {
  let credentialDepth: number | undefined
  // With no kind, the document is a part of a Secret's value.
  let isInData = !lines.some(line => line.startsWith('kind:'))
  return lines.map(line => {
    const [, lead, name = '', value] = FIELD.exec(line) ?? []
    const depth = line.search(/[^ \t-]|-(?! )/)
    if (!line.trim() || /^---\s*$/.test(line)) return line
    // A line that is no field goes on with the value above, however it is indented.
    if (lead && depth <= (credentialDepth ?? Infinity)) credentialDepth = CREDENTIAL.test(name) ? depth : undefined
    // An `env` entry has its name in one field, and its value in the next.
    if (name === 'name' && CREDENTIAL.test(value ?? '')) credentialDepth = depth - 1
    isInData ||= /\b(data|stringData)["']?:/.test(line)
    const isHidden = isSecret ? isInData || !NAMING_FIELDS.test(line) : credentialDepth !== undefined && name !== 'name'
    if (!isHidden) return line.replace(ENCODED, MASK).replace(/(:\/\/[^\s:/@]*:)[^\s@]+@/g, `$1${MASK}@`)
    if (!lead) return line.slice(0, line.search(/\S/)) + MASK
    return !value || /^[|>][-+]?$/.test(value) ? line : `${lead} ${MASK}`
  })
}
