import fs from 'node:fs'
import path from 'node:path'
import type { ModuleContext } from '../module/define.js'
import { withScratchFolder } from '../module/scratch.js'
import { entryFor, fetchIndex, type Address } from '../release/charts/logins.js'
import { yamlOf } from '../release/documents.js'
import { flagsIf, operand, type Helm, type HelmOutput } from '../release/helm-cli.js'
import { InputError } from '../values/input-error.js'
import { objectAt, objectsAt, type JsonObject } from '../values/json.js'
import { readManifests } from '../yaml/manifest.js'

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
    const { stdout } = await helm.run(['env'], { readOnly: true })
    const setting = (name: string): string =>
      ctx.files.resolve(new RegExp(`^HELM_REPOSITORY_${name}="(.*)"$`, 'm').exec(stdout)?.[1] ?? '')
    const [config, cache] = [setting('CONFIG'), setting('CACHE')]
    if (!ctx.checkMode) return use(new Repositories(helm, ctx, config))

    return withScratchFolder(async folder => {
      const indexes = (inside: string): string[] =>
        ctx.files.stat(inside) ? ctx.files.list(inside).filter(name => INDEX.test(name)) : []
      const wouldBe = [...ctx.wouldBeFiles.keys()].filter(file => path.dirname(file) === cache)
      const originalOf = (name: string): string => (INDEX.test(name) ? path.join(cache, name) : config)
      for (const name of ['repositories.yaml', ...indexes(cache), ...wouldBe.map(file => path.basename(file))]) {
        const content = ctx.wouldBeFiles.get(originalOf(name))
        if (content) fs.writeFileSync(`${folder}/${name}`, content)
        else if (ctx.files.stat(originalOf(name))) fs.copyFileSync(originalOf(name), `${folder}/${name}`)
        else continue
        fs.utimesSync(`${folder}/${name}`, 0, 0)
      }
      const result = await use(new Repositories(helm.confinedTo(folder), ctx, `${folder}/repositories.yaml`))
      for (const name of ['repositories.yaml', ...indexes(folder)])
        if (ctx.files.stat(`${folder}/${name}`)?.mtimeMs)
          ctx.wouldBeFiles.set(originalOf(name), fs.readFileSync(`${folder}/${name}`))
      return result
    })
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

  /** With no wait between the read and the write, so that hosts which add at the same time lose nothing. */
  private store(entry: JsonObject): void {
    const content = this.read()
    const known = objectsAt(content, 'repositories')
    const at = known.findIndex(({ name }) => name === entry.name)
    const repositories = at < 0 ? [...known, entry] : known.with(at, entry)
    fs.mkdirSync(path.dirname(this.config), { recursive: true })
    fs.writeFileSync(this.config, yamlOf({ ...content, repositories }), { mode: 0o600 })
  }
}
