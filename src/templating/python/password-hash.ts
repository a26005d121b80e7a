import { createHash, randomInt } from 'node:crypto'
import { InputError } from '../../values/input-error.js'
import { choose } from '../convert.js'

export interface HashSettings {
  salt?: string
  saltSize?: number
  rounds?: number
  ident?: string
}

type Scheme = (password: string, settings: HashSettings) => string | Promise<string>

const DIGITS = './0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz'

function saltOf({ salt, saltSize }: HashSettings, longest: number): string {
  const length = within(salt?.length ?? saltSize ?? longest, 1, longest, "the salt's length")
  if (salt && /[^./\dA-Za-z]/.test(salt)) throw new InputError('the salt may hold only letters, digits, . and /.')
  return salt ?? Array.from({ length }, () => DIGITS[randomInt(64)]).join('')
}

function within(value: number, least: number, most: number, what: string): number {
  if (value < least || value > most) throw new InputError(`${what} must be from ${least} to ${most}.`)
  return value
}

const shaCrypt =
  (id: number, usualRounds: number): Scheme =>
  async (password, settings) => {
    const rounds = within(settings.rounds ?? usualRounds, 1000, 5_000_000, 'rounds')
    const { encrypt } = await import('unixcrypt')
    return encrypt(password, `$${id}$${rounds === 5000 ? '' : `rounds=${rounds}$`}${saltOf(settings, 16)}`)
  }

const bcrypt: Scheme = async (password, settings) => {
  const { ident = '2b', rounds = 12 } = settings
  const salt = saltOf(settings, 22)
  if (salt.length !== 22) throw new InputError('a bcrypt salt must have 22 characters.')
  if (!/^2[aby]$/.test(ident)) throw new InputError('ident must be one of 2a, 2b, 2y.')
  const { hash } = await import('bcryptjs')
  return hash(password, `$${ident}$${String(within(rounds, 4, 20, 'rounds')).padStart(2, '0')}$${salt}`)
}

/** The `$1$` scheme of FreeBSD and glibc. */
const md5Crypt: Scheme = (password, settings) => {
  const md5 = (...parts: (string | Buffer)[]): Buffer =>
    parts.reduce((hash, part) => hash.update(part), createHash('md5')).digest()
  const [secret, salt] = [Buffer.from(password), saltOf(settings, 8)]
  const lengthBits = secret.length ? [...secret.length.toString(2)].reverse() : []
  let hash = md5(
    secret,
    `$1$${salt}`,
    Buffer.alloc(secret.length, md5(secret, salt, secret)),
    ...lengthBits.map(bit => (bit === '1' ? '\0' : secret.subarray(0, 1))),
  )
  for (let n = 0; n < 1000; n++)
    hash = md5(n % 2 ? secret : hash, n % 3 ? salt : '', n % 7 ? secret : '', n % 2 ? hash : secret)
  const groups = [[0, 6, 12], [1, 7, 13], [2, 8, 14], [3, 9, 15], [4, 10, 5], [11]].map(indexes => {
    const bits = indexes.reduce((total, index) => total * 256 + hash.readUInt8(index), 0)
    return Array.from({ length: indexes.length + 1 }, (_, n) => DIGITS[(bits >> (6 * n)) & 63]).join('')
  })
  return `$1$${salt}$${groups.join('')}`
}

const [sha256, sha512] = [shaCrypt(5, 535_000), shaCrypt(6, 656_000)]
const SCHEMES = new Map(
  Object.entries({
    sha512,
    sha256,
    bcrypt,
    blowfish: bcrypt,
    md5: md5Crypt,
    sha512_crypt: sha512,
    sha256_crypt: sha256,
    md5_crypt: md5Crypt,
  }),
)

/** A crypt(3) hash, with the defaults that Ansible gives passlib. */
export async function hashPassword(password: string, scheme: string, settings: HashSettings = {}): Promise<string> {
  if (password.includes('\0') || password.length > 4096)
    throw new InputError('a password cannot hold a NUL or be longer than 4096 characters.')
  return choose(SCHEMES, scheme, 'the hash type')(password, settings)
}
