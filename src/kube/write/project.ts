import { InputError } from '../../values/input-error.js'
import type { JsonObject } from '../../values/json.js'
import { retrying } from '../client/retry.js'
import type { Cluster } from '../cluster.js'
import type { Change } from '../object/change.js'
import { hasStatus, isAlreadyExists, isUnconfirmed, unlessForbidden } from '../object/errors.js'
import { isTerminating, type Resource, type Target } from '../object/resource.js'
import { removesFinalizers } from '../object/terminating.js'
import { awaitDeletion } from '../wait/ready.js'
import { converge, type ConvergeOptions } from './converge.js'

export const isProject = ({ group }: Resource): boolean => group === 'project.openshift.io'

/** On OpenShift an ordinary user may neither look for a Project that is missing nor create one, but may request one. */
export async function convergeProject(
  cluster: Cluster,
  target: Target,
  manifest: JsonObject,
  options: ConvergeOptions,
): Promise<Change> {
  const { apiVersion, kind } = target.resource
  const project = { ...target, resource: (await cluster.find(apiVersion, 'Project')) ?? target.resource }
  let live: JsonObject | undefined
  try {
    live = await cluster.store.get(project)
    if (live && isTerminating(live) && options.only !== 'update' && !removesFinalizers(manifest, live)) {
      const terminating = live
      live = undefined
      // Its owner's right to see it goes with it, so a refusal ends this wait too.
      await awaitDeletion(cluster, project, terminating, options.goneTimeoutMs)
    }
    if (kind === 'Project') return await converge(cluster, target, manifest, options)
  } catch (error) {
    if (live || !hasStatus(error, 403)) throw error
  }
  const found = { target: project, changed: false, before: live, after: live }
  if (options.only !== 'update') cluster.declare(found)
  if (live || options.only === 'update') return found

  const request = { ...target, resource: await cluster.require(apiVersion, 'ProjectRequest') }
  const created = (after: JsonObject): Change => {
    const change = { target: project, changed: true, after }
    cluster.expectReactions(change)
    return change
  }
  let wasUnconfirmed = false
  try {
    const after = await retrying(
      () => cluster.write(request, { verb: 'create', body: { ...manifest, kind: 'ProjectRequest' } }),
      error => isUnconfirmed(error) && (wasUnconfirmed = true),
      cluster.signal,
    )
    return created(after)
  } catch (error) {
    if (!isAlreadyExists(error)) throw error
    // If it was our own request that landed, the project is ours to read.
    const after = wasUnconfirmed && (await cluster.store.get(project).catch(unlessForbidden))
    if (after) return created(after)
    throw new InputError(`The project ${target.name} exists, and you have no access to it. Choose another name.`)
  }
}
