import net from 'node:net'

const entriesOf = (list: string): string[] => list.split(',').map(entry => entry.trim().toLowerCase())
const addressOf = (url: URL): string => url.hostname.replace(/^\[|\]$/g, '')

/** Whether a no_proxy list has the URL's host, with or without its port, or a domain that it is in. */
export function listsHost(url: URL, list: string): boolean {
  const hosts = [url.host, url.hostname, addressOf(url)]
  return entriesOf(list)
    .map(entry => entry.replace(/^\*?\.+/, ''))
    .some(entry => entry === '*' || (entry && hosts.some(host => `.${host}`.endsWith(`.${entry}`))))
}

/** Kubernetes clients also know networks, such as 10.0.0.0/8. */
export const bypassesProxy = (url: URL, list: string): boolean =>
  listsHost(url, list) || entriesOf(list).some(entry => isInNetwork(addressOf(url), entry))

function isInNetwork(address: string, entry: string): boolean {
  const [, start = '', bits] = /^(.+)\/(\d+)$/.exec(entry) ?? []
  const version = start && net.isIP(address)
  if (!version || net.isIP(start) !== version || Number(bits) > (version === 4 ? 32 : 128)) return false
  const family = version === 4 ? 'ipv4' : 'ipv6'
  const network = new net.BlockList()
  network.addSubnet(start, Number(bits), family)
  return network.check(address, family)
}
