import { createCipheriv, createHmac, pbkdf2Sync, randomBytes, timingSafeEqual } from 'node:crypto'
import { InputError } from '../values/input-error.js'
import { matchesIn } from '../values/pieces.js'

const HEADER = /^\s*\$ANSIBLE_VAULT;(1\.[12]);(\w+)(?:;(.*))?/

export interface VaultSecret {
  label: string
  /** The password as Ansible takes it. */
  bytes: Buffer
  /** As its owner sees it, without a byte order mark or a script's stray spaces. This is tried too. */
  text: string
  /** Whether it may be tried on a vault of this label. By default it may on any. */
  opens?: (label: string | undefined) => boolean
}

export const isVault = (text: string): boolean => HEADER.test(text)

/** Ansible's vault format: AES-256-CTR with an HMAC, keyed by PBKDF2, and written as hex twice over. */
function keysFor(
  password: string | Buffer,
  salt: Buffer,
): { crypt: (data: Buffer) => Buffer; sign: (data: Buffer) => Buffer } {
  const keys = pbkdf2Sync(password, salt, 10_000, 80, 'sha256')
  return {
    crypt: data => createCipheriv('aes-256-ctr', keys.subarray(0, 32), keys.subarray(64)).update(data),
    sign: data => createHmac('sha256', keys.subarray(32, 64)).update(data).digest(),
  }
}

/** Decrypts a vault with the first password that fits. */
export function decryptVault(text: string, passwords: string[]): Buffer {
  const secrets = passwords.map(password => ({ label: 'default', bytes: Buffer.from(password), text: password }))
  return openVault(text, secrets).plain
}

export interface OpenedVault {
  plain: Buffer
  /** The one in its header. */
  label: string | undefined
  password: Buffer
}

export function openVault(text: string, secrets: VaultSecret[]): OpenedVault {
  const [header = '', , cipher, named] = HEADER.exec(text) ?? []
  const rows = matchesIn(text.slice(header.length), /\S+/g, ([row]) => row)
  const body = Buffer.from(rows.join(''), 'hex').toString('latin1')
  const [salt, signature, encrypted] = body.split('\n', 3).map(part => Buffer.from(part, 'hex'))
  if (cipher !== 'AES256' || !salt || signature?.length !== 32 || !encrypted) {
    throw new InputError("This vault is damaged. Restore it, or encrypt the value again with 'trueup vault'.")
  }
  if (secrets.length === 0) {
    throw new InputError('This is a vault, and no password was given. Use --vault-password-file or --ask-vault-pass.')
  }
  const label = named?.trim() || undefined
  const allowed = secrets.filter(secret => secret.opens?.(label) ?? true)
  for (const password of allowed.flatMap(readingsOf)) {
    const { crypt, sign } = keysFor(password, salt)
    if (!timingSafeEqual(sign(encrypted), signature)) continue
    const padded = crypt(encrypted)
    return { plain: padded.subarray(0, padded.length - (padded.at(-1) ?? 0)), label, password }
  }
  const advice = allowed.length < secrets.length ? ' With vault_id_match, only those of its own label are tried.' : ''
  throw new InputError(`Decryption failed: no vault password that was given opens this vault.${advice}`)
}

const readingsOf = ({ bytes, text }: VaultSecret): Buffer[] =>
  bytes.equals(Buffer.from(text)) ? [bytes] : [bytes, Buffer.from(text)]

export function encryptVault(
  plain: Buffer,
  password: string | Buffer,
  label?: string,
  salt: Buffer = randomBytes(32),
): string {
  const { crypt, sign } = keysFor(password, salt)
  const padding = 16 - (plain.length % 16)
  const encrypted = crypt(Buffer.concat([plain, Buffer.alloc(padding, padding)]))
  const lines = [salt, sign(encrypted), encrypted].map(part => part.toString('hex'))
  const body = Buffer.from(lines.join('\n')).toString('hex')
  return `$ANSIBLE_VAULT;${label ? `1.2;AES256;${label}` : '1.1;AES256'}\n${body.replace(/.{1,80}/g, '$&\n')}`
}
