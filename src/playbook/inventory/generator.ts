import type { Templar } from '../../templating/templar.js'
import { InputError } from '../../values/input-error.js'
import { LIMITS } from '../../values/limits.js'
import { toText } from '../../values/text.js'
import { Template, type Dict } from '../../values/value.js'
import { locationOf } from '../../yaml/playbook.js'
import { listed } from '../model.js'
import type { Run } from '../run/state.js'
import type { Inventory } from './inventory.js'
import { mappingsAt, pluginTemplar } from './plugin-options.js'
import { mappingAt } from './yaml.js'

/** The `generator` plugin: a host for each combination of the layers' values. */
export async function generate(options: Dict, inventory: Inventory, run: Run): Promise<void> {
  const hosts = mappingAt(options, 'hosts')
  const addParents = async (child: Dict, adopt: (parent: string) => void, templar: Templar): Promise<void> => {
    for (const parent of mappingsAt(child, 'parents')) {
      const group = inventory.addGroup(await nameOf(parent, templar))
      // What lies inside a list or a mapping is rendered later, by the play.
      for (const [name, value] of mappingAt(parent, 'vars'))
        inventory.assign(group, new Map([[name, value instanceof Template ? await templar.resolve(value) : value]]))
      adopt(group.name)
      await addParents(parent, name => inventory.addChild(name, group.name), templar)
    }
  }
  for (const variables of combinationsOf(mappingAt(options, 'layers'))) {
    const templar = pluginTemplar(options, run, [variables])
    const host = inventory.addHost(await nameOf(hosts, templar), 'ungrouped')
    await addParents(hosts, name => inventory.join(host, name), templar)
  }
}

function combinationsOf(layers: Dict): Dict[] {
  let combinations: Dict[] = [new Map()]
  for (const [name, layer] of layers) {
    const values = listed(layer)
    if (combinations.length * values.length > LIMITS.hosts)
      throw new InputError(`The layers make more than ${LIMITS.hosts} hosts.`, locationOf(layers, name))
    combinations = combinations.flatMap(each => values.map(value => new Map(each).set(name, value)))
  }
  return combinations
}

async function nameOf(entry: Dict, templar: Templar): Promise<string> {
  const name = toText((await templar.resolve(entry.get('name') ?? null)) ?? '')
  if (!name) throw new InputError("'hosts' and each of its parents need a 'name'.", locationOf(entry))
  return name
}
