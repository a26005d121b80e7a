import escapeRegExp from 'lodash/escapeRegExp.js'
import { isObject, type Json } from '../values/json.js'

export const MASK = '********'

/** Masking a value shorter than this would garble ordinary words, and give the value away by doing so. */
const SHORTEST_SECRET = 4

/** The values that a run must not show. */
export class Secrets {
  private readonly forms = new Set<string>()
  private pattern: RegExp | undefined

  add(secret: string): void {
    const text = secret.trim()
    if (text.length < SHORTEST_SECRET || this.forms.has(text)) return
    this.forms.add(text).add(Buffer.from(secret).toString('base64')).add(JSON.stringify(text).slice(1, -1))
    this.pattern = undefined
  }

  mask(text: string): string {
    if (this.forms.size === 0) return text
    this.pattern ??= new RegExp(
      [...this.forms]
        .sort((a, b) => b.length - a.length)
        .map(form => escapeRegExp(form))
        .join('|'),
      'g',
    )
    return text.replace(this.pattern, MASK)
  }

  maskJson(value: Json): Json {
    if (this.forms.size === 0) return value
    if (typeof value === 'string') return this.mask(value)
    if (Array.isArray(value)) return value.map(item => this.maskJson(item))
    if (!isObject(value)) return value
    return Object.fromEntries(
      Object.entries(value).flatMap(([key, item]) => (item === undefined ? [] : [[key, this.maskJson(item)]])),
    )
  }
}
