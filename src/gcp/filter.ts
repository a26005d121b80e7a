import { dig, stringifyJson, type JsonObject } from '../values/json.js'

const COMPARISON = /^\s*([\w.-]+)\s*(!?=)\s*(?:"([^"*\\]*)"|'([^'*\\]*)'|([^\s"'()*]+))\s*$/

/** Joins google.cloud's `filters` into one expression, which holds where all of them do. */
export function joinFilters(filters: string[]): string | undefined {
  if (filters.length < 2) return filters[0]
  return filters.map(filter => (/^\(.*\)$/s.test(filter) ? filter : `(${filter})`)).join(' ')
}

/** Tests a would-be resource against filters of the form `FIELD = VALUE` or `!=`. Undefined for others. */
export function passes(resource: JsonObject, filters: string[]): boolean | undefined {
  const verdicts = filters.map(filter => {
    const [, field, operator, ...forms] = COMPARISON.exec(filter.replace(/^\((.*)\)$/s, '$1')) ?? []
    if (!field) return undefined
    const found = dig(resource, ...field.split('.')) ?? ''
    if (typeof found === 'object') return undefined
    const text = typeof found === 'string' ? found : stringifyJson(found)
    return (text === forms.find(form => form !== undefined)) === (operator === '=')
  })
  if (verdicts.includes(false)) return false
  return verdicts.includes(undefined) ? undefined : true
}
