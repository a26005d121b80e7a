import { suggest } from '../../../values/suggest.js'
import { Spot } from './spot.js'

/** A type with all that it inherits. */
export interface Type {
  name: string
  /** Its own name, then its ancestors'. */
  lineage: string[]
  /** The definitions, from the root type down. */
  layers: Spot[]
  properties: Map<string, Declaration>
}

/** An input, or a property of a type. */
export interface Declaration {
  spot: Spot
  type?: Spot
  default?: Spot
  required: boolean
}

/** Looks up the type that `reference` names. Types that nothing uses are never examined. */
export function typeNamed(reference: Spot, types: Map<string, Spot>, noun: string): Type {
  const lineage: string[] = []
  const layers: Spot[] = []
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
  for (const [name, spot] of layers.flatMap(layer => layer.get('properties').entries()))
    properties.set(name, declarationAt(spot, properties.get(name)))
  return { name: reference.text(), lineage, layers, properties }
}

/** Only the last word is compared: the long prefixes make any two names look alike. */
function advice(name: string, types: Map<string, Spot>): string {
  const prefix = name.slice(0, name.lastIndexOf('.') + 1)
  const siblings = [...types.keys()].filter(each => each.startsWith(prefix)).map(each => each.slice(prefix.length))
  return suggest(name.slice(prefix.length), siblings) || ' docs/blueprints.md lists the built-in ones.'
}

export function declarationAt(spot: Spot, inherited?: Declaration): Declaration {
  return {
    spot,
    type: spot.get('type').value === null ? inherited?.type : spot.get('type'),
    default: spot.has('default') ? spot.get('default') : inherited?.default,
    required: spot.has('required') ? spot.get('required').value !== false : (inherited?.required ?? true),
  }
}

/** The value of each property of a node or relationship, as written or by default. */
export function propertiesOf(owner: Spot, type: Type, dataTypes: Map<string, Spot>): Map<string, Spot> {
  const given = new Map(owner.get('properties').entries())
  for (const [name, spot] of given) {
    if (!type.properties.has(name))
      throw spot.error(`The type ${type.name} has no property '${name}'.${suggest(name, type.properties.keys())}`)
  }
  const values = new Map<string, Spot>()
  const missing: string[] = []
  for (const [name, declaration] of type.properties) {
    const value = given.get(name) ?? declaration.default
    if (value) values.set(name, value)
    else if (!declaration.required) continue
    // A data type's own defaults may be all that it needs.
    else if (declaration.type && dataTypes.has(declaration.type.text()))
      values.set(name, new Spot(new Map(), `'${name}'`, owner.location))
    else missing.push(name)
  }
  if (missing.length) throw owner.error(`${owner.label} lacks the required properties: ${missing.join(', ')}.`)
  return values
}
