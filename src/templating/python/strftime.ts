import { utcFormat } from 'd3-time-format'
import type { DateTime } from '../../values/datetime.js'

/** The C library's directives that d3 lacks or reads otherwise, in d3's terms. */
const SPELLED_OUT = new Map(
  Object.entries({
    c: '%a %b %e %H:%M:%S %Y',
    D: '%m/%d/%y',
    F: '%Y-%m-%d',
    h: '%b',
    k: '%_H',
    l: '%_I',
    n: '\n',
    r: '%I:%M:%S %p',
    R: '%H:%M',
    t: '\t',
    T: '%H:%M:%S',
    x: '%m/%d/%y',
    X: '%H:%M:%S',
  }),
)

/** Python's `strftime` in the C locale, with GNU's flags. */
export function strftime(time: DateTime, format: string, zoneName?: string): string {
  const viaD3 = (pattern: string): string => utcFormat(pattern)(time.wallClock)
  const expand = (letter: string, padding: string): string | undefined => {
    if ('aAbBdegGHIjmMpSuUVwWyY%'.includes(letter)) return viaD3(`%${padding}${letter}`)
    if (letter === 'f') return String(time.microsecond).padStart(6, '0')
    if (letter === 's') return String(Math.floor(time.instant / 1e6))
    if (letter === 'z' || letter === ':z') return time.zone(letter.slice(0, -1))
    if (letter === 'Z') return zoneName ?? (time.offset === undefined ? '' : `UTC${time.offset ? time.zone(':') : ''}`)
    if (letter === 'C') return viaD3('%Y').slice(0, 2)
    if (letter === 'P') return viaD3('%p').toLowerCase()
    const pattern = SPELLED_OUT.get(letter)
    return pattern && viaD3(padding ? pattern.replace('_', padding) : pattern)
  }
  return format.replace(/%([-_0^]*)(\d{0,3})[EO]?(:z|.)/g, (whole, flags: string, width: string, letter: string) => {
    const padding = flags.replaceAll('^', '').slice(-1)
    const bare = expand(letter, padding) ?? whole
    const text = bare.padStart(Number(width), padding === '0' || (!padding && /^\d+$/.test(bare)) ? '0' : ' ')
    return flags.includes('^') ? text.toUpperCase() : text
  })
}
