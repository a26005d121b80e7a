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
  warn: (message: string) => void,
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
  const given: Dict = new Map(isDict(renamed) ? renamed : [])
  for (const name of watch.markUnsafe ? [...given.keys()].filter(isDangerous) : []) {
    given.delete(name)
    warn(`A spec may not set the variable ${String(name)}. Set it in watches.yaml, or read it from ${own}_spec.`)
  }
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

/** What Ansible itself sets, and roles trust when they look for a file to run or a host to run it on. */
const MAGIC = new Set('playbook_dir role_path inventory_dir inventory_file inventory_hostname hostvars omit'.split(' '))

/** By these, whoever may write a resource could have the operator run a program of their choice. */
const isDangerous = (name: Key): boolean =>
  isRestricted(name) ||
  MAGIC.has(String(name)) ||
  /^ansible_((kubectl|oc|sudo|su|async|remote|facts|interpreter|python|shell)_|(search_path|env|check_mode)$)/.test(
    String(name),
  )

function convert(value: Value, rename: (key: Key) => Key, read: (text: string) => Value): Value {
  if (typeof value === 'string') return read(value)
  if (Array.isArray(value)) return value.map(item => convert(item, rename, read))
  return isDict(value) ? new Map(Array.from(value, ([key, item]) => [rename(key), convert(item, rename, read)])) : value
}
