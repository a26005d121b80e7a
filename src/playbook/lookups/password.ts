import { randomBytes } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { expandPath } from '../../machine/files/expand-path.js'
import { makeFolders } from '../../machine/files/make-folders.js'
import { decodeText } from '../../machine/files/text-file.js'
import { asString } from '../../templating/convert.js'
import { Random } from '../../templating/python/random.js'
import { InputError, errorCode, reasonOf } from '../../values/input-error.js'
import { checkSize } from '../../values/limits.js'
import { toText } from '../../values/text.js'
import { dictOf } from '../../values/value.js'
import { ALPHABETS, DIGITS, LETTERS, pick } from './alphabets.js'
import type { Lookup, LookupContext } from './define.js'
import { readOptions, splitTerm, type Options } from './options.js'

const OPTIONS = {
  length: { type: 'int', default: 20 },
  chars: { type: 'value', default: ['ascii_letters', 'digits', '.,:-_'] as string[] },
  encrypt: { type: 'str' },
  ident: { type: 'str' },
  seed: { type: 'str' },
} as const

type PasswordOptions = Options<typeof OPTIONS>

export const password: Lookup = async (terms, given, context, engine) => {
  const passwords = []
  for (const term of terms.map(asString)) {
    // The first word is the file's, even if it has an equals sign in it.
    const [first = '', ...more] = term.split(' ')
    const { subject, options } = splitTerm(more.join(' '), OPTIONS, given)
    const name = subject ? `${first} ${subject}` : first
    if (!name || !term.startsWith(name)) throw new InputError('Give the file first, and then only key=value options.')
    const file = path.resolve(context.cwd, expandPath(name, context.env))
    const checked = readOptions('password', OPTIONS, options, context, engine)
    const { plain, salt, ident } = readOrCreate(file, checked, context)
    context.markSecret(plain)
    const { encrypt } = checked
    const hash = encrypt
      ? await engine.apply('filter', 'password_hash', [plain, encrypt], dictOf({ salt, ident }))
      : null
    if (hash) context.markSecret(toText(hash))
    if (file === '/dev/null' || context.unstoredPasswords.has(file))
      engine.host.unknowns?.add([checked.seed ? null : plain, hash])
    passwords.push(hash ?? plain)
  }
  return passwords
}

/** Reads the file and adds what it lacks. It never waits, so hosts that run side by side get one password. */
function readOrCreate(file: string, options: PasswordOptions, context: LookupContext): Entry {
  const { checkMode, files, unstoredPasswords: unstored } = context
  const isKept = file !== '/dev/null'
  const stored = isKept && files.peek(file) ? decodeText(files.read(file), file).trimEnd() : undefined
  const wouldBe = unstored.get(file)
  const line = wouldBe?.startsWith(stored ?? '') ? wouldBe : stored
  const entry = complete(line === undefined ? { plain: generate(options) } : parse(line), options)
  const wanted = entry.salt
    ? `${entry.plain} salt=${entry.salt}${entry.ident ? ` ident=${entry.ident}` : ''}`
    : entry.plain
  if (!isKept || stored?.startsWith(wanted)) return entry
  if (checkMode) {
    // A password from a would-be file must not reach a task that really runs.
    if (stored === undefined || !files.isForecast(file)) unstored.set(file, wanted)
    // The real run will generate a different one.
    if (!options.seed) files.doubts.note('estimated')
    files.addToForecast(file, Buffer.from(`${wanted}\n`), { mode: 0o600 })
  } else if (store(file, wanted, stored === undefined)) unstored.delete(file)
  else return readOrCreate(file, options, context)
  return entry
}

interface Entry {
  plain: string
  salt?: string
  ident?: string
}

function parse(line: string): Entry {
  const [, plain = line, salt, ident] = /^(.*) salt=(.*?)(?: ident=(.*))?$/s.exec(line) ?? []
  return { plain, salt, ident }
}

function complete(entry: Entry, { encrypt, ident }: PasswordOptions): Entry {
  if (entry.ident && ident && entry.ident !== ident)
    throw new InputError(`The ident given (${ident}) does not match the stored one (${entry.ident}).`)
  if (!encrypt) return entry
  const isBcrypt = encrypt === 'bcrypt'
  const characters = [...`${LETTERS}${DIGITS}./`]
  const random = new Random()
  // bcrypt uses only two bits of its salt's last character.
  const salt = isBcrypt
    ? pick(characters, 21, random) + pick([...'.Oeu'], 1, random)
    : pick(characters, encrypt === 'md5_crypt' ? 8 : 16, random)
  return { ...entry, salt: entry.salt || salt, ident: entry.ident ?? ident ?? (isBcrypt ? '2b' : undefined) }
}

function generate({ length, chars, seed }: PasswordOptions): string {
  const text = toText(chars)
  const sets = Array.isArray(chars) ? chars.map(toText) : [text.includes(',,') ? ',' : '', ...text.split(',')]
  const characters = [
    ...sets
      .map(set => ALPHABETS.get(set) ?? set)
      .join('')
      .replace(/["']/g, ''),
  ]
  if (characters.length === 0) throw new InputError('chars leaves no character to choose from.')
  checkSize(length, 'items')
  return pick(characters, length, new Random(seed))
}

/** The file appears whole or not at all. False if another run made it first. */
function store(file: string, line: string, isNew: boolean): boolean {
  const staged = `${file}.${randomBytes(6).toString('hex')}`
  try {
    makeFolders(path.dirname(file), 0o700)
    fs.writeFileSync(staged, `${line}\n`, { flag: 'wx', mode: 0o600 })
    if (isNew) fs.linkSync(staged, file)
    else fs.renameSync(staged, fs.realpathSync(file))
    return true
  } catch (error) {
    if (errorCode(error) === 'EEXIST' && fs.existsSync(file)) return false
    throw new InputError(`Cannot write ${file}: ${reasonOf(error)}.`)
  } finally {
    if (fs.existsSync(staged)) fs.rmSync(staged)
  }
}
