import escapeRegExp from 'lodash/escapeRegExp.js'
import { asResourceName, insideBase64 } from '../../../module/secrets/encodings.js'
import { dig, isObject, parseJson, stringifyJson, type Json, type JsonObject } from '../../../values/json.js'
import { tryParseJson } from '../../../values/try-parse-json.js'

/** A shorter text is replaced only where it is a whole value: inside others it would match by chance. */
const SHORTEST_PART = 4
/** A word of a secret that is this long, such as the body of a key, is a secret by itself. */
const SHORTEST_WORD = 12
// « and » are escaped, as one character beyond ASCII doubles the size of the bundle in memory.
const REFERENCE = /\xab(?:secret:([^\xab\xbb]*))?\xbb/g

const ENCODINGS: Record<string, (text: string) => string> = {
  '': text => text,
  '|trim': text => text.trim(),
  '|json': text => JSON.stringify(text).slice(1, -1),
  '|url': text => encodeURIComponent(text.toWellFormed()),
  '|hex': text => Buffer.from(text).toString('hex'),
  '|base64': text => Buffer.from(text).toString('base64'),
  // What `echo "$SECRET" | base64` gives.
  '|line64': text => Buffer.from(`${text}\n`).toString('base64'),
  '|lower': text => text.toLowerCase(),
  '|upper': text => text.toUpperCase(),
  '|name': asResourceName,
  '|base64-0': text => insideBase64(text, 0),
  '|base64-1': text => insideBase64(text, 1),
  '|base64-2': text => insideBase64(text, 2),
}

/** The mapping or list in a secret that is JSON text; any other value as it is. */
export const structureOf = (value: Json): Json =>
  typeof value === 'string' && /^\s*[[{]/.test(value) ? tryParseJson(value, value) : value

/** Puts references, such as «secret:db_password|base64», in place of the values of secrets, and back. */
export class SecretReferences {
  private readonly texts = new Map<string, string>()
  private readonly references = new Map<string, string>()
  private readonly pattern: RegExp

  constructor(private readonly secrets: JsonObject) {
    for (const [name, value] of Object.entries(secrets)) this.learn(encodeURIComponent(name), value ?? null)
    const parts = this.forms.filter(text => text.length >= SHORTEST_PART).sort((a, b) => b.length - a.length)
    this.pattern = new RegExp([...parts.map(text => escapeRegExp(text)), '«'].join('|'), 'g')
  }

  /** Every encoding of every secret. */
  get forms(): string[] {
    return [...this.references.keys()]
  }

  substitute(value: Json): Json {
    return mapScalars(value, scalar => {
      const whole = this.references.get(String(scalar))
      if (typeof scalar !== 'string') return whole ? `«secret:${whole}|number»` : scalar
      if (whole) return `«secret:${whole}»`
      return scalar.replace(this.pattern, text => (text === '«' ? '«»' : `«secret:${this.references.get(text)}»`))
    })
  }

  /** A reference gives the secret's present value, or nothing if it is not given. */
  restore(value: Json): Json {
    return mapScalars(value, scalar => {
      if (typeof scalar !== 'string') return scalar
      const text = scalar.replace(REFERENCE, (_, reference?: string) => (reference ? this.textOf(reference) : '«'))
      return scalar.endsWith('|number»') &&
        scalar.startsWith('«secret:') &&
        /^-?(0|[1-9]\d*)(\.\d+)?(e[-+]\d+)?$/.test(text)
        ? parseJson(text)
        : text
    })
  }

  textOf(reference: string): string {
    const plain = reference.replace(/\|number$/, '')
    // A key that replaces another may have fewer words.
    return this.texts.get(plain) ?? ''
  }

  /** The secrets that a stored value refers to and that are not given. */
  missingIn(stored: Json | undefined): string[] {
    const names = referencesIn(stored).map(reference => decodeURIComponent(reference.replace(/[/|].*/, '')))
    return [...new Set(names)].filter(name => (dig(this.secrets, name) ?? null) === null)
  }

  private learn(reference: string, value: Json): void {
    if (value === null || typeof value === 'boolean') return
    const structure = structureOf(value)
    if (typeof value !== 'object') {
      const text = String(value)
      for (const [suffix, encode] of Object.entries(ENCODINGS)) this.add(reference + suffix, encode(text), text)
      for (const [index, word] of text.split(/\s+/).entries())
        this.add(`${reference}|word${index + 1}`, word, word.length >= SHORTEST_WORD && structure === value ? word : '')
    }
    if (typeof structure === 'object' && structure)
      for (const [key, item] of Object.entries(structure))
        this.learn(`${reference}/${encodeURIComponent(key)}`, item ?? null)
  }

  /** Nothing is looked for where `source` is blank. */
  private add(reference: string, text: string, source: string): void {
    this.texts.set(reference, text)
    const isWorthIt = reference.includes('|')
      ? Math.min(source.trim().length, text.length) >= SHORTEST_PART
      : source.trim() !== ''
    if (isWorthIt && !this.references.has(text)) this.references.set(text, reference)
  }
}

export const referencesIn = (stored: Json | undefined): string[] =>
  [...stringifyJson(stored).matchAll(REFERENCE)].flatMap(([, reference]) => reference ?? [])

/** Keys too: a script may use a secret as one. */
export function mapScalars(value: Json, change: (scalar: string | number | bigint) => Json): Json {
  if (value === null || typeof value === 'boolean') return value
  if (Array.isArray(value)) return value.map(item => mapScalars(item, change))
  if (!isObject(value)) return change(value)
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, item]) =>
      item === undefined ? [] : [[change(key), mapScalars(item, change)]],
    ),
  ) as JsonObject
}
