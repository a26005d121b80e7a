import { isDict } from '../../../values/value.js'
import { REMOVE, WRITE } from './built-in-types.js'
import type { YamlNode } from './yaml-node.js'

const SETTINGS = ['executor', 'max_retries', 'retry_interval']
const PLUGIN_TASK = /^(gcp_plugin\.cloudify_gcp|kubernetes\.cloudify_kubernetes)\./

export interface Operation {
  yaml: YamlNode
  /** Empty for one that does nothing. */
  implementation: string
  /** Undefined for an input that a type requires and nothing has given. */
  inputs: Map<string, YamlNode | undefined>
  settings: Map<string, YamlNode>
}

/** Operations by `interface.name`: those of a type's layers, with the template's own laid over them. */
export function operationsOf(layers: YamlNode[], template: YamlNode, key: string): Map<string, Operation> {
  const operations = new Map<string, Operation>()
  for (const layer of [...layers, template]) {
    for (const [group, members] of layer.get(key).entries()) {
      for (const [member, yaml] of members.entries()) {
        const name = `${group}.${member}`
        operations.set(name, overlay(operations.get(name), yaml, layer !== template))
      }
    }
  }
  return operations
}

function overlay(inherited: Operation | undefined, yaml: YamlNode, isOfType: boolean): Operation {
  if (!isDict(yaml.value)) return { ...keptOf(inherited, yaml.value === null ? '' : yaml.text()), yaml }
  yaml.only(['implementation', 'inputs', 'description', ...SETTINGS])
  const named = yaml.get('implementation')
  // An empty mapping switches an operation off.
  const unnamed = yaml.value.size && !yaml.has('implementation') ? (inherited?.implementation ?? '') : ''
  const operation = { ...keptOf(inherited, named.value === null ? unnamed : named.text()), yaml }
  for (const [name, input] of yaml.get('inputs').entries()) {
    if (!isOfType) operation.inputs.set(name, input)
    else if (input.has('default')) operation.inputs.set(name, input.get('default'))
    else if (input.get('required').value !== false) operation.inputs.set(name, operation.inputs.get(name))
  }
  for (const name of SETTINGS) if (yaml.get(name).value !== null) operation.settings.set(name, yaml.get(name))
  return operation
}

/** Inputs carry over only while the implementation stays the same. */
function keptOf(inherited: Operation | undefined, named: string): Omit<Operation, 'yaml'> {
  const isModule = inherited && [WRITE, REMOVE].includes(inherited.implementation) && PLUGIN_TASK.test(named)
  const implementation = isModule ? inherited.implementation : named
  const kept = implementation === inherited?.implementation ? inherited : undefined
  return { implementation, inputs: new Map(kept?.inputs), settings: new Map(kept?.settings) }
}
