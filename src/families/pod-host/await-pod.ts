import type { Cluster } from '../../kube/cluster.js'
import type { Change } from '../../kube/object/change.js'
import type { Verdict } from '../../kube/object/readiness.js'
import { isTerminating } from '../../kube/object/resource.js'
import { awaitGone, awaitReady, type WaitResult, type WaitOptions } from '../../kube/wait/ready.js'
import { InputError } from '../../values/input-error.js'
import { listAt, textAt, type JsonObject } from '../../values/json.js'

/** Waits, under one deadline, for what `convergePod` wrote: the Deployment, and then each load balancer's address. */
export async function awaitPod(cluster: Cluster, changes: Change[], options: WaitOptions): Promise<void> {
  const [{ target, before, after }, ...services] = changes as [Change, ...Change[]]
  const deadline = Date.now() + options.timeoutMs
  if (after) requireSuccess(await awaitReady(cluster, target, options))
  else if (before) requireSuccess(await awaitGone(cluster, target, before, options))

  for (const service of services.filter(isWantedBalancer)) {
    const timeoutMs = deadline - Date.now()
    requireSuccess(await awaitReady(cluster, service.target, { ...options, timeoutMs, readiness: balancerReadiness }))
  }
}

function requireSuccess({ failure }: WaitResult): void {
  if (failure) throw new InputError(failure)
}

/** A finalizer keeps a deleted one in view for a while. */
const isWantedBalancer = ({ after }: Change): boolean =>
  textAt(after, 'spec', 'type') === 'LoadBalancer' && !isTerminating(after)

const balancerReadiness = (service: JsonObject | undefined): Verdict =>
  listAt(service, 'status', 'loadBalancer', 'ingress').length
    ? { state: 'ready', message: 'it has an address' }
    : { state: 'waiting', message: "it has no address. If the cluster has no load balancers, use 'scope: cloud'" }
