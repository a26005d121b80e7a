import mapValues from 'lodash/mapValues.js'
import { dig, isObject, type Json } from '../values/json.js'
import { MASK, type Secrets } from './secrets.js'

const FORMER = '(hidden: old)'

/** No run knows what a secret used to be. So in a result's `diff`, whatever a secret replaces is hidden too. */
export function withoutFormerSecrets(diff: Json, secrets: Secrets): Json {
  if (Array.isArray(diff)) return diff.map(each => withoutFormerSecrets(each, secrets))
  return isObject(diff) && diff.before ? { ...diff, before: hide(diff.before, diff.after, secrets) } : diff
}

function hide(before: Json, after: Json | undefined, secrets: Secrets): Json {
  if (typeof before === 'string') return typeof after === 'string' ? hideLines(before, after, secrets) : before
  if (Array.isArray(before)) return before.map((item, index) => hide(item, dig(after, index), secrets))
  return isObject(before) ? mapValues(before, (item, key) => item && hide(item, dig(after, key), secrets)) : before
}

/** A line that goes is hidden from the point at which a new line with the same beginning has a secret. */
function hideLines(before: string, after: string, secrets: Secrets): string {
  if (before === after || secrets.mask(after) === after) return before
  const [old, next] = [new Set(before.split('\n')), new Set(after.split('\n'))]
  const leadOf = (line: string): string[] => {
    const masked = secrets.mask(line)
    return masked === line ? [] : [masked.slice(0, masked.indexOf(MASK))]
  }
  const leads = [...new Set([...next].filter(line => !old.has(line)).flatMap(leadOf))]
  const hidden = (line: string): string => {
    const lead = line && !next.has(line) ? leads.find(each => line.startsWith(each)) : undefined
    return lead === undefined || leadOf(line)[0] === lead ? line : lead + FORMER
  }
  return before.split('\n').map(hidden).join('\n')
}
