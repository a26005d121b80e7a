import { Float, dictOf, integer, isDict, isInteger, typeName, type Dict, type Value } from '../../values/value.js'
import { InputError } from '../../values/input-error.js'
import { mergeHashes } from '../../values/merge.js'
import { parseBoolean } from '../../values/text.js'
import type { CustomStats } from '../events.js'
import { listed } from '../model.js'
import { checkVariableName } from '../variables/names.js'
import { defineAction } from './define.js'

export const setStats = defineAction({
  name: 'set_stats',
  summary: 'Report figures to whatever reads the output',
  notes: ['With the setting show_custom_stats, their totals follow the recap.'],
  arguments: {
    data: { type: 'value', description: 'A mapping of names to values.' },
    per_host: { type: 'value', default: false, description: 'They belong to the host, not to the run.' },
    aggregate: { type: 'value', default: true, description: 'Add them to earlier ones, and do not replace those.' },
  },
  examples: '- set_stats: {data: {deployed: 1}}',

  run({ data: given, per_host, aggregate }) {
    const data = given ?? new Map()
    if (!isDict(data)) throw new InputError(`'data' must be a mapping, not a ${typeName(data)}.`)
    for (const name of data.keys()) checkVariableName(String(name))
    // As in Ansible, whatever is not true is false.
    const isOn = (flag: Value): boolean => parseBoolean(flag) ?? false
    return dictOf({ ansible_stats: dictOf({ data, per_host: isOn(per_host), aggregate: isOn(aggregate) }) })
  },
})

/** Adds the `ansible_stats` of a result, or of each item of its loop, to the totals. Any module may give them. */
export function addStats(totals: CustomStats, result: Dict, isLoop: boolean, hosts: { name: string }[]): void {
  for (const each of isLoop ? listed(result.get('results')) : [result]) {
    const stats = isDict(each) ? each.get('ansible_stats') : undefined
    const data = isDict(stats) ? stats.get('data') : undefined
    if (!isDict(stats) || !isDict(data) || data.size === 0) continue
    for (const kept of stats.get('per_host') ? hosts.map(host => statsOf(totals, host.name)) : [totals.run])
      for (const [name, value] of data) {
        const earlier = stats.get('aggregate') === false ? undefined : kept.get(name)
        kept.set(name, earlier === undefined ? value : sum(earlier, value))
      }
  }
}

function statsOf({ hosts }: CustomStats, host: string): Dict {
  const stats: Dict = hosts.get(host) ?? new Map()
  hosts.set(host, stats)
  return stats
}

/** As in Ansible, a value of another type than the total is dropped. */
function sum(total: Value, more: Value): Value {
  if (isDict(total) && isDict(more)) return mergeHashes(total, more)
  if (Array.isArray(total) && Array.isArray(more)) return [...total, ...more]
  if (typeof total === 'string' && typeof more === 'string') return total + more
  if (total instanceof Float && more instanceof Float) return new Float(total.value + more.value)
  if (typeof total === 'boolean' && typeof more === 'boolean') return Number(total) + Number(more)
  return isInteger(total) && (isInteger(more) || typeof more === 'boolean')
    ? integer(BigInt(total) + BigInt(more))
    : total
}
