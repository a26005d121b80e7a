import fs from 'node:fs'
import escapeRegExp from 'lodash/escapeRegExp.js'
import { pack, unpack, type Packed } from '../../../python/values.js'
import { Callable, type Call } from '../../../templating/engine.js'
import { InputError } from '../../../values/input-error.js'
import { UndefinedError, type Value } from '../../../values/value.js'
import type { LookupContext } from '../../lookups/define.js'
import type { Kind, PluginFile } from '../user-functions.js'
import type { Controller, PluginJob } from './controller.js'
import { isSops } from './secret-stores.js'
import { answersFrom } from './variables.js'

/** A file with a `FilterModule` or a `TestModule`. */
export class PythonFile implements PluginFile {
  private text: string | undefined

  constructor(
    readonly file: string,
    readonly prefix: string,
    private readonly kind: Kind,
    private readonly controller: Controller,
    /** Those of the user's plugins, by type. */
    private readonly folders: object,
  ) {}

  private get source(): string {
    return (this.text ??= fs.readFileSync(this.file, 'utf8'))
  }

  /** Looks for `'name': function` or `['name'] =` anywhere, and for `name=` or `'name'` in the method that lists them. */
  mayDefine(name: string): boolean {
    if (!this.source.includes(name)) return false
    const word = escapeRegExp(name)
    const [listing = ''] = /^([ \t]+)def (?:filters|tests)\(.*(?:\r?\n(?:\1[ \t].*)?)*/m.exec(this.source) ?? []
    return (
      new RegExp(`['"]${word}['"]\\s*(:\\s*(?!True|False|None)[A-Za-z_]|\\]\\s*=(?!=))`).test(this.source) ||
      new RegExp(`\\b${word}\\s*=|['"]${word}['"]`).test(listing)
    )
  }

  startEarly(): Promise<void> {
    return this.controller.startEarly(this.job('names', {}))
  }

  async load(signal?: AbortSignal): Promise<string[]> {
    return (await this.controller.run(this.job('names', {}), { signal })) as string[]
  }

  callable(name: string, context: LookupContext): Callable {
    const call = async ({ args, kwargs, engine }: Call): Promise<Value> => {
      const given = {
        name,
        args: args.map(each => pack(each)),
        kwargs: Array.from(kwargs, ([key, each]) => [key, pack(each)]),
        folders: this.folders,
        is_legacy: engine.host.legacy,
      }
      try {
        const caller = { isCensored: context.isCensored, answers: answersFrom(engine) }
        const value = await this.controller.runGuarded(this.job('call', given), caller, context)
        if (name === 'decrypt' && isSops(this.file) && typeof value === 'string') context.markVault(Buffer.from(value))
        return unpack(value as Packed)
      } catch (error) {
        // Only under ansible-core 2.17 could `default` rescue a plugin that raises AnsibleUndefinedVariable.
        throw error instanceof UndefinedError && !engine.host.legacy ? new InputError(error.message) : error
      }
    }
    // Python has the last word, since only it knows which of the file's functions deal with what is undefined.
    return new Callable(call, /accept_args_markers|(Ansible|Strict|\b)Undefined\b/.test(this.source))
  }

  private job(call: string, args: object): PluginJob {
    const { file, kind } = this
    const usesLoader = this.prefix || /ansible_collections|ansible\.(plugins|template)/.test(this.source)
    return {
      file,
      key: `${kind} ${file}`,
      warm: { call: 'functions.warm', args: { file, kind } },
      task: { call: `functions.${call}`, args: { file, kind, ...args } },
      sharesProcess: true,
      ansible: usesLoader ? 'wanted' : 'unused',
    }
  }
}
