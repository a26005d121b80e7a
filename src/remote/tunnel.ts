import { Duplex } from 'node:stream'
import type { HostProgram, HostServer } from '../machine/other-host.js'
import { messageOf } from '../values/input-error.js'
import type { Agents, Launch } from './agents.js'

/** How many bytes each side may send on one connection before the other has passed them on. */
const WINDOW = 2 ** 19

interface Packet {
  open?: true
  /** In base64. */
  data?: string
  ack?: number
  /** The sender has no more to say. */
  end?: true
  close?: true
}

type Incoming = (Packet & { id: number }) | { printed: 1 | 2; text: string }

/** Starts a program in an agent, and reaches its Unix socket over the agent's pipe. The far end is worker/tunnel.py. */
export function serveThrough(
  agents: Pick<Agents, 'run'>,
  launch: Launch,
  program: HostProgram,
  address: string,
  onOutput: (stream: 1 | 2, text: string) => void,
): HostServer {
  const connections = new Map<number, Connection>()
  const stopping = new AbortController()
  let send: ((message: object) => void) | undefined
  let count = 0
  const stream = {
    open: (sender: typeof send) => void (send = sender),
    receive: (message: Incoming) =>
      'printed' in message ? onOutput(message.printed, message.text) : connections.get(message.id)?.receive(message),
  }
  const task = { call: 'tunnel.serve', args: { program, address, window: WINDOW } }
  const ended = agents
    .run(launch, { key: 'tunnel', task, acceptsStale: true, isBackground: true }, { signal: stopping.signal, stream })
    .then(answer => ('error' in answer ? onOutput(2, answer.error) : undefined))
    .catch((error: unknown) => onOutput(2, messageOf(error)))
    .finally(() => {
      send = undefined
      for (const each of connections.values()) each.destroy()
    })
  return {
    ended,
    stop: () => (stopping.abort(), ended),
    connect() {
      if (!send) throw Object.assign(new Error('it is not running'), { code: 'ECONNREFUSED' })
      const id = ++count
      const connection = new Connection(packet => send?.({ id, ...packet }))
      connections.set(
        id,
        connection.once('close', () => connections.delete(id)),
      )
      return connection
    },
  }
}

class Connection extends Duplex {
  private isOpen = false
  /** Bytes that the far end has yet to acknowledge, and those that we have. */
  private inFlight = 0
  private owed = 0
  private onRoom: (() => void) | undefined

  constructor(private readonly send: (packet: Packet) => void) {
    super({ allowHalfOpen: false })
  }

  receive({ data, ack, end }: Packet): void {
    if (data) {
      const chunk = Buffer.from(data, 'base64')
      this.owed += chunk.length
      if (this.push(chunk)) this._read()
    }
    // The far end has closed, and acknowledges nothing more.
    if (end) this.inFlight = -Infinity
    this.inFlight -= ack ?? 0
    this.resumeWriting()
    if (end) this.push(null)
  }

  /** Acknowledged in bulk: on TCP a small packet can hold up the request that follows it. */
  override _read(): void {
    if (this.owed < WINDOW / 2) return
    this.send({ ack: this.owed })
    this.owed = 0
  }

  override _writev(chunks: { chunk: Buffer }[], done: () => void): void {
    const data = Buffer.concat(chunks.map(({ chunk }) => chunk))
    this.send({ open: this.isOpen ? undefined : true, data: data.toString('base64') })
    this.isOpen = true
    this.inFlight += data.length
    this.onRoom = done
    this.resumeWriting()
  }

  override _final(done: () => void): void {
    this.send({ end: true })
    done()
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.send({ close: true })
    done(error)
  }

  // What Node's HTTP agent asks of a socket that it keeps.
  readonly ref = (): this => this
  readonly unref = this.ref
  readonly setKeepAlive = this.ref
  readonly setTimeout = this.ref

  private resumeWriting(): void {
    const { onRoom } = this
    if (this.inFlight >= WINDOW) return
    this.onRoom = undefined
    onRoom?.()
  }
}
