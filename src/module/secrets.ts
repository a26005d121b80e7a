import { isObject, type Json } from '../values/json.js'
import { formsOf } from './secret-forms.js'

export const MASK = '********'

/** Masking a value shorter than this would garble ordinary words, and give the value away by doing so. */
const SHORTEST_SECRET = 4

/** The values that a run must not show. */
export class Secrets {
  private readonly known = new Set<string>()
  /** By their first characters. A pattern would not do: V8 refuses one that holds a long secret. */
  private readonly forms = new Map<string, string[]>()

  add(secret: string): void {
    if (secret.trim().length < SHORTEST_SECRET || this.known.has(secret)) return
    this.known.add(secret)
    for (const form of new Set(formsOf(secret))) {
      const start = form.slice(0, SHORTEST_SECRET)
      if (!this.forms.get(start)?.push(form)) this.forms.set(start, [form])
    }
  }

  /** Secrets that overlap become one mask. */
  mask(text: string): string {
    if (this.forms.size === 0) return text
    let [masked, hiddenUpTo] = ['', 0]
    for (let at = 0; at <= text.length - SHORTEST_SECRET; at++)
      for (const form of this.forms.get(text.slice(at, at + SHORTEST_SECRET)) ?? []) {
        if (at + form.length <= hiddenUpTo || !text.startsWith(form, at)) continue
        if (at >= hiddenUpTo) masked += text.slice(hiddenUpTo, at) + MASK
        hiddenUpTo = at + form.length
      }
    return masked + text.slice(hiddenUpTo)
  }

  /** A plain word is spared: it is far more likely the name of a field, which readers of a result rely on. */
  maskKey(key: string): string {
    return /^[a-z_]*$/.test(key) ? key : this.mask(key)
  }

  maskJson(value: Json): Json {
    if (this.forms.size === 0) return value
    if (typeof value === 'string') return this.mask(value)
    if (Array.isArray(value)) return value.map(item => this.maskJson(item))
    if (!isObject(value)) return value
    return Object.fromEntries(
      Object.entries(value).flatMap(([key, item]) =>
        item === undefined ? [] : [[this.maskKey(key), this.maskJson(item)]],
      ),
    )
  }
}
