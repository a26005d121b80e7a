import fs from 'node:fs'
import escapeRegExp from 'lodash/escapeRegExp.js'
import { asString, iterate } from '../../templating/convert.js'
import { Callable } from '../../templating/engine.js'
import { InputError } from '../../values/input-error.js'
import { UndefinedError } from '../../values/value.js'
import type { PythonHost } from './python-host.js'
import { pack } from './python-values.js'
import type { Kind, PluginFile } from './user-functions.js'

/** A file with a `FilterModule` or a `TestModule`. */
export class PythonFile implements PluginFile {
  private source: string | undefined

  constructor(
    readonly file: string,
    readonly prefix: string,
    private readonly kind: Kind,
    private readonly host: PythonHost,
  ) {}

  /** Looks for `'name': function` or `['name'] =` anywhere, and for `name=` or `'name'` in the method that lists them. */
  mayDefine(name: string): boolean {
    this.source ??= fs.readFileSync(this.file, 'utf8')
    const word = escapeRegExp(name)
    const [listing = ''] = /^([ \t]+)def (?:filters|tests)\(.*(?:\r?\n(?:\1[ \t].*)?)*/m.exec(this.source) ?? []
    return (
      new RegExp(`['"]${word}['"]\\s*(:\\s*(?!True|False|None)[A-Za-z_]|\\]\\s*=(?!=))`).test(this.source) ||
      new RegExp(`\\b${word}\\s*=|['"]${word}['"]`).test(listing)
    )
  }

  async load(signal?: AbortSignal): Promise<string[]> {
    return iterate(await this.host.ask({ file: this.file, kind: this.kind }, signal)).map(asString)
  }

  callable(name: string, signal: AbortSignal): Callable {
    const { file, kind, host } = this
    return new Callable(({ args, kwargs, engine }) =>
      host.ask({ file, kind, name, args: pack(args), kwargs: pack(kwargs) }, signal).catch((error: unknown) => {
        // Only under ansible-core 2.17 could `default` rescue a plugin that raises AnsibleUndefinedVariable.
        throw error instanceof UndefinedError && !engine.host.legacy ? new InputError(error.message) : error
      }),
    )
  }
}
