import { floatText } from '../values/text.js'

/** A float in Python's `f`, `e` or `g` form. */
export function formatFloat(value: number, type: string, precision: number): string {
  if (!Number.isFinite(value)) return floatText(value)
  if (type === 'f') return toFixed(value, precision)
  const digits = Math.min(type === 'e' ? precision : Math.max(precision, 1) - 1, 100)
  const [mantissa = '', exponent = ''] = value.toExponential(digits).split('e')
  const power = Number(exponent)
  const suffix = `e${power < 0 ? '-' : '+'}${String(Math.abs(power)).padStart(2, '0')}`
  if (type === 'e') return mantissa + suffix
  const trim = (text: string): string => (text.includes('.') ? text.replace(/\.?0*$/, '') : text)
  return power < -4 || power > digits ? trim(mantissa) + suffix : trim(toFixed(value, digits - power))
}

/** JavaScript rounds an exact tie away from zero, and Python to the even digit. */
export function toFixed(value: number, places: number): string {
  if (Math.abs(value) >= 1e21) return `${BigInt(value)}${places ? '.' : ''}${'0'.repeat(places)}`
  if (places >= 100) return value.toFixed(100) + '0'.repeat(places - 100)
  const exact = value.toFixed(100)
  const cut = exact.indexOf('.') + 1 + places
  const truncated = exact.slice(0, cut).replace(/\.$/, '')
  return /^50*$/.test(exact.slice(cut)) && /[02468]$/.test(truncated) ? truncated : value.toFixed(places)
}
