import { InputError } from '../values/input-error.js'
import type { JsonObject } from '../values/json.js'
import type { Cluster } from './cluster.js'
import { converge, type ConvergeOptions } from './converge.js'
import { hasStatus, isAlreadyExists, leavesDoubt, unlessForbidden } from './errors.js'
import type { Resource, Target } from './resource.js'
import { retrying } from './retry.js'
import type { Change } from './write-path.js'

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
    if (kind === 'Project') return await converge(cluster, target, manifest, options)
  } catch (error) {
    if (live || !hasStatus(error, 403)) throw error
  }
  if (live || options.only === 'update') return { target: project, changed: false, before: live, after: live }

  const request = { ...target, resource: await cluster.require(apiVersion, 'ProjectRequest') }
  let isInDoubt = false
  try {
    const after = await retrying(
      () => cluster.write(request, { verb: 'create', body: { ...manifest, kind: 'ProjectRequest' } }),
      error => leavesDoubt(error) && (isInDoubt = true),
      cluster.signal,
    )
    return { target: project, changed: true, after }
  } catch (error) {
    if (!isAlreadyExists(error)) throw error
    // If it was our own request that landed, the project is ours to read.
    const after = isInDoubt && (await cluster.store.get(project).catch(unlessForbidden))
    if (after) return { target: project, changed: true, after }
    throw new InputError(`The project ${target.name} exists, and you have no access to it. Choose another name.`)
  }
}
