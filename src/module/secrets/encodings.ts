import { escapeNonAscii, unicodeEscape } from '../../values/json-writer.js'

/** A shorter piece of base64, or of a name, is too likely to occur by chance. */
const SHORTEST_PART = 6
/** A longer text is no password that someone would put in a name or a header. */
const LONGEST_CONVERTED = 256
const ENTITIES: Record<string, string | undefined> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' }

/** The encodings of a secret that common filters produce, each of which must be masked too. */
export function encodingsOf(secret: string, isOrdinary: boolean): string[] {
  const text = secret.trim()
  const encoded = [
    base64(secret),
    ...[0, 1, 2].map(offset => insideBase64(text, offset)).filter(part => part.length >= SHORTEST_PART),
  ]
  if (isOrdinary) return encoded
  const json = inJson(text)
  const url = text.replace(/[^\w.~/-]/gu, character =>
    Buffer.from(character).toString('hex').toUpperCase().replace(/../g, '%$&'),
  )
  return [
    ...encoded,
    json,
    escapeNonAscii(json),
    // A JSON file in a ConfigMap, which an annotation repeats as JSON.
    inJson(json),
    inJson(escapeNonAscii(json)),
    // For XML or HTML, and for a pattern.
    text.replace(/[&<>'"]/g, character => ENTITIES[character] ?? `&#${character.charCodeAt(0)};`),
    text.replace(/[()[\]{}?*+|^$\\.&~#\s-]/g, '\\$&'),
    // As Go writes JSON, in helm's and the server's errors.
    json.replace(/[<>&]/g, unicodeEscape),
    url,
    url.replaceAll('/', '%2F'),
    url.replaceAll('/', '%2F').replaceAll('%20', '+'),
    // Quoted for a shell, for YAML and by Python.
    text.replaceAll("'", `'"'"'`),
    text.replaceAll("'", "''"),
    text.replace(/['\\]/g, '\\$&'),
    ...(text.length <= LONGEST_CONVERTED ? otherSpellings(text) : []),
  ]
}

/** As the name of a Compute resource. */
export const asResourceName = (text: string): string =>
  text
    .toLowerCase()
    .replaceAll('_', '-')
    .replace(/[^a-z\d-]/g, '')

const inJson = (text: string): string => JSON.stringify(text).slice(1, -1)
const base64 = (text: string): string => Buffer.from(text).toString('base64')

/** Letters alone are left out: `ClusterIP` or `@admin` would make a secret of an ordinary word. */
const otherSpellings = (text: string): string[] => [
  ...[text.toLowerCase(), text.toUpperCase(), asResourceName(text)].filter(
    form => form.length >= SHORTEST_PART && !/^([a-z]{0,13}|\d+)$/i.test(form),
  ),
  Buffer.from(text).toString('hex'),
  // A value that was base64 already, in a Secret's `data`.
  base64(base64(text)),
]

/** In a longer text, as in `user:password`, it is encoded in one of three ways. The ends depend on its neighbours. */
export function insideBase64(text: string, offset: number): string {
  const bytes = Buffer.from(' '.repeat(offset) + text)
  return bytes.toString('base64').slice(Math.ceil((offset * 4) / 3), Math.floor((bytes.length * 4) / 3))
}
