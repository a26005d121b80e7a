import { isUtf8 } from 'node:buffer'
import { memberOf, membersOf, scalarsIn } from '../../values/members.js'
import { fieldsIn, learnText, structuresIn } from './learn-values.js'
import type { Secrets } from './secrets.js'

export const DATA_FIELDS = ['data', 'stringData']
/** What kube/object/diff.ts puts in a value's place. */
export const PLACEHOLDER = /^\((hidden(: \w+)?|updated)\)$/

const NAMES_SECRET = /\bkind\\*["']?\s*:\s*\\*["']?Secret(List)?\b/
const IS_SECRET = /^kind:\s*["']?Secret\b/
const HAS_DATA = /\b(data|stringData)\\*["']?\s*:/
const DATA_IN_LINE = /\b(data|stringData)\\*["']?\s*:\s*\{([^{}]*)\}/g
const BASE64 = /^[A-Za-z\d+/\s]*={0,2}\s*$/

/** Learns the values of each Kubernetes Secret in a value: at any depth, and also where it is written out as text. */
export function learnSecretObjects(secrets: Secrets, value: unknown): void {
  if (typeof value === 'string') return learnFromText(secrets, value)
  if (typeof value !== 'object' || value === null) return
  const kind = memberOf(value, 'kind')
  if (kind === 'Secret') learnSecret(secrets, value)
  if (kind === 'SecretList') for (const [, item] of membersOf(memberOf(value, 'items'))) learnSecret(secrets, item)
  if (kind === 'Template') learnParameters(secrets, value)
  if (kind === 'Route')
    for (const [, key] of scalarsIn(['spec', 'tls', 'key'].reduce(memberOf, value)))
      if (!PLACEHOLDER.test(key)) learnText(secrets, key)
  for (const member of value instanceof Map ? value.values() : Array.isArray(value) ? value : membersOf(value).flat())
    learnSecretObjects(secrets, member)
}

function learnSecret(secrets: Secrets, secret: unknown): void {
  // A release's record is large, packed, and read by every helm task.
  if (memberOf(secret, 'type') === 'helm.sh/release.v1') return
  const metadata = memberOf(secret, 'metadata')
  // These are not secret, although a service account's token Secret repeats its namespace.
  const open = ['name', 'namespace'].map(key => memberOf(metadata, key))
  for (const field of DATA_FIELDS)
    for (const [name, text] of scalarsIn(memberOf(secret, field))) learnDatum(secrets, field, name, text, open)
}

function learnDatum(secrets: Secrets, field: string, name: string, text: string, open: unknown[] = []): void {
  if (PLACEHOLDER.test(text) || /^\$\{+\w+\}+$/.test(text)) return
  const bytes = field === 'data' && BASE64.test(text) ? Buffer.from(text, 'base64') : undefined
  const decoded = bytes && isUtf8(bytes) ? bytes.toString() : undefined
  if (open.includes(decoded ?? text)) return
  if (decoded !== undefined) learnText(secrets, decoded, name)
  if (decoded === undefined) learnText(secrets, text, name)
  else secrets.add(text, 'value')
}

/** The values of the parameters that fill a Template's Secrets. */
function learnParameters(secrets: Secrets, template: unknown): void {
  const filled = membersOf(memberOf(template, 'objects')).flatMap(([, object]) =>
    memberOf(object, 'kind') === 'Secret' ? [...scalarsIn(DATA_FIELDS.map(field => memberOf(object, field)))] : [],
  )
  for (const [, parameter] of membersOf(memberOf(template, 'parameters'))) {
    const [name, value] = ['name', 'value'].map(key => memberOf(parameter, key))
    if (typeof name === 'string' && filled.some(([, text]) => text.includes(`{${name}}`)))
      for (const [, text] of scalarsIn(value)) learnText(secrets, text, name)
  }
}

function learnFromText(secrets: Secrets, text: string): void {
  if (!text.includes('Secret')) return
  for (const document of text.split(/^---.*$/m)) {
    if (!NAMES_SECRET.test(document) || !HAS_DATA.test(document)) continue
    const structures = structuresIn(document)
    if (structures) learnSecretObjects(secrets, structures)
    else learnFromProse(secrets, document)
  }
}

/** A template, a broken manifest, or a message that quotes a Secret. */
function learnFromProse(secrets: Secrets, text: string): void {
  const learnLines = (field: string, lines: string[]): void => {
    for (const line of lines.map(each => each.trim())) {
      const [name, value] = fieldsIn(line)[0] ?? ['', line]
      if (!value.startsWith('{{')) learnDatum(secrets, field, name, value)
    }
  }
  for (const [, field = '', fields = ''] of text.matchAll(DATA_IN_LINE))
    learnLines(field, fields.replace(/\\+"/g, '"').replaceAll('":', '": ').split(','))
  const lines = text.split('\n')
  for (const { field, start, end } of dataBlocksIn(lines)) learnLines(field, lines.slice(start, end))
}

/** Which lines of a text lie under a Secret's `data` or `stringData`, in YAML's block style. */
export function dataBlocksIn(lines: string[]): { field: string; start: number; end: number }[] {
  // Blank lines, comments and a template's tags belong to whatever they stand in.
  const depthOf = (line: string): number => (/^\s*($|#|\{[{%])/.test(line) ? Infinity : line.search(/\S/))
  const reach = (from: number, step: number, column: number): number => {
    let at = from
    while (at in lines && depthOf(lines[at] ?? '') >= column && !lines[at]?.startsWith('---')) at += step
    return at
  }
  return lines.flatMap((line, at) => {
    const [, margin = '', field] = /^([ -]*)(data|stringData):\s*$/.exec(line) ?? []
    if (!field) return []
    const column = margin.length
    const object = lines.slice(Math.max(0, reach(at, -1, column)), reach(at + 1, 1, column))
    const isSecret = object.some(each => /^[ -]*$/.test(each.slice(0, column)) && IS_SECRET.test(each.slice(column)))
    return isSecret ? [{ field, start: at + 1, end: reach(at + 1, 1, column + 1) }] : []
  })
}
