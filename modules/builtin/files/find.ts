import type { Stats } from 'node:fs'
import path from 'node:path'
import { setImmediate } from 'node:timers/promises'
import { FILE_CRITERIA, compileCriteria } from '../../../src/families/builtin/files/criteria.js'
import { CHECKSUM_ALGORITHM, TIMES, describeStats } from '../../../src/families/builtin/files/facts.js'
import { linesOf, withPlainLineEnds } from '../../../src/families/builtin/files/text-edit.js'
import { checksumOf } from '../../../src/machine/files/checksum.js'
import { decodeFile } from '../../../src/machine/files/encoding.js'
import { isSameFile, joinPath } from '../../../src/machine/files/tree.js'
import { defineModule, type ModuleContext } from '../../../src/module/define.js'
import type { ArgumentSchema, Arguments } from '../../../src/module/schema.js'
import { InputError, messageOf } from '../../../src/values/input-error.js'
import { withFloats, type JsonObject } from '../../../src/values/json.js'
import { compilePattern, matchAtStart } from '../../../src/values/python/regex.js'

const ARGUMENTS = {
  paths: { type: 'list', elements: 'path', required: true, aliases: ['name', 'path'], description: 'The folders.' },
  recurse: { type: 'bool', default: false, description: 'Look in their folders too.' },
  depth: { type: 'int', description: 'How many levels recurse looks at.' },
  follow: { type: 'bool', default: false, description: 'Look in folders that links lead to.' },
  ...FILE_CRITERIA,
  contains: { type: 'str', description: "A pattern that a line starts with. Only for file_type 'file'." },
  read_whole_file: { type: 'bool', default: false, description: 'Look for that pattern anywhere, across lines.' },
  encoding: { type: 'str', default: 'utf-8', description: 'The encoding of the files, for contains.' },
  get_checksum: { type: 'bool', default: false, description: 'Add the checksum of each file.' },
  checksum_algorithm: CHECKSUM_ALGORITHM,
  limit: { type: 'int', description: 'Stop at this many matches.' },
} as const satisfies ArgumentSchema

type FindArguments = Arguments<typeof ARGUMENTS>

export default defineModule({
  name: 'find',
  summary: 'List the files that fit some criteria',
  notes: ["A folder's files come first, sorted by name, then its folders, then what those hold."],
  arguments: ARGUMENTS,
  supportsCheckMode: true,
  returns: {
    files: 'The matches, each with its path and the facts that `stat` gives.',
    matched: 'How many there are.',
    examined: 'How many names were looked at.',
    skipped_paths: 'What could not be looked at, and why.',
  },
  examples: `
- find:
    paths: manifests
    patterns: ['*.yml', '*.yaml']
    recurse: true
  register: manifests`,

  async run(args, ctx) {
    if (args.limit !== undefined && args.limit <= 0)
      throw new InputError(`limit cannot be ${args.limit}. Leave it out to find every match.`)
    const search = new Search(ctx, args)
    for (const folder of args.paths) await search.visit(folder, [])
    const { found, examined, skipped } = search
    const outcome = search.isFull ? 'Limit of matches reached' : 'All paths examined'
    return {
      files: found,
      msg: skipped.size ? 'Not all paths examined, check warnings for details' : outcome,
      matched: found.length,
      examined,
      skipped_paths: Object.fromEntries(skipped),
    }
  },
})

class Search {
  readonly found: JsonObject[] = []
  readonly skipped = new Map<string, string>()
  examined = 0
  private readonly fits: ReturnType<typeof compileCriteria>
  private readonly content: RegExp | undefined

  constructor(
    private readonly ctx: ModuleContext,
    private readonly args: FindArguments,
  ) {
    this.fits = compileCriteria(args)
    this.content = args.contains === undefined || args.file_type !== 'file' ? undefined : compilePattern(args.contains)
  }

  get isFull(): boolean {
    return this.found.length === this.args.limit
  }

  async visit(folder: string, ancestors: Stats[]): Promise<void> {
    const { files, signal } = this.ctx
    const { recurse, depth, follow } = this.args
    // The walk is synchronous, so a timeout or an interrupt needs this turn to be noticed.
    await setImmediate(undefined, { signal })
    await this.orSkip(folder, async () => {
      const stats = files.stat(folder)
      if (!stats?.isDirectory()) throw new InputError(`'${folder}' is not a directory`)
      if (this.isFull || ancestors.some(ancestor => isSameFile(ancestor, stats))) return
      const entries = files.list(folder).map(name => joinPath(folder, name))
      this.examined += entries.length
      // Ansible counts the level below the last, too.
      if (depth && ancestors.length >= depth) return
      const folders = new Set(entries.filter(entry => this.leadsToFolder(entry)))
      for (const entry of [...entries.filter(each => !folders.has(each)), ...folders])
        if (!this.isFull) await this.orSkip(entry, () => this.consider(entry))
      for (const entry of recurse ? folders : [])
        if (follow || !files.linkTarget(entry)) await this.visit(entry, [...ancestors, stats])
    })
  }

  private leadsToFolder(entry: string): boolean {
    try {
      return Boolean(this.ctx.files.stat(entry)?.isDirectory())
    } catch {
      return false
    }
  }

  private async consider(entry: string): Promise<void> {
    const { ctx, args } = this
    const stats = ctx.files.stat(entry, { follow: false })
    if (!stats) throw new InputError('it has gone, or its name is not UTF-8')
    const file = ctx.files.locate(entry)
    if (!this.fits(path.basename(entry), stats) || !(await this.holdsPattern(file))) return
    const facts = await describeStats(ctx, stats)
    const checksum =
      args.get_checksum && stats.isFile()
        ? await checksumOf({ file: ctx.files.stored(file) }, args.checksum_algorithm)
        : undefined
    const names = { pw_name: facts.pw_name ?? '', gr_name: facts.gr_name ?? '' }
    this.found.push(withFloats({ path: path.normalize(entry), ...facts, ...names, checksum }, TIMES))
  }

  private async holdsPattern(file: string): Promise<boolean> {
    const { content, args } = this
    if (!content) return true
    const text = withPlainLineEnds((await decodeFile(this.ctx.files.read(file), args.encoding, file)).text)
    return args.read_whole_file ? content.test(text) : linesOf(text).some(line => matchAtStart(content, line.text))
  }

  /** What cannot be read is reported, and the search goes on. */
  private async orSkip(name: string, step: () => Promise<void>): Promise<void> {
    try {
      await step()
    } catch (error) {
      this.ctx.signal.throwIfAborted()
      this.skipped.set(name, messageOf(error))
      this.ctx.warn(`Skipped '${name}': ${messageOf(error)}`)
    }
  }
}
