import sortBy from 'lodash/sortBy.js'
import pMap from 'p-map'
import { AT_ONCE, readAhead } from '../../../kube/client/prefetch.js'
import type { Cluster } from '../../../kube/cluster.js'
import type { Change } from '../../../kube/object/change.js'
import { ConnectionError, hasStatus } from '../../../kube/object/errors.js'
import { place, type Placed } from '../../../kube/object/manifests.js'
import { converge } from '../../../kube/write/converge.js'
import { explainFailure } from '../../../kube/write/explain.js'
import { isProject } from '../../../kube/write/project.js'
import { HalfDone, type Recreate } from '../../../kube/write/recreate.js'
import { messageOf } from '../../../values/input-error.js'
import { textAt, type JsonObject } from '../../../values/json.js'
import { inServedTerms } from '../equivalents.js'
import { adoptOwnedFields } from '../owned-fields.js'
import { ensureProject, removeObject } from '../projects.js'
import type { Guard } from './first-draw.js'
import { locate, requireDistinct } from './instantiate.js'

export interface Outcome {
  /** Only the objects that changed. */
  changes: Change[]
  changed: boolean
  failure?: string
}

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
  const find = async (on: Cluster, given: JsonObject): Promise<Placed> => {
    const manifest = await inServedTerms(on, given, namespace)
    return place(await on.require(textAt(manifest, 'apiVersion'), textAt(manifest, 'kind') ?? ''), manifest, namespace)
  }
  const only = createOnly ? 'create' : undefined
  return rehearseThenRun(cluster, inInstallOrder(manifests), find, async (on, placed) => {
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
  })
}

export function removeAll(cluster: Cluster, manifests: JsonObject[], namespace: string): Promise<Outcome> {
  return rehearseThenRun(
    cluster,
    inInstallOrder(manifests).reverse(),
    (on, manifest) => locate(on, manifest, namespace, 'findToDelete'),
    (on, { target }) => removeObject(on, target),
  )
}

/** Every object is tried as a dry run first, so one bad object stops the lot before anything is written. */
async function rehearseThenRun(
  cluster: Cluster,
  manifests: JsonObject[],
  find: (cluster: Cluster, manifest: JsonObject) => Promise<Placed | undefined>,
  act: (cluster: Cluster, placed: Placed) => Promise<Change>,
): Promise<Outcome> {
  const located = await pMap(manifests, each => find(cluster, each).catch(() => undefined), { concurrency: AT_ONCE })
  const rehearsal = cluster.asDryRun().withCache(
    await readAhead(
      cluster.api,
      located.flatMap(each => each?.target ?? []),
    ),
  )
  const all: Placed[] = []
  const pending: Placed[] = []
  const problems = new Set<string>()
  for (const manifest of manifests) {
    let placed: Placed | undefined
    try {
      placed = await find(rehearsal, manifest)
      if (placed) all.push(placed)
      const change = placed && (await act(rehearsal, placed))
      // A write that changes nothing now may do so after an earlier one, as under a new mutating webhook.
      if (placed && (change?.changed || (change?.answer && pending.length))) pending.push(placed)
    } catch (error) {
      if (error instanceof ConnectionError || hasStatus(error, 401) || cluster.signal.aborted) throw error
      problems.add(placed ? explainFailure(placed.target, error) : messageOf(error))
      if (hasStatus(error, 404)) break
    }
  }
  if (problems.size) return { changes: [], changed: false, failure: `Nothing was changed. ${[...problems].join('\n')}` }
  requireDistinct(all)

  const changes: Change[] = []
  for (const placed of pending) {
    try {
      const change = await act(cluster, placed)
      if (change.changed) changes.push(change)
    } catch (error) {
      return {
        changes,
        changed: changes.length > 0 || error instanceof HalfDone,
        failure: explainFailure(placed.target, error),
      }
    }
  }
  return { changes, changed: changes.length > 0 }
}
