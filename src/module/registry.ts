import { InputError } from '../values/input-error.js'
import { suggest } from '../values/suggest.js'
import type { ModuleDefinition } from './define.js'

export interface RegistryEntry {
  name: string
  /** Every other name that it goes by, the fully qualified ones included. */
  aliases: string[]
  /** It takes a command line as `_raw_params`, out of which only these arguments are read as `key=value`. */
  freeForm?: string[]
  /** It is used even where a library/ folder has a module of its name: that is the original, which it replaces. */
  supersedes?: boolean
  /** Its definition has `readAhead`, and it acts on nothing but a cluster. */
  readsAhead?: boolean
  load(): Promise<ModuleDefinition>
}

/** Finds modules by any of their names, and loads none until it is used. */
export class Registry {
  private readonly byName = new Map<string, RegistryEntry>()
  private readonly own: Map<string, RegistryEntry>

  constructor(readonly entries: RegistryEntry[]) {
    for (const entry of entries) this.add(entry)
    this.own = new Map(this.byName)
  }

  add(entry: RegistryEntry): void {
    for (const name of [entry.name, ...entry.aliases]) this.byName.set(name, entry)
  }

  get names(): string[] {
    return [...this.byName.keys()]
  }

  find(name: string): RegistryEntry | undefined {
    return this.byName.get(name)
  }

  /** Leaves out those that were added for a play. */
  ownEntry(name: string): RegistryEntry | undefined {
    return this.own.get(name)
  }

  load(name: string): Promise<ModuleDefinition> {
    const entry = this.find(name)
    if (!entry)
      throw new InputError(`There is no module '${name}'.${suggest(name, this.names)} 'trueup doc' lists them all.`)
    return entry.load()
  }
}
