import { InputError } from '../../values/input-error.js'
import { decodeEscapes } from '../../values/python/escapes.js'

export interface Word {
  text: string
  start: number
  /** Set for a word of the form `key=value`. */
  key?: string
  value?: string
}

/** Each part of the key is matched inside a lookahead, which is never tried again: else `{{a}}{{b}}…` takes exponential time. */
const PAIR = /^((?:(?=([^=\\"'\s{]+|\{\{.*?\}\}+))\2)+)=([^]*)$/
const JINJA_CLOSERS: Record<string, string> = { '{{': '}}', '{%': '%}', '{#': '#}' }

/** Splits Ansible's shorthand at white space that lies outside quotes and outside `{{ }}`. */
export function splitWords(text: string): Word[] {
  const words: Word[] = []
  for (let start = 0; start < text.length; start++) {
    if (/\s/.test(text.charAt(start))) continue
    const end = wordEnd(text, start)
    const word = text.slice(start, end)
    const [, key, , value] = PAIR.exec(word) ?? []
    // Ansible leaves `\1` alone here, for a regular expression's sake.
    words.push({ text: word, start, key, value: value && unquote(decodeEscapes(value, { octal: false })) })
    start = end
  }
  return words
}

export const firstWord = (text: string): string => text.slice(0, wordEnd(text, 0))

function wordEnd(text: string, start: number): number {
  let quote = ''
  let at = start
  for (; at < text.length && (quote || !/\s/.test(text.charAt(at))); at++) {
    const char = text.charAt(at)
    const closer = JINJA_CLOSERS[text.slice(at, at + 2)]
    // Quotes inside a tag are the tag's own, even where they are of the same sort as those around it.
    const end = closer ? jinjaEnd(text, at, closer) : undefined
    if (end !== undefined) at = end
    else if (closer && !quote) throw new InputError(`A ${text.slice(at, at + 2)} in these arguments is never closed.`)
    else if (char === '\\' && /["']/.test(text.charAt(at + 1))) at++
    else if (char === quote) quote = ''
    else if (!quote && (char === '"' || char === "'")) quote = char
  }
  if (quote) throw new InputError('A quote in these arguments is never closed.')
  return at
}

/** The position of the last character of a Jinja tag, if it is closed. */
function jinjaEnd(text: string, start: number, closer: string): number | undefined {
  const parts = closer === '}}' ? /'[^']*'|"[^"]*"|[{}]/g : closer === '%}' ? /%\}/g : /#\}/g
  parts.lastIndex = start
  let depth = 0
  for (let part = parts.exec(text); part; part = parts.exec(text)) {
    if (part[0] === '{') depth++
    else if (part[0] === closer || (part[0] === '}' && --depth === 0)) return parts.lastIndex - 1
  }
  return undefined
}

const unquote = (text: string): string => (/^(["'])[^]*\1$/.test(text) ? text.slice(1, -1) : text)
