import { gunzipSync, gzipSync } from 'node:zlib'
import sortBy from 'lodash/sortBy.js'
import type { Cluster } from '../kube/cluster.js'
import { describe, targetOf, type Resource, type Target } from '../kube/resource.js'
import { InputError } from '../values/input-error.js'
import { numberAt, objectAt, parseJson, stringifyJson, textAt, type JsonObject } from '../values/json.js'

const RELEASE_NAME = /^(?=.{1,53}$)[a-z\d]([-a-z\d]*[a-z\d])?(\.[a-z\d]([-a-z\d]*[a-z\d])?)*$/
const DRIVER_KINDS = new Map([
  ...['', 'secret', 'secrets'].map(driver => [driver, 'Secret'] as const),
  ...['configmap', 'configmaps'].map(driver => [driver, 'ConfigMap'] as const),
])

/** One stored revision. Its content is decoded on demand. */
export interface Revision {
  target: Target
  number: number
  status: string
  read(): JsonObject
}

/** The revisions that helm keeps of one release. Read through the store, they include what check mode forecasts. */
export class Revisions {
  constructor(
    private readonly cluster: Cluster,
    private readonly name: string,
    private readonly namespace: string,
    private readonly driver = '',
  ) {
    if (!namespace) throw new InputError("release_namespace is empty. Name the release's namespace.")
    if (!RELEASE_NAME.test(name))
      throw new InputError(`'${name}' cannot name a release. Use up to 53 lower-case letters, digits, dots and dashes.`)
  }

  /** Newest first. */
  async list(): Promise<Revision[]> {
    const resource = await this.resource()
    const selection = { namespace: this.namespace, labelSelector: `owner=helm,name=${this.name}` }
    const revisions = (await this.cluster.store.list(resource, selection)).map(object => ({
      target: targetOf(resource, object),
      number: Number(textAt(object, 'metadata', 'labels', 'version')),
      status: textAt(object, 'metadata', 'labels', 'status') ?? 'unknown',
      read: () => decode(resource, object),
    }))
    return sortBy(revisions, ({ number }) => -number)
  }

  /** The object in which helm would store a revision. */
  async objectFor(release: JsonObject): Promise<{ target: Target; object: JsonObject }> {
    const resource = await this.resource()
    const version = String(numberAt(release, 'version'))
    const labels = { owner: 'helm', name: this.name, version, status: textAt(release, 'info', 'status') }
    const text = gzipSync(stringifyJson(release)).toString('base64')
    const object = {
      apiVersion: 'v1',
      kind: resource.kind,
      metadata: { name: `sh.helm.release.v1.${this.name}.v${version}`, namespace: this.namespace, labels },
      data: { release: resource.kind === 'Secret' ? btoa(text) : text },
    }
    return { target: targetOf(resource, object), object }
  }

  private resource(): Promise<Resource> {
    const kind = DRIVER_KINDS.get(this.driver)
    if (!kind) throw new InputError(`HELM_DRIVER=${this.driver} is not supported. Use secret or configmap.`)
    return this.cluster.require('v1', kind)
  }
}

function decode(resource: Resource, object: JsonObject): JsonObject {
  try {
    const text = textAt(object, 'data', 'release') ?? ''
    const bytes = Buffer.from(resource.kind === 'Secret' ? atob(text) : text, 'base64')
    return objectAt(parseJson((bytes[0] === 0x1f ? gunzipSync(bytes) : bytes).toString()))
  } catch {
    throw new InputError(`${describe(targetOf(resource, object))} is not a helm release. Restore it or delete it.`)
  }
}

export const chartOf = (release: JsonObject): string =>
  ['name', 'version'].map(key => textAt(release, 'chart', 'metadata', key)).join('-')

/** A row of `helm list`, with the values that kubernetes.core adds. */
export function statusOf(release: JsonObject, values = objectAt(release, 'config')): JsonObject {
  const asGoPrints = (_: string, day: string, time: string, zone: string): string =>
    `${day} ${time} ${zone === 'Z' ? '+0000 UTC' : `${zone} ${zone}`.replaceAll(':', '')}`
  return {
    name: release.name,
    namespace: release.namespace,
    revision: String(numberAt(release, 'version')),
    updated: textAt(release, 'info', 'last_deployed')?.replace(/^(.*)T([\d:.]*)(.*)$/, asGoPrints) ?? '-',
    status: textAt(release, 'info', 'status'),
    chart: chartOf(release),
    app_version: textAt(release, 'chart', 'metadata', 'appVersion') ?? '',
    release_values: values,
    values,
  }
}
