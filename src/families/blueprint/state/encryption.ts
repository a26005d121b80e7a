import { createCipheriv, createDecipheriv, createHmac, scryptSync } from 'node:crypto'
import mapValues from 'lodash/mapValues.js'
import memoize from 'lodash/memoize.js'
import pick from 'lodash/pick.js'
import type { VaultAccess } from '../../../module/define.js'
import { InputError } from '../../../values/input-error.js'
import { canonicalJson, listAt, parseJson, stringifyJson, type Json, type JsonObject } from '../../../values/json.js'
import { scalarsIn } from '../../../values/members.js'
import { SCRYPT, VAULTED_VERSION, withValues, type Stored, type Vaulted } from './format.js'
import { SecretReferences, mapScalars, referencesIn } from './secret-references.js'

const PLACE = /^\xabvault:(\d+)\xbb$/
const [NONCE, TAG] = [12, 16]

/**
 * Encrypts the values of a state file that hold a secret of the inputs. A reference to the input would not do: an input
 * may change or go, and its former value still says what to take out.
 */
export class StateEncryption {
  private readonly passwords: string[]
  private readonly secretInputs: string[]
  private readonly finder: SecretReferences
  /** They stay encrypted after their input has changed. */
  private former = new Set<Json>()

  constructor(
    private readonly inputs: JsonObject,
    vault: VaultAccess | undefined,
  ) {
    this.passwords = [...new Set(vault?.passwords)].sort()
    const parts = mapValues(inputs, input => [...scalarsIn(input)].flatMap(([, text]) => vault?.secretsIn(text) ?? []))
    this.secretInputs = Object.keys(parts).filter(name => parts[name]?.length)
    this.finder = new SecretReferences(parts)
  }

  decryptValues(stored: Stored, file: string): Stored {
    const { vault, salt } = stored
    if (!vault) return stored
    const byPasswords = (): Buffer | undefined => {
      let data: Buffer | undefined = Buffer.from(vault.by_passwords, 'base64')
      for (let layer = 0; data && layer < vault.passwords; layer++) data = this.decrypt(data, this.passwords, salt)
      return data
    }
    const plain =
      byPasswords() ?? this.decrypt(Buffer.from(vault.by_inputs ?? '', 'base64'), [this.textOf(vault.inputs)], salt)
    if (!plain)
      throw new InputError(
        `${file} holds values from a vault. For one run, also give the vault passwords that it was written with.`,
      )
    const values = listAt(parseJson(plain.toString()))
    this.former = new Set(values)
    return withScalars(stored, scalar => values[Number(PLACE.exec(String(scalar))?.[1])] ?? scalar)
  }

  encryptValues(stored: Stored): Stored {
    if (this.passwords.length === 0) return stored
    const isOfInputs = (scalar: Json): boolean => referencesIn(this.finder.substitute(scalar)).length > 0
    const values: Json[] = []
    const encrypted = withScalars(stored, scalar => {
      if (!this.former.has(scalar) && !isOfInputs(scalar)) return scalar
      if (!values.includes(scalar)) values.push(scalar)
      return `\xabvault:${values.indexOf(scalar)}\xbb`
    })
    if (values.length === 0) return stored
    const under = (passwords: string[]): string =>
      passwords
        .reduce<Buffer>(
          (data, each) => encrypt(data, this.keyOf(stored.salt, each)),
          Buffer.from(stringifyJson(values)),
        )
        .toString('base64')
    const vault: Vaulted = {
      // All of them: nothing says which vault a value is from.
      passwords: this.passwords.length,
      by_passwords: under(this.passwords),
      inputs: this.secretInputs,
      // So a vault can be given another password. Today's inputs must not open a former one's value.
      by_inputs: values.every(isOfInputs) ? under([this.textOf(this.secretInputs)]) : undefined,
    }
    return { ...encrypted, version: VAULTED_VERSION, vault }
  }

  private textOf(names: string[]): string {
    // As paths, so that a dot in a name is taken literally.
    const paths = names.map(name => [name])
    return canonicalJson(pick(this.inputs, paths))
  }

  /** Salted otherwise than the digests, which are in the file for all to read. */
  private readonly keyOf = memoize(
    (salt: string, password: string): Buffer => scryptSync(password, `key ${salt}`, 32, SCRYPT),
    (salt, password) => `${salt} ${password}`,
  )

  private decrypt(data: Buffer, passwords: string[], salt: string): Buffer | undefined {
    for (const password of data.length > NONCE + TAG ? passwords : []) {
      const cipher = createDecipheriv('aes-256-gcm', this.keyOf(salt, password), data.subarray(0, NONCE))
      cipher.setAuthTag(data.subarray(-TAG))
      try {
        return Buffer.concat([cipher.update(data.subarray(NONCE, -TAG)), cipher.final()])
      } catch {
        // It is another password's.
      }
    }
    return undefined
  }
}

/** The nonce derives from the content, so that a rerun leaves the file as it is. */
function encrypt(data: Buffer, key: Buffer): Buffer {
  const nonce = createHmac('sha256', key).update(data).digest().subarray(0, NONCE)
  const cipher = createCipheriv('aes-256-gcm', key, nonce)
  return Buffer.concat([nonce, cipher.update(data), cipher.final(), cipher.getAuthTag()])
}

const withScalars = (stored: Stored, change: (scalar: string | number | bigint) => Json): Stored => ({
  ...stored,
  instances: mapValues(stored.instances, record => withValues(record, value => mapScalars(value, change))),
})
