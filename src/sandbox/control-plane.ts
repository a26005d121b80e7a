import { generateKeyPairSync, randomBytes } from 'node:crypto'
import { once, setMaxListeners } from 'node:events'
import fs from 'node:fs'
import https from 'node:https'
import net from 'node:net'
import path from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { dump } from 'js-yaml'
import { Api } from '../kube/client/api.js'
import { httpTransport } from '../kube/login/transport.js'
import { startDaemon, type Daemon } from '../machine/processes/daemon.js'
import { InputError, messageOf } from '../values/input-error.js'
import type { Program } from './programs.js'

const LOOPBACK = '127.0.0.1'
const START_TIMEOUT_MS = 90_000
const CERTIFICATE = 'certs/apiserver.crt'

/** etcd, kube-apiserver and kube-controller-manager, with their files in `home`. */
export class ControlPlane {
  /** The API server's URL, once it has started. */
  server = ''
  private readonly running: Daemon[] = []
  private readonly broken = new AbortController()

  constructor(
    private readonly home: string,
    private readonly programs: Record<Program, string>,
  ) {}

  /** Aborts when one of the programs ends. */
  get signal(): AbortSignal {
    return this.broken.signal
  }

  /** The API server's own certificate, which serves for anything else on loopback. */
  get tls(): { cert: Buffer; key: Buffer } {
    const read = (file: string): Buffer => fs.readFileSync(path.join(this.home, file))
    return { cert: read(CERTIFICATE), key: read('certs/apiserver.key') }
  }

  /** Resolves with an administrator's API once the server answers; the controllers start a moment later. */
  async start(kubeconfig: string): Promise<Api> {
    // Each request under way listens to it.
    setMaxListeners(0, this.signal)
    const [port] = await freePorts(1)
    this.server = `https://${LOOPBACK}:${port}`
    // etcd asks for no login, so it listens only on sockets in our private folder. It wants their names as host:port.
    const [etcd, peer] = ['unix://etcd-client:0', 'unix://etcd-peer:0']
    const token = randomBytes(24).toString('hex')
    const key = generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({ type: 'sec1', format: 'pem' })
    this.write('signing.key', key)
    this.write('tokens.csv', `${token},admin,1,system:masters\n`)

    this.run('etcd', {
      // It tells one sandbox's etcd from another's in a list of processes.
      name: `etcd-${port}`,
      'data-dir': 'etcd',
      'unsafe-no-fsync': true,
      // A lone member waits out one election before it serves.
      'heartbeat-interval': 20,
      'election-timeout': 100,
      'listen-client-urls': etcd,
      'advertise-client-urls': etcd,
      'listen-peer-urls': peer,
      'initial-advertise-peer-urls': peer,
      'initial-cluster': `etcd-${port}=${peer}`,
    })
    this.run('kube-apiserver', {
      'etcd-servers': etcd,
      'cert-dir': 'certs',
      'secure-port': port,
      'bind-address': LOOPBACK,
      'advertise-address': LOOPBACK,
      'endpoint-reconciler-type': 'none',
      'service-account-key-file': 'signing.key',
      'service-account-signing-key-file': 'signing.key',
      'service-account-issuer': 'https://kubernetes.default.svc',
      'service-cluster-ip-range': '10.96.0.0/16',
      'token-auth-file': 'tokens.csv',
      'authorization-mode': 'RBAC',
      'allow-privileged': true,
    })

    const ca = await this.until(async () => {
      const certificate = this.tls.cert
      await connect(port, certificate, token).once({ path: '/readyz' })
      return certificate
    })
    this.write(kubeconfig, dump(kubeconfigFor(this.server, ca, token)))
    this.run('kube-controller-manager', {
      kubeconfig,
      'secure-port': 0,
      'leader-elect': false,
      'service-account-private-key-file': 'signing.key',
      'root-ca-file': CERTIFICATE,
      'flex-volume-plugin-dir': 'flex',
      'kube-api-qps': 200,
      'kube-api-burst': 400,
    })
    return connect(port, ca, token).with({ signal: this.signal })
  }

  /** Tries something until it works, or a program ends, or the time is up. */
  async until<T>(attempt: () => Promise<T>): Promise<T> {
    const deadline = Date.now() + START_TIMEOUT_MS
    for (;;) {
      this.signal.throwIfAborted()
      try {
        return await attempt()
      } catch (error) {
        if (Date.now() > deadline)
          throw new InputError(`It was not ready in ${START_TIMEOUT_MS / 1000} s: ${messageOf(error)}`)
      }
      await sleep(100)
    }
  }

  async stop(): Promise<void> {
    this.broken.abort(new InputError('It was stopped.'))
    await Promise.all(this.running.map(program => program.stop()))
  }

  private write(file: string, content: string | Buffer): void {
    fs.writeFileSync(path.resolve(this.home, file), content, { mode: 0o600 })
  }

  private run(name: Program, flags: Record<string, string | number | boolean | undefined>): void {
    const args = Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`)
    const program = startDaemon(this.programs[name], args, { cwd: this.home })
    const log = fs.createWriteStream(path.join(this.home, `${name}.log`)).on('error', () => undefined)
    let tail = ''
    program.child.on('error', error => (tail = error.message))
    for (const stream of [program.child.stdout, program.child.stderr]) {
      stream.on('data', chunk => (tail = `${tail}${chunk}`.slice(-600))).pipe(log, { end: false })
    }
    void program.ended.then(() => this.broken.abort(new InputError(`${name} ended. Its last words: ${tail.trim()}`)))
    this.running.push(program)
  }
}

const connect = (port: number | undefined, ca: Buffer, token: string): Api =>
  new Api(httpTransport({ host: LOOPBACK, port, ca, headers: { authorization: `Bearer ${token}` } }, https))

function kubeconfigFor(server: string, ca: Buffer, token: string): object {
  const name = 'trueup-sandbox'
  return {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name, cluster: { server, 'certificate-authority-data': ca.toString('base64') } }],
    users: [{ name: 'admin', user: { token } }],
    contexts: [{ name, context: { cluster: name, user: 'admin', namespace: 'default' } }],
    'current-context': name,
  }
}

/** All are held open together, so that no two are the same. */
export async function freePorts(count: number): Promise<number[]> {
  const servers = Array.from({ length: count }, () => net.createServer().listen(0, LOOPBACK))
  await Promise.all(servers.map(server => once(server, 'listening')))
  const ports = servers.map(server => (server.address() as net.AddressInfo).port)
  await Promise.all(servers.map(server => once(server.close(), 'close')))
  return ports
}
