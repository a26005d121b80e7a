import { once } from 'node:events'
import { InputError, messageOf } from '../values/input-error.js'
import { KindController } from './controller.js'
import { Dependents } from './dependents.js'
import { follow, list, type Followed } from './informer.js'
import type { Operator } from './settings.js'
import type { Watch } from './watches.js'

/** Reconciles each resource once. */
export async function reconcileOnce(watches: Watch[], operator: Operator): Promise<void> {
  const controllers = await controllersFor(watches, operator, undefined)
  try {
    for (const controller of controllers)
      for (const followed of followedBy(controller, operator))
        await list(operator.cluster.api, followed, controller.followerOf(followed.namespace))
    await Promise.all(controllers.map(({ queue }) => queue.drained()))
  } finally {
    await Promise.all(controllers.map(({ queue }) => queue.stop()))
  }
}

/** Reconciles until `stop` aborts, and then waits for the runs under way. */
export async function reconcileUntil(
  stop: AbortSignal,
  watches: Watch[],
  operator: Operator,
  onStarted: (controllers: KindController[]) => void,
): Promise<void> {
  const { cluster, namespaces } = operator
  const api = cluster.api.with({ signal: stop, gate: undefined, timeOuts: undefined })
  const warn = (message: string): void => operator.warn(message)
  const dependents = new Dependents({
    api,
    namespaces,
    warn,
    isOurs: owner => controllers.some(each => each.owns(owner)),
    onEvent: event => controllers.forEach(each => each.onDependent(event)),
  })
  const controllers: KindController[] = await controllersFor(watches, operator, dependents)
  for (const controller of controllers)
    for (const followed of followedBy(controller, operator))
      void follow(api, followed, controller.followerOf(followed.namespace), warn)
  onStarted(controllers)
  if (!stop.aborted) await once(stop, 'abort')
  await Promise.all(controllers.map(({ queue }) => queue.stop()))
}

function controllersFor(
  watches: Watch[],
  operator: Operator,
  dependents: Dependents | undefined,
): Promise<KindController[]> {
  const controllerFor = async (watch: Watch): Promise<KindController> => {
    const resource = await operator.cluster.require(watch.apiVersion, watch.kind).catch((error: unknown) => {
      throw new InputError(messageOf(error), watch.location)
    })
    return new KindController(watch, resource, operator, dependents)
  }
  return Promise.all(watches.map(controllerFor))
}

function followedBy({ resource, watch }: KindController, { namespaces }: Operator): Followed[] {
  const scopes = resource.namespaced && namespaces.length ? namespaces : [undefined]
  return scopes.map(namespace => ({ resource, namespace, labelSelector: watch.selector }))
}
