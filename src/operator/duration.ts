import { InputError } from '../values/input-error.js'

const UNIT_MS: Record<string, number> = {
  ns: 1e-6,
  us: 1e-3,
  µs: 1e-3,
  μs: 1e-3,
  ms: 1,
  s: 1000,
  m: 60_000,
  h: 3_600_000,
}
const PART = /(\d+\.?\d*|\.\d+)(ns|[uµμm]?s|m|h)/g

/** A duration as Go writes it, in milliseconds. A negative one is 0. */
export function parseDuration(text: string, what: string): number {
  const body = text.replace(/^[-+]/, '')
  if (body !== '0' && (!body || body.replace(PART, '')))
    throw new InputError(`${what} is '${text}', which is no duration. Write one such as 30s, 5m or 1h30m.`)
  const parts = Array.from(body.matchAll(PART), ([, count, unit = '']) => Number(count) * (UNIT_MS[unit] ?? 0))
  return text.startsWith('-') ? 0 : parts.reduce((sum, each) => sum + each, 0)
}
