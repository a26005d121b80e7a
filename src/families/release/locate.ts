import { AT_ONCE } from '../../kube/client/prefetch.js'
import { place, type Placed } from '../../kube/object/manifests.js'
import { groupOf, type Target } from '../../kube/object/resource.js'
import { stageOf, type Grouping } from '../../kube/write/stages.js'
import { InputError } from '../../values/input-error.js'
import { apiVersionOf, kindOf, titleOf, type Document } from '../chart/documents.js'
import type { Run } from './run.js'

/** One of these may take over the port or the host name that the one before it gives up. */
const ONE_AT_A_TIME = ['Service', 'Ingress', 'Route']

/** For `writeBatch`: kind after kind, or stage after stage, and several objects of one at once. */
export const KIND_BY_KIND: Grouping<Document> = {
  nameOf: document => stageOf(document.object) ?? kindOf(document),
  concurrency: document => (!stageOf(document.object) && ONE_AT_A_TIME.includes(kindOf(document)) ? 1 : AT_ONCE),
}

/** A document's address. Its kind must be served just as it is spelt, since helm may read it from the record. */
export async function locate({ cluster, namespace }: Run, document: Document): Promise<Placed> {
  const [apiVersion, kind] = [apiVersionOf(document), kindOf(document)]
  const resource = await cluster.find(apiVersion, kind)
  if (resource?.apiVersion === apiVersion && resource.kind === kind) return place(resource, document.object, namespace)
  const near = resource ?? (await cluster.find(undefined, kind))
  const advice = near
    ? `Did you mean ${near.apiVersion} ${near.kind}?`
    : 'Install its CRD first, or add that to the release.'
  throw new InputError(
    `${document.source}: ${titleOf(document)} is of ${apiVersion}, which the cluster does not serve for that kind. ${advice}`,
  )
}

/** The address of a document from an earlier revision, whose API version may have been retired since. */
export async function locateOld({ cluster, namespace }: Run, document: Document): Promise<Target | undefined> {
  const [apiVersion, kind] = [apiVersionOf(document), kindOf(document)]
  const resource =
    (await cluster.find(apiVersion, kind)) ?? (await cluster.find(undefined, `${kind}.${groupOf(apiVersion)}`))
  return resource && place(resource, document.object, namespace).target
}
