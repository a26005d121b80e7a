import { nameOf, namespaceOf } from '../kube/object/resource.js'
import { isRestricted } from '../playbook/variables/facts.js'
import { fromJson, objectAt, type JsonObject } from '../values/json.js'
import { dictOf, isDict, type Dict, type Key, type Value } from '../values/value.js'
import { snakeCase } from './snake-case.js'
import type { Watch } from './watches.js'

/** The variables of a resource's run, the later winning. `author` makes a template of a text. */
export function extraVarsOf(
  watch: Watch,
  resource: JsonObject,
  isFinalizing: boolean,
  author: (text: string) => Value,
): Dict {
  const asWritten = (object: JsonObject): Value =>
    convert(fromJson(object), key => key, watch.markUnsafe ? text => text : author)
  const spec = asWritten(objectAt(resource, 'spec'))
  const renamed = watch.snakeCaseParameters
    ? convert(
        spec,
        key => snakeCase(String(key)),
        text => text,
      )
    : spec
  const own = `_${watch.group}_${watch.kind.toLowerCase()}`.replace(/[.-]/g, '_')
  const given = [...(isDict(renamed) ? renamed : [])].filter(([name]) => !watch.markUnsafe || !isDangerous(name))
  return new Map([
    ...given,
    ...dictOf({
      ansible_operator_meta: dictOf({ name: nameOf(resource), namespace: namespaceOf(resource) ?? '' }),
      [own]: asWritten(resource),
      [`${own}_spec`]: spec,
    }),
    ...watch.vars,
    ...((isFinalizing && watch.finalizer?.vars) || []),
  ])
}

/** By these, whoever may write a resource could have the operator run a program of their choice. */
const isDangerous = (name: Key): boolean =>
  isRestricted(name) || /^ansible_(kubectl|oc|sudo|su|async|remote|facts)_/.test(String(name))

function convert(value: Value, rename: (key: Key) => Key, read: (text: string) => Value): Value {
  if (typeof value === 'string') return read(value)
  if (Array.isArray(value)) return value.map(item => convert(item, rename, read))
  return isDict(value) ? new Map(Array.from(value, ([key, item]) => [rename(key), convert(item, rename, read)])) : value
}
