import path from 'node:path'
import type { LoginHost } from '../kube/login/on-host.js'
import { expandPath } from '../machine/files/expand-path.js'
import { HostFiles, isUrl } from '../machine/files/host-files.js'
import type { FileSettings } from '../machine/files/reader.js'
import type { OtherHost } from '../machine/other-host.js'
import { scalarsIn } from '../values/members.js'
import type { Dict } from '../values/value.js'

/** The arguments of the cluster modules that name files, in themselves or in their members. */
const FILE_ARGUMENTS =
  /^(kubeconfig|src|files|tls|file_name|(ssl_)?ca_cert|client_(cert|key)|(cert|key|from|param|parameter)_file|\w*(cert|key)_path)$/
const FILE_VARIABLES = /^K8S_AUTH_((SSL_)?CA_CERT|CLIENT_(CERT|KEY)|(CERT|KEY)_FILE)$/
const HOME = /^~([^/]+)/

/** What a cluster module has of another host. */
export class Visit implements LoginHost {
  constructor(
    readonly host: OtherHost,
    readonly files: HostFiles,
    readonly cli: string,
    readonly env: NodeJS.ProcessEnv,
  ) {}

  /** `args` have been checked. */
  async fetchFilesOf(args: Record<string, unknown>): Promise<void> {
    const textsOf = (name: string, value: unknown): string[] => {
      if (name !== 'kubeconfig') return [...scalarsIn([value])].map(([, text]) => text)
      return [value].flat().flatMap(each => (typeof each === 'string' ? each.split(path.delimiter) : []))
    }
    const names = [
      ...Object.entries(args).flatMap(([name, value]) =>
        value && FILE_ARGUMENTS.test(name) ? textsOf(name, value) : [],
      ),
      ...Object.entries(this.env).flatMap(([name, value = '']) => (FILE_VARIABLES.test(name) ? [value] : [])),
    ].filter(name => !name.includes('\n') && (!isUrl(name) || name === args.src))
    await this.files.fetch(names.flatMap(name => (isUrl(name) ? [name] : [name, expandPath(name, this.env)])))
    if (typeof args.src === 'string') await this.files.fetchInside([args.src], /\.(ya?ml|json)$/i)
  }
}

/** Opens the hosts of one run for our cluster modules. */
export class Visits {
  private readonly isRecent = new Map<string, boolean>()

  /** Undefined if the host has no kubectl or oc that will do. The arguments come back with its users' homes in them. */
  async open(
    host: OtherHost,
    module: string,
    given: Dict,
    settings: FileSettings,
    checkMode: boolean,
  ): Promise<{ visit: Visit; args: Dict } | undefined> {
    const paths = [...given].flatMap(([name, value]) =>
      typeof value === 'string' && FILE_ARGUMENTS.test(String(name)) ? [{ name, value }] : [],
    )
    const users = paths.flatMap(({ value }) => HOME.exec(value)?.[1] ?? [])
    const clis = module === 'oc_version' ? ['oc', 'kubectl'] : ['kubectl', 'oc']
    const { env, cwd, programs, homes } = await host.survey(clis, users)
    const args = new Map(given)
    for (const { name, value } of paths)
      args.set(
        name,
        value.replace(HOME, (whole, user: string) => homes[user] ?? whole),
      )
    // As in kubernetes.core, the playbook's files and vaults are at hand only on this machine.
    const files = new HostFiles(host, host.isThisMachine ? settings : { cwd }, checkMode)
    for (const { file, stamp } of programs) {
      const key = JSON.stringify([host.key, file, stamp])
      const isRecent = this.isRecent.get(key) ?? (await hasProxyFlags(host, file, env))
      this.isRecent.set(key, isRecent)
      if (isRecent) return { visit: new Visit(host, files, file, env), args }
    }
    return undefined
  }
}

async function hasProxyFlags(host: OtherHost, cli: string, env: NodeJS.ProcessEnv): Promise<boolean> {
  const { stdout, stderr } = await host.run({ words: [cli, 'proxy', '--help'], env })
  return (stdout + stderr).includes('--append-server-path')
}
