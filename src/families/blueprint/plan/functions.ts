import sumBy from 'lodash/sumBy.js'
import { dig, fromJson, jsonKey, toJson, type JsonObject } from '../../../values/json.js'
import { LIMITS } from '../../../values/limits.js'
import { suggest } from '../../../values/suggest.js'
import { toText } from '../../../values/text.js'
import { isDict, toKey, type Dict, type Value } from '../../../values/value.js'
import type { Blueprint, Node } from '../parse/blueprint.js'
import type { YamlNode } from '../parse/yaml-node.js'
import { structureOf } from '../state/secret-references.js'
import { nearestOf, placeholderOf, type Instance, type Scope } from './instances.js'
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
  readonly missing = { inputs: new Map<string, YamlNode>(), secrets: new Map<string, YamlNode>() }
  private readonly active: { call: Value; self: Instance | undefined }[] = []
  private calls = 0

  constructor(
    private readonly blueprint: Blueprint,
    private readonly given: Given,
    private readonly attributes: Attributes,
  ) {}

  evaluate(yaml: YamlNode, scope: Scope): Value {
    const { value } = yaml
    if (Array.isArray(value)) return yaml.items().map(item => this.evaluate(item, scope))
    if (!isDict(value)) return value
    const name = functionIn(value)
    if (!name) return new Map(Array.from(value.keys(), key => [key, this.evaluate(yaml.get(key), scope)]))
    if (this.active.some(({ call, self }) => call === value && self === scope.SELF))
      throw yaml.error(`This ${name} needs its own value: the functions form a cycle.`)
    if (this.active.length === 0) this.calls = 0
    if (this.active.length >= LIMITS.templateDepth)
      throw yaml.error(`Functions refer to one another more than ${LIMITS.templateDepth} deep.`)
    if (++this.calls > LIMITS.functionCalls)
      throw yaml.error(`One value takes more than ${LIMITS.functionCalls} calls of functions. Simplify it.`)
    this.active.push({ call: value, self: scope.SELF })
    try {
      return this.call(name, yaml.get(name), scope)
    } finally {
      this.active.pop()
    }
  }

  input(name: string, scope: Scope, at?: YamlNode): Value {
    const declaration = this.blueprint.inputs.get(name)
    if (!declaration)
      throw at?.error(`There is no input '${name}'.${suggest(name, this.blueprint.inputs.keys())}`) ?? new Error(name)
    const value = this.given.inputs.get(name) ?? (declaration.default && this.evaluate(declaration.default, scope))
    if (value !== undefined) return conform(value, declaration, `input '${name}'`, this.typing(declaration.yaml, scope))
    if (!declaration.required) return null
    this.missing.inputs.set(name, declaration.yaml)
    return UNKNOWN
  }

  properties(instance: Instance): JsonObject {
    const names = [...instance.node.properties.keys()]
    return Object.fromEntries(names.map(name => [name, toJson(this.property(instance, [name]) ?? null)]))
  }

  property(instance: Instance, [first = null, ...path]: Value[]): Value | undefined {
    const name = toText(first)
    const scope = { population: instance.population, SELF: instance }
    let yaml = instance.node.properties.get(name)
    const declaration = instance.node.type.properties.get(name)
    if (!yaml || !declaration) return declaration && null
    // One part of a property may name another, so no more of it is worked out than is asked for.
    for (const [depth, key] of path.entries()) {
      if (!isDict(yaml.value) || functionIn(yaml.value) || !yaml.value.has(toKey(key))) break
      yaml = yaml.get(toKey(key))
      if (depth === path.length - 1) return this.evaluate(yaml, scope)
    }
    const whole = instance.node.properties.get(name) ?? yaml
    const label = `property '${name}' of the node '${instance.node.name}'`
    return follow(conform(this.evaluate(whole, scope), declaration, label, this.typing(whole, scope)), path)
  }

  private typing(at: YamlNode, scope: Scope): Parameters<typeof conform>[3] {
    return { at, dataTypes: this.blueprint.sections.data_types, evaluate: yaml => this.evaluate(yaml, scope) }
  }

  private call(name: string, yaml: YamlNode, scope: Scope): Value {
    if (!FUNCTIONS.includes(name)) throw yaml.error(`${name} is not supported. These are: ${FUNCTIONS.join(', ')}.`)
    const given = this.evaluate(yaml, scope)
    const args = Array.isArray(given) ? given : [given]
    if (holdsUnknown(toJson(args)) && name !== 'concat') return UNKNOWN
    if (name === 'concat') {
      if (!Array.isArray(given) && given !== UNKNOWN) throw yaml.error('concat takes a list.')
      const texts = args.map(toText)
      if (sumBy(texts, text => text.length) > LIMITS.textLength)
        throw yaml.error(`concat would make more than ${LIMITS.textLength} characters.`)
      return texts.join('')
    }
    const [first, ...path] = args
    const isOfNode = name === 'get_property' || name === 'get_attribute'
    if (typeof first !== 'string' || (isOfNode && path.length === 0))
      throw yaml.error(`${name} takes ${isOfNode ? 'a list: a node, a name, then any keys' : 'a name'}.`)
    if (name === 'get_attribute') return this.attribute(first, path, yaml, scope)

    const found = isOfNode
      ? this.property(this.instancesOf(first, yaml, scope)[0] ?? placeholderOf(this.node(first, yaml), scope), path)
      : follow(name === 'get_input' ? this.input(first, scope, yaml) : this.secret(first, yaml, path), path)
    if (found === undefined) throw yaml.error(`${name} finds nothing at ${args.map(toText).join('.')}.`)
    return found
  }

  private secret(name: string, yaml: YamlNode, path: Value[]): Value {
    const value = dig(this.given.secrets, name) ?? undefined
    if (value === undefined && !this.missing.secrets.has(name)) this.missing.secrets.set(name, yaml)
    if (value === undefined) return UNKNOWN
    return fromJson(path.length ? structureOf(value) : value)
  }

  private attribute(node: string, path: Value[], yaml: YamlNode, scope: Scope): Value {
    const [instance, ...others] = this.instancesOf(node, yaml, scope)
    if (!instance) return null
    if (others.length) {
      throw yaml.error(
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

  private instancesOf(name: string, yaml: YamlNode, scope: Scope): Instance[] {
    if (name !== 'SELF' && name !== 'SOURCE' && name !== 'TARGET') return nearestOf(this.node(name, yaml), scope)
    const instance = scope[name]
    if (!instance) throw yaml.error(`${name} has a meaning only in a ${name === 'SELF' ? 'node' : 'relationship'}.`)
    return [instance]
  }

  private node(name: string, yaml: YamlNode): Node {
    const node = this.blueprint.nodes.get(name)
    if (!node) throw yaml.error(`There is no node '${name}'.${suggest(name, this.blueprint.nodes.keys())}`)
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
