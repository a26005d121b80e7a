import { InputError } from '../values/input-error.js'
import { isPlain } from '../values/size.js'
import { suggest } from '../values/suggest.js'
import type { Dict, Value } from '../values/value.js'
import type { Awaitable } from './awaitable.js'
import { Callable, type Call, type Engine } from './engine.js'

export type Library = Record<string, Callable>

/**
 * A function with a Python signature such as `value, width=, *rest, **options`. An optional parameter that was not
 * given arrives as undefined, so that `run` states the default; `*rest` arrives as a list, `**options` as a dictionary.
 * What follows a lone `*` can be given only by name.
 */
export function builtin(signature: string, run: (...values: Value[]) => Awaitable<Value>): Callable {
  const valuesOf = binder(signature)
  return new Callable(call => run(...valuesOf(call)))
}

/** As `builtin`, for a function that needs other filters, variables, files or settings. */
export function withEngine(signature: string, run: (engine: Engine, ...values: Value[]) => Awaitable<Value>): Callable {
  const valuesOf = binder(signature)
  return new Callable(call => run(call.engine, ...valuesOf(call)))
}

export const takingUndefined = (callable: Callable): Callable => new Callable(callable.call, true, callable.depth)

/** For a function that hands members on without looking at them, so that those which nothing uses are never rendered. */
export const shallow = (callable: Callable, depth = 0): Callable =>
  new Callable(callable.call, callable.takesUndefined, depth)

/** For a function whose needs depend on its arguments: `render` gives them with what it will look at rendered. */
export const needing = (callable: Callable, render: (call: Call) => Promise<Value[]>): Callable =>
  new Callable(
    call => {
      if (call.args.every(isPlain) && isPlain(call.kwargs)) return callable.call(call)
      return render(call).then(async args =>
        callable.call({ ...call, args, kwargs: (await call.engine.deep(call.kwargs)) as Dict }),
      )
    },
    callable.takesUndefined,
    0,
  )

function binder(signature: string): (call: Call) => Value[] {
  let parameters: string[] | undefined
  /** A number of positional arguments that is known to fit as it is. */
  let fitting = -1
  return call => {
    const { args, kwargs } = call
    if (args.length === fitting && kwargs.size === 0) return args
    const values = bind((parameters ??= signature.split(/,\s*/).filter(Boolean)), call)
    if (kwargs.size === 0 && !signature.includes('*')) fitting = args.length
    return values
  }
}

function bind(parameters: string[], { args, kwargs }: Call): Value[] {
  const unused = kwargs.size ? new Map(kwargs) : kwargs
  let position = 0
  let byNameOnly = false
  const values = parameters.map(parameter => {
    if (parameter === '*') return void (byNameOnly = true)
    if (parameter.startsWith('**')) return unused
    if (parameter.startsWith('*')) return args.slice(position, (position = Math.max(position, args.length)))
    if (position < args.length && !byNameOnly) return args[position++]
    const optional = parameter.endsWith('=')
    const name = optional ? parameter.slice(0, -1) : parameter
    if (!optional && !unused.has(name)) throw new InputError(`the argument '${name}' is missing.`)
    const value = unused.get(name)
    unused.delete(name)
    return value
  })
  if (position < args.length)
    throw new InputError(`too many arguments; it takes ${parameters.join(', ').replaceAll('=', '') || 'none'}.`)
  if (unused.size && !parameters.at(-1)?.startsWith('**')) {
    const name = String([...unused.keys()][0])
    throw new InputError(
      `unexpected argument '${name}'.${suggest(
        name,
        parameters.map(each => each.replace('=', '')),
      )}`,
    )
  }
  return (byNameOnly ? values.toSpliced(parameters.indexOf('*'), 1) : values) as Value[]
}
