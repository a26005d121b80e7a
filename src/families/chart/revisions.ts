import sortBy from 'lodash/sortBy.js'
import type { Cluster } from '../../kube/cluster.js'
import { targetOf, type Resource, type Target } from '../../kube/object/resource.js'
import { InputError } from '../../values/input-error.js'
import { objectAt, textAt, type JsonObject } from '../../values/json.js'
import { INPUTS_LABEL } from './inputs.js'
import { holderOf, recordIn } from './record.js'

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
  read: () => JsonObject
}

/**
 * Helm's history of one release; with no name, of all in the namespace; with neither, of all in the cluster. In check
 * mode it includes would-be revisions.
 */
export class Revisions {
  constructor(
    private readonly cluster: Cluster,
    private readonly name: string | undefined,
    private readonly namespace: string | undefined,
    private readonly driver = '',
  ) {}

  /** Newest first. */
  async list(): Promise<StoredRevision[]> {
    const resource = await this.resource()
    const labelSelector = this.name ? `owner=helm,name=${this.name}` : 'owner=helm,name,version'
    const selection = { namespace: this.namespace, labelSelector }
    const revisions = (await this.cluster.store.list(resource, selection)).map(object => ({
      target: targetOf(resource, object),
      number: Number(textAt(object, 'metadata', 'labels', 'version')),
      status: textAt(object, 'metadata', 'labels', 'status') ?? 'unknown',
      inputsLabel: textAt(object, 'metadata', 'labels', INPUTS_LABEL),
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
