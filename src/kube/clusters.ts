import { setMaxListeners } from 'node:events'
import { textAt } from '../values/json.js'
import { Api, type ApiOptions } from './client/api.js'
import { TimeOuts } from './client/timeouts.js'
import type { ClusterPool } from './cluster-pool.js'
import { Cluster, type Caller } from './cluster.js'
import { Allocations } from './forecast/allocations.js'
import { Overlay } from './forecast/overlay.js'
import type { Interceptor } from './interceptor.js'
import type { ClusterKnowledge } from './knowledge.js'
import { HostLogin, Login } from './login/cli.js'
import { resolveIdentity, type Connection, type Identity } from './login/identity.js'
import { identityOn, type LoginHost } from './login/on-host.js'
import { ProxyPool } from './login/proxy-pool.js'
import type { Transport } from './login/transport.js'
import { PendingReactions } from './reactions/pending.js'
import { ReadAhead } from './read-ahead.js'

/**
 * How a task relates to the forecast. `off`: it really writes. `forecast`: it sees all that earlier checked tasks
 * would have written. `lone`: it sees only their namespaces and CRDs. `isolated`: it sees nothing of them.
 */
export type CheckMode = 'off' | 'forecast' | 'lone' | 'isolated'

const LOOPBACK = /^(\w+:\/\/)?(localhost|127\.[\d.]+|0\.0\.0\.0|\[::1?\])(?=[:/]|$)/i

/** The clusters of one run, and what it knows of each. */
export class Clusters {
  /** By `Cluster.id`: how this machine first reached each. */
  readonly connections = new Map<string, { connection: Connection; env: NodeJS.ProcessEnv }>()
  private readonly proxiesOn = new Map<string, ProxyPool>()
  private readonly clusterIds = new Map<string, string>()
  /** By cluster, each login that has been used there, in order of first use. */
  private readonly logins = new Map<string, Map<string, [Login, Transport]>>()
  private readonly servers = new Map<string, ClusterKnowledge & { timeOuts: WeakMap<object, TimeOuts> }>()

  constructor(
    private readonly pool: ClusterPool,
    private readonly reactions = new PendingReactions(),
    private readonly onSecret?: ApiOptions['onSecret'],
    private readonly interceptor?: Interceptor,
    private readonly readAhead = new ReadAhead(),
  ) {}

  /** `task` is the same for calls that share their time-outs, as the items of a loop do. */
  open(
    connection: Connection,
    env: NodeJS.ProcessEnv,
    checkMode: CheckMode,
    caller: Caller,
    task: object = caller,
  ): Cluster {
    const identity = this.identified(resolveIdentity(connection, env))
    const { clusterId = identity.server } = identity
    if (!this.connections.has(clusterId)) this.connections.set(clusterId, { connection, env })
    const cli = this.pool.cliOn(env.PATH ?? '')
    const transport = this.pool.proxies.transportFor(cli, identity, env)
    return this.clusterFor(new Login(identity, cli, env), transport, checkMode, caller, task)
  }

  /** As `open`, with the login of another host. `env` is that host's. */
  async openOn(
    on: LoginHost,
    connection: Connection,
    env: NodeJS.ProcessEnv,
    checkMode: CheckMode,
    caller: Caller,
    task: object,
  ): Promise<Cluster> {
    const { host, cli } = on
    const identity = this.identified(await identityOn(on, connection, env), host.isThisMachine ? '' : host.name)
    const proxies = this.proxiesOn.get(host.key) ?? new ProxyPool()
    this.proxiesOn.set(host.key, proxies)
    const transport = proxies.transportFor(cli, identity, env, on)
    return this.clusterFor(new HostLogin(identity, cli, env, host), transport, checkMode, caller, task)
  }

  /** A cluster that tasks have used, with each of their logins. Only a run with an interceptor keeps those. */
  reopen(id: string, checkMode: CheckMode, caller: Caller): Cluster[] {
    return [...(this.logins.get(id)?.values() ?? [])].map(login => this.clusterFor(...login, checkMode, caller, {}))
  }

  /** Starts the proxy for the cluster that kubectl would use. */
  startEarly(env: NodeJS.ProcessEnv): void {
    this.pool.proxies.transportFor(this.pool.cliOn(env.PATH ?? ''), resolveIdentity({}, env), env).startEarly()
  }

  /** The objects that check mode would have created or changed, on any cluster. */
  wouldBeNames(): string[] {
    return [...this.servers.values()].flatMap(({ overlay }) =>
      overlay.all().flatMap(({ target, object }) => (object && target.name) || []),
    )
  }

  /** The pool is its owner's to close. */
  async close(): Promise<void> {
    await Promise.all(Array.from(this.proxiesOn.values(), each => each.close()))
  }

  /** An address means one cluster on one host. Hosts share it if it is not loopback and they trust the same authority. */
  private identified(identity: Identity, host = ''): Identity {
    const { server, cluster } = identity
    const authority = !LOOPBACK.test(server) && textAt(cluster, 'certificate-authority-data')
    const own = host ? `${server} on ${host}` : server
    const keys = authority ? [own, `${server} by ${authority}`] : [own]
    const clusterId = keys.map(key => this.clusterIds.get(key)).find(Boolean) ?? own
    for (const key of keys) this.clusterIds.set(key, clusterId)
    return { ...identity, clusterId }
  }

  private clusterFor(login: Login, transport: Transport, checkMode: CheckMode, caller: Caller, task: object): Cluster {
    // Each request under way listens to it, and a task may have dozens.
    setMaxListeners(0, caller.signal)
    const { identity } = login
    const { clusterId = identity.server } = identity
    const known = this.servers.get(clusterId) ?? {
      ...this.pool.apisOf(clusterId),
      id: clusterId,
      interceptor: this.interceptor,
      readAhead: this.readAhead,
      users: new Set<string>(),
      hasNewRules: false,
      overlay: new Overlay(),
      allocations: new Allocations(),
      reactions: this.reactions,
      timeOuts: new WeakMap(),
      wasLastUnchanged: this.interceptor?.expectsNoChange ?? false,
    }
    this.servers.set(clusterId, known)
    if (this.interceptor) {
      const logins = this.logins.get(clusterId) ?? new Map<string, [Login, Transport]>()
      this.logins.set(clusterId, logins.set(JSON.stringify([identity.user, identity.impersonate]), [login, transport]))
    }
    const timeOuts = known.timeOuts.get(task) ?? new TimeOuts()
    known.timeOuts.set(task, timeOuts)
    return new Cluster(
      new Api(transport, {
        gate: this.reactions.gateFor(identity),
        timeOuts,
        onRequest: () => this.readAhead.clear(),
        onSecret: this.onSecret,
      }),
      login,
      known,
      caller,
      overlayFor(checkMode, known.overlay),
    )
  }
}

function overlayFor(checkMode: CheckMode, shared: Overlay): Overlay | undefined {
  if (checkMode === 'off') return undefined
  if (checkMode === 'forecast') return shared
  return checkMode === 'lone' ? shared.scaffoldingOnly() : new Overlay()
}
