import { isUtf8 } from 'node:buffer'
import { loginsIn } from '../../machine/http/url-login.js'
import { InputError } from '../../values/input-error.js'
import { isObject, type Json } from '../../values/json.js'
import { membersOf, memberOf, scalarsIn } from '../../values/members.js'
import { readManifests } from '../../yaml/manifest.js'
import { isOrdinaryWord, type Secrets } from './secrets.js'

/** A shorter part of a secret is too likely to be ordinary text as well. */
const SHORTEST_LINE = 12
const SHORTEST_FRAGMENT = 8
const CREDENTIAL =
  /(pass(word|wd|phrase)?|pwd?|token|credentials?|auth|(api|access|private|secret|license)[-_]?key|(^|client|app|api|jwt|shared|session|cookie|webhook|auth)[-_]?secret)$/i
const MAY_BE_CREDENTIAL = /pass|pw|secret|token|key|credential|auth/i
const TASK_LISTS = /^(|(pre_|post_)?tasks|handlers|block|rescue|always)$/
const PEM_ARMOUR = /^-----.*-----$/
const FIELD = /^(?:- +|export +)?["']?([\w.-]+)["']?[ \t]*(?:=|:(?=\s|$))[ \t]*(.*?)[,;]?$/
const PAIR = /(?<![\w.-])([\w.-]+)=("[^"]*"|'[^']*'|[^\s"']+)/g
const JINJA = /\{\{.*?\}\}|\{%.*?%\}|\{#.*?#\}/s

/** The mappings and lists in a YAML or JSON text. Undefined for any other text. */
export function structuresIn(text: string): Json[] | undefined {
  try {
    const documents = readManifests(text, 'text')
    const isStructure = (each: Json): boolean =>
      Array.isArray(each) || (isObject(each) && !Object.keys(each).some(key => /[\s=]/.test(key)))
    return documents.length && documents.every(isStructure) ? documents : undefined
  } catch (error) {
    if (error instanceof InputError) return undefined
    throw error
  }
}

/** One secret, and those parts of it that a playbook may take out and use alone. */
export function learnText(secrets: Secrets, text: string, name = 'password'): void {
  secrets.add(text, MAY_BE_CREDENTIAL.test(name) ? 'credential' : 'value')
  for (const { secret, password } of loginsIn(text))
    if (password) for (const each of [secret, password]) secrets.add(each)
  if (/^\s*[[{]/.test(text)) learnCredentials(secrets, structuresIn(text))
  // A key is often indented into a file or split into stdout_lines, and may have its line breaks spelt out.
  const lines = linesOf(text.includes('-----\\n') ? text.replaceAll('\\n', '\n') : text)
  for (const line of lines) {
    for (const [key, value] of fieldsIn(line)) if (CREDENTIAL.test(key)) secrets.add(value)
    if (lines.length > 1 && isDistinctive(line)) secrets.add(line, 'value')
  }
}

/** Learns every text and number in a value, except those that identify an object or a task. */
export function learnValues(secrets: Secrets, value: unknown, name = ''): void {
  const members = membersOf(value)
  if (members.length === 0) for (const [, text] of scalarsIn(value)) learnTemplate(secrets, text, name)
  const isManifest = memberOf(value, 'apiVersion') && memberOf(value, 'kind')
  for (const [key, member] of members) {
    if (key === 'name' && TASK_LISTS.test(name) && typeof member === 'string' && member.includes(' ')) continue
    if (isManifest && key === 'metadata') learnValues(secrets, memberOf(member, 'annotations'))
    else if (!isManifest || !['apiVersion', 'kind'].includes(key)) learnValues(secrets, member, key || name)
  }
}

/** Only the members that are named like a credential. */
export function learnCredentials(secrets: Secrets, value: unknown): void {
  for (const [name, text] of scalarsIn(value)) if (CREDENTIAL.test(name)) learnText(secrets, text, name)
}

/** A vault's content. Who reads it, and as what, is not known here: YAML, JSON, INI, NAME=value lines or a template. */
export function learnVault(secrets: Secrets, content: Buffer): void {
  if (!isUtf8(content)) return secrets.add(content.toString('base64'))
  const text = content.toString()
  const structures = structuresIn(text)
  if (structures) {
    secrets.add(text)
    for (const line of linesOf(text)) if (line.startsWith('#') && isDistinctive(line)) secrets.add(line, 'value')
    return learnValues(secrets, structures)
  }
  learnText(secrets, text)
  for (const line of linesOf(text)) {
    if (JINJA.test(line)) learnTemplate(secrets, line, '')
    for (const [name, value] of fieldsIn(line))
      if (!['apiVersion', 'kind'].includes(name)) learnTemplate(secrets, value, name)
  }
}

/** What is written around `{{ }}` reaches the output as it is. A domain, a path or a scheme there is no secret. */
function learnTemplate(secrets: Secrets, text: string, name: string): void {
  learnText(secrets, text, name)
  if (!JINJA.test(text)) return
  for (const fragment of text.split(JINJA).flatMap(linesOf))
    if (fragment.length >= SHORTEST_FRAGMENT && !/^[./]|^\w+:\/\/$|^[\w.-]+ ?[:=] ?["']?$/.test(fragment))
      learnText(secrets, fragment, name)
}

const linesOf = (text: string): string[] => text.split('\n').flatMap(line => line.trim() || [])

/** The `name: value` that a line is, and each `name=value` in it. */
export function fieldsIn(line: string): [name: string, value: string][] {
  const whole = FIELD.exec(line)
  return [...(whole ? [whole] : []), ...line.matchAll(PAIR)].map(([, name = '', value = '']) => [
    name,
    value.replace(/^(["'])(.*)\1$/, '$2'),
  ])
}

/** Whether a line is unusual enough to mask. Any other file may have `enabled: true` too. */
function isDistinctive(line: string): boolean {
  if (line.length < SHORTEST_LINE || PEM_ARMOUR.test(line)) return false
  const [, name, value] = FIELD.exec(line) ?? []
  // The last line of a key in base64 ends in `=`.
  if (value === undefined || /^[\w+/]+==?$/.test(line)) return true
  return name !== 'apiVersion' && value.length > 3 && !isOrdinaryWord(value)
}
