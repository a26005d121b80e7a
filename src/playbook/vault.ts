import { createCipheriv, createHmac, pbkdf2Sync, randomBytes, timingSafeEqual } from 'node:crypto'
import { InputError } from '../values/input-error.js'
import { matchesIn } from '../values/pieces.js'

const HEADER = /^\s*\$ANSIBLE_VAULT;(1\.[12]);(\w+)(?:;(.*))?/

export const isVault = (text: string): boolean => HEADER.test(text)

/** Ansible's vault format: AES-256-CTR with an HMAC, keyed by PBKDF2, and written as hex twice over. */
function keysFor(password: string, salt: Buffer): { crypt: (data: Buffer) => Buffer; sign: (data: Buffer) => Buffer } {
  const keys = pbkdf2Sync(password, salt, 10_000, 80, 'sha256')
  return {
    crypt: data => createCipheriv('aes-256-ctr', keys.subarray(0, 32), keys.subarray(64)).update(data),
    sign: data => createHmac('sha256', keys.subarray(32, 64)).update(data).digest(),
  }
}

/** Decrypts a vault with the first password that fits. */
export function decryptVault(text: string, passwords: string[]): Buffer {
  const [header = '', , cipher] = HEADER.exec(text) ?? []
  const rows = matchesIn(text.slice(header.length), /\S+/g, ([row]) => row)
  const body = Buffer.from(rows.join(''), 'hex').toString('latin1')
  const [salt, signature, encrypted] = body.split('\n', 3).map(part => Buffer.from(part, 'hex'))
  if (cipher !== 'AES256' || !salt || signature?.length !== 32 || !encrypted) {
    throw new InputError('This vault is damaged. Encrypt the value again with ansible-vault.')
  }
  if (passwords.length === 0) {
    throw new InputError('This is a vault, and no password was given. Use --vault-password-file or --ask-vault-pass.')
  }
  for (const password of passwords) {
    const { crypt, sign } = keysFor(password, salt)
    if (!timingSafeEqual(sign(encrypted), signature)) continue
    const padded = crypt(encrypted)
    return padded.subarray(0, padded.length - (padded.at(-1) ?? 0))
  }
  throw new InputError('Decryption failed: no vault password that was given opens this vault.')
}

export function encryptVault(plain: Buffer, password: string, label?: string, salt: Buffer = randomBytes(32)): string {
  const { crypt, sign } = keysFor(password, salt)
  const padding = 16 - (plain.length % 16)
  const encrypted = crypt(Buffer.concat([plain, Buffer.alloc(padding, padding)]))
  const lines = [salt, sign(encrypted), encrypted].map(part => part.toString('hex'))
  const body = Buffer.from(lines.join('\n')).toString('hex')
  return `$ANSIBLE_VAULT;${label ? `1.2;AES256;${label}` : '1.1;AES256'}\n${body.replace(/.{1,80}/g, '$&\n')}`
}
