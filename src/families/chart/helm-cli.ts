import fs from 'node:fs'
import path from 'node:path'
import * as shlex from 'shlex'
import which from 'which'
import type { Cluster } from '../../kube/cluster.js'
import { PRIVATE_CONTEXT } from '../../kube/login/kubeconfig.js'
import { withScratchFolder } from '../../machine/files/scratch.js'
import { loginsIn } from '../../machine/http/url-login.js'
import type { Finished, ProcessOptions } from '../../machine/processes/processes.js'
import type { ModuleContext } from '../../module/define.js'
import { ModuleFailure } from '../../module/failure.js'
import { InputError } from '../../values/input-error.js'
import type { JsonObject } from '../../values/json.js'
import { jsonAsYaml } from '../../yaml/manifest.js'

export interface HelmSettings {
  /** The program. By default, helm on PATH. */
  binary?: string
  /** Whom helm logs in as; in check mode or under an interceptor, through the gateway. Without it, helm has no cluster at all. */
  cluster?: Cluster
  /** Added to the task's environment. */
  env?: NodeJS.ProcessEnv
}

export interface HelmOptions extends ProcessOptions {
  /** Sent on standard input, as the last `--values`. */
  values?: JsonObject
  /** In check mode, is called when helm asks the cluster for something that is not there. */
  onNotFound?: () => void
}

export interface HelmOutput extends Finished {
  command: string
}

/** These would take precedence over the task's identity. */
const LOGIN_VARIABLES = /^HELM_(KUBE|NAMESPACE$)/

/** What a pull from a registry prints ahead of a command's own output. Helm 4.2.1 moved it from stderr to stdout. */
const PULL_NOTICES = new RegExp(
  String.raw`^((Warning: chart media type .*\n)*Pulled: .*\nDigest: .*\n` +
    String.raw`(.* contains an underscore\.\n\nOCI artifact references (.+\n){4})?)+`,
)

const versions = new Map<string, string>()
const variablesByTask = new WeakMap<ModuleContext, Promise<string>>()

/** The real helm, 3 or 4. Credentials reach it in a private kubeconfig and values on standard input, never in argv. */
export class Helm {
  readonly binary: string

  constructor(
    private readonly ctx: ModuleContext,
    private readonly settings: HelmSettings = {},
  ) {
    this.binary = findHelm(ctx, settings.binary)
  }

  with(settings: HelmSettings): Helm {
    const env = { ...this.settings.env, ...settings.env }
    return new Helm(this.ctx, { ...this.settings, binary: this.binary, ...settings, env })
  }

  /** A helm whose repositories and caches all lie in one folder. */
  confinedTo(folder: string): Helm {
    return this.with({
      env: {
        HELM_REPOSITORY_CONFIG: `${folder}/repositories.yaml`,
        HELM_REPOSITORY_CACHE: folder,
        HELM_CACHE_HOME: `${folder}/cache`,
        HELM_CONTENT_CACHE: `${folder}/cache/content`,
        KUBECACHEDIR: `${folder}/cache/kube`,
      },
    })
  }

  /** Throws a ModuleFailure, with helm's own words, unless helm succeeds. Check mode runs only what is `readOnly`. */
  async run(args: string[], options: HelmOptions = {}): Promise<HelmOutput> {
    const output = await this.attempt(args, options)
    if (output.rc === 0) return output
    throw this.failure(output)
  }

  failure({ rc, stdout, stderr, command }: HelmOutput): ModuleFailure {
    const message = `Failure when executing Helm command. Exited ${rc}.\nstdout: ${stdout}\nstderr: ${stderr}`
    return new ModuleFailure(message, { rc, stdout, stderr, command })
  }

  /** Helm quotes URLs with their logins, also those that it has from a file of its own. */
  private markLoginsIn(text: string): void {
    for (const { secret } of loginsIn(text)) this.ctx.markSecret(secret)
  }

  /** A failing exit status is the caller's to judge. In check mode, helm has the logins that earlier tasks would store. */
  async attempt(args: string[], options: HelmOptions = {}): Promise<HelmOutput> {
    const { files } = this.ctx
    const mayDiffer = files.forecast?.isEmpty === false && !this.settings.env?.HELM_REGISTRY_CONFIG
    const file = mayDiffer && (await this.pathOf('HELM_REGISTRY_CONFIG'))
    const logins = file && files.isForecast(file) && (files.stat(file) ? files.read(file) : '{}')
    if (!logins) return this.start(args, options)
    return withScratchFolder(folder => this.withRegistryConfig(logins, folder).start(args, options))
  }

  /** A helm whose registry logins are these, in a file in `folder`. */
  withRegistryConfig(content: string | Buffer, folder: string): Helm {
    const file = path.join(folder, 'registry.json')
    fs.writeFileSync(file, content, { mode: 0o600 })
    return this.with({ env: { HELM_REGISTRY_CONFIG: file } })
  }

  /** Where the user's own helm keeps something, by its name in `helm env`. It may be a list of paths. */
  async pathOf(variable: string): Promise<string> {
    const ask = async (): Promise<string> => {
      const output = await new Helm(this.ctx, { binary: this.binary }).start(['env'], { readOnly: true })
      if (output.rc !== 0) throw this.failure(output)
      return output.stdout
    }
    const variables = variablesByTask.get(this.ctx) ?? ask()
    variablesByTask.set(this.ctx, variables)
    return this.ctx.files.resolve(new RegExp(`^${variable}="(.*)"$`, 'm').exec(await variables)?.[1] ?? '')
  }

  private async start(args: string[], { values, onNotFound, ...options }: HelmOptions): Promise<HelmOutput> {
    const argv = values ? withFlags(args, ['--values=-']) : args
    const input = values ? jsonAsYaml(values) : options.input
    const inherited = Object.keys(this.ctx.env).filter(name => LOGIN_VARIABLES.test(name))
    const launch = (login: NodeJS.ProcessEnv): Promise<Finished> => {
      const cleared = Object.fromEntries(inherited.map(name => [name, undefined]))
      const env = { ...cleared, ...this.settings.env, ...login, HELM_KUBECONTEXT: PRIVATE_CONTEXT, ...options.env }
      return this.ctx.processes.run(this.binary, argv, { ...options, input, env })
    }
    const { cluster } = this.settings
    const { rc, stdout, stderr } = await (cluster
      ? withCluster(cluster, launch, onNotFound)
      : launch({ KUBECONFIG: '/dev/null' }))
    this.markLoginsIn(rc === 0 ? stderr : `${stdout}\n${stderr}`)
    const notices = PULL_NOTICES.exec(stdout)?.[0] ?? ''
    return { rc, stdout: stdout.slice(notices.length), stderr: notices + stderr, command: this.commandLine(argv) }
  }

  commandLine(args: string[]): string {
    for (const arg of args) this.markLoginsIn(arg)
    return shlex.join([this.binary, ...args])
  }

  /** Such as 3.19.0. Helm is asked once for each program file. */
  async version(): Promise<string> {
    const key = `${fs.statSync(this.binary).mtimeMs} ${this.binary}`
    if (!versions.has(key)) {
      const { stdout } = await this.with({ cluster: undefined }).attempt(['version', '--short'], { readOnly: true })
      const version = /^v?([34]\.\d+\.\d+)/.exec(stdout)?.[1]
      if (!version)
        throw new InputError(`${this.binary} is not helm 3 or 4: it gives its version as '${stdout.trim()}'.`)
      versions.set(key, version)
    }
    return versions.get(key) ?? ''
  }

  async isAtLeast(version: string): Promise<boolean> {
    return (await this.version()).localeCompare(version, 'en', { numeric: true }) >= 0
  }
}

async function withCluster(
  cluster: Cluster,
  launch: (variables: NodeJS.ProcessEnv) => Promise<Finished>,
  onNotFound: HelmOptions['onNotFound'],
): Promise<Finished> {
  if (!cluster.dryRun && !cluster.interceptor) return cluster.login.withKubeconfig(launch)
  const { withGateway } = await import('../../kube/gateway/server.js')
  return withGateway(cluster.with({ program: 'helm' }), launch, {
    gradesApisItself: true,
    onAnswer: status => (status === 404 && cluster.dryRun ? onNotFound?.() : undefined),
  })
}

export const flagsIf = (condition: unknown, ...flags: string[]): string[] => (condition ? flags : [])

export function operand(text: string): string {
  if (/^[^-]/.test(text)) return text
  throw new InputError(`Helm cannot be given '${text}' as a name or a path: it is empty, or would be read as a flag.`)
}

/** Adds flags at the end, or before a `--`. */
function withFlags(args: string[], flags: string[]): string[] {
  const end = args.includes('--') ? args.indexOf('--') : args.length
  return [...args.slice(0, end), ...flags, ...args.slice(end)]
}

function findHelm({ env, files, processes }: ModuleContext, binary = 'helm'): string {
  const searchPath = [env.PATH ?? '', ...processes.programFolders].join(path.delimiter)
  const found = which.sync(binary.includes('/') ? files.resolve(binary) : binary, { path: searchPath, nothrow: true })
  if (found) return path.resolve(found)
  throw new InputError(
    `Failed to find required executable "${binary}". Install helm 3 or 4 on PATH (https://helm.sh/docs/intro/install/).`,
  )
}
