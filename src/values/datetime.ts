import { Opaque } from './value.js'

const pad = (value: number, width = 2): string => String(value).padStart(width, '0')

/** Python's `date` and `datetime`. */
export class DateTime extends Opaque {
  static readonly FIELDS = ['year', 'month', 'day', 'hour', 'minute', 'second', 'microsecond']

  constructor(
    /** The time on the wall clock, in microseconds since 1970. */
    readonly micros: number,
    /** Minutes east of UTC; a naive time has none. */
    readonly offset?: number,
    readonly typeName: 'date' | 'datetime' = 'datetime',
  ) {
    super()
  }

  /** Microseconds for year, month, day, hour, minute, second and microsecond; undefined if there is no such time. */
  static microsOf(parts: number[]): number | undefined {
    const [year = 1900, month = 1, day = 1, hour = 0, minute = 0, second = 0, micro = 0] = parts
    const date = new Date(Date.UTC(2000, 0, 1, hour, minute, second))
    date.setUTCFullYear(year, month - 1, day)
    const exists = date.getUTCMonth() === month - 1 && date.getUTCDate() === day && hour < 24 && minute < 60
    return exists && second < 60 ? date.getTime() * 1000 + micro : undefined
  }

  /** Minutes east of UTC for `Z`, `+2`, `+0200` or `+02:00`. */
  static offsetOf(zone: string): number {
    const [, sign, hours = '0', minutes = '0'] = /^([-+])(\d\d?):?(\d\d)?$/.exec(zone) ?? []
    const size = Number(hours) * 60 + Number(minutes)
    return sign === '-' ? -size : size
  }

  /** Read it with the UTC getters. */
  get wallClock(): Date {
    return new Date(Math.floor(this.micros / 1000))
  }

  get microsecond(): number {
    return ((this.micros % 1e6) + 1e6) % 1e6
  }

  /** Microseconds since 1970 in UTC. A naive time is taken as local. */
  get instant(): number {
    if (this.offset !== undefined) return this.micros - this.offset * 60e6
    return new Date(this.wallClock.toISOString().slice(0, 19)).getTime() * 1000 + this.microsecond
  }

  /** In the order of `FIELDS`. */
  get parts(): number[] {
    return [...this.wallClock.toISOString().split(/\D/, 6).map(Number), this.microsecond]
  }

  override attribute(name: string): number | undefined {
    const index = DateTime.FIELDS.indexOf(name)
    return this.typeName === 'date' && index > 2 ? undefined : this.parts[index]
  }

  zone(separator: string): string {
    if (this.offset === undefined) return ''
    const size = Math.abs(this.offset)
    return `${this.offset < 0 ? '-' : '+'}${pad(Math.floor(size / 60))}${separator}${pad(size % 60)}`
  }

  iso(separator = 'T'): string {
    const text = this.wallClock.toISOString()
    if (this.typeName === 'date') return text.slice(0, 10)
    const fraction = this.microsecond ? `.${pad(this.microsecond, 6)}` : ''
    return `${text.slice(0, 10)}${separator}${text.slice(11, 19)}${fraction}${this.zone(':')}`
  }

  override plain(): string {
    return this.iso()
  }

  override repr(): string {
    const { parts, offset } = this
    const shown = parts.slice(0, this.typeName === 'date' ? 3 : Math.max(5, parts.findLastIndex(Boolean) + 1))
    const span = `${Number(offset) < 0 ? 'days=-1, ' : ''}seconds=${((Number(offset) + 1440) % 1440) * 60}`
    const zone =
      offset === undefined ? [] : [`tzinfo=datetime.timezone${offset ? `(datetime.timedelta(${span}))` : '.utc'}`]
    return `datetime.${this.typeName}(${[...shown, ...zone].join(', ')})`
  }

  override toString(): string {
    return this.iso(' ')
  }
}

/** Python's `datetime.now()`. */
export function localNow(): DateTime {
  const micros = Math.round((performance.timeOrigin + performance.now()) * 1000)
  return new DateTime(micros - new Date().getTimezoneOffset() * 60e6)
}
