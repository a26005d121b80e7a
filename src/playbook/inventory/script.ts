import { execa } from 'execa'
import { supervised } from '../../machine/cleanup-on-kill.js'
import { InputError } from '../../values/input-error.js'
import { toText } from '../../values/text.js'
import { Template, dictOf, isDict, type Dict, type Value } from '../../values/value.js'
import { listed } from '../model.js'
import type { Run } from '../run/state.js'
import type { Inventory, InventoryHost } from './inventory.js'
import { mappingAt } from './yaml.js'

export async function readScriptInventory(file: string, inventory: Inventory, run: Run): Promise<void> {
  const groups = await ask(file, ['--list'], run)
  const hosts = new Set<InventoryHost>()
  for (const [key, written] of groups) {
    if (key === '_meta') continue
    const entry = inventory.addGroup(String(key))
    const group = groupOf(entry.name, written)
    for (const host of listed(group.get('hosts'))) hosts.add(inventory.addHost(toText(host), entry.name))
    inventory.assign(entry, mappingAt(group, 'vars'))
    for (const child of listed(group.get('children'))) inventory.addChild(entry.name, toText(child))
  }
  const meta = mappingAt(groups, '_meta')
  for (const host of hosts) {
    const isListed = meta.has('hostvars')
    const vars = isListed
      ? mappingAt(mappingAt(meta, 'hostvars'), host.name)
      : await ask(file, ['--host', host.name], run)
    inventory.assign(host, vars)
  }
}

/** A list is a group's hosts. A mapping with none of a group's keys is one host's variables, which are not rendered. */
function groupOf(name: string, written: Value): Dict {
  if (!isDict(written)) return dictOf({ hosts: written })
  const isGroup = ['hosts', 'vars', 'children'].some(key => written.has(key))
  return isGroup ? written : dictOf({ hosts: name, vars: asData(written) })
}

function asData(value: Value): Value {
  if (value instanceof Template) return value.text
  if (Array.isArray(value)) return value.map(asData)
  return isDict(value) ? new Map(Array.from(value, ([key, item]) => [key, asData(item)])) : value
}

async function ask(file: string, args: string[], { sources, options, emit }: Run): Promise<Dict> {
  const { failed, stdout, stderr, exitCode } = await supervised(() =>
    execa(file, args, { env: options.env, reject: false, cancelSignal: options.signal }),
  )
  options.signal.throwIfAborted()
  const text = stdout?.trim() || (args[0] === '--host' ? '{}' : '')
  // Errors never quote a source whose name begins with dashes, and one line of this may hold every host's secrets.
  const answer = failed ? null : sources.parseYaml(text, `${args.join(' ')} of ${file}`)
  if (!isDict(answer)) {
    const fault = !failed ? 'gave no JSON object' : exitCode ? `exited with ${exitCode}` : 'could not be run'
    throw new InputError(`The inventory script ${file} ${fault} for ${args.join(' ')}. ${stderr ?? ''}`.trim())
  }
  if (stderr && args[0] === '--list' && options.settings.config.get('inventory.script.always_show_stderr'))
    emit({ event: 'warning', message: `The inventory script ${file} says: ${stderr}` })
  return answer
}
