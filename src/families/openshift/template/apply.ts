import sortBy from 'lodash/sortBy.js'
import type { Cluster } from '../../../kube/cluster.js'
import type { Change } from '../../../kube/object/change.js'
import type { Placed } from '../../../kube/object/manifests.js'
import { findToDelete } from '../../../kube/unserved.js'
import { writeBatch } from '../../../kube/write/batch.js'
import { converge } from '../../../kube/write/converge.js'
import { explaining } from '../../../kube/write/explain.js'
import { isProject } from '../../../kube/write/project.js'
import { HalfDone, type Recreate } from '../../../kube/write/recreate.js'
import { messageOf } from '../../../values/input-error.js'
import type { JsonObject } from '../../../values/json.js'
import { adoptOwnedFields } from '../owned-fields.js'
import { ensureProject, removeObject } from '../projects.js'
import { locate, requireDistinct } from './instantiate.js'
import type { Guard } from './stable-values.js'

export interface Outcome {
  /** Only the objects that changed. */
  changes: Change[]
  changed: boolean
  failure?: string
}

type Find = (cluster: Cluster, manifest: JsonObject) => Promise<Placed | undefined>

/** What others need goes first; the rest keeps the template's order. */
const FIRST = [
  'Namespace',
  'ProjectRequest',
  'Project',
  'CustomResourceDefinition',
  'ServiceAccount',
  'ClusterRole',
  'Role',
]
const inInstallOrder = (manifests: JsonObject[]): JsonObject[] =>
  sortBy(manifests, manifest => [...FIRST, manifest.kind].indexOf(manifest.kind))

export async function applyAll(
  cluster: Cluster,
  manifests: JsonObject[],
  options: { namespace: string; createOnly: boolean; recreate: Recreate; guard?: Guard },
): Promise<Outcome> {
  const { namespace, createOnly, recreate, guard } = options
  const find: Find = (on, manifest) =>
    locate(on, manifest, namespace, (at, apiVersion, kind) => at.require(apiVersion, kind))
  const only = createOnly ? 'create' : undefined
  return writeAll(
    cluster,
    inInstallOrder(manifests),
    { find, manifestOf: manifest => manifest },
    async (on, placed) => {
      if (isProject(placed.target.resource)) return ensureProject(on, placed, only)
      const change = await converge(on, placed.target, placed.manifest, {
        method: 'apply',
        only,
        recreate,
        adopter: live => {
          guard?.(live)
          return adoptOwnedFields(on, placed, live)
        },
      })
      if (createOnly && change.before) guard?.(change.before)
      return change
    },
  )
}

export function removeAll(cluster: Cluster, manifests: JsonObject[], namespace: string): Promise<Outcome> {
  const find: Find = (on, manifest) => locate(on, manifest, namespace, findToDelete)
  return writeAll(cluster, inInstallOrder(manifests).reverse(), { find }, (on, { target }) => removeObject(on, target))
}

/** Every object is validated first, so one bad object stops them all. */
async function writeAll(
  cluster: Cluster,
  manifests: JsonObject[],
  { find, manifestOf }: { find: Find; manifestOf?: (manifest: JsonObject) => JsonObject },
  act: (cluster: Cluster, placed: Placed) => Promise<Change>,
): Promise<Outcome> {
  const batch = writeBatch(cluster, manifests, {
    manifestOf,
    validateFirst: { locate: find, write: act, check: requireDistinct },
    async write(on, manifest) {
      const placed = await find(on, manifest)
      return placed && explaining(placed.target, act(on, placed))
    },
  })
  const changes: Change[] = []
  try {
    for await (const change of batch) if (change?.changed) changes.push(change)
    return { changes, changed: changes.length > 0 }
  } catch (error) {
    return { changes, changed: changes.length > 0 || error instanceof HalfDone, failure: messageOf(error) }
  }
}
