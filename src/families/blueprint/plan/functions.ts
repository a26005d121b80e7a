import sumBy from 'lodash/sumBy.js'
import { dig, fromJson, jsonKey, toJson, type JsonObject } from '../../../values/json.js'
import { LIMITS } from '../../../values/limits.js'
import { suggest } from '../../../values/suggest.js'
import { toText } from '../../../values/text.js'
import { isDict, toKey, type Dict, type Value } from '../../../values/value.js'
import type { Blueprint, Node } from '../parse/blueprint.js'
import type { Spot } from '../parse/spot.js'
import { structureOf } from '../state/sealing.js'
import { nearestOf, standInFor, type Instance, type Scope } from './instances.js'
import { conform } from './typed-values.js'
import { UNKNOWN, holdsUnknown } from './unknown.js'

const FUNCTIONS = ['get_input', 'get_secret', 'get_property', 'get_attribute', 'concat']
/** Left alone, these would pass for data. */
const UNSUPPORTED =
  /^(get_(capability|environment_capability|group_capability|label|sys|attributes_list|attributes_dict)|merge|string_(find|replace|split|lower|upper))$/

export interface Given {
  inputs: Dict
  secrets: JsonObject
}

/** An instance's runtime properties, and whether more may come that a real run would have by now. */
export type Attributes = (instance: Instance) => { values: JsonObject; isPartial: boolean }

/** Works out the DSL's functions. What is given or read is data: a function inside it is never called. */
export class Evaluator {
  /** Gathered, so that one error can name them all. */
  readonly missing = { inputs: new Map<string, Spot>(), secrets: new Map<string, Spot>() }
  private readonly active: { call: Value; self: Instance | undefined }[] = []
  private calls = 0

  constructor(
    private readonly blueprint: Blueprint,
    private readonly given: Given,
    private readonly attributes: Attributes,
  ) {}

  evaluate(spot: Spot, scope: Scope): Value {
    const { value } = spot
    if (Array.isArray(value)) return spot.items().map(item => this.evaluate(item, scope))
    if (!isDict(value)) return value
    const name = functionIn(value)
    if (!name) return new Map(Array.from(value.keys(), key => [key, this.evaluate(spot.get(key), scope)]))
    if (this.active.some(({ call, self }) => call === value && self === scope.SELF))
      throw spot.error(`This ${name} needs its own value: the functions form a cycle.`)
    if (this.active.length === 0) this.calls = 0
    if (this.active.length >= LIMITS.templateDepth)
      throw spot.error(`Functions refer to one another more than ${LIMITS.templateDepth} deep.`)
    if (++this.calls > LIMITS.functionCalls)
      throw spot.error(`One value takes more than ${LIMITS.functionCalls} calls of functions. Simplify it.`)
    this.active.push({ call: value, self: scope.SELF })
    try {
      return this.call(name, spot.get(name), scope)
    } finally {
      this.active.pop()
    }
  }

  input(name: string, scope: Scope, at?: Spot): Value {
    const declaration = this.blueprint.inputs.get(name)
    if (!declaration)
      throw at?.error(`There is no input '${name}'.${suggest(name, this.blueprint.inputs.keys())}`) ?? new Error(name)
    const value = this.given.inputs.get(name) ?? (declaration.default && this.evaluate(declaration.default, scope))
    if (value !== undefined) return conform(value, declaration, `input '${name}'`, this.typing(declaration.spot, scope))
    if (!declaration.required) return null
    this.missing.inputs.set(name, declaration.spot)
    return UNKNOWN
  }

  properties(instance: Instance): JsonObject {
    const names = [...instance.node.properties.keys()]
    return Object.fromEntries(names.map(name => [name, toJson(this.property(instance, [name]) ?? null)]))
  }

  property(instance: Instance, [first = null, ...path]: Value[]): Value | undefined {
    const name = toText(first)
    const scope = { population: instance.population, SELF: instance }
    let spot = instance.node.properties.get(name)
    const declaration = instance.node.type.properties.get(name)
    if (!spot || !declaration) return declaration && null
    // One part of a property may name another, so no more of it is worked out than is asked for.
    for (const [depth, key] of path.entries()) {
      if (!isDict(spot.value) || functionIn(spot.value) || !spot.value.has(toKey(key))) break
      spot = spot.get(toKey(key))
      if (depth === path.length - 1) return this.evaluate(spot, scope)
    }
    const whole = instance.node.properties.get(name) ?? spot
    const label = `property '${name}' of the node '${instance.node.name}'`
    return follow(conform(this.evaluate(whole, scope), declaration, label, this.typing(whole, scope)), path)
  }

  private typing(at: Spot, scope: Scope): Parameters<typeof conform>[3] {
    return { at, dataTypes: this.blueprint.sections.data_types, evaluate: spot => this.evaluate(spot, scope) }
  }

  private call(name: string, spot: Spot, scope: Scope): Value {
    if (!FUNCTIONS.includes(name)) throw spot.error(`${name} is not supported. These are: ${FUNCTIONS.join(', ')}.`)
    const given = this.evaluate(spot, scope)
    const args = Array.isArray(given) ? given : [given]
    if (holdsUnknown(toJson(args)) && name !== 'concat') return UNKNOWN
    if (name === 'concat') {
      if (!Array.isArray(given) && given !== UNKNOWN) throw spot.error('concat takes a list.')
      const texts = args.map(toText)
      if (sumBy(texts, text => text.length) > LIMITS.textLength)
        throw spot.error(`concat would make more than ${LIMITS.textLength} characters.`)
      return texts.join('')
    }
    const [first, ...path] = args
    const isOfNode = name === 'get_property' || name === 'get_attribute'
    if (typeof first !== 'string' || (isOfNode && path.length === 0))
      throw spot.error(`${name} takes ${isOfNode ? 'a list: a node, a name, then any keys' : 'a name'}.`)
    if (name === 'get_attribute') return this.attribute(first, path, spot, scope)

    const found = isOfNode
      ? this.property(this.instancesOf(first, spot, scope)[0] ?? standInFor(this.node(first, spot), scope), path)
      : follow(name === 'get_input' ? this.input(first, scope, spot) : this.secret(first, spot, path), path)
    if (found === undefined) throw spot.error(`${name} finds nothing at ${args.map(toText).join('.')}.`)
    return found
  }

  private secret(name: string, spot: Spot, path: Value[]): Value {
    const value = dig(this.given.secrets, name) ?? undefined
    if (value === undefined && !this.missing.secrets.has(name)) this.missing.secrets.set(name, spot)
    if (value === undefined) return UNKNOWN
    return fromJson(path.length ? structureOf(value) : value)
  }

  private attribute(node: string, path: Value[], spot: Spot, scope: Scope): Value {
    const [instance, ...others] = this.instancesOf(node, spot, scope)
    if (!instance) return null
    if (others.length) {
      throw spot.error(
        `get_attribute cannot choose among the ${others.length + 1} instances of '${node}'. ` +
          'It needs a relationship to just one, or a scaling group in common.',
      )
    }
    if (path[0] === 'node_instance_id') return instance.id
    if (path[0] === 'node_instance_index') return instance.index
    const { values, isPartial } = this.attributes(instance)
    const found = follow(fromJson(values), path) ?? this.property(instance, path) ?? null
    return isPartial && (found === null || found === '') ? UNKNOWN : found
  }

  private instancesOf(name: string, spot: Spot, scope: Scope): Instance[] {
    if (name !== 'SELF' && name !== 'SOURCE' && name !== 'TARGET') return nearestOf(this.node(name, spot), scope)
    const instance = scope[name]
    if (!instance) throw spot.error(`${name} has a meaning only in a ${name === 'SELF' ? 'node' : 'relationship'}.`)
    return [instance]
  }

  private node(name: string, spot: Spot): Node {
    const node = this.blueprint.nodes.get(name)
    if (!node) throw spot.error(`There is no node '${name}'.${suggest(name, this.blueprint.nodes.keys())}`)
    return node
  }
}

function functionIn(dict: Dict): string | undefined {
  const [key] = dict.keys()
  // A mapping of data may well have a lone `merge`; the function always has a list.
  if (dict.size !== 1 || typeof key !== 'string' || (key === 'merge' && !Array.isArray(dict.get(key)))) return undefined
  return FUNCTIONS.includes(key) || UNSUPPORTED.test(key) ? key : undefined
}

function follow(value: Value | undefined, path: Value[]): Value | undefined {
  return path.reduce<Value | undefined>((here, key) => {
    if (here === UNKNOWN) return here
    if (isDict(here)) return here.has(toKey(key)) ? here.get(toKey(key)) : here.get(jsonKey(toKey(key)))
    return Array.isArray(here) && typeof key === 'number' ? here.at(key) : undefined
  }, value)
}
