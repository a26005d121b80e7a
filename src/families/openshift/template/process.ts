import mapValues from 'lodash/mapValues.js'
import { InputError } from '../../../values/input-error.js'
import { withValue } from '../../../values/json-edit.js'
import { dig, isObject, objectAt, parseJson, stringifyJson, type Json, type JsonObject } from '../../../values/json.js'
import { checkSize } from '../../../values/limits.js'
import { withModernGroup } from '../legacy-kinds.js'
import type { OpenShiftTemplate } from './template.js'

export type ParameterValues = ReadonlyMap<string, string>

const TEXT_REFERENCE = /\$\{(\w+)\}/g
const TYPED_REFERENCE = /^\$\{\{(\w+)\}\}$/
const NAMESPACE = ['metadata', 'namespace']

/** A template's objects, as `oc process` renders them. */
export function processTemplate(template: OpenShiftTemplate, values: ParameterValues): JsonObject[] {
  checkExpansion(template, values)
  const asText = (text: string): string => typedValue(text, values) ?? substituteText(text, values)
  const labels = template.labels && Object.entries(template.labels).map(([key, value]) => [asText(key), asText(value)])

  return template.objects.map(original => {
    const object = withModernGroup(objectAt(substitute(withoutFixedNamespace(original), values)))
    if (!labels) return object
    if (Array.isArray(object.items)) {
      throw new InputError("A template with 'labels' cannot hold a List. Move the List's items up into 'objects'.")
    }
    const own = mapValues(objectAt(object, 'metadata', 'labels'), value => value ?? '')
    return withValue(object, ['metadata', 'labels'], { ...own, ...Object.fromEntries(labels) })
  })
}

/** A long value that is named many times multiplies. */
function checkExpansion({ objects, labels }: OpenShiftTemplate, values: ParameterValues): void {
  let added = 0
  for (const [, name = ''] of stringifyJson([objects, labels ?? null]).matchAll(/\$\{\{?(\w+)\}/g))
    checkSize((added += values.get(name)?.length ?? 0), 'textLength')
}

/** Objects go where the template is processed, unless a parameter chooses their namespace. */
function withoutFixedNamespace(object: JsonObject): JsonObject {
  const namespace = dig(object, ...NAMESPACE)
  if (namespace === undefined || (typeof namespace === 'string' && namespace.search(TEXT_REFERENCE) >= 0)) return object
  return withValue(object, NAMESPACE, typeof namespace === 'string' && namespace ? undefined : '')
}

/** Undefined stands for a `${{X}}` whose value is null, which takes its key out. */
function substitute(node: Json, values: ParameterValues): Json | undefined {
  if (typeof node === 'string') {
    const typed = typedValue(node, values)
    return typed === undefined ? substituteText(node, values) : (asJsonOrText(typed) ?? undefined)
  }
  if (Array.isArray(node)) {
    return node.map(item => {
      const value = substitute(item, values)
      if (value === undefined) throw new InputError(`${item as string} is null, which cannot be an item of a list.`)
      return value
    })
  }
  if (!isObject(node)) return node
  const entries = Object.entries(node).flatMap(([key, item]) => {
    const [name, value] = [substitute(key, values), substitute(item ?? null, values)]
    if (typeof name !== 'string')
      throw new InputError(`${key} is used as a key, so it must give text. Use single braces.`)
    return value === undefined ? [] : [[name, value] as const]
  })
  return Object.fromEntries(entries)
}

function typedValue(text: string, values: ParameterValues): string | undefined {
  const name = TYPED_REFERENCE.exec(text)?.[1]
  return name === undefined ? undefined : values.get(name)
}

function asJsonOrText(text: string): Json {
  try {
    const value = parseJson(text)
    return typeof value === 'number' && !Number.isFinite(value) ? text : value
  } catch {
    return text
  }
}

/** As in oc, references are found in the original, and each replaces its first occurrence in the running result. */
export function substituteText(text: string, values: ParameterValues): string {
  let result = text
  for (const [reference, name = ''] of text.matchAll(TEXT_REFERENCE)) {
    const value = values.get(name)
    if (value !== undefined) result = result.replace(reference, () => value)
  }
  return result
}
