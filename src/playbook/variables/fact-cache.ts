import fs from 'node:fs'
import path from 'node:path'
import { makeFolders } from '../../machine/files/make-folders.js'
import { beside } from '../../machine/files/staging.js'
import { readTextFile } from '../../machine/files/text-file.js'
import { learnText } from '../../module/secrets/learn-values.js'
import type { Secrets } from '../../module/secrets/secrets.js'
import { InputError, reasonOf } from '../../values/input-error.js'
import type { Dict, Key, Value } from '../../values/value.js'
import { statOf } from '../paths.js'
import type { Config } from '../settings/config.js'
import { builtInName } from '../settings/python-plugins.js'
import { decodeFacts, encodeFacts } from './fact-file.js'

interface Owner {
  /** ansible-core 2.17 names and writes its files otherwise. */
  legacy: boolean
  warn(message: string): void
  secrets: Secrets
}

/** Keeps each host's facts between runs, in the files of Ansible's `jsonfile` cache. With no folder it keeps nothing. */
export class FactCache {
  private readonly folder: string | undefined

  constructor(
    private readonly config: Config,
    private readonly owner: Owner,
  ) {
    const plugin = builtInName(config.get('CACHE_PLUGIN'))
    if (plugin === 'jsonfile') this.folder = this.openFolder()
    else if (plugin && plugin !== 'memory')
      throw config.refusal('CACHE_PLUGIN', `The fact cache '${plugin}' is not supported. Use jsonfile or memory.`)
  }

  /** A host's facts so far. Whatever is then set in them, or cleared, reaches the cache. */
  open(host: string): Dict {
    if (!this.folder) return new Map()
    return new WatchedFacts(this.read(host), facts => (facts.size ? this.write(host, facts) : this.remove(host)))
  }

  read(host: string): Dict {
    const file = this.fileOf(host)
    const stats = file ? statOf(file) : undefined
    const timeout = this.config.get('CACHE_PLUGIN_TIMEOUT')
    if (!file || !stats || (timeout !== 0 && Date.now() - stats.mtimeMs > timeout * 1000)) return new Map()
    try {
      return decodeFacts(readTextFile(file), file, text => learnText(this.owner.secrets, text))
    } catch (error) {
      if (!(error instanceof InputError)) throw error
      this.owner.warn(`The cached facts in ${file} are ignored. ${error.message}`)
      return new Map()
    }
  }

  remove(host: string): void {
    this.change(host, file => fs.rmSync(file, { force: true }))
  }

  /** Another run sees the old file or the new one. Facts hold the environment, so only their owner may read them. */
  private write(host: string, facts: Dict): void {
    const { legacy, secrets } = this.owner
    const secretsIn = (text: string): string[] => secrets.find(text).map(span => text.slice(...span))
    this.change(host, file => {
      const staged = beside(file)
      try {
        fs.writeFileSync(staged, encodeFacts(facts, legacy, secretsIn), { flag: 'wx', mode: 0o600 })
        fs.renameSync(staged, file)
      } finally {
        fs.rmSync(staged, { force: true })
      }
    })
  }

  private change(host: string, action: (file: string) => void): void {
    const file = this.fileOf(host)
    try {
      if (file) action(file)
    } catch (error) {
      this.owner.warn(`Cannot update the cached facts in ${file}: ${reasonOf(error)}.`)
    }
  }

  private fileOf(host: string): string | undefined {
    const name =
      (this.owner.legacy ? '' : 's1_') + host.replace(/\/|^\.(?=\.?$)/g, char => (char === '/' ? '%2F' : '%2E'))
    return this.folder && path.join(this.folder, (this.config.get('cache.jsonfile._prefix') ?? '') + name)
  }

  /** As in Ansible, a cache that cannot be used does not stop the run. */
  private openFolder(): string | undefined {
    const folder = this.config.get('cache.jsonfile._uri')
    try {
      if (!folder) throw new InputError('fact_caching_connection names no folder')
      makeFolders(folder, 0o700)
      fs.accessSync(folder, fs.constants.R_OK | fs.constants.W_OK | fs.constants.X_OK)
      return folder
    } catch (error) {
      this.owner.warn(`Facts are not cached${folder ? ` in ${folder}` : ''}: ${reasonOf(error)}.`)
      return undefined
    }
  }
}

/** Reports once for all the changes that are made together, as a task's are. */
class WatchedFacts extends Map<Key, Value> {
  private isPending = false

  constructor(
    known: Dict,
    private readonly onChange: (facts: Dict) => void,
  ) {
    super()
    for (const [name, value] of known) super.set(name, value)
  }

  override set(name: Key, value: Value): this {
    this.noteChange()
    return super.set(name, value)
  }

  override clear(): void {
    this.noteChange()
    super.clear()
  }

  private noteChange(): void {
    if (this.isPending) return
    this.isPending = true
    queueMicrotask(() => {
      this.isPending = false
      this.onChange(this)
    })
  }
}
