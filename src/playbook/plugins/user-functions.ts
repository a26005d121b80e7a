import type { Awaitable } from '../../templating/awaitable.js'
import type { Engine } from '../../templating/engine.js'
import { Callable } from '../../templating/engine.js'
import { InputError, messageOf } from '../../values/input-error.js'
import type { LookupContext } from '../lookups/define.js'

export type Kind = Parameters<Engine['apply']>[0]

/** One of the user's files of filters or tests. */
export interface PluginFile {
  readonly file: string
  /** What its names begin with: `namespace.collection.`, or nothing. */
  readonly prefix: string
  /** Decided without running the file, so a yes may be wrong. */
  mayDefine(name: string): boolean
  /** Starts what `load` will need, and runs nothing of the file. */
  startEarly?(): Promise<void>
  /** Runs the file, and gives the names that it defines. */
  load(signal?: AbortSignal): Promise<string[]>
  callable(name: string, context: LookupContext): Callable
}

export interface UserFunction {
  source: PluginFile
  name: string
}

/** The user's filters, or their tests. A file is run only when a name that it may define is asked for. */
export class UserFunctions {
  /** In the order in which they are searched: those of configured folders come last. */
  private files: PluginFile[] = []
  private readonly configured = new Set<PluginFile>()
  private readonly loaded = new Map<PluginFile, string[] | InputError>()
  /** Null for a name that no file defines. */
  private readonly resolved = new Map<string, UserFunction | null>()

  get isEmpty(): boolean {
    return this.files.length === 0
  }

  add(added: PluginFile, isConfigured: boolean): void {
    // A configured folder may also be the one beside the playbook.
    const same = this.files.find(each => each.file === added.file && each.prefix === added.prefix)
    if (same && !isConfigured) this.configured.delete(same)
    if (!same && isConfigured) this.configured.add(added)
    const all = same ? this.files : [...this.files, added]
    this.files = all.toSorted((a, b) => Number(this.configured.has(a)) - Number(this.configured.has(b)))
    this.resolved.clear()
  }

  find(name: string, isBuiltIn: () => boolean, signal?: AbortSignal): Awaitable<UserFunction | undefined> {
    const known = this.resolved.get(name)
    if (known !== undefined) return known ?? undefined

    const prefix = /^\w+\.\w+\./.exec(name)?.[0] ?? ''
    const short = name.slice(prefix.length)
    const inReach = this.files.filter(file => file.prefix === prefix)
    const likely = inReach.filter(file => file.mayDefine(short))
    // A file may compute its names as it runs, so every file is loaded before a name is called unknown.
    const candidates = isBuiltIn() ? likely : [...new Set([...likely, ...inReach])]
    if (candidates.length) return this.search(name, short, candidates, signal)
    this.resolved.set(name, null)
    return undefined
  }

  /** Gets ready for a short name that a task is likely to ask for. */
  async expect(name: string): Promise<void> {
    await this.files.find(file => !file.prefix && !this.loaded.has(file) && file.mayDefine(name))?.startEarly?.()
  }

  /** The full names in the files that have been loaded, and `wanted` in any other that may define it. */
  names(wanted: string): string[] {
    return this.files.flatMap(file => {
      const names = this.loaded.get(file) ?? (file.mayDefine(wanted) ? [wanted] : [])
      return names instanceof InputError ? [] : names.map(name => file.prefix + name)
    })
  }

  /** A broken file is an error only if it might have defined the name, and no other file does. */
  private async search(
    name: string,
    short: string,
    candidates: PluginFile[],
    signal: AbortSignal | undefined,
  ): Promise<UserFunction | undefined> {
    const faults: string[] = []
    for (const source of candidates) {
      const names = await this.namesIn(source, signal)
      if (names instanceof InputError) faults.push(names.message)
      else if (names.includes(short)) {
        this.resolved.set(name, { source, name: short })
        return { source, name: short }
      }
    }
    if (faults.length) throw new InputError(`Cannot tell what '${name}' is. ${faults.join(' ')}`)
    this.resolved.set(name, null)
    return undefined
  }

  private async namesIn(source: PluginFile, signal: AbortSignal | undefined): Promise<string[] | InputError> {
    const names =
      this.loaded.get(source) ??
      (await source.load(signal).catch((error: unknown) => {
        signal?.throwIfAborted()
        return new InputError(`Cannot load ${source.file}: ${messageOf(error)}`)
      }))
    this.loaded.set(source, names)
    return names
  }
}
