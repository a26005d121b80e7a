import { TemplateSyntaxError } from '../../templating/errors.js'
import type { Kind } from '../../templating/library.js'
import { DEFAULT_SYNTAX } from '../../templating/syntax/delimiters.js'
import { parseBare, parseFile, parseInline } from '../../templating/syntax/parse.js'
import type { Usage } from '../../templating/syntax/tree.js'
import { formatLocation, type Location } from '../../values/input-error.js'
import { Template, isDict, type Dict, type Value } from '../../values/value.js'
import { locationOf } from '../../yaml/playbook.js'
import type { Problems } from '../errors.js'
import { routeFunction, routeLookup } from '../load/lookup-names.js'
import { listed } from '../model.js'
import { filesBelow } from '../paths.js'
import { isJavaScript } from '../plugins/javascript.js'
import type { PlayRun } from '../run/state.js'
import type { PythonUses } from './python-uses.js'

const CONDITIONS = ['when', 'until', 'changed_when', 'failed_when', 'break_when', 'that']

/** Finds the filters, tests and lookups that templates name and that do not exist, or are Python's. It renders nothing. */
export class TemplateCheck {
  private readonly seen = new Set<unknown>()

  constructor(
    private readonly playRun: PlayRun,
    private readonly problems: Problems,
    private readonly python: PythonUses,
  ) {}

  async value(value: Value): Promise<void> {
    if (value instanceof Template) return this.usage(() => parseInline(value.text), value.location)
    if ((!Array.isArray(value) && !isDict(value)) || this.seen.has(value)) return
    this.seen.add(value)
    for (const member of value.values()) await this.value(member)
  }

  /** The keywords of a task or block, or the arguments of `assert`. */
  async conditions(owner: Dict): Promise<void> {
    for (const key of CONDITIONS)
      for (const text of listed(owner.get(key)))
        if (typeof text === 'string' && text.trim()) await this.usage(() => parseBare(text), locationOf(owner, key))
  }

  async folder(folder: string): Promise<void> {
    if (this.seen.has(folder)) return
    this.seen.add(folder)
    for (const file of filesBelow(folder, /\.j2$/)) {
      const text = await this.problems.collect(() => this.playRun.run.sources.readText(file))
      if (text !== undefined) await this.usage(() => parseFile(text, DEFAULT_SYNTAX), { file, text, offset: 0 }, true)
    }
  }

  lookup(name: string, location: Location | undefined): void {
    const found = routeLookup(name, { run: this.playRun.run, location })
    if (typeof found !== 'function') this.python.add('lookup', found.name, location)
  }

  private async callable(kind: Kind, name: string, location: Location | undefined): Promise<void> {
    const { run } = this.playRun
    const { signal } = run.options
    const target = await routeFunction(kind, name, { run, location }, signal)
    const own = await run.plugins.findOwn(kind, target, signal)
    if (own && !isJavaScript(own.source.file)) this.python.add(kind, target, location)
  }

  private async usage(parse: () => Usage, location: Location | undefined, isWholeFile = false): Promise<void> {
    const { run } = this.playRun
    const placeOf = (name: string): Location | undefined =>
      location && isWholeFile ? { ...location, offset: Math.max(0, location.text.indexOf(name)) } : location
    try {
      const { filters, tests, lookups } = parse()
      for (const kind of ['filter', 'test'] as const)
        for (const name of new Set(kind === 'filter' ? filters : tests))
          await this.problems.collect(() => this.callable(kind, name, placeOf(name)), placeOf(name))
      for (const name of new Set(lookups))
        await this.problems.collect(() => this.lookup(name, placeOf(name)), placeOf(name))
    } catch (error) {
      // Ansible too lets a broken template pass until it is used, and it may never be.
      if (!(error instanceof TemplateSyntaxError)) return this.problems.add(error, location)
      const place = location && formatLocation(isWholeFile ? { ...location, offset: error.offset } : location)
      run.emit({ event: 'warning', message: `${place}: ${error.message}` })
    }
  }
}
