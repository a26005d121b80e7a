import mapValues from 'lodash/mapValues.js'
import { manifestsIn } from '../../../kube/object/manifests.js'
import { InputError } from '../../../values/input-error.js'
import { dig, isObject, listAt, objectAt, textAt, type Json, type JsonObject } from '../../../values/json.js'

export const TEMPLATE_API = 'template.openshift.io/v1'

export interface Parameter {
  name: string
  value: string
  generate: string
  from: string
  required: boolean
}

export interface OpenShiftTemplate {
  /** As it was given or stored. */
  source: JsonObject
  objects: JsonObject[]
  parameters: Parameter[]
  labels: Record<string, string> | undefined
}

/** Reads a Template from text or a mapping, refusing what oc refuses but for the legacy `v1` header. */
export function readTemplate(content: Json, origin: string): OpenShiftTemplate {
  const [source, ...others] = manifestsIn(content, origin)
  const refuse = (problem: string): InputError => new InputError(`${origin}: ${problem}`)
  if (!source || others.length)
    throw refuse(`expected one Template, but found ${source ? others.length + 1 : 'no'} objects.`)
  if (source.kind !== 'Template' || (source.apiVersion !== TEMPLATE_API && source.apiVersion !== 'v1')) {
    throw refuse(`this is not a Template. It must have 'apiVersion: ${TEMPLATE_API}' and 'kind: Template'.`)
  }

  const expect = (value: Json | undefined, type: keyof typeof SHAPES, where: string): void => {
    if (value != null && !SHAPES[type].fits(value)) throw refuse(`${where} must be ${SHAPES[type].words}`)
  }
  for (const key of ['objects', 'parameters']) expect(source[key], 'list', key)
  expect(source.message, 'text', 'message')
  expect(source.metadata, 'map', 'metadata')
  for (const path of [['labels'], ['metadata', 'labels'], ['metadata', 'annotations']]) {
    expect(dig(source, ...path), 'map', path.join('.'))
    for (const [key, value] of Object.entries(objectAt(source, ...path)))
      expect(value, 'text', [...path, key].join('.'))
  }

  const parameters = listAt(source, 'parameters').map((parameter, n): Parameter => {
    const where = `the parameter ${textAt(parameter, 'name') ?? `at position ${n + 1}`}`
    expect(parameter, 'map', where)
    for (const key of PARAMETER_TEXTS) expect(dig(parameter, key), 'text', `'${key}' of ${where}`)
    expect(dig(parameter, 'required'), 'flag', `'required' of ${where}`)
    const text = (key: string): string => textAt(parameter, key) ?? ''
    const required = dig(parameter, 'required') === true
    return { name: text('name'), value: text('value'), generate: text('generate'), from: text('from'), required }
  })

  const objects = listAt(source, 'objects').flatMap((object, n) => {
    if (object === null) return []
    const missing = ['kind', 'apiVersion'].find(key => !textAt(object, key))
    if (missing || !isObject(object)) throw refuse(`object ${n + 1} of 'objects' has no ${missing}. Add one.`)
    return [object]
  })
  const labels = isObject(source.labels) ? mapValues(source.labels, value => textAt(value) ?? '') : undefined
  return { source, objects, parameters, labels }
}

const PARAMETER_TEXTS = ['name', 'displayName', 'description', 'value', 'generate', 'from']

const SHAPES = {
  list: { fits: Array.isArray, words: 'a list.' },
  map: { fits: isObject, words: 'a mapping.' },
  text: { fits: (value: Json): boolean => typeof value === 'string', words: 'text. Put it in quotes.' },
  flag: { fits: (value: Json): boolean => typeof value === 'boolean', words: 'true or false, with no quotes.' },
}
