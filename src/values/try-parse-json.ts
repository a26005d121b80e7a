import { parseJson, type Json } from './json.js'

/** Gives `fallback` for text that is not JSON. */
export function tryParseJson<Fallback>(text: string, fallback: Fallback): Json | Fallback {
  try {
    return parseJson(text)
  } catch {
    return fallback
  }
}
