import fs from 'node:fs'
import path from 'node:path'
import { unescape } from 'node:querystring'
import type { ModuleContext } from '../module/define.js'
import { withScratchFolder } from '../module/scratch.js'
import type { Helm, HelmOutput } from '../release/helm-cli.js'
import { InputError } from '../values/input-error.js'
import { objectsAt, type JsonObject } from '../values/json.js'
import { readManifests } from '../yaml/manifest.js'

export interface Address {
  url: string
  username?: string
  password?: string
}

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
      const result = await use(new Repositories(confinedTo(folder, helm), ctx, `${folder}/repositories.yaml`))
      for (const name of ['repositories.yaml', ...indexes(folder)])
        if (ctx.files.stat(`${folder}/${name}`)?.mtimeMs)
          ctx.wouldBeFiles.set(originalOf(name), fs.readFileSync(`${folder}/${name}`))
      return result
    })
  }

  /** An empty list, for one task. */
  static temporary(folder: string, helm: Helm, ctx: ModuleContext): Repositories {
    return new Repositories(confinedTo(folder, helm), ctx, `${folder}/repositories.yaml`)
  }

  list(): JsonObject[] {
    const { files } = this.ctx
    const [content] = files.stat(this.config) ? readManifests(files.readSourceText(this.config), this.config) : []
    return objectsAt(content, 'repositories')
  }

  add(name: string, { url, username, password }: Address, flags: string[]): Promise<HelmOutput> {
    const login = username ? [`--username=${username}`, '--password-stdin'] : []
    const args = ['repo', 'add', operand(name), operand(url), ...login, ...flags]
    return this.helm.attempt(args, { input: password, readOnly: true })
  }

  remove(name: string): Promise<HelmOutput> {
    return this.helm.attempt(['repo', 'rm', operand(name)], { readOnly: true })
  }

  async update(): Promise<void> {
    if (this.list().length) await this.helm.run(['repo', 'update'], { readOnly: true })
  }
}

/** A helm whose repositories and caches all lie in one folder. */
export const confinedTo = (folder: string, helm: Helm): Helm =>
  helm.with({
    env: {
      HELM_REPOSITORY_CONFIG: `${folder}/repositories.yaml`,
      HELM_REPOSITORY_CACHE: folder,
      HELM_CACHE_HOME: `${folder}/cache`,
      HELM_CONTENT_CACHE: `${folder}/cache/content`,
      KUBECACHEDIR: `${folder}/cache/kube`,
    },
  })

/** Takes a login out of a URL, where it would show in argv. */
export function addressOf(url: string, ctx: ModuleContext): Address {
  const [, scheme, user = '', password = '', rest] = /^(\w+:\/\/)([^/:]*):([^/]*)@(.*)$/.exec(url) ?? []
  if (!scheme) return { url }
  for (const form of [password, unescape(password)]) ctx.markSecret(form)
  return { url: scheme + rest, username: unescape(user), password: unescape(password) }
}

export function operand(text: string): string {
  if (/^[^-]/.test(text)) return text
  throw new InputError(`Helm cannot be given '${text}' as a name or a path: it is empty, or would be read as a flag.`)
}
