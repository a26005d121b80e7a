import type { IncomingMessage } from 'node:http'
import path from 'node:path'
import { text } from 'node:stream/consumers'
import which from 'which'
import { startDaemon } from '../../machine/processes/daemon.js'
import { PRIVATE_FOLDER, type OtherHost } from '../../machine/other-host.js'
import { untilAborted } from '../../machine/until-aborted.js'
import { InputError, errorCode, messageOf } from '../../values/input-error.js'
import { ConnectionError } from '../object/errors.js'
import type { Identity } from './identity.js'
import { PRIVATE_CONTEXT } from './kubeconfig.js'
import { pluginOf, type LoginPlugin } from './login-plugin.js'
import { loggedIn } from './on-host.js'
import { writePrivateKubeconfig } from './private-kubeconfig.js'
import { httpTransport, type HttpRequest, type HttpTransport, type Transport } from './transport.js'

const START_TIMEOUT_MS = 30_000
/** With no `servername`, Node would spend 8 ms compiling its pattern for IPv6 addresses. */
const LOCALHOST = { headers: { host: 'localhost' }, servername: '' }

/** kubectl comes first: it starts in a quarter of oc's time. */
export function findCli(searchPath: string): string {
  const cli = ['kubectl', 'oc'].map(name => which.sync(name, { path: searchPath, nothrow: true })).find(Boolean)
  if (!cli) throw new InputError('Neither kubectl nor oc was found on PATH. Install one of them.')
  return cli
}

/** An old CLI is recognised by the flag that it refuses, which saves asking for its version. */
const tooOld = (cli: string): ConnectionError =>
  new ConnectionError(
    `${cli} is too old: trueup needs kubectl 1.23 or oc 4.10, or later. Put a newer one first on PATH.`,
  )

interface Started {
  stop: () => Promise<void>
  http: HttpTransport
}

interface Watcher {
  onOutput: (stream: 1 | 2, output: string) => void
  onExit: () => void
}

interface Running extends Started {
  /** Resolves once it serves, or with what went wrong. */
  failure: Promise<string | undefined>
  isServing?: boolean
  stderr: () => string
}

/** `kubectl proxy` on a private Unix socket. It starts at the first request, and again if it has died or was closed. */
export class Proxy implements Transport {
  private running: Running | undefined
  private stopping: Promise<unknown> = Promise.resolve()
  private requests = 0
  private answered = false
  private readonly plugin: LoginPlugin | undefined
  /** When it last went from idle to busy, or back. */
  since = 0

  constructor(
    private readonly cli: string,
    private readonly identity: Identity,
    private readonly env: NodeJS.ProcessEnv,
    private readonly onIdle: () => void,
    /** Where it runs, if not here. */
    private readonly host?: OtherHost,
  ) {
    this.plugin = host ? undefined : pluginOf(identity, env)
  }

  get isAlive(): boolean {
    return this.running !== undefined
  }

  /** Whether no request is under way, nor a watch or a log still being read. */
  get isIdle(): boolean {
    return this.requests === 0
  }

  /** Nothing reaches the server, and no login plugin runs, until there is a request. */
  startEarly(): void {
    this.running ??= this.start()
  }

  async send(request: HttpRequest): Promise<IncomingMessage> {
    const finish = (): void => {
      if (--this.requests > 0) return
      this.since = performance.now()
      this.onIdle()
    }
    if (this.requests++ === 0) this.since = performance.now()
    try {
      return (await this.forward(request)).once('close', finish)
    } catch (error) {
      finish()
      throw error
    }
  }

  async close(): Promise<void> {
    if (this.running) this.retire(this.running)
    await this.stopping
  }

  private async forward(request: HttpRequest, mayRestart = true): Promise<IncomingMessage> {
    const running = (this.running ??= this.start())
    const failure = running.isServing ? undefined : await untilAborted(running.failure, request.signal)
    if (failure) {
      this.retire(running)
      await this.stopping
      if (running.stderr().includes('unknown flag: --append-server-path')) throw tooOld(this.cli)
      throw new ConnectionError(`${path.basename(this.cli)} proxy ${failure}. ${running.stderr()}`.trim())
    }
    running.isServing = true
    let response: IncomingMessage
    try {
      response = await running.http.send(request)
    } catch (error) {
      if (request.signal?.aborted) throw error
      // The proxy has just died. It received nothing, so even a write can be sent again.
      const isDead = ['ECONNREFUSED', 'ENOENT', 'EPIPE'].includes(errorCode(error) ?? '')
      if (!isDead || !mayRestart) throw this.unreachable(messageOf(error))
      this.retire(running)
      return this.forward(request, false)
    }
    if (response.statusCode === 500 && !response.headers['content-type']?.includes('json')) {
      // The proxy's own failure to dial or log in.
      const reason = (await text(response)).trim()
      if (!reason.includes('getting credentials')) throw this.unreachable(reason)
      const why = this.plugin?.failure ?? `${reason}. ${running.stderr()}`.trim()
      throw new ConnectionError(`Cannot log in to ${this.identity.server}: ${why}`)
    }
    this.answered = true
    return response
  }

  private unreachable(reason: string): ConnectionError {
    // Playbooks look for OpenSSL's words, 'certificate verify failed'.
    const advice = reason.includes('x509')
      ? 'The certificate verify failed: check the address, and give the authority that signed its certificate as ca_cert or in the kubeconfig.'
      : 'Check that it is running and that the kubeconfig is right.'
    return new ConnectionError(
      `Cannot reach the cluster at ${this.identity.server}${this.host ? ` from ${this.host.name}` : ''}: ${reason}. ${advice}`,
      this.answered,
    )
  }

  private retire(running: Running): void {
    if (this.running !== running) return
    this.running = undefined
    running.http.close()
    this.stopping = Promise.all([this.stopping, running.stop()])
  }

  private start(): Running {
    let [stdout, stderr] = ['', '']
    let settle: (failure: string | undefined) => void
    const failure = new Promise<string | undefined>(resolve => (settle = resolve))
    const timer = setTimeout(() => settle(`did not start within ${START_TIMEOUT_MS / 1000} s`), START_TIMEOUT_MS)
    timer.unref()
    const watcher: Watcher = {
      onOutput(stream, output) {
        if (stream === 2) return void (stderr = `${stderr}${output}`.slice(-2000))
        stdout += output
        if (stdout.includes('Starting to serve on')) settle(undefined)
        if (stdout.includes('Please enter')) settle('found no credentials in the kubeconfig. Log in first')
      },
      onExit: () => {
        settle('did not start')
        this.retire(running)
      },
    }
    const started = this.host ? this.startOn(this.host, watcher) : this.startHere(watcher)
    const running = { ...started, failure, stderr: () => stderr.replace(/^E\d{4} .*\n/gm, '').trim() }
    return running
  }

  private startHere({ onOutput, onExit }: Watcher): Started {
    const { folder, variables, remove } = writePrivateKubeconfig(this.identity, this.plugin)
    const socketPath = path.join(folder, 'socket')
    const daemon = startDaemon(this.cli, proxyArguments(socketPath), { env: { ...this.env, ...variables } })
    const { child } = daemon
    child.on('error', error => onOutput(2, String(error)))
    child.stdout.on('data', chunk => onOutput(1, String(chunk)))
    child.stderr.on('data', chunk => onOutput(2, String(chunk)))
    // Not on `ended`, which comes later: a write sent meanwhile would meet a dead connection.
    for (const event of ['exit', 'error']) child.once(event, onExit)
    return { stop: () => daemon.stop().finally(remove), http: httpTransport({ socketPath, ...LOCALHOST }) }
  }

  private startOn(host: OtherHost, { onOutput, onExit }: Watcher): Started {
    const socket = `${PRIVATE_FOLDER}/socket`
    const program = loggedIn([this.cli, ...proxyArguments(socket)], this.identity, this.env)
    const server = host.serve(program, socket, onOutput)
    void server.ended.then(onExit)
    return { stop: () => server.stop(), http: httpTransport(LOCALHOST, undefined, () => server.connect()) }
  }
}

/** Without these flags the proxy drops a server URL's path, and refuses names that contain "exec" or "attach". */
const proxyArguments = (socket: string): string[] => [
  'proxy',
  `--unix-socket=${socket}`,
  '--append-server-path',
  '--reject-paths=^$',
  `--context=${PRIVATE_CONTEXT}`,
]
