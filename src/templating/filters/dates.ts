import { DateTime } from '../../values/datetime.js'
import { InputError } from '../../values/input-error.js'
import { repr } from '../../values/text.js'
import { builtin, type Library } from '../callable.js'
import { asString, truthy } from '../convert.js'
import { readFloat } from '../python/number-reading.js'

/** Each English locale knows only its own region's abbreviations, and gives `GMT+2` for the rest. */
function localZoneName(date: Date): string | undefined {
  const nameIn = (locale: string): string | undefined =>
    new Intl.DateTimeFormat(locale, { timeZoneName: 'short' }).formatToParts(date).at(-1)?.value
  return ['en-US', 'en-GB', 'en-IN', 'en-AU', 'en-ZA'].map(nameIn).find(name => !/\d/.test(name ?? ''))
}

export const DATE_FILTERS: Library = {
  to_datetime: builtin('string, format=', async (text, format = '%Y-%m-%d %H:%M:%S') =>
    (await import('../python/strptime.js')).strptime(asString(text), asString(format)),
  ),
  strftime: builtin('string_format, second=, utc=', async (format, second = null, utc = false) => {
    const date = second === null ? new Date() : new Date(Math.floor(readFloat(second) ?? NaN) * 1000)
    if (Number.isNaN(date.getTime())) throw new InputError(`${repr(second)} is not a number of seconds since 1970.`)
    const offset = truthy(utc) ? 0 : -date.getTimezoneOffset()
    const zoneName = truthy(utc) ? 'GMT' : asString(format).includes('Z') ? localZoneName(date) : undefined
    const { strftime } = await import('../python/strftime.js')
    // This is the C library's strftime, which knows no microseconds.
    const pattern = asString(format).replace(/%./g, directive => (directive === '%f' ? '%%f' : directive))
    return strftime(new DateTime(date.getTime() * 1000 + offset * 60e6, offset), pattern, zoneName)
  }),
}
