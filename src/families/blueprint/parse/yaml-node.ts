import { InputError, type Location } from '../../../values/input-error.js'
import { jsonKey } from '../../../values/json.js'
import { suggest } from '../../../values/suggest.js'
import { isDict, toKey, typeName, type Dict, type Key, type Value } from '../../../values/value.js'
import { buildDocuments, type Scalar } from '../../../yaml/build.js'
import { playbookScalar } from '../../../yaml/playbook-scalars.js'
import { standardTagged } from '../../../yaml/standard-tags.js'

const starts = new WeakMap<object, Location>()
const keyLocations = new WeakMap<Dict, Map<Key, Location>>()

/** A value of a blueprint, with the place where it was written. A null reads as an empty mapping or list. */
export class YamlNode {
  constructor(
    readonly value: Value,
    readonly label: string,
    readonly location?: Location,
  ) {}

  error(message: string): InputError {
    return new InputError(message, this.location)
  }

  has(key: string): boolean {
    return this.dict().has(key)
  }

  get(key: Key): YamlNode {
    const dict = this.dict()
    const value = dict.get(key) ?? null
    // A key that came through `<<` has no place in this mapping.
    return new YamlNode(value, `'${jsonKey(key)}'`, keyLocations.get(dict)?.get(key) ?? this.startOf(value))
  }

  entries(): [string, YamlNode][] {
    return Array.from(this.dict().keys(), key => [jsonKey(key), this.get(key)])
  }

  items(): YamlNode[] {
    if (this.value !== null && !Array.isArray(this.value)) throw this.wrongType('a list')
    return (this.value ?? []).map(item => new YamlNode(item, `An item of ${this.label}`, this.placeOfItem(item)))
  }

  text(): string {
    if (typeof this.value !== 'string') throw this.wrongType('text')
    return this.value
  }

  /** Refuses any other key. */
  only(known: readonly string[]): this {
    for (const [key, yaml] of this.entries()) {
      if (known.includes(key)) continue
      throw yaml.error(`${this.label} cannot have '${key}'.${suggest(key, known) || ` It takes ${known.join(', ')}.`}`)
    }
    return this
  }

  private dict(): Dict {
    if (this.value !== null && !isDict(this.value)) throw this.wrongType('a mapping')
    return this.value ?? new Map()
  }

  private startOf(value: Value): Location | undefined {
    return (typeof value === 'object' && value && starts.get(value)) || this.location
  }

  /** The reader keeps no place for text in a list, so it is looked for from the list's start. */
  private placeOfItem(item: Value): Location | undefined {
    const list = this.startOf(this.value)
    const offset = list && typeof item === 'string' ? list.text.indexOf(item, list.offset) : -1
    return list && offset >= 0 ? { ...list, offset } : this.startOf(item)
  }

  private wrongType(wanted: string): InputError {
    const found = this.value === null ? 'missing' : `of type ${typeName(this.value)}`
    return this.error(`${this.label} must be ${wanted}, but it is ${found}.`)
  }
}

/** Reads one file of a blueprint as YAML 1.1, as Cloudify does. Nothing in it is a template. */
export function readYamlNode(text: string, file: string): YamlNode {
  const [first = null, second] = buildDocuments(text, file, {
    mergeOverwrites: false,
    scalar: scalarValue,
    key: scalar => toKey(scalarValue(scalar)),
    collection(value, _tag, location) {
      starts.set(value, location)
      return value
    },
    onKey(dict, key, location) {
      keyLocations.set(dict, (keyLocations.get(dict) ?? new Map<Key, Location>()).set(key, location))
    },
  }).filter(document => document !== null)
  const top = { file, text, offset: 0 }
  if (second === undefined) return new YamlNode(first, 'A blueprint', top)
  throw new InputError(
    'A blueprint is one YAML document. Remove the --- above this.',
    starts.get(Object(second)) ?? top,
  )
}

function scalarValue(scalar: Scalar): Value {
  if (!scalar.tag) return scalar.plain ? playbookScalar(scalar.text) : scalar.text
  const value = standardTagged(scalar, playbookScalar)
  if (value === undefined) throw new InputError(`A blueprint cannot have the YAML tag ${scalar.tag}.`, scalar.location)
  return value
}
