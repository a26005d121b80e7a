import { Float, Opaque, type Value } from '../../values/value.js'
import { builtin } from '../callable.js'

const DAY = 86_400e6

/** Python's `timedelta`: what subtracting two times gives. */
export class TimeDelta extends Opaque {
  readonly typeName = 'timedelta'

  constructor(readonly micros: number) {
    super()
  }

  private get parts(): { days: number; seconds: number; microseconds: number } {
    const days = Math.floor(this.micros / DAY)
    const rest = this.micros - days * DAY
    return { days, seconds: Math.floor(rest / 1e6), microseconds: rest % 1e6 }
  }

  override get isEmpty(): boolean {
    return this.micros === 0
  }

  override repr(): string {
    const given = Object.entries(this.parts).filter(([, size]) => size !== 0)
    return `datetime.timedelta(${given.map(part => part.join('=')).join(', ') || 0})`
  }

  override attribute(name: string): Value | undefined {
    if (name === 'total_seconds') return builtin('', () => new Float(this.micros / 1e6))
    return new Map(Object.entries(this.parts)).get(name)
  }

  override toString(): string {
    const { days, seconds, microseconds } = this.parts
    const clock = new Date(seconds * 1000).toISOString().slice(11, 19).replace(/^0/, '')
    const fraction = microseconds ? `.${String(microseconds).padStart(6, '0')}` : ''
    return `${days ? `${days} day${Math.abs(days) === 1 ? '' : 's'}, ` : ''}${clock}${fraction}`
  }
}
