import { Installs } from '../../python/install.js'
import { Workers } from '../../python/workers.js'
import { ParsedFiles } from '../parsed-files.js'

/** What may outlive a run. It holds no variable, fact or secret of one. */
export class Lasting {
  readonly installs: Installs
  readonly workers = new Workers()
  readonly parsed = new ParsedFiles()

  constructor(env: NodeJS.ProcessEnv) {
    this.installs = new Installs(env)
  }

  close(): Promise<void> {
    this.installs.close()
    return this.workers.close()
  }
}
