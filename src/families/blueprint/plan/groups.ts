import { COERCIONS } from '../../../module/coerce.js'
import { InputError } from '../../../values/input-error.js'
import { fromJson, type JsonObject } from '../../../values/json.js'
import { suggest } from '../../../values/suggest.js'
import type { Value } from '../../../values/value.js'
import type { Blueprint, Node } from '../parse/blueprint.js'
import type { YamlNode } from '../parse/yaml-node.js'
import { UNKNOWN } from './unknown.js'

const SCALING = 'cloudify.policies.scaling'
const BOUNDS = ['default_instances', 'min_instances', 'max_instances']

type Evaluate = (yaml: YamlNode) => Value

/** What multiplies: each group with a scaling policy, and each node by itself. */
export interface Scaling {
  counts: Map<string, number>
  /** For each node, what it multiplies with, outermost first. */
  chains: Map<Node, string[]>
}

export function scalingOf(blueprint: Blueprint, scale: JsonObject, evaluate: Evaluate): Scaling {
  const policies = policiesOf(blueprint)
  const counts = new Map<string, number>()
  for (const [name, { yaml }] of blueprint.nodes) {
    const bounds = yaml.get('capabilities').only(['scalable']).get('scalable').get('properties')
    counts.set(name, countOf(name, bounds, scale, evaluate, yaml.get('instances').only(['deploy']).get('deploy')))
  }
  for (const [name, policy] of policies) counts.set(name, countOf(name, policy.get('properties'), scale, evaluate))
  for (const name of Object.keys(scale)) {
    if (counts.has(name)) continue
    const advice = suggest(name, counts.keys()) || ` The groups are: ${[...policies.keys()].join(', ') || 'none'}.`
    throw new InputError(`'scale' names '${name}', which is neither a group with a scaling policy nor a node.${advice}`)
  }

  const parents = parentsOf(blueprint, [...policies.keys()])
  const chains = new Map<Node, string[]>()
  for (const node of blueprint.nodes.values()) {
    const own = [node.name]
    for (let group = parents.get(node.name); group; group = parents.get(group)) {
      if (own.includes(group)) throw node.yaml.error(`The group '${group}' is a member of itself.`)
      own.unshift(group)
    }
    chains.set(node, [...new Set([...((node.container && chains.get(node.container)) ?? []), ...own])])
  }
  return { counts, chains }
}

function policiesOf({ sections, nodes }: Blueprint): Map<string, YamlNode> {
  for (const [name, group] of sections.groups) {
    if (nodes.has(name)) throw group.error(`The group '${name}' has the name of a node. Rename it.`)
    if (group.only(['members', 'policies', 'description']).get('policies').entries().length)
      throw group.get('policies').error("A group's own policies need a manager's monitoring. Remove them.")
    for (const member of group.get('members').items()) {
      if (nodes.has(member.text()) || sections.groups.has(member.text())) continue
      throw member.error(`There is no node or group '${member.text()}'.${suggest(member.text(), nodes.keys())}`)
    }
  }
  const policies = new Map<string, YamlNode>()
  for (const policy of sections.policies.values()) {
    const type = policy.only(['type', 'properties', 'targets', 'description']).get('type')
    if (type.text() !== SCALING) throw type.error(`The only type of policy is ${SCALING}.`)
    for (const target of policy.get('targets').items()) {
      const name = target.text()
      if (!sections.groups.has(name))
        throw target.error(`There is no group '${name}'.${suggest(name, sections.groups.keys())}`)
      if (policies.has(name)) throw target.error(`The group '${name}' has two scaling policies. Remove one.`)
      policies.set(name, policy)
    }
  }
  return policies
}

/** The scaling group of each node or group that is in one. */
function parentsOf({ sections: { groups } }: Blueprint, scaled: string[]): Map<string, string> {
  const parents = new Map<string, string>()
  const enrol = (group: string, parent: string): void => {
    for (const member of groups.get(group)?.get('members').items() ?? []) {
      const [name, earlier] = [member.text(), parents.get(member.text())]
      if (earlier === parent) continue
      if (earlier) throw member.error(`'${name}' is in two scaling groups, '${earlier}' and '${parent}'. Keep one.`)
      parents.set(name, parent)
      if (!scaled.includes(name)) enrol(name, parent)
    }
  }
  for (const group of scaled) enrol(group, group)
  return parents
}

function countOf(name: string, bounds: YamlNode, scale: JsonObject, evaluate: Evaluate, old?: YamlNode): number {
  const read = (yaml: YamlNode | undefined): number | undefined => {
    const value = yaml ? evaluate(yaml) : null
    if (!yaml || value === null || value === UNKNOWN) return undefined
    if (yaml.label === "'max_instances'" && (value === 'UNBOUNDED' || value === -1)) return Infinity
    return wholeNumber(value, yaml.label, yaml)
  }
  const [usual, least = 0, most = Infinity] = BOUNDS.map(key => read(bounds.only(BOUNDS).get(key)))
  const count = Object.hasOwn(scale, name)
    ? wholeNumber(fromJson(scale[name]), `The scale of '${name}'`)
    : (usual ?? read(old) ?? 1)
  if (count < least) throw bounds.error(`'${name}' cannot have ${count} instances: its min_instances is ${least}.`)
  if (count > most) throw bounds.error(`'${name}' cannot have ${count} instances: its max_instances is ${most}.`)
  return count
}

function wholeNumber(value: Value, label: string, yaml?: YamlNode): number {
  const number = COERCIONS.int(value, {})
  if (typeof number === 'number' && number >= 0) return number
  throw new InputError(`${label} must be a whole number, 0 or more.`, yaml?.location)
}
