import path from 'node:path'
import type { Files } from '../machine/files/files.js'
import { decodeText, readFile } from '../machine/files/text-file.js'
import { learnValues, learnVault } from '../module/secrets/learn-values.js'
import type { Secrets } from '../module/secrets/secrets.js'
import { InputError, lineAndColumn, type Location } from '../values/input-error.js'
import { membersOf } from '../values/members.js'
import { Template, isDict, looksLikeTemplate, typeName, type Dict, type Value } from '../values/value.js'
import { locationOf, readPlaybookYaml, type Trust } from '../yaml/playbook.js'
import { EXIT, FatalError, fatally } from './errors.js'
import { ParsedFiles } from './parsed-files.js'
import { isVault, openVault, type VaultSecret } from './vault.js'

/** Reads what the user wrote for this run. Text from here, and from nowhere else, may be a template. */
export class Sources {
  private readonly own = new ParsedFiles()
  private readonly decrypted = new Map<string, Buffer>()
  private readonly vaults = new Set<string>()
  /** The templates, lists and mappings of the vaults that were read as variables. */
  private readonly vaultValues = new WeakSet<object>()
  readonly passwords: string[]
  readonly vaultedValues = new Set<string>()
  private readonly trust: Trust = {
    authored: this.own.authored,
    unsafe: this.own.unsafe,
    decrypt: (encrypted, location) => {
      const text = this.open(encrypted, location).toString()
      this.vaultedValues.add(text)
      return text
    },
    onRepeatedKey: (key, location) => this.onRepeatedKey?.(key, location),
  }
  onRepeatedKey: Trust['onRepeatedKey']
  /** Is told of each file that comes with the playbook, as it is read. */
  onRead?: (file: string, content: Buffer) => void
  /** Is given the text of each YAML file before it is parsed. */
  onYaml?: (text: string) => void

  constructor(
    private readonly vaultSecrets: VaultSecret[],
    private readonly secrets: Secrets,
    /** What other runs may use too. */
    private readonly shared = new ParsedFiles(),
  ) {
    this.passwords = vaultSecrets.map(secret => secret.text)
  }

  /** A file's bytes, decrypted if they are a vault. */
  readonly decrypt = (content: Buffer, file: string): Buffer => {
    this.onRead?.(file, content)
    if (!isVault(content.toString('utf8', 0, 64))) return content
    this.vaults.add(path.resolve(file))
    return this.open(content.toString(), { file, text: '', offset: 0 })
  }

  /** What a vault's template renders to is as secret as the template. */
  readonly isVaulted = (template: Template): boolean => this.vaultValues.has(template)

  readonly readText = (file: string, files?: Pick<Files, 'read'>): string =>
    decodeText(this.decrypt(files ? files.read(file) : readFile(file), file), file)

  /** A file is read each time, since a task may have rewritten it; it is parsed again only if one has. */
  readYaml(file: string, files?: Pick<Files, 'read'>): Value {
    const text = fatally(EXIT.error, () => this.readText(file, files))
    const known = [this.own, this.shared].map(each => each.values.get(file)).find(each => each?.text === text)
    if (known) return known.value
    this.onYaml?.(text)
    const home = !this.isVaultFile(file) && this.shared.mayHold(file, text) ? this.shared : this.own
    const value = this.parseYaml(text, file, home)
    home.values.set(file, { text, value })
    return value
  }

  readVariables(file: string, files?: Pick<Files, 'read'>): Dict {
    return this.asVariables(this.readYaml(file, files) ?? new Map(), file)
  }

  /** A file of `vars_files`, which may also be a list of mappings. */
  readVariablesList(file: string, files?: Pick<Files, 'read'>): Dict[] {
    const value = this.readYaml(file, files) ?? []
    return (Array.isArray(value) ? value : [value]).map(each => this.asVariables(each, file, locationOf(value)))
  }

  parseYaml(text: string, origin: string, { authored, unsafe } = this.own): Value {
    return fatally(EXIT.unreadable, () => readPlaybookYaml(text, origin, { ...this.trust, authored, unsafe }))
  }

  /** Text that the user wrote outside YAML, such as the value of a `k=v` pair. */
  author(text: string, location?: Location): string | Template {
    if (looksLikeTemplate(text)) return new Template(text, location)
    this.trust.authored.add(text)
    return text
  }

  isAuthored(text: string): boolean {
    return this.shared.authored.has(text) || this.own.authored.has(text)
  }

  /** Whether the user wrote it only as `!unsafe`. */
  isMarkedUnsafe(text: string): boolean {
    return (this.shared.unsafe.has(text) || this.own.unsafe.has(text)) && !this.isAuthored(text)
  }

  /** Whether the file was read as a vault. */
  isVaultFile(file: string): boolean {
    return this.vaults.has(path.resolve(file))
  }

  /** Blanks a location's text if it is in a vault, on the command line or on a secret's line. */
  redact(location: Location | undefined): Location | undefined {
    if (!location) return undefined
    const [line = ''] = location.text.slice(location.offset - lineAndColumn(location).column + 1).split('\n', 1)
    const isPrivate =
      this.isVaultFile(location.file) || location.file.startsWith('--') || this.secrets.find(line).length > 0
    return isPrivate ? { ...location, text: location.text.replace(/./g, ' ') } : location
  }

  private asVariables(value: Value, file: string, around?: Location): Dict {
    if (!isDict(value)) {
      const location = locationOf(value) ?? around ?? { file, text: '', offset: 0 }
      throw new FatalError(`A file of variables must be a mapping, not a ${typeName(value)}.`, location)
    }
    if (this.isVaultFile(file)) this.keepValuesSecret(value)
    return value
  }

  private open(encrypted: string, location: Location): Buffer {
    const known = this.decrypted.get(encrypted)
    if (known) return known
    try {
      const { plain } = openVault(encrypted, this.vaultSecrets)
      learnVault(this.secrets, plain)
      this.decrypted.set(encrypted, plain)
      return plain
    } catch (error) {
      if (error instanceof InputError) error.location ??= location
      throw error
    }
  }

  /** Treats variables as a vault's are treated. */
  keepValuesSecret(value: unknown, name = ''): void {
    if (typeof value === 'object' && value) {
      if (this.vaultValues.has(value)) return
      this.vaultValues.add(value)
    }
    // Ansible reads some numbers otherwise than kubectl does.
    if (typeof value === 'number' || typeof value === 'string') learnValues(this.secrets, value, name)
    if (value instanceof Template) learnValues(this.secrets, value.text, name)
    for (const [key, member] of membersOf(value)) this.keepValuesSecret(member, key || name)
  }
}
