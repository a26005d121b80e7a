import fs from 'node:fs'
import path from 'node:path'
import omitBy from 'lodash/omitBy.js'
import pickBy from 'lodash/pickBy.js'
import { stringifyJson, textAt, type JsonObject } from '../../values/json.js'
import type { Cluster } from '../cluster.js'
import type { CheckMode, Clusters } from '../clusters.js'
import type { Connection } from '../login/identity.js'
import { kubeconfigOf } from '../login/kubeconfig.js'
import { podServer } from '../login/service-account.js'
import { LOGIN_VARIABLES, ansibleLogin, helmLogin, proxyExemption } from './login-variables.js'
import type { Gateway, Route } from './server.js'
import { kubeconfigThrough, standInsFor, type Access, type StandIn } from './stand-in.js'

/** What the sessions of a run share. */
export interface SessionHost {
  clusters: Clusters
  certificateFile: string
  cacheFolder(): string
  newFolder(): string
  gateway(): Promise<Gateway>
  markSecret(text: string): void
}

/** What a task's foreign code did with a cluster. */
export interface ClusterUse {
  hasAsked?: boolean
  /** It changed the forecast. */
  hasWritten?: boolean
  /** Its last request was refused, as it would be in the real run. */
  wasRefused?: boolean
  /** An answer depended on what check mode cannot know. */
  isUnknown?: boolean
}

/** A client's settings, as the entries of a kubeconfig. */
export interface ClientLogin {
  cluster: JsonObject & { server: string }
  user: JsonObject
  noProxy?: string
}

const NEVER = new AbortController().signal

/** The foreign code that runs under one environment in one check mode, and the logins that it is given. */
export class Session {
  /** The environment to run it in. */
  env: NodeJS.ProcessEnv = {}
  private readonly folder: string
  /** By the connection that they stand for. */
  private readonly tokens = new Map<string, string>()
  /** Those of the tasks under way. A lone task's would-be objects last as long as its cluster. */
  private readonly opened = new Map<string, Cluster>()
  private readonly namedFiles = new Map<string, string>()
  private readonly written = new Map<string, string>()
  private readonly uses = new Set<ClusterUse>()

  constructor(
    private readonly host: SessionHost,
    private readonly original: NodeJS.ProcessEnv,
    private readonly checkMode: CheckMode,
    private readonly cwd: string,
  ) {
    this.folder = host.newFolder()
  }

  /** Whether a cluster that the tasks under way have used has would-be objects. */
  get hasForecast(): boolean {
    return [...this.opened.values()].some(({ overlay }) => overlay?.all().length)
  }

  /** Reads the user's kubeconfigs again, since a task may have logged in. */
  async refresh(): Promise<void> {
    const { original, cwd, host } = this
    const [KUBECONFIG, K8S_AUTH_KUBECONFIG] = [path.join(this.folder, 'config'), path.join(this.folder, 'ansible')]
    const [forAnsible, forHelm] = [ansibleLogin(original, cwd), helmLogin(original, cwd)]
    await this.writeKubeconfig(KUBECONFIG, {})
    await this.writeKubeconfig(K8S_AUTH_KUBECONFIG, forAnsible)
    const variablesFor = async (login: Connection, [server, token, ca]: [string, string, string]): Promise<object> => {
      const access = await this.accessTo(login)
      return { [server]: access.server, [token]: access.token, [ca]: host.certificateFile }
    }
    this.env = {
      ...omitBy(original, (_, name) => LOGIN_VARIABLES.test(name)),
      ...proxyExemption(original),
      ...(forAnsible.host &&
        (await variablesFor(forAnsible, ['K8S_AUTH_HOST', 'K8S_AUTH_API_KEY', 'K8S_AUTH_SSL_CA_CERT']))),
      ...(forHelm && (await variablesFor(forHelm, ['HELM_KUBEAPISERVER', 'HELM_KUBETOKEN', 'HELM_KUBECAFILE']))),
      // A real run need not be kept in: a script may send the pod's own token to the pod's own server.
      ...(this.checkMode === 'off'
        ? pickBy(original, (_, name) => name.startsWith('KUBERNETES_'))
        : await this.fence()),
      KUBECONFIG,
      K8S_AUTH_KUBECONFIG,
      KUBECACHEDIR: host.cacheFolder(),
    }
  }

  /** Closes the ways to a cluster that need no kubeconfig. */
  private async fence(): Promise<NodeJS.ProcessEnv> {
    return {
      ...(this.original.KUBERNETES_SERVICE_HOST && {
        KUBERNETES_SERVICE_HOST: '127.0.0.1',
        KUBERNETES_SERVICE_PORT: new URL((await this.host.gateway()).origin).port,
      }),
      // With no kubeconfig, kubectl would go on to localhost:8080. Nothing can listen here.
      KUBERNETES_MASTER: 'https://127.0.0.1:0',
      // Python's dynamic client keeps its discovery there.
      TMPDIR: this.host.cacheFolder(),
    }
  }

  /** Fills in `use` while a task runs. Tasks that overlap share their logins, so each is told of the others' requests too. */
  async during<Result>(use: ClusterUse, run: () => Promise<Result>): Promise<Result> {
    if (this.uses.size === 0) this.opened.clear()
    this.uses.add(use)
    try {
      return await run()
    } finally {
      this.uses.delete(use)
    }
  }

  /** For a client that was set up with a login of its own. Undefined if that is one of ours. */
  async accessFor(login: ClientLogin): Promise<(Access & { certificateFile: string }) | undefined> {
    if (await this.isOwn(login.cluster.server)) return undefined
    const { origin } = await this.host.gateway()
    // A client gets this address from the variables of a pod.
    const server = (login.cluster.server === origin && podServer(this.original)) || login.cluster.server
    const content = kubeconfigOf({ cluster: { ...login.cluster, server }, user: login.user })
    for (const field of ['token', 'password']) this.host.markSecret(textAt(login.user, field) ?? '')
    const connection = {
      kubeconfig: [{ label: "of a plugin's client", content, folder: this.cwd }],
      noProxy: login.noProxy,
    }
    return { ...(await this.accessTo(connection, server)), certificateFile: this.host.certificateFile }
  }

  async isOwn(server: string): Promise<boolean> {
    return server.startsWith(`${(await this.host.gateway()).origin}/`)
  }

  /** What to hand to a program in place of a list of kubeconfigs. */
  async kubeconfigFor(files: string): Promise<string> {
    const login = { kubeconfig: files }
    const servers = standInsFor(login, this.original).map(({ identity }) => identity?.server ?? '')
    const areOwn = await Promise.all(servers.map(server => this.isOwn(server)))
    // They are ours already, or they are missing and the program says so.
    if (areOwn.every(Boolean)) return files
    const file = this.namedFiles.get(files) ?? path.join(this.folder, `named-${this.namedFiles.size}`)
    this.namedFiles.set(files, file)
    await this.writeKubeconfig(file, login)
    return file
  }

  /** Without a login there is no file, and clients say so in their own words. */
  private async writeKubeconfig(file: string, login: Connection): Promise<void> {
    const standIns = standInsFor(login, this.original)
    if (standIns.length === 0) return fs.rmSync(file, { force: true })
    const withAccess = async (each: StandIn): Promise<StandIn & Access> => ({
      ...each,
      ...(await this.accessTo(each.connection, each.identity?.server)),
    })
    const text = stringifyJson(
      kubeconfigThrough(await Promise.all(standIns.map(withAccess)), this.host.certificateFile),
    )
    // In a real run, a login that a program has added is there for the next one.
    if (this.checkMode === 'off' && this.written.get(file) === text) return
    this.written.set(file, text)
    // Compared with the disk: a program may have logged in past the gateway.
    if (fs.existsSync(file) && fs.readFileSync(file, 'utf8') === text) return
    fs.writeFileSync(`${file}.new`, text, { mode: 0o600 })
    fs.renameSync(`${file}.new`, file)
  }

  private async accessTo(connection: Connection, server = connection.host ?? ''): Promise<Access> {
    const gateway = await this.host.gateway()
    const key = JSON.stringify([connection, server])
    const token = this.tokens.get(key) ?? gateway.add(this.routeTo(connection, key))
    this.tokens.set(key, token)
    return { server: gateway.addressFor(`${this.checkMode} ${server}`), token }
  }

  private routeTo(connection: Connection, key: string): Route {
    for (const secret of [connection.token, connection.password]) if (secret) this.host.markSecret(secret)
    const note = (fact: keyof ClusterUse) => (): void => this.uses.forEach(use => (use[fact] = true))
    const caller = { signal: NEVER, warn: () => undefined, estimated: () => undefined, unknown: note('isUnknown') }
    return {
      endsWaits: true,
      onAnswer: status => this.uses.forEach(use => (use.wasRefused = status >= 400 && status !== 404)),
      onChange: note('hasWritten'),
      cluster: () => {
        note('hasAsked')()
        const { clusters } = this.host
        const cluster = this.opened.get(key) ?? clusters.open(connection, this.original, this.checkMode, caller, {})
        if (this.uses.size) this.opened.set(key, cluster)
        return cluster
      },
    }
  }
}
