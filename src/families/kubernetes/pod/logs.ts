import type { Cluster } from '../../../kube/cluster.js'
import { hasStatus } from '../../../kube/object/errors.js'
import { describe, isTerminating, objectPath, targetOf, type Target } from '../../../kube/object/resource.js'
import { selectorText } from '../../../kube/object/selector.js'
import { InputError } from '../../../values/input-error.js'
import { isObject, objectAt, type JsonObject } from '../../../values/json.js'
import { containerNames, getExisting, isOnlyForecast, notFound, podTarget } from './pod.js'

export interface LogOptions {
  container?: string
  /** Each container's log, one after another, in the order of their names. */
  allContainers?: boolean
  /** The log of the container's last run. */
  previous?: boolean
  sinceSeconds?: string
  tailLines?: number
}

/** The log of a Pod, or of the first Pod of a Job or another workload. What check mode only forecasts has none. */
export async function readLog(cluster: Cluster, target: Target, options: LogOptions = {}): Promise<string> {
  if (await isOnlyForecast(cluster, target)) {
    cluster.cannotForecast()
    return ''
  }
  if (!target.resource.subresources.includes('log')) {
    const selector = podSelectorOf(target, await getExisting(cluster, target))
    return readSelectedLog(cluster, target.namespace, selector, options)
  }
  if (!options.allContainers) return readContainerLog(cluster, target, options)
  let log = ''
  for (const container of containerNames(await getExisting(cluster, target)).sort())
    log += await readContainerLog(cluster, target, { ...options, container })
  return log
}

/** The log of the first Pod that matches. A terminating one, as after a rollout, comes last. */
export async function readSelectedLog(
  cluster: Cluster,
  namespace: string | undefined,
  labelSelector: string,
  options: LogOptions,
): Promise<string> {
  const { resource } = await podTarget(cluster, namespace, '')
  const pods = await cluster.store.list(resource, { namespace, labelSelector })
  const pod = pods.find(each => !isTerminating(each)) ?? pods[0]
  if (!pod) throw new InputError(`No pods in namespace ${namespace} matched selector ${labelSelector}`)
  return readLog(cluster, targetOf(resource, pod), options)
}

/** A workload's or a Service's `spec.selector`, as a label selector. */
export function podSelectorOf(target: Target, object: JsonObject): string {
  const selector = objectAt(object, 'spec', 'selector')
  // A Service and a DeploymentConfig have the labels alone.
  const isStructured = isObject(selector.matchLabels) || Array.isArray(selector.matchExpressions)
  const text = selectorText(isStructured ? selector : { matchLabels: selector })
  if (!text)
    throw new InputError(`${describe(target)} has no log of its own, and no Pod selector. Name a Pod or a workload.`)
  return text
}

async function readContainerLog(cluster: Cluster, target: Target, options: LogOptions): Promise<string> {
  const query = {
    container: options.container,
    previous: options.previous ? 'true' : undefined,
    sinceSeconds: options.sinceSeconds,
    tailLines: options.tailLines?.toString(),
  }
  try {
    return await cluster.api.text({ path: objectPath({ ...target, subresource: 'log' }), query, accept: '*/*' })
  } catch (error) {
    if (hasStatus(error, 404)) throw notFound(target)
    if (hasStatus(error, 400, 403, 422))
      throw new InputError(`Unable to retrieve log from Pod due to: ${error.message}`)
    throw error
  }
}
