import { InputError, type Location } from '../values/input-error.js'
import { toText } from '../values/text.js'
import { Template, Undefined, typeName, type Value } from '../values/value.js'
import { truthy } from './convert.js'
import { LEGACY_HINT, TemplateSyntaxError } from './errors.js'
import type { Templar } from './templar.js'

const WHOLLY_TEMPLATE = /^\s*\{[{%][^]*[}%]\}\s*$/

/** Evaluates a `when`, an `until` or an assertion. Text is taken for an expression only if the user wrote it. */
export const testCondition = (templar: Templar, condition: Value, location?: Location): Promise<boolean> =>
  templar.hinting(each => holds(each, condition, location))

async function holds(templar: Templar, condition: Value, location: Location | undefined): Promise<boolean> {
  const { legacy, brokenConditionals } = templar.host
  const where = condition instanceof Template ? condition.location : location
  const value = await valueOf(templar, condition, where)
  if (typeof value === 'boolean') return value
  try {
    if (value instanceof Undefined) value.raise()
    if (legacy || brokenConditionals) return condition === null || condition === '' || truthy(value)
    const advice = "Compare it with something, or use '| bool' or 'is truthy'."
    throw new InputError(
      `Conditionals must have a boolean result, but this gave ${typeName(value)}. ${advice}${LEGACY_HINT}`,
    )
  } catch (error) {
    if (error instanceof InputError) error.location ??= where
    throw error
  }
}

async function valueOf(templar: Templar, condition: Value, location: Location | undefined): Promise<Value> {
  if (typeof condition === 'string')
    return condition.trim() ? evaluateAuthored(templar, condition, location) : condition
  if (!(condition instanceof Template)) return templar.deep(condition)

  const { legacy } = templar.host
  if (WHOLLY_TEMPLATE.test(condition.text) || legacy) {
    const value = await templar.resolve(condition)
    if (typeof value !== 'string' || !value.trim()) return value
    return legacy
      ? forProduced(templar, value, condition.text).evaluate(new Template(value, location))
      : evaluateAuthored(templar, value, location)
  }
  return templar.evaluate(condition).catch((error: unknown) => {
    if (!(error instanceof TemplateSyntaxError)) throw error
    throw new InputError(
      `${error.message} A condition is an expression already, so leave out the {{ }}.${LEGACY_HINT}`,
      location,
    )
  })
}

/** An escape in a string could spell one too. */
const lookupsIn = (text: string): number => text.match(/\b(lookup|query|q)\b|\\[xuUN0-7]/g)?.length ?? 0

/** A rendered condition may hold what a host answered, so it may call only the lookups that its author wrote. */
function forProduced(templar: Templar, produced: string, written: string): Templar {
  if (templar.host.isAuthored(produced) || lookupsIn(produced) <= lookupsIn(written)) return templar
  const message = 'Text that a template or a task produced cannot call a lookup. Write the condition without {{ }}.'
  return templar.in({ ...templar.host, lookup: () => Promise.reject(new InputError(message)) })
}

export function evaluateAuthored(templar: Templar, expression: Value, location?: Location): Promise<Value> {
  const text = toText(expression)
  if (templar.host.isAuthored(text) || /^(True|False|true|false)$/.test(text))
    return templar.evaluate(new Template(text, location))
  throw new InputError(
    `Text that a template or a task produced is never evaluated as an expression.${LEGACY_HINT}`,
    location,
  )
}
