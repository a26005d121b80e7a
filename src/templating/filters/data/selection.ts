import { checkSize } from '../../../values/limits.js'
import { Undefined, type Value } from '../../../values/value.js'
import { getPath } from '../../access.js'
import { withEngine, type Library } from '../../callable.js'
import { asDict, asString, iterate, truthy } from '../../convert.js'
import type { Callable } from '../../engine.js'

/** Jinja takes any false value here for an empty list. */
const itemsOf = (value: Value): Value[] => (truthy(value) ? iterate(value) : [])

const selector = (keep: boolean, byAttribute: boolean): Callable =>
  withEngine('value, *args, **kwargs', async (engine, value, given, kwargs) => {
    const [path = null] = iterate(given)
    const [test, ...args] = iterate(given).slice(byAttribute ? 1 : 0)
    const kept: Value[] = []
    for (const item of itemsOf(value)) {
      const subject = byAttribute ? getPath(item, path) : item
      const verdict =
        test === undefined ? subject : await engine.apply('test', asString(test), [subject, ...args], asDict(kwargs))
      if (truthy(verdict) === keep) kept.push(item)
    }
    return kept
  })

export const SELECTION_FILTERS: Library = {
  select: selector(true, false),
  reject: selector(false, false),
  selectattr: selector(true, true),
  rejectattr: selector(false, true),
  map: withEngine('value, *args, **kwargs', async (engine, value, given, keywords) => {
    const [filter, ...args] = iterate(given)
    const kwargs = asDict(keywords)
    if (filter === undefined && kwargs.has('attribute')) {
      const picked = itemsOf(value).map(item => getPath(item, kwargs.get('attribute') ?? null))
      return picked.map(item => (item instanceof Undefined ? (kwargs.get('default') ?? item) : item))
    }
    const mapped: Value[] = []
    let [characters, nodes] = [0, 0]
    for (const item of itemsOf(value)) {
      const result = await engine.apply('filter', asString(filter ?? null), [item, ...args], kwargs)
      if (typeof result === 'string') checkSize((characters += result.length), 'valueText')
      else if (Array.isArray(result)) checkSize((nodes += result.length), 'valueNodes')
      mapped.push(result)
    }
    return mapped
  }),
}
