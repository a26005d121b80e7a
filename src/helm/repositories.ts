import fs from 'node:fs'
import path from 'node:path'
import type { ModuleContext } from '../module/define.js'
import { withScratchFolder } from '../module/scratch.js'
import { addRepository, type Address } from '../release/charts/logins.js'
import { operand, type Helm, type HelmOutput } from '../release/helm-cli.js'
import { objectsAt, type JsonObject } from '../values/json.js'
import { readManifests } from '../yaml/manifest.js'

const INDEX = /-index\.yaml$/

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
    const { files } = this.ctx
    const [content] = files.stat(this.config) ? readManifests(files.readSourceText(this.config), this.config) : []
    return objectsAt(content, 'repositories')
  }

  add(name: string, address: Address, flags: string[]): Promise<HelmOutput> {
    return addRepository(this.helm, name, address, flags)
  }

  remove(name: string): Promise<HelmOutput> {
    return this.helm.attempt(['repo', 'rm', operand(name)], { readOnly: true })
  }

  async update(): Promise<void> {
    if (this.list().length) await this.helm.run(['repo', 'update'], { readOnly: true })
  }
}
