import path from 'node:path'
import type { Files } from '../../../machine/files/files.js'
import { InputError } from '../../../values/input-error.js'
import { suggest } from '../../../values/suggest.js'
import { CONTAINED_IN } from './built-in-types.js'
import { readSections, type Sections } from './imports.js'
import { operationsOf, type Operation } from './operations.js'
import { declarationAt, propertiesOf, typeNamed, type Declaration, type Type } from './types.js'
import type { YamlNode } from './yaml-node.js'

export interface Blueprint {
  /** Scripts and other files are named from here. */
  folder: string
  sections: Sections
  inputs: Map<string, Declaration>
  /** Each comes after the targets of its relationships. */
  nodes: Map<string, Node>
  outputs: Map<string, YamlNode>
}

export interface Node {
  name: string
  yaml: YamlNode
  type: Type
  properties: Map<string, YamlNode>
  operations: Map<string, Operation>
  relationships: Relationship[]
  container?: Node
}

export interface Relationship {
  type: Type
  target: Node
  properties: Map<string, YamlNode>
  operations: Record<'source' | 'target', Map<string, Operation>>
}

const NODE_KEYS = ['type', 'description', 'properties', 'interfaces', 'relationships', 'instances', 'capabilities']
const RELATIONSHIP_KEYS = ['type', 'target', 'properties', 'source_interfaces', 'target_interfaces']

export function readBlueprint(file: string, files: Files): Blueprint {
  const sections = readSections(file, files)
  // With none, a run would take out all that an earlier one installed.
  if (sections.node_templates.size === 0)
    throw new InputError(`${file} has no node_templates. To take a deployment out, use state: absent.`)
  const nodes = new Map<string, Node>()
  for (const name of sections.node_templates.keys()) nodeNamed(name, sections, nodes, [])
  const outputs = [...sections.capabilities, ...sections.outputs].map(([name, yaml]): [string, YamlNode] => {
    if (!yaml.has('value')) throw yaml.error(`The output '${name}' has no 'value'.`)
    return [name, yaml.get('value')]
  })
  return {
    folder: path.dirname(file),
    sections,
    inputs: new Map(Array.from(sections.inputs, ([name, yaml]) => [name, declarationAt(yaml)])),
    nodes,
    outputs: new Map(outputs),
  }
}

/** Reads a node into `nodes`, after its targets. `trail` has the nodes that are waiting for it. */
function nodeNamed(name: string, sections: Sections, nodes: Map<string, Node>, trail: string[], from?: YamlNode): Node {
  const known = nodes.get(name)
  if (known) return known
  const yaml = sections.node_templates.get(name)?.only(NODE_KEYS)
  if (!yaml)
    throw new InputError(`There is no node '${name}'.${suggest(name, sections.node_templates.keys())}`, from?.location)
  if (trail.includes(name)) {
    const cycle = [...trail.slice(trail.indexOf(name)), name].join(' -> ')
    throw new InputError(`The relationships form a cycle: ${cycle}. Remove one of them.`, from?.location)
  }

  const relationships = yaml
    .get('relationships')
    .items()
    .map((item): Relationship => {
      const type = typeNamed(item.only(RELATIONSHIP_KEYS).get('type'), sections.relationships, 'relationship')
      return {
        type,
        target: nodeNamed(item.get('target').text(), sections, nodes, [...trail, name], item.get('target')),
        properties: propertiesOf(item, type, sections.data_types),
        operations: {
          source: operationsOf(type.layers, item, 'source_interfaces'),
          target: operationsOf(type.layers, item, 'target_interfaces'),
        },
      }
    })
  const [containment, second] = relationships.filter(({ type }) => type.lineage.includes(CONTAINED_IN))
  if (second) throw yaml.error(`The node '${name}' is contained in two nodes. Make one of them a depends_on.`)

  const type = typeNamed(yaml.get('type'), sections.node_types, 'node type')
  const properties = propertiesOf(yaml, type, sections.data_types)
  const operations = operationsOf(type.layers, yaml, 'interfaces')
  const node = { name, yaml, type, properties, operations, relationships, container: containment?.target }
  nodes.set(name, node)
  return node
}
