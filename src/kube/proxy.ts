import fs from 'node:fs'
import type { IncomingMessage } from 'node:http'
import os from 'node:os'
import path from 'node:path'
import { text } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import which from 'which'
import { InputError, messageOf } from '../values/input-error.js'
import { stringifyJson } from '../values/json.js'
import { ConnectionError } from './errors.js'
import type { Identity } from './identity.js'
import { spawnTethered, type Tethered } from './tether.js'
import { httpTransport, type HttpRequest, type HttpTransport, type Transport } from './transport.js'

const START_TIMEOUT_MS = 30_000
/** A socket's whole path must fit in about 100 bytes. */
const LONGEST_TEMP_FOLDER = 70

/** kubectl comes first: it starts in a quarter of oc's time. */
export function findCli(searchPath: string): string {
  const cli = ['kubectl', 'oc'].map(name => which.sync(name, { path: searchPath, nothrow: true })).find(Boolean)
  if (!cli) throw new InputError('Neither kubectl nor oc was found on PATH. Install one of them.')
  return cli
}

interface Running {
  process: Tethered
  http: HttpTransport
  /** The environment in which the CLI has this identity. */
  env: NodeJS.ProcessEnv
  stderr: () => string
}

/** `kubectl proxy` on a private Unix socket. It starts at the first request, and again if it has died. */
export class Proxy implements Transport {
  private running: Promise<Running> | undefined
  private answered = false

  constructor(
    private readonly cli: string,
    private readonly identity: Identity,
    private readonly env: NodeJS.ProcessEnv,
  ) {}

  async send(request: HttpRequest): Promise<IncomingMessage> {
    const running = await this.ensureRunning()
    const response = await running.http.send(request).catch((error: unknown) => {
      throw request.signal?.aborted ? error : this.unreachable(messageOf(error))
    })
    if (response.statusCode === 500 && !response.headers['content-type']?.includes('json')) {
      // The proxy's own failure to dial or log in. A login plugin explains itself only on stderr.
      const reason = (await text(response)).trim()
      if (!reason.includes('exec')) throw this.unreachable(reason)
      await sleep(50)
      throw new ConnectionError(`Cannot log in to ${this.identity.server}: ${reason}. ${running.stderr()}`.trim())
    }
    this.answered = true
    return response
  }

  async close(): Promise<void> {
    const running = await this.running?.catch(() => undefined)
    running?.http.close()
    await running?.process.stop()
  }

  private unreachable(reason: string): ConnectionError {
    const advice = 'Check that it is running and that the kubeconfig is right.'
    return new ConnectionError(
      `Cannot reach the cluster at ${this.identity.server}: ${reason}. ${advice}`,
      this.answered,
    )
  }

  private ensureRunning(): Promise<Running> {
    this.running ??= this.start()
    return this.running
  }

  private async start(): Promise<Running> {
    const temp = os.tmpdir().length > LONGEST_TEMP_FOLDER ? '/tmp' : os.tmpdir()
    const scratch = fs.mkdtempSync(path.join(path.resolve(temp), 'trueup-'))
    const socketPath = path.join(scratch, 'socket')
    const fragments = this.identity.fragments.map((config, n) => ({ file: path.join(scratch, `config${n}`), config }))
    const files = [...fragments.map(({ file }) => file), ...this.identity.files]
    const env = { ...this.env, KUBECONFIG: files.join(path.delimiter) }

    // Without these flags the proxy drops a server URL's path, and refuses names that contain "exec" or "attach".
    const args = ['proxy', `--unix-socket=${socketPath}`, '--append-server-path', '--reject-paths=^$']
    const process = spawnTethered(this.cli, [...args, ...this.identity.flags], {
      env,
      scratch,
      prepare: () =>
        fragments.forEach(({ file, config }) => fs.writeFileSync(file, stringifyJson(config), { mode: 0o600 })),
    })
    let tail = ''
    process.child.stderr.on('data', chunk => (tail = `${tail}${chunk}`.slice(-2000)))
    const stderr = (): string => tail.replace(/^E\d{4} .*\n/gm, '').trim()
    void process.child.then(() => (this.running = undefined))

    const failure = await readiness(process)
    if (failure) {
      await process.stop()
      throw new ConnectionError(`${path.basename(this.cli)} proxy ${failure}. ${stderr()}`.trim())
    }
    return { process, env, stderr, http: httpTransport({ socketPath, headers: { host: 'localhost' } }) }
  }
}

/** Resolves once the proxy serves, or with what went wrong. */
function readiness({ child }: Tethered): Promise<string | undefined> {
  return new Promise(resolve => {
    let output = ''
    child.stdout.on('data', chunk => {
      output += chunk
      if (output.includes('Starting to serve on')) resolve(undefined)
      if (output.includes('Please enter')) resolve('found no credentials in the kubeconfig. Log in first')
    })
    child.once('exit', () => resolve('did not start'))
    setTimeout(resolve, START_TIMEOUT_MS, `did not start within ${START_TIMEOUT_MS / 1000} s`).unref()
  })
}
