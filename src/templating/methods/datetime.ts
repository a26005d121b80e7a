import { DateTime } from '../../values/datetime.js'
import { InputError } from '../../values/input-error.js'
import { Float, tuple, type Value } from '../../values/value.js'
import type { Awaitable } from '../awaitable.js'
import { builtin, type Library } from '../callable.js'
import { asInteger, asString, choose, wrongType } from '../convert.js'
import type { Callable } from '../engine.js'

const ofTime = (signature: string, run: (time: DateTime, ...values: Value[]) => Awaitable<Value>): Callable =>
  builtin(`self, ${signature}`, (self, ...values) =>
    self instanceof DateTime ? run(self, ...values) : wrongType(self, 'a time'),
  )

const format = async (time: DateTime, pattern: Value): Promise<string> =>
  (await import('../python/strftime.js')).strftime(time, asString(pattern))

/** How much of `HH:MM:SS.ffffff` each `timespec` keeps. */
const CLOCK_LENGTHS = new Map(Object.entries({ hours: 2, minutes: 5, seconds: 8, milliseconds: 12, microseconds: 15 }))

export const DATETIME_METHODS: Library = {
  strftime: ofTime('format', format),
  ctime: ofTime('', time => format(time, '%c')),
  isoformat: ofTime('sep=, timespec=', async (time, separator = 'T', precision = 'auto') => {
    if (precision === 'auto') return time.iso(asString(separator))
    const clock = (await format(time, '%T.%f')).slice(0, choose(CLOCK_LENGTHS, precision, 'timespec'))
    return time.iso().slice(0, 10) + asString(separator) + clock + time.zone(':')
  }),
  timestamp: ofTime('', time => new Float(time.instant / 1e6)),
  weekday: ofTime('', time => (time.wallClock.getUTCDay() + 6) % 7),
  isoweekday: ofTime('', time => time.wallClock.getUTCDay() || 7),
  isocalendar: ofTime('', async time => tuple((await format(time, '%G %V %u')).split(' ').map(Number))),
  toordinal: ofTime('', time => Math.floor(time.micros / 86_400e6) + 719_163),
  date: ofTime('', time => new DateTime(Math.floor(time.micros / 86_400e6) * 86_400e6, undefined, 'date')),
  time: ofTime('', time => format(time, time.microsecond ? '%T.%f' : '%T')),
  replace: ofTime([...DateTime.FIELDS, 'tzinfo'].map(name => `${name}=`).join(), (time, ...given) => {
    const micros = DateTime.microsOf(time.parts.map((part, n) => asInteger(given[n] ?? part)))
    if (micros === undefined) throw new InputError('there is no such date or time.')
    const zone = given[DateTime.FIELDS.length]
    if (zone !== undefined && zone !== null) wrongType(zone, 'none as tzinfo')
    return new DateTime(micros, zone === null ? undefined : time.offset, time.typeName)
  }),
}
