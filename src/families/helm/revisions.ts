import sortBy from 'lodash/sortBy.js'
import type { Cluster } from '../../kube/cluster.js'
import { targetOf, type Resource, type Target } from '../../kube/object/resource.js'
import { InputError } from '../../values/input-error.js'
import { numberAt, objectAt, textAt, type JsonObject } from '../../values/json.js'
import { chartOf, checkReleaseName, holderOf, inputsLabelOf, recordIn } from '../chart/record.js'

const DRIVER_KINDS = new Map([
  ...['', 'secret', 'secrets'].map(driver => [driver, 'Secret'] as const),
  ...['configmap', 'configmaps'].map(driver => [driver, 'ConfigMap'] as const),
])

/** Its record is decoded on demand. */
export interface StoredRevision {
  target: Target
  number: number
  status: string
  inputsLabel?: string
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
    checkReleaseName(name)
  }

  /** Newest first. */
  async list(): Promise<StoredRevision[]> {
    const resource = await this.resource()
    const selection = { namespace: this.namespace, labelSelector: `owner=helm,name=${this.name}` }
    const revisions = (await this.cluster.store.list(resource, selection)).map(object => ({
      target: targetOf(resource, object),
      number: Number(textAt(object, 'metadata', 'labels', 'version')),
      status: textAt(object, 'metadata', 'labels', 'status') ?? 'unknown',
      inputsLabel: inputsLabelOf(object),
      read: () => recordIn(object, resource.kind),
    }))
    return sortBy(revisions, ({ number }) => -number)
  }

  /** The object in which helm would store a revision. */
  async objectFor(release: JsonObject): Promise<{ target: Target; object: JsonObject }> {
    const resource = await this.resource()
    const holder = holderOf(release, resource.kind)
    const object = { ...holder, metadata: { ...objectAt(holder, 'metadata'), namespace: this.namespace } }
    return { target: targetOf(resource, object), object }
  }

  private resource(): Promise<Resource> {
    const kind = DRIVER_KINDS.get(this.driver)
    if (!kind) throw new InputError(`HELM_DRIVER=${this.driver} is not supported. Use secret or configmap.`)
    return this.cluster.require('v1', kind)
  }
}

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
