import { isUtf8 } from 'node:buffer'
import path from 'node:path'
import { supervised } from '../machine/cleanup-on-kill.js'
import { expandPath } from '../machine/files/expand-path.js'
import { decodeText, readFile } from '../machine/files/text-file.js'
import { readStandardInput } from '../machine/prompt.js'
import { InputError } from '../values/input-error.js'
import { isExecutable, isFolder } from './paths.js'
import type { RunOptions } from './run/state.js'
import type { Settings } from './settings/settings.js'
import { isVault, openVault, type VaultSecret } from './vault.js'

/** The source that `--ask-vault-pass` stands for. Its prompt names no label, and programs wait for that very text. */
export const PLAIN_PROMPT = 'prompt_ask_vault_pass'

export interface PasswordReading extends Pick<RunOptions, 'ask' | 'env' | 'signal' | 'settings'> {
  warn: (message: string) => void
  /** It will encrypt, so a typed password is asked for twice. */
  isNew?: boolean
}

/** Adds those of the settings to the ids that were given, in the order in which Ansible takes them. */
export function allVaultIds(given: string[], { config }: Settings, asks = false): string[] {
  const file = config.get('DEFAULT_VAULT_PASSWORD_FILE')
  return [
    ...config.get('DEFAULT_VAULT_IDENTITY_LIST'),
    ...given,
    ...(file ? [`@${file}`] : []),
    ...(asks || config.get('DEFAULT_ASK_VAULT_PASS') ? [PLAIN_PROMPT] : []),
  ]
}

/**
 * Each id is `[label@]source`, where the source is a file, a script that prints the password, or `prompt`.
 * A file that cannot be read is only a warning if another can: a team lists passwords that not everyone has.
 */
export async function readVaultSecrets(ids: string[], reading: PasswordReading): Promise<VaultSecret[]> {
  const { config } = reading.settings
  const usual = config.get('DEFAULT_VAULT_IDENTITY')
  const secrets: VaultSecret[] = []
  const failures: InputError[] = []
  for (const id of ids) {
    const [, named, source = id] = /^([^/@]*)@(.+)$/s.exec(id) ?? []
    const label = named || usual
    const isTyped = source === 'prompt' || source === PLAIN_PROMPT
    try {
      const password = await (isTyped ? askFor(source, label, reading) : read(source, label, secrets, reading))
      if (!password.bytes.length) throw new InputError(`The vault password from ${source} is empty.`)
      const opens = (wanted = usual): boolean => wanted === label || !config.get('DEFAULT_VAULT_ID_MATCH')
      secrets.push({ ...password, label, opens })
    } catch (error) {
      if (isTyped || reading.signal.aborted || !(error instanceof InputError)) throw error
      failures.push(error)
    }
  }
  const fatal = secrets.length ? undefined : failures.pop()
  for (const { message } of failures) reading.warn(message)
  if (fatal) throw fatal
  return secrets
}

type Password = Pick<VaultSecret, 'bytes' | 'text'>

async function askFor(source: string, label: string, { ask, signal, isNew }: PasswordReading): Promise<Password> {
  const name = source === PLAIN_PROMPT ? 'Vault password' : `vault password (${label})`
  const answer = async (prompt: string): Promise<Password> => {
    const typed = Buffer.from((await ask(prompt, { hidden: true, fromPipe: true, signal })) ?? '')
    const password = passwordIn(typed, stripped(typed, SPACE))
    if (password.bytes.length) return password
    throw new InputError('The vault password is empty. Type one, or give --vault-password-file.')
  }
  if (!isNew) return answer(`V${name.slice(1)}: `)
  const first = await answer(`New ${name}: `)
  const second = await answer(`Confirm ${source === PLAIN_PROMPT ? 'New' : 'new'} ${name}: `)
  if (!first.bytes.equals(second.bytes)) throw new InputError('The passwords do not match. Try again.')
  return first
}

async function read(source: string, label: string, known: VaultSecret[], reading: PasswordReading): Promise<Password> {
  const file = expandPath(source, reading.env)
  if (isFolder(file)) throw new InputError(`The vault password file ${file} is a folder. Name a file or a script.`)
  if (isExecutable(file)) {
    const output = await runScript(file, /-client(\.\w+)?$/.test(file) ? ['--vault-id', label] : [], reading)
    return passwordIn(output, stripped(output, LINE_ENDS))
  }
  const content = readFile(file)
  if (!isVault(content.toString('utf8', 0, 64))) return passwordIn(content, stripped(content, SPACE))
  try {
    const { plain } = openVault(content.toString(), known)
    return passwordIn(plain, stripped(plain, LINE_ENDS))
  } catch (error) {
    if (!(error instanceof InputError)) throw error
    throw new InputError(`The vault password file ${file} is itself a vault. Give its password first. ${error.message}`)
  }
}

/** The password of a connection or of `become`: from a file, a script, or with `-` standard input. */
export async function readPasswordFile(file: string, options: Pick<RunOptions, 'env' | 'signal'>): Promise<string> {
  const content = isExecutable(file)
    ? stripped(await runScript(file, [], options), LINE_ENDS)
    : stripped(file === '-' ? await readStandardInput(options.signal) : readFile(file), SPACE)
  if (!content.length) throw new InputError(`The password from ${file} is empty.`)
  return content.toString()
}

async function runScript(
  file: string,
  args: string[],
  { env, signal }: Pick<RunOptions, 'env' | 'signal'>,
): Promise<Buffer> {
  const { execa } = await import('execa')
  const run = await supervised(() =>
    execa(path.resolve(file), args, {
      env,
      reject: false,
      stdin: 'inherit',
      stderr: 'inherit',
      encoding: 'buffer',
      cancelSignal: signal,
    }),
  )
  signal.throwIfAborted()
  if (!run.failed) return Buffer.from(run.stdout)
  throw new InputError(`The password script ${file} failed. If it is a plain file, run chmod -x on it.`)
}

const SPACE = Buffer.from(' \t\n\r\v\f')
const LINE_ENDS = Buffer.from('\r\n')

function stripped(content: Buffer, unwanted: Buffer): Buffer {
  const isKept = (byte: number): boolean => !unwanted.includes(byte)
  return content.subarray(Math.max(0, content.findIndex(isKept)), content.findLastIndex(isKept) + 1)
}

function passwordIn(content: Buffer, bytes: Buffer): Password {
  const isText = isUtf8(content) || /^(fffe|feff)/.test(content.toString('hex', 0, 2))
  const text = isText ? decodeText(content, 'the vault password').trim() : bytes.toString('latin1')
  // A byte order mark alone is no password.
  return { bytes: text ? bytes : Buffer.alloc(0), text }
}
