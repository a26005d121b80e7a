import fs from 'node:fs'
import path from 'node:path'
import lazily from 'lodash/once.js'
import { makeSubfolder, makeTempFolder } from '../../machine/files/temp-folder.js'
import type { CheckMode, Clusters } from '../clusters.js'
import { Gateway } from './server.js'
import { Session, type SessionHost } from './session.js'

/** Puts check mode and the interceptor between a run's foreign code and its clusters. It lasts until `close`. */
export class Guard implements SessionHost {
  private readonly temporary = makeTempFolder()
  private readonly sessions = new Map<string, Session>()
  private started: Promise<Gateway> | undefined
  readonly certificateFile = path.join(this.temporary.folder, 'ca.crt')
  /** For what clients cache of a cluster, which here is a forecast. */
  readonly cacheFolder = lazily(() => this.newFolder())

  constructor(
    readonly clusters: Clusters,
    readonly markSecret: (text: string) => void,
  ) {}

  /** The same one for the same arguments, with its kubeconfigs brought up to date. */
  async sessionFor(env: NodeJS.ProcessEnv, checkMode: CheckMode, cwd: string): Promise<Session> {
    // There is no telling which variables a login plugin reads.
    const key = JSON.stringify([checkMode, cwd, Object.entries(env).sort(([a], [b]) => (a < b ? -1 : 1))])
    const session = this.sessions.get(key) ?? new Session(this, env, checkMode, cwd)
    this.sessions.set(key, session)
    await session.refresh()
    return session
  }

  /** It starts once there is a login to stand in for. No cluster is asked anything until a program asks. */
  gateway(): Promise<Gateway> {
    return (this.started ??= Gateway.start().then(gateway => {
      fs.writeFileSync(this.certificateFile, gateway.certificate)
      return gateway
    }))
  }

  newFolder(): string {
    return makeSubfolder(this.temporary.folder)
  }

  async close(): Promise<void> {
    const gateway = await this.started?.catch(() => undefined)
    gateway?.close()
    this.temporary.remove()
  }
}
