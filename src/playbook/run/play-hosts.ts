import shuffle from 'lodash/shuffle.js'
import type { Templar } from '../../templating/templar.js'
import { InputError } from '../../values/input-error.js'
import { toText } from '../../values/text.js'
import { FatalError } from '../errors.js'
import type { InventoryHost } from '../inventory/inventory.js'
import { matchHosts, reportMismatch, splitPatterns } from '../inventory/patterns.js'
import { shardMatcher } from '../inventory/shard.js'
import { listed, type Play } from '../model.js'
import { inherited } from './keywords.js'
import type { Run } from './state.js'

const byName = (a: InventoryHost, b: InventoryHost): number => (a.name < b.name ? -1 : 1)

const ORDERS = new Map<string, (hosts: InventoryHost[]) => InventoryHost[]>([
  ['inventory', hosts => hosts],
  ['reverse_inventory', hosts => hosts.toReversed()],
  ['sorted', hosts => hosts.toSorted(byName)],
  ['reverse_sorted', hosts => hosts.toSorted(byName).reverse()],
  ['shuffle', hosts => shuffle(hosts)],
])

export const patternsOf = async (play: Play, templar: Templar): Promise<string[]> =>
  listed(await templar.resolve(play.keywords.get('hosts') ?? null))
    .flat()
    .map(toText)

/** The hosts that `--limit` lets through, or undefined without one. `@file` stands for the names in that file. */
export function limitedTo(run: Run): InventoryHost[] | undefined {
  if (!run.options.limit) return undefined
  const patterns = splitPatterns(run.options.limit).flatMap(term =>
    term.startsWith('@') ? run.sources.readText(term.slice(1)).split('\n') : term,
  )
  // As in Ansible, a limit that names nothing is no limit.
  return patterns.some(term => term.trim()) ? matchHosts(run.inventory, patterns, reportMismatch(run)) : undefined
}

/** The hosts of a play, in the inventory's order. */
export async function matchedHosts(run: Run, play: Play, templar: Templar): Promise<InventoryHost[]> {
  const patterns = await patternsOf(play, templar).catch((error: unknown) => {
    throw error instanceof InputError ? new FatalError(error.message, error.location ?? play.location) : error
  })
  const matched = matchHosts(run.inventory, patterns, reportMismatch(run))
  const allowed = new Set(limitedTo(run) ?? matched)
  const isOurs = shardMatcher(run.options.shard)
  // An unlisted localhost is no part of the inventory, and its plays prepare for the others.
  const isIn = (host: InventoryHost): boolean =>
    allowed.has(host) && (isOurs(host.name) || !run.inventory.hosts.has(host.name))
  if (run.options.app) for (const host of matched) if (!isIn(host)) run.options.app.leftOut(host.name)
  return matched.filter(isIn)
}

export async function inPlayOrder(hosts: InventoryHost[], play: Play, templar: Templar): Promise<InventoryHost[]> {
  const order = await inherited(play, 'order', templar)
  const arrange = ORDERS.get(toText(order?.value ?? 'inventory'))
  if (!arrange) throw new InputError(`'order' must be one of ${[...ORDERS.keys()].join(', ')}.`, order?.location)
  return arrange(hosts)
}

export const hostsOf = async (run: Run, play: Play, templar: Templar): Promise<InventoryHost[]> =>
  inPlayOrder(await matchedHosts(run, play, templar), play, templar)

/** Splits hosts as `serial` asks. Its last size repeats. */
export async function batchesOf<Host>(hosts: Host[], play: Play, templar: Templar): Promise<Host[][]> {
  const serial = await inherited(play, 'serial', templar)
  const sizes = listed(serial?.value)
    .map(toText)
    .map(text => {
      if (!/^-?\d+(\.\d+)?%?$/.test(text))
        throw new InputError("'serial' takes numbers and percentages.", serial?.location)
      return text.endsWith('%') ? Math.floor((hosts.length * parseFloat(text)) / 100) || 1 : parseInt(text)
    })
  const batches: Host[][] = []
  for (const rest = [...hosts]; rest.length;) {
    const size = sizes[Math.min(batches.length, sizes.length - 1)] ?? 0
    batches.push(rest.splice(0, size > 0 ? size : rest.length))
  }
  return batches
}
