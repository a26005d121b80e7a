import { createHash, randomBytes } from 'node:crypto'
import MersenneTwister from 'mersenne-twister'
import { Float, isInteger, type Value } from '../../values/value.js'
import { wrongType } from '../convert.js'

/** Python's `random.Random(seed)`, draw for draw. With no seed it draws from the system's secure source. */
export class Random {
  private readonly word: () => number

  constructor(seed: Value = null) {
    const twister = seed === null ? undefined : new MersenneTwister(seedWords(seed))
    this.word = () => twister?.random_int() ?? randomBytes(4).readUInt32LE()
  }

  /** An integer from zero up to the limit, exclusive. */
  below(limit: bigint): bigint {
    const size = limit.toString(2).length
    for (;;) {
      let drawn = 0n
      for (let at = 0; at < size; at += 32) drawn |= BigInt(this.word() >>> Math.max(0, 32 - size + at)) << BigInt(at)
      if (drawn < limit) return drawn
    }
  }

  choice<T>(items: T[]): T | undefined {
    return items.length ? items[Number(this.below(BigInt(items.length)))] : undefined
  }

  shuffled(items: Value[]): Value[] {
    const result = [...items]
    for (let last = result.length - 1; last > 0; last--) {
      const other = Number(this.below(BigInt(last + 1)))
      ;[result[last], result[other]] = [result[other] ?? null, result[last] ?? null]
    }
    return result
  }
}

function seedWords(seed: Value): number[] {
  const hex = seedDigits(seed).replace(/^[-0]+/, '') || '0'
  const words = hex.padStart(Math.ceil(hex.length / 8) * 8, '0').match(/.{8}/g) ?? []
  return words.map(word => parseInt(word, 16)).reverse()
}

/** Python's `hash()` of a float: its exact value modulo 2^61 - 1, where halving is a rotation of the bits. */
function floatHash(value: number): bigint {
  let [whole, halvings] = [Math.abs(value), 0]
  for (; !Number.isInteger(whole); halvings++) whole *= 2
  const hash = (BigInt(whole) << BigInt(61 - (halvings % 61))) % (2n ** 61n - 1n)
  return BigInt.asUintN(64, value >= 0 ? hash : hash === 1n ? -2n : -hash)
}

function seedDigits(seed: Value): string {
  if (seed instanceof Float && Number.isFinite(seed.value)) return floatHash(seed.value).toString(16)
  if (typeof seed === 'string')
    return Buffer.from(seed).toString('hex') + createHash('sha512').update(seed).digest('hex')
  return isInteger(seed) || typeof seed === 'boolean'
    ? BigInt(seed).toString(16)
    : wrongType(seed, 'text or a number as the seed')
}
