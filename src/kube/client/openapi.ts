import { dig, listAt, objectAt, objectsAt, textAt, type Json, type JsonObject } from '../../values/json.js'
import { hasStatus } from '../object/errors.js'
import type { MergeRules } from '../object/merge/rules.js'
import { apiPath, groupOf, type Resource } from '../object/resource.js'
import type { Api } from './api.js'

/** One cluster's OpenAPI documents. They are large, so each is fetched only when a merge needs it. */
export class Schemas {
  private readonly documents = new Map<string, Promise<JsonObject>>()

  async rules(api: Api, resource: Resource): Promise<MergeRules> {
    let schemas = this.documents.get(resource.apiVersion)
    if (!schemas) {
      schemas = fetchSchemas(api, resource.apiVersion)
      this.documents.set(resource.apiVersion, schemas)
      schemas.catch(() => this.documents.delete(resource.apiVersion))
    }
    return rulesFrom(await schemas, resource)
  }

  forget(group: string): void {
    for (const apiVersion of this.documents.keys()) if (groupOf(apiVersion) === group) this.documents.delete(apiVersion)
  }
}

async function fetchSchemas(api: Api, apiVersion: string): Promise<JsonObject> {
  try {
    return objectAt(
      await api.json({ path: `/openapi/v3${apiPath(apiVersion)}`, isInternal: true }),
      'components',
      'schemas',
    )
  } catch (error) {
    if (!hasStatus(error, 403, 404)) throw error
  }
  // Servers before 1.27 have only the one large document, and a new CRD is in neither for a moment.
  try {
    return objectAt(await api.json({ path: '/openapi/v2', isInternal: true }), 'definitions')
  } catch (error) {
    if (!hasStatus(error, 403, 404)) throw error
    api.options.warn?.(`The server gave no schema for ${apiVersion}, so lists that changed are replaced whole.`)
    return {}
  }
}

function rulesFrom(schemas: JsonObject, { apiVersion, group, kind }: Resource): MergeRules {
  const version = apiVersion.split('/').at(-1)
  const describesKind = (schema: Json | undefined): boolean =>
    objectsAt(schema, 'x-kubernetes-group-version-kind').some(
      each => each.kind === kind && each.group === group && each.version === version,
    )
  const root = Object.values(schemas).find(describesKind)

  const follow = (schema: Json | undefined): JsonObject => {
    const reference = textAt(schema, '$ref') ?? textAt(schema, 'allOf', 0, '$ref')
    return reference ? objectAt(schemas, reference.split('/').at(-1) ?? '') : objectAt(schema)
  }
  const contentOf = (schema: Json | undefined): JsonObject => follow(follow(schema).items ?? schema)

  return path => {
    let field = root
    for (const name of path) field = dig(contentOf(field), 'properties', name) ?? contentOf(field).additionalProperties
    if (typeof field !== 'object') return undefined

    const strategy = textAt(field, 'x-kubernetes-patch-strategy') ?? ''
    const listType = textAt(field, 'x-kubernetes-list-type')
    const retainKeys = strategy.includes('retainKeys')
    if (!strategy.includes('merge') && listType !== 'map' && listType !== 'set') return { retainKeys }
    const mapKeys = listAt(field, 'x-kubernetes-list-map-keys')
    const names = mapKeys.length ? mapKeys : [dig(field, 'x-kubernetes-patch-merge-key')]
    const defaultOf = (name: string): Json | undefined =>
      dig(contentOf(field), 'properties', name, 'default') ?? (name === 'protocol' ? 'TCP' : undefined)
    return {
      retainKeys,
      patchReplaces: !strategy.includes('merge'),
      keys: names.filter(name => typeof name === 'string').map(name => [name, defaultOf(name)]),
    }
  }
}

/** Runs a merge without the schema, and again with it only if the merge asked for a rule. */
export async function withRulesOnDemand<T>(
  load: () => Promise<MergeRules>,
  merge: (rules: MergeRules) => T,
): Promise<T> {
  let asked = false
  const merged = merge(() => void (asked = true))
  return asked ? merge(await load()) : merged
}
