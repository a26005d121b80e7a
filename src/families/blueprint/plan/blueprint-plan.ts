import type { Files } from '../../../machine/files/files.js'
import { InputError, formatLocation } from '../../../values/input-error.js'
import { jsonKey, type JsonObject } from '../../../values/json.js'
import { suggest } from '../../../values/suggest.js'
import { repr } from '../../../values/text.js'
import type { Blueprint } from '../parse/blueprint.js'
import type { YamlNode } from '../parse/yaml-node.js'
import { Evaluator, type Given } from './functions.js'
import { scalingOf, type Scaling } from './groups.js'
import { populate, placeholderOf, type Instance, type Population } from './instances.js'
import { installSteps, uninstallSteps } from './lifecycle-steps.js'
import { callOf, isScript, obstacleTo } from './scripts.js'

export interface Request extends Given {
  name: string
  scale: JsonObject
  /** An uninstall reads no outputs. */
  isUninstall: boolean
}

export interface BlueprintPlan {
  scaling: Scaling
  population: Population
  /** Each instance, with those that it waits for, which come before it. */
  order: Map<Instance, Instance[]>
}

/**
 * Scales and orders the nodes, and evaluates every expression, so that an error is found before anything runs.
 * `wantedSecrets` gives those that the state file needs on top of the blueprint's.
 */
export function planOf(
  blueprint: Blueprint,
  request: Request,
  files: Files,
  wantedSecrets: (staying: Set<string>) => string[],
): BlueprintPlan {
  let consulted = new Set<Instance>()
  const evaluator = new Evaluator(blueprint, request, instance => {
    consulted.add(instance)
    return { values: {}, isPartial: true }
  })
  const scaling = scalingOf(blueprint, request.scale, yaml => evaluator.evaluate(yaml, { population: new Map() }))
  const population = populate(request.name, scaling)

  const faults = new Set<string>()
  const needs = new Map<Instance, Set<Instance>>()
  for (const [node, instances] of population) {
    if (instances.length === 0) evaluator.properties(placeholderOf(node, { population }))
    for (const instance of instances) {
      needs.set(instance, (consulted = new Set()))
      evaluator.properties(instance)
      for (const fault of faultsOfSteps(instance, evaluator, blueprint.folder, files)) faults.add(fault)
    }
  }
  consulted = new Set()
  for (const [name, declaration] of blueprint.inputs) {
    // A default that names SELF has a value only in the nodes that use it.
    const isRelative = /\b(SELF|SOURCE|TARGET)\b/.test(repr(declaration.default?.value ?? null))
    if (request.inputs.has(name) || !isRelative) evaluator.input(name, { population })
  }
  if (!request.isUninstall) for (const yaml of blueprint.outputs.values()) evaluator.evaluate(yaml, { population })

  const staying = new Set(request.isUninstall ? [] : Array.from(needs.keys(), ({ id }) => id))
  const all = [...faultsOfGiven(blueprint, request, evaluator, wantedSecrets(staying)), ...faults]
  if (all.length) throw new InputError(all.join('\n'))
  return { scaling, population, order: orderOf(needs) }
}

const placeOf = (yaml: YamlNode | undefined): string => (yaml?.location ? `${formatLocation(yaml.location)}: ` : '')

function faultsOfSteps(instance: Instance, evaluator: Evaluator, folder: string, files: Files): string[] {
  return [...installSteps(instance), ...uninstallSteps(instance)].flatMap(step => {
    const call = callOf(step, evaluator, folder, files)
    const obstacle = isScript(step) && obstacleTo(step, call, evaluator)
    const { yaml, implementation } = step.operation
    const subject = `The operation ${step.name} of the node '${instance.node.name}' (${implementation})`
    return obstacle ? [`${placeOf(yaml)}${subject} ${obstacle}`] : []
  })
}

function faultsOfGiven(blueprint: Blueprint, request: Request, { missing }: Evaluator, ofState: string[]): string[] {
  const faults = Array.from(request.inputs.keys(), jsonKey)
    .filter(name => !blueprint.inputs.has(name))
    .map(
      name => `'inputs' has '${name}', which the blueprint does not declare.${suggest(name, blueprint.inputs.keys())}`,
    )
  for (const [noun, places] of Object.entries(missing)) {
    const [first] = places.values()
    const names = [...places.keys()].sort().join(', ')
    const why =
      request.isUninstall && noun === 'secrets' ? ' The state file keeps none, so an uninstall needs them too.' : ''
    if (first) faults.push(`${placeOf(first)}Missing ${noun}: ${names}. Give them in '${noun}'.${why}`)
  }
  const more = ofState.filter(name => !missing.secrets.has(name))
  if (more.length)
    faults.push(
      `Missing secrets: ${more.join(', ')}. What is being taken out was installed with them; give them once more.`,
    )
  return faults
}

/** An instance waits for its targets, and for those whose attributes it reads unless they wait for it. */
function orderOf(reads: Map<Instance, Set<Instance>>): Map<Instance, Instance[]> {
  const needs = new Map(Array.from(reads.keys(), each => [each, new Set(each.links.map(({ target }) => target))]))
  const leadsTo = (from: Instance, to: Instance): boolean => {
    const reached = new Set([from])
    for (const each of reached) for (const next of needs.get(each) ?? []) reached.add(next)
    return reached.has(to)
  }
  for (const [instance, others] of reads)
    for (const other of others) if (needs.has(other) && !leadsTo(other, instance)) needs.get(instance)?.add(other)

  const order = new Map<Instance, Instance[]>()
  const visit = (instance: Instance): void => {
    if (order.has(instance)) return
    const before = [...(needs.get(instance) ?? [])]
    before.forEach(visit)
    order.set(instance, before)
  }
  for (const instance of needs.keys()) visit(instance)
  return order
}
