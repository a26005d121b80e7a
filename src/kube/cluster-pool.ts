import path from 'node:path'
import memoize from 'lodash/memoize.js'
import { Discovery } from './client/discovery.js'
import { Schemas } from './client/openapi.js'
import { ProxyPool } from './login/proxy-pool.js'
import { findCli } from './login/proxy.js'

interface Apis {
  discovery: Discovery
  schemas: Schemas
  since: number
}

/** A CRD may be upgraded under a process that runs for months. */
const APIS_LAST_MS = 600_000

/** What may outlive a run, since it holds no object: the proxies, and which APIs each server has. */
export class ClusterPool {
  readonly proxies = new ProxyPool()
  private readonly apis = new Map<string, Apis>()

  readonly cliOn: (searchPath: string) => string = memoize((searchPath: string) =>
    findCli([searchPath, ...this.programFolders].join(path.delimiter)),
  )

  /** `programFolders` are searched for kubectl after PATH. */
  constructor(private readonly programFolders: string[] = []) {}

  apisOf(server: string): Apis {
    const [known, since] = [this.apis.get(server), performance.now()]
    const isFresh = known && since - known.since < APIS_LAST_MS
    const apis = isFresh ? known : { discovery: new Discovery(), schemas: new Schemas(), since }
    this.apis.set(server, apis)
    return apis
  }

  close(): Promise<void> {
    return this.proxies.close()
  }
}
