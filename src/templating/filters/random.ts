import { InputError } from '../../values/input-error.js'
import { integer, isDict, isInteger, type Value } from '../../values/value.js'
import { builtin, type Library } from '../callable.js'
import { asInteger, asList, asString, iterate, truthy } from '../convert.js'
import type { Random } from '../python/random.js'

const generator = async (seed: Value): Promise<Random> => new (await import('../python/random.js')).Random(seed)
const exact = (value: Value): bigint => BigInt(isInteger(value) ? value : asInteger(value))

function fromRange(random: Random, start: bigint, end: bigint, step: bigint): Value {
  const count = (end - start + step + (step > 0n ? -1n : 1n)) / step
  if (count <= 0n) throw new InputError(`the range from ${start} to ${end} is empty.`)
  return integer(start + step * random.below(count))
}

export const RANDOM_FILTERS: Library = {
  random: builtin('end, start=, step=, seed=', async (end, start = null, step = null, seed = null) => {
    const random = await generator(seed)
    if (isInteger(end)) return fromRange(random, exact(start || 0), exact(end), exact(step || 1))
    if (truthy(start) || truthy(step)) throw new InputError('start and step go only with an integer.')
    const chosen = random.choice(typeof end === 'string' ? iterate(end) : asList(end))
    if (chosen === undefined) throw new InputError('there is nothing to choose from.')
    return chosen
  }),
  shuffle: builtin('mylist, seed=', async (value, seed = null) => {
    if (!Array.isArray(value) && !isDict(value) && typeof value !== 'string') return value
    return (await generator(truthy(seed) ? seed : null)).shuffled(iterate(value))
  }),
  password_hash: builtin(
    'password, hashtype=, salt=, salt_size=, rounds=, ident=',
    async (password, scheme = 'sha512', salt = null, saltSize = null, rounds = null, ident = null) =>
      (await import('../python/password-hash.js')).hashPassword(asString(password), asString(scheme), {
        salt: salt ? asString(isInteger(salt) ? String(salt) : salt) : undefined,
        saltSize: saltSize ? asInteger(saltSize) : undefined,
        rounds: rounds ? asInteger(rounds) : undefined,
        ident: ident ? asString(ident) : undefined,
      }),
  ),
}
