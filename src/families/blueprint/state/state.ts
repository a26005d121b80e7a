import { randomBytes, scrypt } from 'node:crypto'
import mapValues from 'lodash/mapValues.js'
import memoize from 'lodash/memoize.js'
import type { ModuleContext } from '../../../module/define.js'
import { InputError } from '../../../values/input-error.js'
import { canonicalJson, isObject, stringifyJson, type Json } from '../../../values/json.js'
import type { StateEncryption } from './encryption.js'
import { SCRYPT, VERSION, readStored, withValues, type InstanceRecord, type Stored } from './format.js'
import { referencesIn, type SecretReferences } from './secret-references.js'

/** The state file. `records` holds real values; in the file, secrets are replaced by references. */
export class State {
  readonly records = new Map<string, InstanceRecord>()
  /** As the file was found. */
  readonly stored: Stored | undefined
  private readonly salt: string
  private written: string
  private writing: Promise<void> = Promise.resolve()

  constructor(
    readonly file: string,
    private readonly name: string,
    private readonly references: SecretReferences,
    private readonly encryption: StateEncryption,
    private readonly ctx: ModuleContext,
  ) {
    const found = readStored(file, name, ctx.files)
    this.stored = found && encryption.decryptValues(found, file)
    this.salt = this.stored?.salt ?? randomBytes(16).toString('base64')
    this.written = canonicalJson(found)
  }

  readonly digest: (text: string) => Promise<string> = memoize(
    (text: string): Promise<string> =>
      new Promise((resolve, reject) =>
        scrypt(text, this.salt, 16, SCRYPT, (error, key) => (error ? reject(error) : resolve(key.toString('base64')))),
      ),
  )

  /** The secrets that are needed to uninstall all other instances, and that are not given. */
  missingSecrets(staying: Set<string>): string[] {
    const leaving = Object.entries(this.stored?.instances ?? {}).filter(([id]) => !staying.has(id))
    return this.references.missingIn(leaving.map(([, record]) => record))
  }

  /** Fills `records`, leaving out what depends on a secret that has changed or is missing. */
  async open(staying: Set<string>): Promise<void> {
    const locators = Object.entries(this.stored?.locators ?? {})
    const digests = await Promise.all(locators.map(([reference]) => this.digest(this.references.textOf(reference))))
    const moved = locators.filter(([, digest], index) => digest !== digests[index]).map(([reference]) => reference)

    for (const [id, record] of Object.entries(this.stored?.instances ?? {})) {
      // With another value, the same words would name somebody else's resource.
      const resources = record.resources.filter(({ where, status }) => {
        const reference = referencesIn(where).find(each => moved.includes(each))
        if (!reference || status !== 'owned') return !reference
        const change = `The secret '${reference}' has changed since it said where a resource of ${id} is.`
        if (!staying.has(id)) throw new InputError(`${change} Give its former value to take that resource out.`)
        this.ctx.warn(`${change} What was made under the former value is left as it is.`)
        return false
      })
      const kept = Object.entries(record.runtime_properties).filter(entry => {
        const [secret] = this.references.missingIn(entry as Json[])
        if (secret)
          this.ctx.warn(`${id} forgets its runtime property '${entry[0]}', which held the secret '${secret}'.`)
        return !secret
      })
      const usable = { ...record, resources, runtime_properties: Object.fromEntries(kept) }
      this.records.set(
        id,
        withValues(usable, value => this.references.restore(value)),
      )
    }
  }

  /** Writes the file if it would differ, and removes it once nothing is installed. */
  save(): Promise<void> {
    const write = (): Promise<void> => this.write()
    return (this.writing = this.writing.then(write, write))
  }

  private async write(): Promise<void> {
    const { files } = this.ctx
    if (files.checkMode) return
    if (this.records.size === 0) {
      if (this.written !== canonicalJson(undefined)) files.remove(this.file)
      this.written = canonicalJson(undefined)
      return
    }
    const instances = mapValues(Object.fromEntries(this.records), record =>
      withValues(record, value => this.references.substitute(value)),
    )
    const used = new Set(referencesIn(Object.values(instances).map(({ resources }) => resources)))
    const locators = await Promise.all(
      Array.from(used, async each => [each, await this.digest(this.references.textOf(each))] as const),
    )
    const stored = this.encryption.encryptValues({
      version: VERSION,
      name: this.name,
      salt: this.salt,
      locators: Object.fromEntries(locators),
      instances,
    })
    const text = canonicalJson(stored)
    if (text === this.written && (files.stat(this.file)?.mode ?? 0) % 0o1000 === 0o600) return
    await files.replace(this.file, Buffer.from(`${indented(stored, 3)}\n`), { mode: 0o600 })
    this.written = text
  }
}

/** A line for each field, down to `depth`. JSON.stringify would refuse a large integer. */
function indented(value: Json, depth: number, margin = ''): string {
  const entries = isObject(value) && depth ? Object.entries(value).filter(([, item]) => item !== undefined) : []
  if (entries.length === 0) return stringifyJson(value)
  const inner = `${margin}  `
  const lines = entries.map(
    ([key, item]) => `${inner}${JSON.stringify(key)}: ${indented(item ?? null, depth - 1, inner)}`,
  )
  return `{\n${lines.join(',\n')}\n${margin}}`
}
