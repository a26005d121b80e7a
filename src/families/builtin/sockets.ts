import dns from 'node:dns/promises'
import net from 'node:net'
import os from 'node:os'
import { readSystemTable } from '../../machine/system-files.js'
import { InputError } from '../../values/input-error.js'
import { LIMITS } from '../../values/limits.js'

/** In the order of Linux's numbers for them, which start at 1. */
export const TCP_STATES = ['ESTABLISHED', 'SYN_SENT', 'SYN_RECV', 'FIN_WAIT1', 'FIN_WAIT2', 'TIME_WAIT'] as const

export interface Probe {
  host: string
  port: number
  connectMs: number
  /** What the server must say, and how long it has to say it. */
  greeting?: { pattern: RegExp; withinMs: number }
  signal: AbortSignal
}

/** Whether the port takes a connection, and gives the greeting if one is asked for. */
export function probePort({ host, port, connectMs, greeting, signal }: Probe): Promise<boolean> {
  return new Promise<boolean>(resolve => {
    const socket = net.connect({ host, port })
    const finish = (isUp: boolean): void => {
      clearTimeout(timer)
      signal.removeEventListener('abort', giveUp)
      socket.destroy()
      resolve(isUp)
    }
    const giveUp = (): void => finish(false)
    let timer = setTimeout(giveUp, connectMs)
    let heard = ''
    signal.addEventListener('abort', giveUp)
    socket.on('error', giveUp).on('close', giveUp)
    socket.on('connect', () => {
      if (!greeting) return finish(true)
      clearTimeout(timer)
      timer = setTimeout(giveUp, Math.min(greeting.withinMs, 2 ** 31 - 1))
    })
    socket.setEncoding('utf8').on('data', (text: string) => {
      heard += text
      if (greeting?.pattern.test(heard)) finish(true)
      else if (heard.length > LIMITS.textLength) giveUp()
    })
  }).finally(() => signal.throwIfAborted())
}

/** The connections to a port of this machine that are in one of `states`, less those from `excludedHosts`. */
export async function countConnections(
  host: string,
  port: number,
  states: string[],
  excludedHosts: string[],
): Promise<number> {
  if (process.platform !== 'linux') throw new InputError('state=drained is supported only on Linux.')
  const [isLocal, isExcluded] = await Promise.all([addressTest([host]), addressTest(excludedHosts)])
  const rows = ['tcp', 'tcp6'].flatMap(table => readSystemTable(`/proc/net/${table}`).slice(1))
  return rows.filter(([, local = '', remote = '', state = '']) => {
    if (parseInt(local.slice(-4), 16) !== port || !states.includes(TCP_STATES[parseInt(state, 16) - 1] ?? ''))
      return false
    return (['0.0.0.0', '::'].includes(host) || isLocal(local)) && !isExcluded(remote)
  }).length
}

/** Tests an endpoint, written as /proc/net/tcp writes one, against the addresses of `hosts`. */
async function addressTest(hosts: string[]): Promise<(endpoint: string) => boolean> {
  const list = new net.BlockList()
  for (const { address, family } of (await Promise.all(hosts.map(host => dns.lookup(host, { all: true })))).flat())
    list.addAddress(address, family === 4 ? 'ipv4' : 'ipv6')
  return endpoint => {
    const bytes = Buffer.from(endpoint.slice(0, -5), 'hex')
    if (os.endianness() === 'LE') bytes.swap32()
    return bytes.length === 4
      ? list.check(bytes.join('.'))
      : list.check(bytes.toString('hex').replace(/.{4}(?!$)/g, '$&:'), 'ipv6')
  }
}
