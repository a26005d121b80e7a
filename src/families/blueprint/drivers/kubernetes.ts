import path from 'node:path'
import isEmpty from 'lodash/isEmpty.js'
import { manifestsIn } from '../../../kube/object/manifests.js'
import { InputError } from '../../../values/input-error.js'
import { dig, isObject, listAt, objectAt, objectsAt, textAt, type JsonObject } from '../../../values/json.js'
import { KINDS, MASTER, RESOURCES } from '../parse/built-in-types.js'
import { renderFile } from '../render.js'
import { invoke, type Driver, type DriverContext, type Subject } from './driver.js'
import { mayShareGroup } from './kubernetes-groups.js'
import { connectionOf } from './kubernetes-login.js'

export const kubernetes: Driver = {
  loginOf({ properties, related }) {
    const master = related().find(({ subject }) => subject.lineage.includes(MASTER))?.subject.properties
    const { configuration, authentication } = objectAt(
      isEmpty(properties.client_config) ? master : properties.client_config,
    )
    const { grace_period_seconds: gracePeriodSeconds, propagation_policy: propagationPolicy } = objectAt(
      properties,
      'options',
    )
    return { configuration, authentication, delete_options: { gracePeriodSeconds, propagationPolicy } }
  },

  async wantedBy(subject, context) {
    const { options, validate_resource_status: wait } = subject.properties
    return (await manifestsOf(subject, context)).map(definition => {
      const [kind, name] = [textAt(definition, 'kind'), textAt(definition, 'metadata', 'name')]
      if (!kind || !name)
        throw new InputError(`Each of its objects needs a ${kind ? 'metadata.name, as text' : 'kind'}.`)
      const namespace = dig(definition, 'metadata', 'namespace') || dig(options, 'namespace') || 'default'
      const where = { api_version: definition.apiVersion ?? 'v1', kind, namespace, name }
      return { where, settings: { definition, wait } }
    })
  },

  // A cluster-wide object ignores its namespace.
  maybeSame: (a, b) =>
    textAt(a, 'kind')?.toLowerCase() === textAt(b, 'kind')?.toLowerCase() &&
    a.name === b.name &&
    mayShareGroup(a, b) &&
    (!a.namespace || !b.namespace || a.namespace === b.namespace),

  describe: where => `the ${textAt(where, 'kind')} ${textAt(where, 'name')}`,

  async read(where, login, context) {
    const result = await invoke(context.ctx, 'k8s_info', { ...(await connectionOf(login, context)), ...where })
    return objectsAt(result, 'resources')[0]
  },

  async write({ where, settings }, login, context) {
    const result = await invoke(context.ctx, 'k8s', {
      ...(await connectionOf(login, context)),
      ...where,
      ...settings,
      apply: true,
    })
    const found = objectAt(result, 'result')
    const [kind = where.kind, namespace] = [found.kind, dig(found, 'metadata', 'namespace')]
    return { result, found, where: { ...where, kind, namespace } }
  },

  async remove(where, login, context) {
    // What it depends on goes next, so it has to be gone by then.
    const how = { state: 'absent', wait: true, delete_options: login.delete_options }
    return invoke(context.ctx, 'k8s', { ...(await connectionOf(login, context)), ...where, ...how })
  },

  attributesOf: found => (found.length ? { kubernetes: found.length === 1 ? found[0] : found } : {}),
}

async function manifestsOf({ properties, lineage }: Subject, context: DriverContext): Promise<JsonObject[]> {
  if ('definition' in properties) {
    const [implied] = Object.entries(KINDS).flatMap(([apiVersion, kinds]) =>
      kinds.filter(kind => lineage.includes(`${RESOURCES}.${kind}`)).map(kind => ({ apiVersion, kind })),
    )
    const manifests = manifestsIn(properties.definition, 'definition')
    if (manifests.length === 0) throw new InputError("It has no object. Set the property 'definition'.")
    return manifests.map(manifest => ({
      ...((manifest.kind ?? implied?.kind) === implied?.kind && implied),
      ...manifest,
    }))
  }
  const manifests: JsonObject[] = []
  for (const entry of 'file' in properties ? [properties.file] : listAt(properties, 'files')) {
    const name = isObject(entry) && textAt(entry, 'resource_path')
    if (!name) throw new InputError("Each of its files must be a mapping with a 'resource_path'.")
    const file = path.resolve(context.folder, name)
    manifests.push(...manifestsIn(await renderFile(file, objectAt(entry, 'template_variables'), context.ctx), file))
  }
  return manifests
}
