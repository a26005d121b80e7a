import { suggest } from '../../../values/suggest.js'
import { YamlNode } from './yaml-node.js'

/** A type with all that it inherits. */
export interface Type {
  name: string
  /** Its own name, then its ancestors'. */
  lineage: string[]
  /** The definitions, from the root type down. */
  layers: YamlNode[]
  properties: Map<string, Declaration>
}

/** An input, or a property of a type. */
export interface Declaration {
  yaml: YamlNode
  type?: YamlNode
  default?: YamlNode
  required: boolean
}

/** Looks up the type that `reference` names. Types that nothing uses are never examined. */
export function typeNamed(reference: YamlNode, types: Map<string, YamlNode>, noun: string): Type {
  const lineage: string[] = []
  const layers: YamlNode[] = []
  for (let next = reference; lineage.length === 0 || next.value !== null;) {
    const name = next.text()
    const definition = types.get(name)
    if (!definition) throw next.error(`The ${noun} ${name} is neither built in nor defined.${advice(name, types)}`)
    if (lineage.includes(name)) throw next.error(`Types derive in a cycle: ${[...lineage, name].join(' -> ')}.`)
    lineage.push(name)
    layers.unshift(definition)
    next = definition.get('derived_from')
  }
  const properties = new Map<string, Declaration>()
  for (const [name, yaml] of layers.flatMap(layer => layer.get('properties').entries()))
    properties.set(name, declarationAt(yaml, properties.get(name)))
  return { name: reference.text(), lineage, layers, properties }
}

/** Only the last word is compared: the long prefixes make any two names look alike. */
function advice(name: string, types: Map<string, YamlNode>): string {
  const prefix = name.slice(0, name.lastIndexOf('.') + 1)
  const siblings = [...types.keys()].filter(each => each.startsWith(prefix)).map(each => each.slice(prefix.length))
  return suggest(name.slice(prefix.length), siblings) || ' docs/blueprints.md lists the built-in ones.'
}

export function declarationAt(yaml: YamlNode, inherited?: Declaration): Declaration {
  return {
    yaml,
    type: yaml.get('type').value === null ? inherited?.type : yaml.get('type'),
    default: yaml.has('default') ? yaml.get('default') : inherited?.default,
    required: yaml.has('required') ? yaml.get('required').value !== false : (inherited?.required ?? true),
  }
}

/** The value of each property of a node or relationship, as written or by default. */
export function propertiesOf(owner: YamlNode, type: Type, dataTypes: Map<string, YamlNode>): Map<string, YamlNode> {
  const given = new Map(owner.get('properties').entries())
  for (const [name, yaml] of given) {
    if (!type.properties.has(name))
      throw yaml.error(`The type ${type.name} has no property '${name}'.${suggest(name, type.properties.keys())}`)
  }
  const values = new Map<string, YamlNode>()
  const missing: string[] = []
  for (const [name, declaration] of type.properties) {
    const value = given.get(name) ?? declaration.default
    if (value) values.set(name, value)
    else if (!declaration.required) continue
    // A data type's own defaults may be all that it needs.
    else if (declaration.type && dataTypes.has(declaration.type.text()))
      values.set(name, new YamlNode(new Map(), `'${name}'`, owner.location))
    else missing.push(name)
  }
  if (missing.length) throw owner.error(`${owner.label} lacks the required properties: ${missing.join(', ')}.`)
  return values
}
