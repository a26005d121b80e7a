import sortBy from 'lodash/sortBy.js'
import type { Change } from '../../kube/object/change.js'
import { readinessOf, type Verdict } from '../../kube/object/readiness.js'
import { describe } from '../../kube/object/resource.js'
import { awaitReady } from '../../kube/wait/ready.js'
import { InputError } from '../../values/input-error.js'
import { dig, listAt, numberAt, textAt, type JsonObject } from '../../values/json.js'
import { kindOf, type Document } from '../chart/documents.js'
import { locate } from './locate.js'
import type { Run } from './run.js'

/** A Job that removes itself when it has finished. Its absence is no drift. */
export const deletesItself = (document: Document): boolean =>
  kindOf(document) === 'Job' && dig(document.object, 'spec', 'ttlSecondsAfterFinished') != null

/** With `wait`: waits until all are ready. If this run wrote them, it began at `since` and made `changes`. */
export async function awaitObjects(
  run: Run,
  objects: Document[],
  since = -Infinity,
  changes: Change[] = [],
): Promise<void> {
  if (!run.wait || run.isDryRunPass) return
  const deadline = Date.now() + run.timeoutMs
  const writes = new Map(changes.map(({ target, after }) => [describe(target), after]))
  const readiness: typeof readinessOf = (object, ...rest) => {
    const verdict = readinessOf(object, ...rest)
    if (object && verdict.state === 'ready') return provisioningOf(object) ?? verdict
    return verdict.state === 'failed' && isTooSoonToStall(object, since) ? { ...verdict, state: 'waiting' } : verdict
  }
  // A claim may be bound only once its pod is scheduled, and the pod's failure is the better message.
  for (const document of sortBy(objects, each => kindOf(each) === 'PersistentVolumeClaim')) {
    if (deletesItself(document)) continue
    const { target } = await locate(run, document)
    const timeoutMs = Math.max(deadline - Date.now(), 0)
    const options = { timeoutMs, progress: run.progress, readiness, written: writes.get(describe(target)) }
    const { failure } = await awaitReady(run.cluster, target, options)
    if (failure) throw new InputError(failure)
  }
}

/** What helm waits for and `k8s` does not. */
function provisioningOf(object: JsonObject): Verdict | undefined {
  if (object.apiVersion !== 'v1') return undefined
  const phase = textAt(object, 'status', 'phase') ?? 'Pending'
  if (object.kind === 'PersistentVolumeClaim' && phase !== 'Bound')
    return { state: 'waiting', message: `it is ${phase}, and not bound to a volume` }
  const addresses = [...listAt(object, 'spec', 'externalIPs'), ...listAt(object, 'status', 'loadBalancer', 'ingress')]
  return textAt(object, 'spec', 'type') === 'LoadBalancer' && addresses.length === 0
    ? { state: 'waiting', message: 'its load balancer has no address' }
    : undefined
}

/** Going back to an earlier template does not restart the controller's clock, which counts whole seconds. */
function isTooSoonToStall(object: JsonObject | undefined, since: number): boolean {
  const seconds = numberAt(object, 'spec', 'progressDeadlineSeconds') ?? 0
  return performance.now() - since < (seconds - 1) * 1000
}
