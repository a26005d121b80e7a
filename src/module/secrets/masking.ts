import { fromJson, isObject, mergeObjects, toExactJson, toJson, type Json, type JsonObject } from '../../values/json.js'
import { toText } from '../../values/text.js'
import { Float, isDict, isInteger, type Dict, type Value } from '../../values/value.js'
import type { ModuleResult } from '../define.js'
import { DATA_FIELDS, PLACEHOLDER, dataBlocksIn, learnSecretObjects } from './learn-objects.js'
import { withoutFormerSecrets } from './old-values.js'
import { MASK, type Secrets } from './secrets.js'

export const CENSORED_WARNING = 'A warning is hidden, because the task has no_log.'

/** The annotations in which kubectl, kapp, Rancher and OpenShift repeat a Secret's values, some of them packed. */
const REPEATS_VALUES = /applied|original|token-secret\.value$/
/** The keys under which a task quotes the output of helm, a chart or a hook. */
const QUOTING_KEYS = new Set(['msg', 'stdout', 'stderr', 'notes', 'logs', 'warnings', 'manifest', 'hooks'])
/** Their values are fixed words, which readers of a result rely on. They are never masked. */
const ENUM_KEYS = new Set(['apiVersion', 'kind', 'forecast'])
/** The parts of a result that exist only to be shown. */
const SHOWN = new Set(['msg', 'diff', 'warnings', 'error', 'command', 'stderr', 'notes', 'logs'])

/** A copy with its secrets masked. `own` are the secrets of the task whose result it is. */
export function masked(value: Value, secrets: Secrets, own = secrets): Value {
  learnSecretObjects(secrets, value)

  const mask = (item: Value, known: Secrets, isInSecret: boolean): Value => {
    if (typeof item === 'string') return known.mask(withoutSecretData(item))
    if (isInteger(item) || item instanceof Float) return known.find(toText(item)).length ? MASK : item
    if (Array.isArray(item)) return item.map(each => mask(each, known, isInSecret))
    if (!isDict(item)) return item
    const kind = item.get('kind')
    const member = (key: string, each: Value): Value => {
      if (ENUM_KEYS.has(key) && typeof each === 'string' && /^[a-z]+$/i.test(each)) return each
      if ((kind === 'Secret' || isInSecret) && DATA_FIELDS.includes(key)) return blanked(each)
      if (isInSecret && REPEATS_VALUES.test(key)) return blanked(each)
      // Any of a helm release's values may be a password.
      if (item.has('release_values') && ['values', 'release_values'].includes(key)) return blanked(each)
      if (key === 'diff' && isDiff(each))
        return mask(fromJson(withoutFormerSecrets(toJson(each), secrets)), secrets, false)
      const isInside = isInSecret || kind === 'Secret' || (kind === 'SecretList' && key === 'items')
      return mask(each, QUOTING_KEYS.has(key) ? own : known, isInside && key !== 'managedFields')
    }
    // A plain word is not masked as a key: it is far more likely the name of a field.
    const name = (key: string): string => (/^[a-z_]*$/.test(key) ? key : secrets.mask(key))
    return new Map(
      Array.from(item, ([key, each]) => [typeof key === 'string' ? name(key) : key, member(String(key), each)]),
    )
  }
  return mask(value, secrets, false)
}

/** Masks a Secret's data in YAML text by position, so that values too short to be recognised are hidden too. */
function withoutSecretData(text: string): string {
  if (!text.includes('Secret')) return text
  const lines = text.split('\n')
  for (const { start, end } of dataBlocksIn(lines)) {
    const column = lines[start]?.search(/\S/) ?? 0
    for (let at = start; at < end; at++) {
      const line = lines[at] ?? ''
      const lead = (line.search(/\S/) <= column && /^ *[^\s:]+: /.exec(line)?.[0]) || (/^ */.exec(line)?.[0] ?? '')
      const value = line.slice(lead.length).trim()
      if (value && !/^[|>][-+]?$/.test(value) && !PLACEHOLDER.test(value)) lines[at] = lead + MASK
    }
  }
  return lines.join('\n')
}

const isDiff = (value: Value): boolean =>
  Array.isArray(value) ? value.some(isDiff) : isDict(value) && (value.has('after') || value.has('prepared'))

/** The keys, and none of the values. */
export function blanked(value: Value): Value {
  if (isDict(value)) return new Map(Array.from(value, ([key, item]) => [key, blanked(item)]))
  return value === null || (typeof value === 'string' && PLACEHOLDER.test(value)) ? value : MASK
}

/**
 * A result for another program, such as Ansible, which computes with it and prints parts of it. So what a module
 * gives as data stays whole, unless it failed: then all of it is printed.
 */
export function maskedForCaller(result: ModuleResult, secrets: Secrets, own: Secrets): ModuleResult {
  const maskAll = (report: JsonObject): JsonObject =>
    toExactJson(masked(fromJson(report) as Dict, secrets, own)) as JsonObject
  if (result.failed) return maskAll(result)

  const maskShown = (report: Json): Json =>
    isObject(report)
      ? mergeObjects(report, maskAll(Object.fromEntries(Object.entries(report).filter(([key]) => SHOWN.has(key)))))
      : report
  const shown = maskShown(result) as ModuleResult
  // A release's steps and the objects of a k8s task each have a report of their own.
  const { plan, result: inner } = result
  if (Array.isArray(plan)) shown.plan = plan.map(maskShown)
  if (isObject(inner) && !inner.kind && Array.isArray(inner.results))
    shown.result = { ...inner, results: inner.results.map(maskShown) }
  return shown
}
