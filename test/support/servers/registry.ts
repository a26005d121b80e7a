import bcrypt from 'bcryptjs'
import { execa } from 'execa'
import t from 'tap'
import which from 'which'
import { eventually, folderWith } from '../command.js'
import { closedPort } from './web.js'

const program = which.sync('docker-registry', { nothrow: true })

/** The options of a test that needs a registry. */
export const needsRegistry = {
  skip: !program && "docker-registry is not on PATH (it is Debian's package of that name)",
}

/** A real OCI registry on loopback, until the file's tests end. With `users`, it demands one of their passwords. */
export async function startRegistry({ users, certificate } = {}) {
  const lines = Object.entries(users ?? {}).map(([name, password]) => `${name}:${bcrypt.hashSync(password, 4)}\n`)
  const host = `127.0.0.1:${await closedPort()}`
  const config = {
    version: '0.1',
    storage: { inmemory: {} },
    http: { addr: host, tls: certificate && { certificate: certificate.cert, key: certificate.key } },
    auth: users && { htpasswd: { realm: 'test', path: 'users' } },
  }
  const cwd = folderWith({ users: lines.join(''), 'config.yml': JSON.stringify(config) })
  const server = execa(program, ['serve', 'config.yml'], { cwd, reject: false, buffer: false, stdout: 'ignore' })
  let log = ''
  server.stderr.on('data', chunk => (log += chunk)).unref()
  server.unref()
  t.teardown(() => void server.kill())
  await eventually(() => log.includes('listening on'))
  return host
}
