import path from 'node:path'
import { InputError } from '../../values/input-error.js'
import { withoutLogin } from '../http/url-login.js'
import type { Entry, OtherHost } from '../other-host.js'
import { Files } from './files.js'
import type { FileSettings } from './reader.js'
import { decodeText } from './text-file.js'

export const isUrl = (name: string): boolean => /^[a-z]+:\/\//i.test(name)

/** Another host's files. Modules read without waiting, so what they may read is fetched first. */
export class HostFiles extends Files {
  /** The paths that a module has read, or has looked for in vain. */
  readonly used = new Set<string>()
  private readonly entries = new Map<string, Entry | null>()
  private readonly removed: string[] = []

  constructor(
    private readonly host: OtherHost,
    settings: FileSettings,
    checkMode: boolean,
  ) {
    super(settings, checkMode)
  }

  /** Fetches each name from every place where `find` would look. */
  async fetch(names: string[]): Promise<void> {
    const places = names.filter(name => name && !name.includes('\0')).flatMap(name => this.placesOf(name))
    const wanted = [...new Set(places)].filter(each => !this.entries.has(each))
    const entries = wanted.length ? await this.host.read(wanted) : []
    wanted.forEach((each, index) => this.entries.set(each, entries[index] ?? null))
  }

  /** Fetches what these names hold, if they are folders. */
  fetchInside(names: string[], pattern: RegExp): Promise<void> {
    const inside = (folder: string): string[] => {
      const entry = this.entries.get(folder)
      return entry && 'names' in entry ? entry.names.map(name => path.join(folder, name)) : []
    }
    const files = names.flatMap(name => this.placesOf(name)).flatMap(inside)
    return this.fetch(files.filter(file => pattern.test(file)))
  }

  /** Carries out the module's removals. */
  async flush(): Promise<void> {
    if (this.removed.length) await this.host.remove(this.removed.splice(0))
  }

  exists(name: string): boolean {
    return this.entryOf(name) !== null
  }

  readText(name: string): string {
    return decodeText(this.read(name), name)
  }

  override find(name: string): string {
    const places = this.placesOf(name)
    const found = places.find(each => this.exists(each))
    if (found) return found
    throw new InputError(`Could not find or access '${name}' on ${this.host.name}. Searched: ${places.join(', ')}.`)
  }

  override stored(name: string): string {
    return this.resolve(name)
  }

  override read(name: string): Buffer {
    const entry = this.entryOf(name)
    if (entry && 'data' in entry) return Buffer.from(entry.data, 'base64')
    const reason = !entry ? 'it does not exist' : 'error' in entry ? entry.error : 'it is a folder'
    const shown = isUrl(name) ? withoutLogin(name).replace(/\?.*/, '') : name
    throw new InputError(`Cannot read ${shown} on ${this.host.name}: ${reason}.`)
  }

  override isFolder(name: string): boolean {
    return 'names' in (this.entryOf(name) ?? {})
  }

  override list(name: string): string[] {
    const entry = this.entryOf(name)
    return entry && 'names' in entry ? entry.names.toSorted() : []
  }

  override remove(name: string): void {
    if (!this.checkMode) this.removed.push(this.resolve(name))
  }

  /** Every other method gets at the disk through this one. */
  override locate(name: string): never {
    throw new InputError(`This module cannot use ${name} on ${this.host.name}. Run the task on this machine.`)
  }

  private placesOf(name: string): string[] {
    const { searchFolders = [], cwd } = this.settings
    return isUrl(name) ? [name] : [...new Set([...searchFolders, cwd].map(folder => path.resolve(folder, name)))]
  }

  private entryOf(name: string): Entry | null {
    const place = isUrl(name) ? name : this.resolve(name)
    this.used.add(place)
    const entry = this.entries.get(place)
    return entry === undefined ? this.locate(name) : entry
  }
}
