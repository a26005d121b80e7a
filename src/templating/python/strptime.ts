import { DateTime } from '../../values/datetime.js'
import { InputError } from '../../values/input-error.js'

const MONTHS = 'january february march april may june july august september october november december'.split(' ')
const DAYS = 'monday tuesday wednesday thursday friday saturday sunday'.split(' ')
const short = (names: string[]): string[] => names.map(name => name.slice(0, 3))

const FIELDS = new Map(
  Object.entries({
    Y: '\\d{4}',
    y: '\\d\\d',
    m: '1[0-2]|0?[1-9]',
    d: '3[01]|[12]\\d|[0 ]?[1-9]',
    j: '36[0-6]|3[0-5]\\d|[0-2]?\\d?\\d',
    H: '2[0-3]|[01 ]?\\d',
    I: '1[0-2]|[0 ]?[1-9]',
    M: '[0-5]?\\d',
    S: '6[01]|[0-5]?\\d',
    f: '\\d{1,6}',
    p: 'am|pm',
    z: '[-+]\\d\\d:?[0-5]\\d|z',
    Z: 'utc|gmt',
    B: MONTHS.join('|'),
    b: short(MONTHS).join('|'),
    A: DAYS.join('|'),
    a: short(DAYS).join('|'),
    w: '[0-6]',
    u: '[1-7]',
  }),
)

const SPELLED_OUT = new Map(
  Object.entries({
    c: '%a %b %d %H:%M:%S %Y',
    e: '%d',
    h: '%b',
    k: '%H',
    l: '%I',
    r: '%I:%M:%S %p',
    R: '%H:%M',
    T: '%H:%M:%S',
    x: '%m/%d/%y',
    X: '%H:%M:%S',
  }),
)

const patternFor = (format: string): string =>
  format.replace(/%[-_0^]?(.?)|(\s+)|[^\w]/gs, (whole, letter?: string, space?: string) => {
    if (letter === undefined) return space ? '\\s+' : `\\${whole}`
    if (letter === '%') return '%'
    const [field, spelled] = [FIELDS.get(letter), SPELLED_OUT.get(letter)]
    if (field) return `(?<${letter}>${field})`
    if (spelled) return patternFor(spelled)
    throw new InputError(`the directive ${whole} is not supported in a format to read.`)
  })

/** Python's `datetime.strptime`. d3's parser takes 31 February, and drops microseconds and the time zone. */
export function strptime(text: string, format: string): DateTime {
  const match = new RegExp(`^${patternFor(format)}$`, 'i').exec(text)
  if (!match) throw new InputError(`the time '${text}' does not match the format '${format}'.`)
  const { Y, y, m = 1, d = 1, j, H = 0, I, M = 0, S = 0, f = '', p, z, B, b = B } = match.groups ?? {}
  const year = y ? Number(y) + (Number(y) < 69 ? 2000 : 1900) : (Y ?? 1900)
  const month = b ? short(MONTHS).indexOf(b.slice(0, 3).toLowerCase()) + 1 : m
  const hour = I ? (Number(I) % 12) + (p?.toLowerCase() === 'pm' ? 12 : 0) : H
  const micros = DateTime.microsOf([year, ...(j ? [1, 1] : [month, d]), hour, M, S, f.padEnd(6, '0')].map(Number))
  if (micros === undefined || Number(year) === 0) throw new InputError(`there is no such time as '${text}'.`)
  return new DateTime(micros + (Number(j ?? 1) - 1) * 86_400e6, z === undefined ? undefined : DateTime.offsetOf(z))
}
