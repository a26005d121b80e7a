import { escapeNonAscii, unicodeEscape } from '../values/json-writer.js'

/** A shorter part of a secret, such as a line, is too likely to be ordinary text as well. */
const SHORTEST_PART = 12
const PEM_ARMOUR = /^-----.*-----$/

/** The texts that give a secret away: itself, its lines, and what playbooks' usual filters make of it. */
export function formsOf(secret: string): string[] {
  const text = secret.trim()
  const json = JSON.stringify(text).slice(1, -1)
  const url = text.replace(/[^\w.~/-]/gu, character =>
    Buffer.from(character).toString('hex').toUpperCase().replace(/../g, '%$&'),
  )
  // A key is often indented into a file, or split into stdout_lines.
  const lines = text.split('\n').flatMap(line => (PEM_ARMOUR.test(line.trim()) ? [] : line.trim()))
  return [
    text,
    Buffer.from(secret).toString('base64'),
    json,
    escapeNonAscii(json),
    // As Go writes JSON, in helm's and the server's errors.
    json.replace(/[<>&]/g, unicodeEscape),
    url,
    url.replaceAll('/', '%2F'),
    // Quoted for a shell, for YAML and by Python.
    text.replaceAll("'", `'"'"'`),
    text.replaceAll("'", "''"),
    text.replace(/['\\]/g, '\\$&'),
    ...lines.filter(line => line.length >= SHORTEST_PART),
    ...insideBase64(text).filter(part => part.length >= SHORTEST_PART / 2),
  ]
}

/** In a longer text, as in `user:password`, it is encoded in one of three ways. The ends depend on its neighbours. */
function insideBase64(text: string): string[] {
  return [0, 1, 2].map(offset => {
    const bytes = Buffer.from(' '.repeat(offset) + text)
    return bytes.toString('base64').slice(Math.ceil((offset * 4) / 3), Math.floor((bytes.length * 4) / 3))
  })
}
