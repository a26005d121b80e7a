import { InputError, asSentence } from '../values/input-error.js'
import { LimitError } from '../values/limits.js'
import { Computed, type Value } from '../values/value.js'
import { after } from './awaitable.js'
import type { Engine, Host, Variables } from './engine.js'
import { LEGACY_HINT } from './errors.js'
import { withMembers } from './lazy.js'
import { legacyValue } from './legacy.js'

const MOST_REMEMBERED = 200

const READING_LOOKUPS = new Set(
  'vars varnames env file fileglob first_found template ini csvfile dict items list nested together subelements indexed_items'.split(
    ' ',
  ),
)

/** Whether a lookup can be asked a second time, to no effect. */
export const onlyReads = (lookup: string): boolean => READING_LOOKUPS.has(lookup.replace(/^ansible\.\w+\./, ''))

/** Remembers text that ansible-core 2.17 might have read back: it may be stored, and fail in a later task. */
export function notePrinted({ printedTexts, legacy }: Host, value: Value, source: { text: string }): void {
  if (!printedTexts || legacy || typeof value !== 'string' || !/^([[{]|(True|False)$)/.test(value)) return
  printedTexts.set(value, source.text)
  if (printedTexts.size > MOST_REMEMBERED) printedTexts.delete(printedTexts.keys().next().value ?? '')
}

/** A value as it would have been stored under --legacy-templating. */
export function asLegacyHad(value: Value, host: Host): Value {
  const source = typeof value === 'string' ? host.printedTexts?.get(value) : undefined
  if (source !== undefined) return legacyValue(value, source)
  if (value?.constructor === Computed)
    return new Computed(caller => after(value.compute(caller), own => asLegacyHad(own, host)))
  return withMembers(value, member => asLegacyHad(member, host))
}

/**
 * Throws `error`, with a hint if `retry` passes under --legacy-templating. The second try runs none of the user's
 * plugins, and no lookup that does more than read a file; where it needs one, there is no hint.
 */
export async function hintAtLegacy(
  error: unknown,
  { variables, host }: Engine,
  retry: (variables: Variables, host: Host) => Promise<unknown>,
): Promise<never> {
  if (!(error instanceof InputError) || error instanceof LimitError || host.signal?.aborted) throw error
  if (error.message.includes('--legacy-templating')) throw error
  let isComplete = true
  const decline = (): never => {
    isComplete = false
    throw error
  }
  const stored: Variables = {
    names: () => variables.names(),
    get(name) {
      const value = variables.get(name)
      return value === undefined || !host.printedTexts?.size ? value : asLegacyHad(value, host)
    },
  }
  const legacy: Host = {
    ...host,
    legacy: true,
    printsValues: true,
    textResults: new Set(),
    lookup: (name, ...rest) => (onlyReads(name) ? host.lookup(name, ...rest) : decline()),
    plugin: (kind, name) => after(host.plugin(kind, name), own => own && decline()),
    warn: () => undefined,
  }
  const passes = await retry(stored, legacy).then(
    () => isComplete,
    () => false,
  )
  if (passes) error.message = asSentence(error.message) + LEGACY_HINT
  throw error
}
