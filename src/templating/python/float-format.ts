import { floatText } from '../../values/text.js'

/** A float in Python's `f`, `e` or `g` form. The alternate form keeps the point, and `g`'s final zeros. */
export function formatFloat(value: number, type: string, precision: number, alternate = false): string {
  if (!Number.isFinite(value)) return floatText(value)
  if (Object.is(value, -0)) return `-${formatFloat(0, type, precision, alternate)}`
  const finish = (text: string): string => {
    if (!text.includes('.')) return alternate ? `${text}.` : text
    return type === 'g' && !alternate ? text.replace(/\.?0*$/, '') : text
  }
  if (type === 'f') return finish(toFixed(value, precision))
  const digits = Math.min(type === 'e' ? precision : Math.max(precision, 1) - 1, 99)
  const [exact = '', exactPower = ''] = value.toExponential(100).split('e')
  const tie = evenTie(exact, digits)
  const [mantissa = '', exponent = ''] = tie ? [tie, exactPower] : value.toExponential(digits).split('e')
  const power = Number(exponent)
  if (type === 'g' && power >= -4 && power <= digits) return finish(toFixed(value, digits - power))
  return `${finish(mantissa)}e${power < 0 ? '-' : '+'}${String(Math.abs(power)).padStart(2, '0')}`
}

export function toFixed(value: number, places: number): string {
  if (!Number.isFinite(value)) return floatText(value)
  if (Math.abs(value) >= 1e21) return `${BigInt(value)}${places ? '.' : ''}${'0'.repeat(places)}`
  if (places >= 100) return value.toFixed(100) + '0'.repeat(places - 100)
  return evenTie(value.toFixed(100), places) ?? value.toFixed(places)
}

/** JavaScript rounds an exact tie away from zero, and Python to the even digit. Gives Python's where they differ. */
function evenTie(exact: string, places: number): string | undefined {
  const cut = exact.indexOf('.') + 1 + places
  const truncated = exact.slice(0, cut).replace(/\.$/, '')
  return /^50*$/.test(exact.slice(cut)) && /[02468]$/.test(truncated) ? truncated : undefined
}
