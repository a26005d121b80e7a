import { checkSize } from '../../../values/limits.js'
import { Undefined, type Value } from '../../../values/value.js'
import { getItem, keysOf } from '../../access.js'
import { mapInOrder } from '../../awaitable.js'
import { shallow, withEngine, type Library } from '../../callable.js'
import { asDict, asString, iterate, truthy } from '../../convert.js'
import type { Callable } from '../../engine.js'
import { follow } from '../../lazy.js'
import { isMissing } from '../logic.js'

/** Jinja takes any false value here for an empty list. */
const itemsOf = (value: Value): Value[] => (truthy(value) ? iterate(value) : [])

const selector = (keep: boolean, byAttribute: boolean): Callable =>
  shallow(
    withEngine('value, *args, **kwargs', async (engine, value, given, kwargs) => {
      const [path = null] = iterate(given)
      // Lists are rendered once for all the items. A mapping may be asked only for its keys.
      const ready = await mapInOrder(iterate(given), each => (Array.isArray(each) ? engine.deep(each) : each))
      const [test, ...args] = ready.slice(byAttribute ? 1 : 0)
      const keys = byAttribute ? keysOf(path) : []
      const kept: Value[] = []
      for (const item of itemsOf(value)) {
        const subject = await follow(engine, item, keys, getItem)
        const verdict =
          test === undefined ? subject : await engine.apply('test', asString(test), [subject, ...args], asDict(kwargs))
        if (truthy(verdict) === keep) kept.push(item)
      }
      return kept
    }),
  )

export const SELECTION_FILTERS: Library = {
  select: selector(true, false),
  reject: selector(false, false),
  selectattr: selector(true, true),
  rejectattr: selector(false, true),
  map: shallow(
    withEngine('value, *args, **kwargs', async (engine, value, given, keywords) => {
      const [filter, ...args] = iterate(given)
      const kwargs = asDict(keywords)
      if (filter === undefined && kwargs.has('attribute')) {
        const keys = keysOf(kwargs.get('attribute') ?? null)
        const picked = await mapInOrder(itemsOf(value), item => follow(engine, item, keys, getItem))
        return kwargs.has('default')
          ? picked.map(item => (isMissing(item) ? (kwargs.get('default') ?? item) : item))
          : picked
      }
      const mapped: Value[] = []
      let [characters, nodes] = [0, 0]
      for (const item of itemsOf(value)) {
        const result = await engine.apply('filter', asString(filter ?? null), [item, ...args], kwargs)
        if (result instanceof Undefined && result.error) result.raise()
        if (typeof result === 'string') checkSize((characters += result.length), 'valueText')
        else if (Array.isArray(result)) checkSize((nodes += result.length), 'valueNodes')
        mapped.push(result)
      }
      return mapped
    }),
  ),
}
