import { randomBytes } from 'node:crypto'
import { buffer } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import t from 'tap'
import { httpTransport } from '../../src/kube/login/transport.js'
import { PRIVATE_FOLDER } from '../../src/machine/other-host.js'
import { Agents } from '../../src/remote/agents.js'
import { serveThrough } from '../../src/remote/tunnel.js'
import { cleanEnv, eventually } from '../support/command.js'

/** Echoes a body, or all that follows an upgrade. */
const ECHO = `require('http')
  .createServer((request, answer) => request.pipe(answer))
  .on('upgrade', (_, socket) => {
    socket.write('HTTP/1.1 101 OK\\r\\nConnection: Upgrade\\r\\nUpgrade: echo\\r\\n\\r\\n')
    socket.pipe(socket)
  })
  .listen(process.argv[1], () => console.log('ready'))`

const agents = new Agents(cleanEnv)
t.teardown(() => agents.close())

t.test('connections are carried both ways, each at its own pace', async t => {
  const launch = { target: { host: 'here', connection: { kind: 'local' } }, pythons: [['python3']], env: {} }
  const socket = `${PRIVATE_FOLDER}/socket`
  let printed = ''
  const program = { words: [process.execPath, '-e', ECHO, socket], env: {} }
  const server = serveThrough(agents, launch, program, socket, (_, text) => (printed += text))
  await eventually(() => printed)
  t.equal(printed, 'ready\n')

  const transport = httpTransport({}, undefined, () => server.connect())
  const echo = async body => buffer(await transport.send({ method: 'POST', path: '/', headers: {}, body }))
  const headers = { connection: 'Upgrade', upgrade: 'echo' }
  const { socket: upgraded } = await transport.send({ method: 'GET', path: '/', headers })

  const pieces = Array.from({ length: 128 }, () => randomBytes(2 ** 16))
  let written = 0
  const writing = (async () => {
    for (const piece of pieces) written += await new Promise(done => upgraded.write(piece, () => done(1)))
    upgraded.end()
  })()
  const body = randomBytes(2 ** 21)
  t.ok((await echo(body)).equals(body), 'a connection that nobody reads holds up no other')
  await sleep(200)
  t.ok(written < pieces.length / 2, 'and its writer is held back')
  t.ok((await buffer(upgraded)).equals(Buffer.concat(pieces)), 'every byte arrives, also after one side has ended')
  await writing

  await agents.retire(() => true)
  await server.ended
  await t.rejects(echo(body), { code: 'ECONNREFUSED' }, 'the program does not keep its agent alive')
})
