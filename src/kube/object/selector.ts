import { InputError } from '../../values/input-error.js'
import { dig, listAt, objectAt, objectsAt, stringifyJson, textAt, type JsonObject } from '../../values/json.js'
import type { Resource } from './resource.js'

export type Matcher = (object: JsonObject) => boolean

const KEY = String.raw`([\w./-]+)`
/** Up to a comma outside brackets. */
const REQUIREMENT = /(?:^|,)((?:\([^()]*\)|[^,(]+|\()*)/g
const PRESENCE = new RegExp(String.raw`^(!?)\s*${KEY}$`)
const COMPARISON = new RegExp(String.raw`^${KEY}\s*(==?|!=|[<>])\s*([\w.-]*)$`)
const MEMBERSHIP = new RegExp(String.raw`^${KEY}\s+(in|notin)\s*\(([\w.,\s-]*)\)$`)

/** Kubernetes' label selectors, for objects that the server does not have. */
export function labelMatcher(selector = ''): Matcher {
  if (!selector.trim()) return () => true
  const requirements = Array.from(selector.matchAll(REQUIREMENT), ([, part = '']) => labelRequirement(part.trim()))
  return object => requirements.every(({ key, accepts }) => accepts(textAt(object, 'metadata', 'labels', key)))
}

function labelRequirement(text: string): { key: string; accepts: (value: string | undefined) => boolean } {
  const presence = PRESENCE.exec(text)
  if (presence) return { key: presence[2] ?? '', accepts: value => (value === undefined) === (presence[1] === '!') }

  const [, key, operator, operand = ''] = COMPARISON.exec(text) ?? MEMBERSHIP.exec(text) ?? []
  if (!key)
    throw new InputError(`'${text}' is not a label selector. Write app=web, app!=web, app in (a,b), app or !app.`)
  if (operator === '<') return { key, accepts: value => Number(value) < Number(operand) }
  if (operator === '>') return { key, accepts: value => Number(value) > Number(operand) }
  const values: (string | undefined)[] = operand.split(',').map(value => value.trim())
  return { key, accepts: value => values.includes(value) !== (operator === '!=' || operator === 'notin') }
}

export const nameSelector = (name: string): string => `metadata.name=${name.replace(/[\\,=]/g, '\\$&')}`

const termsOf = (selector = ''): string[] => selector.split(/(?<!\\),/).filter(part => part.trim())

/**
 * The part of a selection to check again here. OpenShift's list of Projects ignores field selectors, and other
 * aggregated APIs may; a name means the same in every kind.
 */
export function ignoredSelectors(
  { group }: Resource,
  { labelSelector, fieldSelector }: { labelSelector?: string; fieldSelector?: string },
): Matcher {
  const terms = termsOf(fieldSelector)
  if (group !== 'project.openshift.io')
    return fieldMatcher(terms.filter(term => /^\s*metadata\.name(space)?\s*[!=]/.test(term)).join(','))
  // With != a misspelt field would match every project.
  const unknown = terms.find(term => !/^\s*(metadata\.name|status\.phase)\s*[!=]/.test(term))
  if (unknown) throw new InputError(`Projects cannot be selected by '${unknown}'. Use metadata.name or status.phase.`)
  const matchers = [fieldMatcher(fieldSelector), labelMatcher(labelSelector)]
  return object => matchers.every(matches => matches(object))
}

export function fieldMatcher(selector = ''): Matcher {
  const requirements = termsOf(selector).map((part): Matcher => {
    const [, path, operator, operand = ''] = /^\s*([\w.]+)\s*(==?|!=)(.*)$/.exec(part) ?? []
    if (!path) throw new InputError(`'${part}' is not a field selector. Write one such as status.phase=Running.`)
    return object => {
      const value = dig(object, ...path.split('.')) ?? ''
      const text = typeof value === 'string' ? value : stringifyJson(value)
      return (text === operand.trim().replace(/\\(.)/g, '$1')) !== (operator === '!=')
    }
  })
  return object => requirements.every(matches => matches(object))
}

/** A selector as objects hold it, with matchLabels and matchExpressions, in the form that a query takes. */
export function selectorText(selector: JsonObject): string {
  const labels = Object.entries(objectAt(selector, 'matchLabels')).map(
    ([key, value]) => `${key}=${typeof value === 'string' ? value : ''}`,
  )
  const expressions = objectsAt(selector, 'matchExpressions').map(expression => {
    const [key, operator = ''] = [textAt(expression, 'key'), textAt(expression, 'operator')]
    if (operator === 'Exists') return key
    if (operator === 'DoesNotExist') return `!${key}`
    if (operator !== 'In' && operator !== 'NotIn')
      throw new InputError(`The selector's operator ${operator} is not supported. Use label_selectors.`)
    return `${key} ${operator.toLowerCase()} (${(listAt(expression, 'values') as string[]).join(', ')})`
  })
  return [...labels, ...expressions].join(',')
}
