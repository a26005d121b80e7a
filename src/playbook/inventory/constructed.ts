import { testCondition } from '../../templating/condition.js'
import { truthy } from '../../templating/convert.js'
import type { Templar } from '../../templating/templar.js'
import { InputError } from '../../values/input-error.js'
import { toText } from '../../values/text.js'
import { OMIT, Template, dictOf, isDict, typeName, type Dict, type Value } from '../../values/value.js'
import { locationOf } from '../../yaml/playbook.js'
import type { Run } from '../run/state.js'
import { InventoryVars } from '../variables/inventory-vars.js'
import { shortNameOf } from './host-names.js'
import { validName, type Inventory, type InventoryHost } from './inventory.js'
import { flagAt, mappingsAt, pluginTemplar } from './plugin-options.js'
import { mappingAt } from './yaml.js'

/** The `constructed` plugin: variables and groups from what is already known about each host. */
export async function construct(options: Dict, inventory: Inventory, run: Run): Promise<void> {
  const isStrict = flagAt(options, 'strict', false)
  const view = { ...run, inventory }
  const files = new InventoryVars({ readsFiles: flagAt(options, 'use_vars_plugins', false) })
  const [compose, groups] = [mappingAt(options, 'compose'), mappingAt(options, 'groups')]
  const keyedGroups = mappingsAt(options, 'keyed_groups')

  await files.prepareEach(view, 'inventory', inventory.folders)
  await files.prepare(view, [...inventory.hosts.values()], [])
  for (const host of inventory.hosts.values()) {
    const facts = run.factCache.read(host.name)
    const templarNow = (): Templar =>
      pluginTemplar(options, run, [facts, namesOf(host, inventory), files.of(view, host, [])])
    const attempt = <T>(result: Promise<T>, parent: Dict): Promise<T | undefined> =>
      result.catch((error: unknown) => {
        if (!(error instanceof InputError)) throw error
        if (!isStrict) return undefined
        throw new InputError(`For the host ${host.name}: ${error.message}`, error.location ?? locationOf(parent))
      })

    const before = templarNow()
    for (const [name, expression] of compose) {
      const value = await attempt(evaluate(expression, before), compose)
      if (value !== undefined) inventory.assign(host, new Map([[name, value]]))
    }
    const templar = templarNow()
    for (const [name, condition] of groups)
      if (await attempt(testCondition(templar, condition), groups)) inventory.join(host, validName(String(name)))
    for (const keyed of keyedGroups) {
      const key = await attempt(keyOf(keyed, templar), keyed)
      const parent = key === undefined ? key : await attempt(parentOf(keyed, templar), keyed)
      if (key === undefined || parent === undefined) continue
      for (const name of groupNames(key, keyed, flagAt(options, 'leading_separator', true))) {
        inventory.join(host, name)
        if (parent) inventory.addChild(parent, name)
      }
    }
  }
}

const namesOf = (host: InventoryHost, inventory: Inventory): Dict =>
  dictOf({
    inventory_hostname: host.name,
    inventory_hostname_short: shortNameOf(host.name),
    // Ansible puts hosts into `ungrouped` only once every source is read.
    group_names: host.groups.size
      ? inventory
          .groupsOf(host)
          .map(group => group.name)
          .sort()
      : [],
  })

const evaluate = async (expression: Value, templar: Templar): Promise<Value> =>
  templar.resolve(await templar.evaluate(new Template(toText(expression), locationOf(expression))))

const isBlank = (value: Value): boolean => value === null || value === ''

async function keyOf(keyed: Dict, templar: Templar): Promise<Value> {
  const key = await evaluate(keyed.get('key') ?? null, templar)
  const hasDefault = isBlank(key) && keyed.get('default_value') != null
  if (truthy(key) || hasDefault || Array.isArray(key) || isDict(key)) return key
  throw new InputError(`The key ${toText(keyed.get('key') ?? null)} is empty. Give it a default_value.`)
}

/** Blank for none. */
async function parentOf(keyed: Dict, templar: Templar): Promise<string> {
  const [name = null] = (await templar.resolve([keyed.get('parent_group') ?? null])) as Value[]
  return name === null || name === OMIT ? '' : validName(toText(name))
}

function groupNames(key: Value, keyed: Dict, leadsWithSeparator: boolean): string[] {
  const prefix = toText(keyed.get('prefix') ?? '')
  const separator = toText(keyed.get('separator') ?? '_')
  const fallback = keyed.get('default_value') ?? null
  if (fallback !== null && keyed.get('trailing_separator') != null)
    throw new InputError('A keyed group takes default_value or trailing_separator, not both.', locationOf(keyed))
  if (!isBlank(key) && typeof key !== 'string' && !Array.isArray(key) && !isDict(key))
    throw new InputError(`A key must give text, a list or a mapping, not a ${typeName(key)}.`, locationOf(keyed))

  const textOf = (value: Value): string => toText(isBlank(value) ? (fallback ?? value) : value)
  const endsBare = keyed.get('trailing_separator') === false
  const names = isDict(key)
    ? Array.from(key, ([name, value]) =>
        endsBare && isBlank(value) ? `${name}` : `${name}${separator}${textOf(value)}`,
      )
    : (Array.isArray(key) ? key : [key]).map(textOf)
  return names.map(name => validName(prefix || leadsWithSeparator ? prefix + separator + name : name))
}
