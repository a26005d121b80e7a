// Strict forms of tap's `t.match` and `t.notMatch`, for which 'recreate' matches 'create' and [1] matches [].
import escapeRegExp from 'lodash/escapeRegExp.js'

const isMapping = value => value?.constructor === Object
const isObject = value => typeof value === 'object' && value !== null

const TYPES = new Map([
  [String, value => typeof value === 'string'],
  [Number, Number.isFinite],
  [Object, value => isObject(value) && !Array.isArray(value)],
])

/** The part of `found` that `expected` names. A leaf that fits its RegExp or type is replaced by that. */
function narrowed(found, expected) {
  if (expected instanceof RegExp) return typeof found === 'string' && found.search(expected) >= 0 ? expected : found
  if (TYPES.has(expected)) return TYPES.get(expected)(found) ? expected : found
  if (Array.isArray(expected) && Array.isArray(found)) return found.map((item, at) => narrowed(item, expected[at]))
  const keys = isMapping(expected) ? Object.keys(expected) : []
  if (keys.length === 0 || !isObject(found)) return found
  return Object.fromEntries(keys.map(key => [key, narrowed(found[key], expected[key])]))
}

/**
 * As `t.strictSame`, except that a mapping may have more keys than `expected` names, unless that is `{}`. A leaf may be
 * a RegExp for a string, `undefined` for a missing key, or `String`, `Number` or `Object` for any value of that type.
 */
export function matches(t, found, expected, message = 'should match', extra = {}) {
  t.currentAssert = matches
  // A result that failed unexpectedly says why in its `msg`, which `expected` seldom names.
  return t.strictSame(narrowed(found, expected), expected, message, { ...(found?.msg && { msg: found.msg }), ...extra })
}

/** A leaf for `matches`: any string with `part` in it. A RegExp stays as it is. */
export const including = part => (part instanceof RegExp ? part : new RegExp(escapeRegExp(part)))

/** `text` is a string with `part` in it. */
export function contains(t, text, part, message = 'should contain') {
  t.currentAssert = contains
  return t.ok(typeof text === 'string' && text.includes(part), message, { text, part })
}

/** `text` is a string without `part`, which is a string or a RegExp. */
export function lacks(t, text, part, message = 'should not contain') {
  t.currentAssert = lacks
  const isFound = () => (part instanceof RegExp ? text.search(part) >= 0 : text.includes(part))
  return t.ok(typeof text === 'string' && part !== undefined && !isFound(), message, { text, part })
}
