import { wildcardPattern } from '../../machine/files/wildcards.js'
import { InputError } from '../../values/input-error.js'
import { LIMITS } from '../../values/limits.js'
import { compilePattern, matchAtStart } from '../../values/python/regex.js'
import type { Run } from '../run/state.js'
import type { Inventory, InventoryHost } from './inventory.js'

/** Splits at commas. If there are none, at colons and spaces outside brackets and IPv6 addresses. */
export function splitPatterns(text: string): string[] {
  const isAddress = /^[\da-f]*(:[\da-f]*){2,}$/i.test(text) && (text.includes('::') || text.split(':').length === 8)
  const parts = text.includes(',') || isAddress ? text.split(',') : (text.match(/(?:[^\s:[\]]|\[[^\]]*\])+/g) ?? [])
  return parts.flatMap(part => part.trim() || [])
}

/** The union of the plain patterns, narrowed by each `&pattern`, less each `!pattern`. */
export function matchHosts(
  inventory: Inventory,
  patterns: string[],
  onMismatch: (term: string) => void,
): InventoryHost[] {
  const terms = patterns.flatMap(splitPatterns)
  const match = (term: string): InventoryHost[] => {
    const found = matchOne(inventory, term)
    if (!found) onMismatch(term)
    return found ?? []
  }
  const plain = terms.filter(term => !/^[&!]/.test(term))
  let hosts = [
    ...new Set(
      (plain.length || !patterns.some(each => each.trim()) ? plain : ['all']).flatMap(
        term => inventory.hosts.get(term) ?? match(term),
      ),
    ),
  ]
  for (const term of terms.filter(each => /^[&!]/.test(each))) {
    const matched = new Set(match(term.slice(1)))
    hosts = hosts.filter(host => matched.has(host) === term.startsWith('&'))
  }
  return hosts
}

/** What `host_pattern_mismatch` asks for. */
export const reportMismatch =
  ({ options, emit }: Pick<Run, 'options' | 'emit'>) =>
  (term: string): void => {
    const { config } = options.settings
    const reaction = config.get('HOST_PATTERN_MISMATCH')
    if (reaction === 'error') throw config.refusal('HOST_PATTERN_MISMATCH', `No host or group matches ${term}.`)
    if (reaction === 'warning')
      emit({ event: 'warning', message: `Could not match supplied host pattern, ignoring: ${term}` })
  }

function matchOne(inventory: Inventory, term: string): InventoryHost[] | undefined {
  if (term.length > LIMITS.hostName && !term.startsWith('~'))
    throw new InputError(`A host pattern cannot be over ${LIMITS.hostName} characters. Put commas between hosts.`)
  const [, base, from = '', range, to] = /^([^~].*)\[(-?\d*)((?::|(?<=\d)-)(\d*))?\]$/.exec(term) ?? []
  if (base && !inventory.hosts.has(term)) {
    const hosts = matchOne(inventory, base)
    if (!range && from && hosts?.length && !hosts.at(Number(from)))
      throw new InputError(`${term} matches no host: ${base} has only ${hosts.length}.`)
    return range
      ? hosts?.slice(Number(from), to ? (Number(to) || Number(from)) + 1 : undefined)
      : hosts?.slice(Number(from)).slice(0, 1)
  }
  const regex = term.startsWith('~') ? compilePattern(term.slice(1)) : wildcardPattern(term)
  const groups = [...inventory.groups.values()].filter(({ name }) => matchAtStart(regex, name))
  const hosts = groups.flatMap(group => inventory.membersOf(group))
  if (groups.length === 0 || /^~|[.?*[]/.test(term))
    hosts.push(...[...inventory.hosts.values()].filter(({ name }) => matchAtStart(regex, name)))
  if (groups.length || hosts.length) return [...new Set(hosts)]
  const local = inventory.find(term)
  return local && [local]
}
