import { InputError } from '../../values/input-error.js'
import { withValue } from '../../values/json-edit.js'
import { dig, isObject, objectAt, textAt, type Json, type JsonObject } from '../../values/json.js'
import { readManifests } from '../../yaml/manifest.js'
import { describe, namespaceOf, targetOf, type Resource, type Target } from './resource.js'

/** The objects in YAML text, a mapping, or a list of either. Lists of objects are opened, however deep. */
export function manifestsIn(source: Json | undefined, file: string): JsonObject[] {
  if (typeof source === 'string') return readManifests(source, file).flatMap(document => objectsIn(document, file))
  return Array.isArray(source) ? source.flatMap(item => manifestsIn(item, file)) : objectsIn(source ?? null, file)
}

function objectsIn(document: Json, file: string): JsonObject[] {
  if (document === null) return []
  if (Array.isArray(document)) return document.flatMap(item => objectsIn(item, file))
  if (!isObject(document)) {
    throw new InputError(`${file} holds a lone ${typeof document} where an object with apiVersion and kind should be.`)
  }
  const kind = textAt(document, 'kind')
  // As for kubectl, a list is what has `items`: a kind such as AllowList is an ordinary object.
  if (!Array.isArray(document.items) && !(kind === 'List' && !document.items))
    return Object.keys(document).length ? [document] : []
  const implied = kind && kind !== 'List' ? { apiVersion: document.apiVersion, kind: kind.replace(/List$/, '') } : {}
  return objectsIn(document.items ?? null, file).map(item => ({ ...implied, ...item }))
}

/** A manifest, spelt as the server spells it, with its address. */
export interface Placed {
  target: Target
  manifest: JsonObject
}

export function place(resource: Resource, given: JsonObject, defaultNamespace: string | undefined): Placed {
  for (const key of ['name', 'namespace']) {
    const value = dig(given, 'metadata', key) ?? ''
    if (typeof value !== 'string')
      throw new InputError(`The metadata.${key} of a ${resource.kind} must be text. Put it in quotes.`)
  }
  const namespace = resource.namespaced ? namespaceOf(given) || defaultNamespace : undefined
  const typed = {
    ...given,
    apiVersion: resource.apiVersion,
    kind: resource.kind,
    metadata: objectAt(given, 'metadata'),
  }
  const manifest = withValue(typed, ['metadata', 'namespace'], namespace)
  return { target: targetOf(resource, manifest), manifest }
}

export function requireNamespace(target: Target): void {
  if (target.resource.namespaced && !target.namespace) {
    throw new InputError(
      `Namespace is required for ${describe(target)}. Set the namespace argument or metadata.namespace.`,
    )
  }
}
