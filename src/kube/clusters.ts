import path from 'node:path'
import { stringifyJson } from '../values/json.js'
import { Api } from './api.js'
import { Cluster, type Caller, type ClusterKnowledge } from './cluster.js'
import { Discovery } from './discovery.js'
import { resolveIdentity, type Connection } from './identity.js'
import { Schemas } from './merge-rules.js'
import { Overlay } from './overlay.js'
import { Proxy, findCli } from './proxy.js'

/**
 * How a task relates to the forecast. `off`: it really writes. `forecast`: it sees all that earlier checked tasks
 * would have written. `lone`: it sees only their namespaces and CRDs. `isolated`: it sees nothing of them.
 */
export type CheckMode = 'off' | 'forecast' | 'lone' | 'isolated'

/** The clusters of one run: a proxy for each identity, and what is known of each server. */
export class Clusters {
  private readonly proxies = new Map<string, Proxy>()
  private readonly servers = new Map<string, ClusterKnowledge>()

  /** `programFolders` are searched for kubectl after PATH. */
  constructor(private readonly programFolders: string[] = []) {}

  open(connection: Connection, env: NodeJS.ProcessEnv, checkMode: CheckMode, caller: Caller): Cluster {
    const identity = resolveIdentity(connection, env)
    const key = stringifyJson([{ ...identity }, env])
    let proxy = this.proxies.get(key)
    if (!proxy) {
      proxy = new Proxy(findCli([env.PATH ?? '', ...this.programFolders].join(path.delimiter)), identity, env)
      this.proxies.set(key, proxy)
    }
    const known = this.servers.get(identity.server) ?? {
      discovery: new Discovery(),
      schemas: new Schemas(),
      overlay: new Overlay(),
    }
    this.servers.set(identity.server, known)
    return new Cluster(
      new Api(proxy),
      identity.namespace ?? 'default',
      known,
      caller,
      overlayFor(checkMode, known.overlay),
    )
  }

  async close(): Promise<void> {
    await Promise.all([...this.proxies.values()].map(proxy => proxy.close()))
  }
}

function overlayFor(checkMode: CheckMode, shared: Overlay): Overlay | undefined {
  if (checkMode === 'off') return undefined
  if (checkMode === 'forecast') return shared
  return checkMode === 'lone' ? shared.scaffoldingOnly() : new Overlay()
}
