import { asString } from '../../templating/convert.js'
import { compilePattern } from '../../values/python/regex.js'
import { suggest } from '../../values/suggest.js'
import { Undefined, isLazy } from '../../values/value.js'
import type { Lookup } from './define.js'
import { readOptions } from './options.js'

export const env: Lookup = (terms, given, context, engine) => {
  const options = readOptions('env', { default: { type: 'value', default: '' } }, given, context, engine)
  return terms.map(term => {
    const [name = ''] = asString(term).trim().split(/\s/)
    const value = Object.hasOwn(context.env, name) ? context.env[name] : undefined
    if (value === undefined && options.default instanceof Undefined)
      return new Undefined(`The environment variable '${name}' is not set. ${options.default.message}`)
    return value ?? options.default ?? ''
  })
}

export const vars: Lookup = async (terms, given, context, engine) => {
  const { default: fallback = null } = readOptions('vars', { default: { type: 'value' } }, given, context, engine)
  const values = []
  for (const name of terms.map(asString)) {
    const value = engine.variables.get(name)
    const explain = (): string => `No variable named '${name}' was found.${suggest(name, engine.variables.names())}`
    values.push(
      value === undefined ? (fallback ?? new Undefined(explain)) : isLazy(value) ? await engine.force(value) : value,
    )
  }
  return values
}

export const varnames: Lookup = (terms, _options, _around, engine) => {
  const names = [...new Set(engine.variables.names())]
  return terms.flatMap(term => {
    const pattern = compilePattern(asString(term))
    return names.filter(name => name.search(pattern) >= 0)
  })
}
