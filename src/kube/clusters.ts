import { setMaxListeners } from 'node:events'
import path from 'node:path'
import memoize from 'lodash/memoize.js'
import { Api, type ApiOptions } from './client/api.js'
import { Discovery } from './client/discovery.js'
import { Schemas } from './client/openapi.js'
import { TimeOuts } from './client/timeouts.js'
import { Cluster, type Caller, type ClusterKnowledge } from './cluster.js'
import { Allocations } from './forecast/allocations.js'
import { Overlay } from './forecast/overlay.js'
import { Login } from './login/cli.js'
import { resolveIdentity, type Connection } from './login/identity.js'
import { ProxyPool } from './login/proxy-pool.js'
import { findCli } from './login/proxy.js'
import { PendingReactions } from './reactions/pending.js'

/**
 * How a task relates to the forecast. `off`: it really writes. `forecast`: it sees all that earlier checked tasks
 * would have written. `lone`: it sees only their namespaces and CRDs. `isolated`: it sees nothing of them.
 */
export type CheckMode = 'off' | 'forecast' | 'lone' | 'isolated'

/** The clusters of one run: the proxies that lead to them, and what is known of each server. */
export class Clusters {
  private readonly proxies = new ProxyPool()
  private readonly servers = new Map<string, ClusterKnowledge & { timeOuts: WeakMap<object, TimeOuts> }>()

  private readonly cliOn = memoize((searchPath: string) =>
    findCli([searchPath, ...this.programFolders].join(path.delimiter)),
  )

  /** `programFolders` are searched for kubectl after PATH. */
  constructor(
    private readonly programFolders: string[] = [],
    private readonly reactions = new PendingReactions(),
    private readonly onSecret?: ApiOptions['onSecret'],
  ) {}

  /** `task` is the same for calls that share their time-outs, as the items of a loop do. */
  open(
    connection: Connection,
    env: NodeJS.ProcessEnv,
    checkMode: CheckMode,
    caller: Caller,
    task: object = caller,
  ): Cluster {
    // Each request under way listens to it, and a task may have dozens.
    setMaxListeners(0, caller.signal)
    const identity = resolveIdentity(connection, env)
    const cli = this.cliOn(env.PATH ?? '')
    const known = this.servers.get(identity.server) ?? {
      discovery: new Discovery(),
      schemas: new Schemas(),
      overlay: new Overlay(),
      allocations: new Allocations(),
      reactions: this.reactions,
      timeOuts: new WeakMap(),
      wasLastUnchanged: false,
    }
    this.servers.set(identity.server, known)
    const timeOuts = known.timeOuts.get(task) ?? new TimeOuts()
    known.timeOuts.set(task, timeOuts)
    return new Cluster(
      new Api(this.proxies.transportFor(cli, identity, env), {
        gate: this.reactions.gateFor(identity),
        timeOuts,
        onSecret: this.onSecret,
      }),
      new Login(identity, cli, env),
      known,
      caller,
      overlayFor(checkMode, known.overlay),
    )
  }

  /** Starts the proxy for the cluster that kubectl would use. */
  startEarly(env: NodeJS.ProcessEnv): void {
    this.proxies.transportFor(this.cliOn(env.PATH ?? ''), resolveIdentity({}, env), env).startEarly()
  }

  /** The objects that check mode would have created or changed, on any cluster. */
  wouldBeNames(): string[] {
    return [...this.servers.values()].flatMap(({ overlay }) =>
      overlay.all().flatMap(({ target, object }) => (object && target.name) || []),
    )
  }

  async close(): Promise<void> {
    await this.proxies.close()
  }
}

function overlayFor(checkMode: CheckMode, shared: Overlay): Overlay | undefined {
  if (checkMode === 'off') return undefined
  if (checkMode === 'forecast') return shared
  return checkMode === 'lone' ? shared.scaffoldingOnly() : new Overlay()
}
