import { isDeepStrictEqual } from 'node:util'
import { Ajv, type ValidateFunction } from 'ajv'
import mapValues from 'lodash/mapValues.js'
import pick from 'lodash/pick.js'
import uniqBy from 'lodash/uniqBy.js'
import {
  canonicalJson,
  dig,
  isObject,
  listAt,
  objectAt,
  objectsAt,
  stringifyJson,
  textAt,
  type Json,
  type JsonObject,
} from '../../../values/json.js'
import { keysOfPointer } from '../../object/merge/json-patch.js'
import { fieldSchema } from './custom-resource.js'

/** Those that mean the same to a CRD and to JSON Schema. Formats and CEL rules are left to the server. */
const KEYWORDS =
  'type enum required minimum maximum multipleOf minLength maxLength minItems maxItems minProperties maxProperties'.split(
    ' ',
  )

/** What the server would refuse. Since Kubernetes 1.30 an update may keep a faulty value that it does not change. */
export function schemaFaults(schema: JsonObject, after: JsonObject, before?: JsonObject): string[] {
  const validate = validatorFor(schema)
  validate(plain(after))
  const faults = (validate.errors ?? []).flatMap(({ instancePath, schemaPath, message }) => {
    const path = keysOfPointer(instancePath)
    const steps = path.map(key => (/^\d+$/.test(key) ? Number(key) : key))
    // An item may have moved, so a list that was there before is left to the server.
    const list = steps.findIndex(step => typeof step === 'number')
    const isOld =
      list < 0
        ? isDeepStrictEqual(dig(before, ...steps), dig(after, ...steps))
        : listAt(before, ...steps.slice(0, list)).length > 0
    return isOld || /\/(any|one)Of\//.test(schemaPath) ? [] : [`${path.join('.') || '<root>'}: ${message}`]
  })
  return [...faults, ...extensionFaults(schema, after, before, '')]
}

const plain = (value: Json): object => JSON.parse(stringifyJson(value)) as object

const validators = new Map<string, ValidateFunction>()

function validatorFor(schema: JsonObject): ValidateFunction {
  const key = stringifyJson(schema)
  // A schema may be very large, and is used for a few objects: compiling fast matters more than running fast.
  const options = { strict: false, allErrors: true, validateSchema: false, meta: false, code: { optimize: false } }
  const validate =
    validators.get(key) ?? new Ajv({ ...options, multipleOfPrecision: 9 }).compile(plain(asJsonSchema(schema)))
  validators.set(key, validate)
  return validate
}

/** OpenAPI 3.0 in JSON Schema's words. What cannot be said there is left out, so nothing valid is refused. */
function asJsonSchema(schema: JsonObject): JsonObject {
  const { items, additionalProperties, pattern, nullable } = schema
  const each = (key: string): Json | undefined => schema[key] && objectsAt(schema, key).map(asJsonSchema)
  const translated = {
    ...pick(schema, KEYWORDS),
    type: schema['x-kubernetes-int-or-string'] ? ['integer', 'string'] : schema.type || undefined,
    exclusiveMinimum: schema.exclusiveMinimum ? schema.minimum : undefined,
    exclusiveMaximum: schema.exclusiveMaximum ? schema.maximum : undefined,
    pattern: typeof pattern === 'string' && meansTheSame(pattern) ? pattern : undefined,
    properties: mapValues(objectAt(schema, 'properties'), field => asJsonSchema(objectAt(field))),
    additionalProperties: isObject(additionalProperties) ? asJsonSchema(additionalProperties) : undefined,
    items: isObject(items) ? asJsonSchema(items) : undefined,
    allOf: each('allOf'),
    // With parts left out, more branches of a oneOf may match than the server would find.
    anyOf: each('anyOf') ?? each('oneOf'),
  }
  return nullable ? { if: { type: 'null' }, else: translated } : translated
}

/** Go's patterns have flags and classes that JavaScript lacks, and other ideas of space and of any character. */
function meansTheSame(pattern: string): boolean {
  try {
    return !/\[:\^?\w+:\]|\\S/.test(new RegExp(pattern, 'u').source)
  } catch {
    return false
  }
}

/** Repeated items of a set or a map, and a change to a field with the usual rule for an immutable one. */
function extensionFaults(schema: JsonObject, after: Json, before: Json | undefined, path: string): string[] {
  if (isDeepStrictEqual(before, after)) return []
  const fixed = objectsAt(schema, 'x-kubernetes-validations').find(({ rule }) =>
    /^\s*(self\s*==\s*oldSelf|oldSelf\s*==\s*self)\s*$/.test(textAt(rule) ?? ''),
  )
  // The order of a set or a map does not count, so only plain values are compared.
  if (fixed && before != null && typeof after !== 'object')
    return [`${path}: Invalid value: ${textAt(fixed, 'message') ?? 'field is immutable'}`]
  if (Array.isArray(after)) {
    const [type, keys] = [schema['x-kubernetes-list-type'], listAt(schema, 'x-kubernetes-list-map-keys').map(String)]
    const repeats = (list: Json[]): boolean =>
      uniqBy(list, item => canonicalJson(type === 'map' ? pick(objectAt(item), keys) : item)).length < list.length
    if ((type === 'set' || type === 'map') && repeats(after) && !repeats(listAt(before)))
      return [`${path}: Duplicate value`]
    return before
      ? []
      : after.flatMap((item, n) => extensionFaults(objectAt(schema, 'items'), item, undefined, `${path}[${n}]`))
  }
  return Object.entries(objectAt(after)).flatMap(([key, value]) => {
    const field = fieldSchema(schema, key)
    return field && value != null ? extensionFaults(field, value, dig(before, key), path ? `${path}.${key}` : key) : []
  })
}
