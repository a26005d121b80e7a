import { isDict } from '../../../values/value.js'
import { REMOVE, WRITE } from './built-in-types.js'
import type { Spot } from './spot.js'

const SETTINGS = ['executor', 'max_retries', 'retry_interval']
const PLUGIN_TASK = /^(gcp_plugin\.cloudify_gcp|kubernetes\.cloudify_kubernetes)\./

export interface Operation {
  spot: Spot
  /** Empty for one that does nothing. */
  implementation: string
  /** Undefined for an input that a type requires and nothing has given. */
  inputs: Map<string, Spot | undefined>
  settings: Map<string, Spot>
}

/** Operations by `interface.name`: those of a type's layers, with the template's own laid over them. */
export function operationsOf(layers: Spot[], template: Spot, key: string): Map<string, Operation> {
  const operations = new Map<string, Operation>()
  for (const layer of [...layers, template]) {
    for (const [group, members] of layer.get(key).entries()) {
      for (const [member, spot] of members.entries()) {
        const name = `${group}.${member}`
        operations.set(name, overlay(operations.get(name), spot, layer !== template))
      }
    }
  }
  return operations
}

function overlay(inherited: Operation | undefined, spot: Spot, isOfType: boolean): Operation {
  if (!isDict(spot.value)) return { ...keptOf(inherited, spot.value === null ? '' : spot.text()), spot }
  spot.only(['implementation', 'inputs', 'description', ...SETTINGS])
  const named = spot.get('implementation')
  // An empty mapping switches an operation off.
  const unnamed = spot.value.size && !spot.has('implementation') ? (inherited?.implementation ?? '') : ''
  const operation = { ...keptOf(inherited, named.value === null ? unnamed : named.text()), spot }
  for (const [name, input] of spot.get('inputs').entries()) {
    if (!isOfType) operation.inputs.set(name, input)
    else if (input.has('default')) operation.inputs.set(name, input.get('default'))
    else if (input.get('required').value !== false) operation.inputs.set(name, operation.inputs.get(name))
  }
  for (const name of SETTINGS) if (spot.get(name).value !== null) operation.settings.set(name, spot.get(name))
  return operation
}

/** Inputs carry over only while the implementation stays the same. */
function keptOf(inherited: Operation | undefined, named: string): Omit<Operation, 'spot'> {
  const isModule = inherited && [WRITE, REMOVE].includes(inherited.implementation) && PLUGIN_TASK.test(named)
  const implementation = isModule ? inherited.implementation : named
  const kept = implementation === inherited?.implementation ? inherited : undefined
  return { implementation, inputs: new Map(kept?.inputs), settings: new Map(kept?.settings) }
}
