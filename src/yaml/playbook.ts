import { InputError, type Location } from '../values/input-error.js'
import { readJsonValue } from '../values/json-reader.js'
import { Encrypted, Template, fromKey, isDict, looksLikeTemplate, toKey } from '../values/value.js'
import type { Dict, Key, Value } from '../values/value.js'
import { buildDocuments, type Dialect, type Scalar } from './build.js'
import { isJson } from './json-stream.js'
import { playbookScalar } from './playbook-scalars.js'
import { standardTagged } from './standard-tags.js'

/** Given for a file that the user wrote as a playbook or as variables: only there does text become a template. */
export interface Trust {
  /** Collects each string read, so that conditions can later be told from text that came from outside. */
  authored: Set<string>
  /** Collects each string that is marked `!unsafe`. */
  unsafe?: Set<string>
  decrypt(ciphertext: string, location: Location): string
  onRepeatedKey?(key: Key, location: Location): void
}

/** JSON has no tags, so Ansible writes `!unsafe TEXT` there as `{"__ansible_unsafe": TEXT}`, and `!vault` likewise. */
const JSON_TAGS = new Map<Key, string>([
  ['__ansible_unsafe', '!unsafe'],
  ['__ansible_vault', '!vault'],
])

const locations = new WeakMap<object, Location>()
const keyLocations = new WeakMap<Dict, Map<Key, Location>>()

/** Where a list, mapping or template was written, or one key of a mapping. */
export function locationOf(value: Value | undefined, key?: Key): Location | undefined {
  if (value instanceof Template) return value.location
  if (typeof value !== 'object' || value === null) return undefined
  return (key !== undefined && isDict(value) && keyLocations.get(value)?.get(key)) || locations.get(value)
}

/** Gives a mapping that stands for a shorthand the place of that shorthand. */
export function placedAt(dict: Dict, location: Location | undefined): Dict {
  if (location) locations.set(dict, location)
  return dict
}

/** Reads one YAML or JSON document as Ansible does. Empty documents around it do not count. */
export function readPlaybookYaml(text: string, file: string, trust?: Trust, json?: boolean): Value {
  const [first = null, second] = readPlaybookDocuments(text, file, trust, json).filter(document => document !== null)
  if (second === undefined) return first
  const location = locationOf(second) ?? { file, text, offset: 0 }
  throw new InputError('Expected one YAML document, but a second starts here. Remove the --- above it.', location)
}

export function readPlaybookDocuments(text: string, file: string, trust?: Trust, json?: boolean): Value[] {
  // Ansible tries JSON first, where `1e3` is a number. We test for it only once the text is known to be within limits.
  const inJson = (): boolean => (json ??= isJson(text))
  const resolve = (literal: string): Value => (inJson() ? readJsonValue(literal, file) : playbookScalar(literal))
  /** The tag that the last key stands for, until its value is read. */
  let jsonTag: string | undefined
  let hasJsonTags = false

  const read = (scalar: Scalar): Value => {
    if (scalar.tag === '' || scalar.tag === '!unsafe') return scalar.plain ? resolve(scalar.text) : scalar.text
    const value = standardTagged(scalar, playbookScalar)
    if (value === undefined) throw unknownTag(scalar.tag, scalar.location)
    return value
  }

  const dialect: Dialect = {
    mergeOverwrites: false,
    key(scalar) {
      jsonTag = trust && JSON_TAGS.has(scalar.text) && inJson() ? JSON_TAGS.get(scalar.text) : undefined
      hasJsonTags ||= jsonTag !== undefined
      return toKey(read(scalar))
    },
    scalar(written) {
      const scalar = jsonTag && !written.plain ? { ...written, tag: jsonTag } : written
      jsonTag = undefined
      if (trust && scalar.tag.startsWith('!vault'))
        return new Encrypted(() => trust.decrypt(scalar.text, scalar.location), scalar.text)
      const value = read(scalar)
      if (!trust || typeof value !== 'string') return value
      if (scalar.tag === '!unsafe' || scalar.within.includes('!unsafe')) trust.unsafe?.add(value)
      else if (looksLikeTemplate(value)) return new Template(value, scalar.location)
      else trust.authored.add(value)
      return value
    },
    collection(value, tag, location) {
      locations.set(value, location)
      return hasJsonTags && isDict(value) ? withoutJsonTag(value, location) : taggedCollection(value, tag, location)
    },
    onRepeatedKey(key, location) {
      if (trust && !inJson()) trust.onRepeatedKey?.(key, location)
    },
    onKey(dict, key, location) {
      if (trust) keyLocations.set(dict, (keyLocations.get(dict) ?? new Map<Key, Location>()).set(key, location))
    },
  }
  return buildDocuments(text, file, dialect)
}

function withoutJsonTag(dict: Dict, location: Location): Value {
  const key = [...JSON_TAGS.keys()].find(each => dict.has(each))
  if (key === undefined) return dict
  const value = dict.get(key)
  if (typeof value === 'string' || value instanceof Encrypted) return value
  throw new InputError(`The value of ${key} must be text.`, location)
}

function taggedCollection(value: Value[] | Dict, tag: string, location: Location): Value {
  if (['', '!', '!unsafe', '!!map', '!!seq'].includes(tag)) return value
  if (tag === '!!set' && isDict(value)) return [...value.keys()].map(fromKey)
  if ((tag === '!!omap' || tag === '!!pairs') && Array.isArray(value)) {
    return value.filter(isDict).flatMap(pair => [...pair].map(([key, item]) => [fromKey(key), item]))
  }
  throw unknownTag(tag, location)
}

const unknownTag = (tag: string, location: Location): InputError =>
  new InputError(`Unknown YAML tag ${tag}. If the value itself starts with !, put it in quotes.`, location)
