import { createHash, randomBytes } from 'node:crypto'
import MersenneTwister from 'mersenne-twister'
import { isInteger, type Value } from '../values/value.js'
import { wrongType } from './convert.js'

/** Python's `random.Random(seed)`, draw for draw. With no seed it draws from the system's secure source. */
export class Random {
  private readonly word: () => number

  constructor(seed: Value = null) {
    const twister = seed === null ? undefined : new MersenneTwister(seedWords(seed))
    this.word = () => twister?.random_int() ?? randomBytes(4).readUInt32LE()
  }

  /** An integer from zero up to, and without, the limit. */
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

function seedDigits(seed: Value): string {
  if (typeof seed === 'string')
    return Buffer.from(seed).toString('hex') + createHash('sha512').update(seed).digest('hex')
  return isInteger(seed) || typeof seed === 'boolean'
    ? BigInt(seed).toString(16)
    : wrongType(seed, 'text or an integer as the seed')
}
