import os from 'node:os'
import { readSystemFile, readSystemTable } from '../../../machine/system-files.js'
import type { JsonObject } from '../../../values/json.js'

type Address = os.NetworkInterfaceInfo

export function networkFacts(): JsonObject {
  const devices = new Map(Object.entries(os.networkInterfaces()).map(([name, addresses = []]) => [name, addresses]))
  const outward = [...devices.values()].flat().filter(({ internal }) => !internal)
  const listed = (family: string): string[] => outward.filter(each => each.family === family).map(each => each.address)
  const defaultFor = (family: string, route: Route | undefined): JsonObject => {
    const address = route && devices.get(route.device)?.find(each => each.family === family)
    if (!address) return {}
    const { device, gateway } = route
    const alias = family === 'IPv4' ? device : undefined
    return { gateway, interface: device, ...describeAddress(address), ...describeLink(device, address), alias }
  }
  return {
    ...Object.fromEntries(
      Array.from(devices, ([name, all]) => [name.replace(/[-:]/g, '_'), describeDevice(name, all)]),
    ),
    interfaces: [...devices.keys()],
    all_ipv4_addresses: listed('IPv4'),
    all_ipv6_addresses: listed('IPv6'),
    default_ipv4: defaultFor('IPv4', defaultRoute4(devices)),
    default_ipv6: defaultFor('IPv6', defaultRoute6()),
  }
}

export function dnsFacts(): JsonObject {
  const rows = readSystemTable('/etc/resolv.conf')
  const wordsOf = (key: string): string[] | undefined => {
    const words = rows.flatMap(([first, ...rest]) => (first === key ? rest : []))
    return words.length ? words : undefined
  }
  return { dns: { nameservers: wordsOf('nameserver'), search: wordsOf('search'), domain: wordsOf('domain')?.[0] } }
}

interface Route {
  device: string
  gateway?: string
}

function defaultRoute4(devices: Map<string, Address[]>): Route | undefined {
  if (process.platform !== 'linux') {
    // Only Linux shows its routes as a file.
    const first = [...devices].find(([, all]) => all.some(each => each.family === 'IPv4' && !each.internal))
    return first && { device: first[0] }
  }
  const [device, , gateway = ''] = readSystemTable('/proc/net/route').find(row => row[7] === '00000000') ?? []
  const bytes = Buffer.from(gateway, 'hex')
  return device ? { device, gateway: (os.endianness() === 'LE' ? bytes.reverse() : bytes).join('.') } : undefined
}

function defaultRoute6(): Route | undefined {
  const row = readSystemTable('/proc/net/ipv6_route').find(each => each[1] === '00' && each[9] !== 'lo')
  if (!row?.[4] || !row[9]) return undefined
  return { device: row[9], gateway: new URL(`http://[${row[4].replace(/.{4}(?!$)/g, '$&:')}]`).hostname.slice(1, -1) }
}

function describeDevice(device: string, addresses: Address[]): JsonObject {
  const [ipv4] = addresses.filter(({ family }) => family === 'IPv4').map(describeAddress)
  const ipv6 = addresses.filter(({ family }) => family === 'IPv6').map(describeAddress)
  const link = addresses[0] && describeLink(device, addresses[0])
  return { device, active: true, ...link, ipv4, ipv6: ipv6.length ? ipv6 : undefined }
}

const describeLink = (device: string, { mac, internal }: Address): JsonObject => ({
  macaddress: internal ? undefined : mac,
  mtu: Number(readSystemFile(`/sys/class/net/${device}/mtu`)) || undefined,
  type: internal ? 'loopback' : 'ether',
})

function describeAddress({ address, netmask, cidr, family, internal, scopeid }: Address): JsonObject {
  const prefix = cidr?.split('/')[1]
  if (family === 'IPv6') return { address, prefix, scope: internal ? 'host' : scopeid ? 'link' : 'global' }
  const mask = netmask.split('.').map(Number)
  const combine = (operation: (byte: number, maskByte: number) => number): string =>
    address
      .split('.')
      .map((byte, index) => operation(Number(byte), mask[index] ?? 0))
      .join('.')
  const broadcast = internal ? '' : combine((byte, maskByte) => byte | (255 - maskByte))
  return { address, broadcast, netmask, network: combine((byte, maskByte) => byte & maskByte), prefix }
}
