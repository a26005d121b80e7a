import { InputError } from '../../values/input-error.js'
import { LIMITS } from '../../values/limits.js'
import type { Inventory, InventoryHost } from './inventory.js'

const RANGE = /^(.*?)\[(\w*):(\w+)(?::(\d+))?\](.*)$/
const LETTERS = 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ'

/** Adds the hosts that `web[01:10]:2222` and the like stand for. */
export function addHosts(inventory: Inventory, written: string, group?: string): InventoryHost[] {
  const { name: pattern, port } = splitPort(written)
  return expandRanges(pattern).map(name => {
    const isNew = !inventory.hosts.has(name)
    const host = inventory.addHost(name, group)
    if (port && isNew) host.vars.set('ansible_port', port)
    return host
  })
}

export function splitPort(written: string): { name: string; port?: number } {
  if (written.length > LIMITS.hostName)
    throw new InputError(`A host's name cannot be over ${LIMITS.hostName} characters.`)
  const [, bracketed, plain, port] =
    /^(?:\[([\da-f:]+:[\da-f:.]*|[\w.-]+)\]|((?:[^:[/\s]|\[[^\]]*\])+)):(\d+)$/i.exec(written) ?? []
  return port ? { name: bracketed ?? plain ?? written, port: Number(port) } : { name: written }
}

/** `inventory_hostname_short` */
export const shortNameOf = (name: string): string => (/^[\d.]+$|:/.test(name) ? name : name.replace(/\..*/, ''))

function expandRanges(name: string): string[] {
  const [, head, from = '', to = '', step = '1', tail = ''] = RANGE.exec(name) ?? []
  if (head === undefined) return [name]
  const isNumeric = /^\d*$/.test(from + to)
  const place = (text: string): number => (isNumeric ? Number(text) : text.length === 1 ? LETTERS.indexOf(text) : -1)
  const count = Math.floor((place(to) - place(from)) / Number(step)) + 1
  if (place(from) < 0 || place(to) < place(from) || !Number.isFinite(count))
    throw new InputError(`The range in ${name} must go up, from number to number or from letter to letter.`)
  const tails = expandRanges(tail)
  if (count * tails.length > LIMITS.hosts) throw new InputError(`${name} stands for more than ${LIMITS.hosts} hosts.`)
  return Array.from({ length: count }, (_, n) => place(from) + n * Number(step))
    .map(at => (isNumeric ? String(at).padStart(from.startsWith('0') ? from.length : 0, '0') : LETTERS.charAt(at)))
    .flatMap(middle => tails.map(rest => head + middle + rest))
}
