import { DateTime } from '../values/datetime.js'
import { InputError, messageOf } from '../values/input-error.js'
import { LimitError, checkSize } from '../values/limits.js'
import { toText } from '../values/text.js'
import { OMIT, Undefined, UndefinedError, dictOf, type Value } from '../values/value.js'
import { getAttribute } from './access.js'
import { builtin, takingUndefined, withEngine } from './callable.js'
import { asDict, asInteger, asString, iterate, truthy } from './convert.js'
import { Callable } from './engine.js'
import { toDict } from './methods/dict.js'
import { Namespace } from './scope.js'

/** A list that Ansible will not let a template return until it has gone through `| list`. */
export class Range extends Array<Value> {
  static override get [Symbol.species](): ArrayConstructor {
    return Array
  }
}

const range = builtin('start, stop=, step=', (first, second?: Value, by = 1) => {
  const [start, stop] = second === undefined ? [0, asInteger(first)] : [asInteger(first), asInteger(second)]
  const step = asInteger(by)
  if (step === 0) throw new InputError('the step cannot be zero.')
  const length = Math.max(0, Math.ceil((stop - start) / step))
  checkSize(length, 'items')
  return Range.from({ length }, (_, n) => start + n * step)
})

const cycler = builtin('*items', list => {
  const items = iterate(list)
  const members = dictOf({ items, current: items[0] })
  let position = 0
  const moveTo = (next: number): null => {
    position = next % items.length
    members.set('current', items[position] ?? null)
    return null
  }
  const next = builtin('', () => {
    const current = items[position] ?? null
    moveTo(position + 1)
    return current
  })
  return new Namespace(
    members.set('next', next).set(
      'reset',
      builtin('', () => moveTo(0)),
    ),
  )
})

const joiner = builtin('sep=', (separator = ', ') => {
  let calls = 0
  return builtin('', () => (calls++ ? separator : ''))
})

const now = withEngine('utc=, fmt=', (engine, utc = false, format = null) => {
  const shift = truthy(utc) ? 0 : new Date().getTimezoneOffset() * 60_000
  const time = new DateTime((Date.now() - shift) * 1000)
  return format === null
    ? time
    : (getAttribute(time, 'strftime') as Callable).call({ args: [format], kwargs: new Map(), engine })
})

/** An undefined argument makes the result undefined, but for `env`'s default, which is needed only if the variable is unset. */
function lookup(alwaysList: boolean): Callable {
  const { call } = callLookup(alwaysList)
  return new Callable(given => {
    const [name] = given.args
    const isEnv = typeof name === 'string' && /^(ansible\.\w+\.)?env$/.test(name)
    const needed = [...given.args, ...(isEnv ? [] : given.kwargs.values())]
    return needed.find(value => value instanceof Undefined) ?? call(given)
  }, true)
}

const callLookup = (alwaysList: boolean): Callable =>
  withEngine(
    'name, *terms, wantlist=, errors=, **options',
    async (engine, name, terms, wantList = false, errors = 'strict', options) => {
      const asList = alwaysList || truthy(wantList)
      try {
        const found = await engine.host.lookup(asString(name), iterate(terms), asDict(options), engine)
        if (asList || found.length === 0) return found
        return found.every(item => typeof item === 'string')
          ? found.join(',')
          : found.length === 1
            ? (found[0] ?? null)
            : found
      } catch (error) {
        if (
          (errors !== 'ignore' && errors !== 'warn') ||
          error instanceof LimitError ||
          error instanceof UndefinedError
        )
          throw error
        if (errors === 'warn') engine.host.warn(`The lookup '${toText(name)}' failed: ${messageOf(error)}`)
        return asList ? [] : null
      }
    },
  )

const undef = builtin(
  'hint=',
  (hint = null) => new Undefined(hint === null ? 'Mandatory variable has not been overridden' : toText(hint)),
)

export const GLOBALS = new Map<string, Value>(
  Object.entries({
    range,
    dict: takingUndefined(builtin('*sources, **keywords', toDict)),
    namespace: builtin('*sources, **keywords', (sources, keywords) => new Namespace(toDict(sources, keywords))),
    cycler,
    joiner,
    now,
    lookup: lookup(false),
    query: lookup(true),
    q: lookup(true),
    undef,
    omit: OMIT,
  }),
)
