import fs from 'node:fs'
import path from 'node:path'
import { withFileLock } from '../../machine/files/locks.js'
import { withScratchFolder } from '../../machine/files/scratch.js'
import { readFile } from '../../machine/files/text-file.js'
import { makeFolders } from '../../machine/files/tree.js'
import type { ModuleContext } from '../../module/define.js'
import { InputError } from '../../values/input-error.js'
import { objectAt, objectsAt, type JsonObject } from '../../values/json.js'
import { readManifests } from '../../yaml/manifest.js'
import { yamlOf } from '../chart/documents.js'
import { flagsIf, operand, type Helm, type HelmOutput } from '../chart/helm-cli.js'
import { entryFor, fetchIndex, type Address } from '../chart/logins.js'

const INDEX = /-index\.yaml$/

interface AddOptions {
  passCredentials: boolean
  force: boolean
  insecure: boolean
}

/** Helm's list of repositories, and their indexes. In check mode, helm works on a copy that later tasks inherit. */
export class Repositories {
  private constructor(
    /** It sees these repositories. What it does to them is never stored in check mode, so it counts as read-only. */
    readonly helm: Helm,
    private readonly ctx: ModuleContext,
    private readonly config: string,
  ) {}

  static async open<Result>(
    helm: Helm,
    ctx: ModuleContext,
    use: (repositories: Repositories) => Promise<Result>,
  ): Promise<Result> {
    const [config, cache] = [await helm.pathOf('HELM_REPOSITORY_CONFIG'), await helm.pathOf('HELM_REPOSITORY_CACHE')]
    if (!ctx.checkMode) return use(new Repositories(helm, ctx, config))

    return withScratchFolder(async folder => {
      const indexes = (inside: string): string[] =>
        ctx.files.stat(inside) ? ctx.files.list(inside).filter(name => INDEX.test(name)) : []
      const originalOf = (name: string): string => (INDEX.test(name) ? path.join(cache, name) : config)
      for (const name of ['repositories.yaml', ...indexes(cache)]) {
        if (!ctx.files.stat(originalOf(name))) continue
        fs.copyFileSync(ctx.files.stored(originalOf(name)), `${folder}/${name}`)
        fs.utimesSync(`${folder}/${name}`, 0, 0)
      }
      const result = await use(new Repositories(helm.confinedTo(folder), ctx, `${folder}/repositories.yaml`))
      for (const name of ['repositories.yaml', ...indexes(folder)])
        if (ctx.files.stat(`${folder}/${name}`)?.mtimeMs)
          ctx.files.addToForecast(originalOf(name), fs.readFileSync(`${folder}/${name}`))
      return result
    })
  }

  /**
   * Lends a copy of the list for `add` and `remove`, and then puts it in the list's place, all under helm's lock.
   * Helm itself would write the file in place, where a reader can find it empty, and takes no lock to remove.
   */
  async edit<Result>(change: (copy: Repositories) => Promise<Result>): Promise<Result> {
    const { helm, ctx, config } = this
    if (ctx.checkMode) return change(this)
    const { dir, name } = path.parse(config)
    makeFolders(ctx.files, dir)
    return withFileLock(path.join(dir, `${name}.lock`), ctx, () =>
      withScratchFolder(async folder => {
        const copy = path.join(folder, 'repositories.yaml')
        const before = ctx.files.stat(config) && readFile(config)
        if (before) fs.writeFileSync(copy, before)
        const result = await change(new Repositories(helm.with({ env: { HELM_REPOSITORY_CONFIG: copy } }), ctx, copy))
        const after = ctx.files.stat(copy) && readFile(copy)
        if (after && !before?.equals(after))
          await ctx.files.replace(ctx.files.realPath(config), after, { mode: before ? undefined : 0o600, unsafe: true })
        return result
      }),
    )
  }

  list(): JsonObject[] {
    return objectsAt(this.read(), 'repositories')
  }

  /** `kept` is the entry whose other settings, such as certificates, are to stay. */
  async add(name: string, address: Address, options: AddOptions, kept?: JsonObject): Promise<HelmOutput> {
    if (operand(name).includes('/')) throw new InputError(`The repository's name ${name} contains '/'. Choose another.`)
    if (!address.login) {
      const flags = [
        ...flagsIf(options.passCredentials, '--pass-credentials'),
        ...flagsIf(options.force, '--force-update'),
        ...flagsIf(options.insecure, '--insecure-skip-tls-verify'),
      ]
      return this.helm.attempt(['repo', 'add', name, operand(address.url), ...flags], { readOnly: true })
    }
    const entry = {
      ...kept,
      ...entryFor(name, address),
      ...(options.passCredentials && { pass_credentials_all: true }),
      ...(options.insecure && { insecure_skip_tls_verify: true }),
    }
    const fetched = await withScratchFolder(folder => fetchIndex(this.helm, entry, folder))
    if (fetched.rc === 0) this.store(entry)
    return fetched
  }

  remove(name: string): Promise<HelmOutput> {
    return this.helm.attempt(['repo', 'rm', operand(name)], { readOnly: true })
  }

  async update(): Promise<void> {
    if (this.list().length) await this.helm.run(['repo', 'update'], { readOnly: true })
  }

  private read(): JsonObject {
    const { files } = this.ctx
    return files.stat(this.config) ? objectAt(readManifests(files.readSourceText(this.config), this.config)[0]) : {}
  }

  private store(entry: JsonObject): void {
    const content = this.read()
    const known = objectsAt(content, 'repositories')
    const at = known.findIndex(({ name }) => name === entry.name)
    const repositories = at < 0 ? [...known, entry] : known.with(at, entry)
    fs.writeFileSync(this.config, yamlOf({ ...content, repositories }), { mode: 0o600 })
  }
}
