import { noteCall } from './forecast/unknown-results.js'
import { InputError, messageOf } from '../values/input-error.js'
import { LimitError, asLimitError, checkSize } from '../values/limits.js'
import { isPlain } from '../values/size.js'
import { suggest } from '../values/suggest.js'
import { Undefined, isLazy, UndefinedError, type Dict, type Value } from '../values/value.js'
import { after, type Awaitable } from './awaitable.js'
import { withEngine } from './callable.js'
import type { Call, Callable } from './engine.js'
import type { Host } from './engine.js'
import { putOff } from './errors.js'
import { FILTERS } from './filters/index.js'
import { mapMembers, renderTo } from './lazy.js'
import { TESTS } from './tests/index.js'

export type Kind = 'filter' | 'test'

const exists = (kind: Kind): Callable =>
  withEngine('name', async (engine, name) => typeof name === 'string' && hasCallable(engine.host, kind, name))

const BUILT_IN: Record<Kind, Map<string, Callable>> = {
  filter: new Map(Object.entries(FILTERS)),
  test: new Map(Object.entries({ ...TESTS, filter: exists('filter'), test: exists('test') })),
}

/** Those of ours that Ansible has in another collection than ansible.builtin. */
const QUALIFIED =
  /^(ansible\.(builtin|legacy)\.|community\.general\.(?=(json_query|dict|dict_kv|lists_mergeby|version_sort|groupby_as_dict|counter)$)|(kubernetes\.core|community\.kubernetes)\.(?=k8s_))/

export const shortName = (name: string): string => (name.includes('.') ? name.replace(QUALIFIED, '') : name)

export const isBuiltIn = (kind: Kind, name: string): boolean => BUILT_IN[kind].has(shortName(name))

export function findCallable(host: Pick<Host, 'plugin'>, kind: Kind, name: string): Awaitable<Callable | undefined> {
  return after(host.plugin(kind, name), own => own ?? BUILT_IN[kind].get(shortName(name)))
}

/** A host throws it for a name that it does not know, to say more than `unknownCallable` can. */
export class UnknownCallable extends InputError {}

export async function hasCallable(host: Pick<Host, 'plugin'>, kind: Kind, name: string): Promise<boolean> {
  try {
    return (await findCallable(host, kind, name)) !== undefined
  } catch (error) {
    if (error instanceof UnknownCallable) return false
    throw error
  }
}

export const builtInNames = (kind: Kind): Iterable<string> => BUILT_IN[kind].keys()

export const unknownCallable = (kind: Kind, name: string): InputError =>
  new InputError(`No ${kind} named '${name}'.${suggest(shortName(name), BUILT_IN[kind].keys())}`)

/** Calls a function with its arguments rendered as far as it needs them. */
export function invoke(callable: Callable, label: string, call: Call): Awaitable<Value> {
  const { args, kwargs, engine } = call
  const { depth } = callable
  const isReady = depth === 0 ? isOwn : isPlain
  if (args.every(isReady) && (kwargs.size === 0 || [...kwargs.values()].every(isReady)))
    return invokeReady(callable, label, call)
  const rendered = (given: Value[] | Dict): Promise<Value> => mapMembers(given, each => renderTo(depth, each, engine))
  return rendered(args).then(async ready =>
    invokeReady(callable, label, { args: ready as Value[], kwargs: (await rendered(kwargs)) as Dict, engine }),
  )
}

const isOwn = (value: Value): boolean => !isLazy(value)

/** An undefined value passes through a function, as in Ansible, so that a later `default` can still catch it. */
function invokeReady(callable: Callable, label: string, call: Call): Awaitable<Value> {
  if (!callable.takesUndefined) {
    const missing =
      call.args.find(isUndefined) ?? (call.kwargs.size ? [...call.kwargs.values()].find(isUndefined) : undefined)
    if (missing) return missing
  }
  try {
    const result = after(callable.call(call), given => {
      const { unknowns } = call.engine.host
      if (unknowns) noteCall(unknowns, callable, label, call, given)
      return isLazy(given) ? call.engine.member(given) : withinLimits(given)
    })
    return result instanceof Promise ? result.catch((error: unknown) => afterFailure(error, label, call)) : result
  } catch (error) {
    return afterFailure(error, label, call)
  }
}

function withinLimits(result: Value): Value {
  if (typeof result === 'string') checkSize(result.length, 'textLength')
  return result
}

/** Since ansible-core 2.19 a call that fails is an error only if its result is used: `a | default(lookup(…))` may pass. */
function afterFailure(thrown: unknown, label: string, { engine }: Call): Undefined {
  const error = asLimitError(thrown)
  if (error instanceof UndefinedError) return new Undefined(error.message, undefined, error.location)
  if (error instanceof LimitError || !label) throw error
  const isLocated = error instanceof InputError && error.location
  const failure = isLocated ? error : new InputError(`${label} failed: ${messageOf(error)}`, engine.location)
  if (engine.host.legacy || engine.host.signal?.aborted) throw failure
  return putOff(failure)
}

const isUndefined = (value: Value): boolean => value instanceof Undefined
