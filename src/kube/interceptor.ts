import type { JsonObject } from '../values/json.js'
import type { Store, Write } from './client/store.js'
import { targetOf, type Target } from './object/resource.js'

/** The cluster that a request goes to. */
export interface Destination {
  /** `Cluster.id` */
  cluster: string
  /** Reads past the interceptor. */
  store: Store
  /** The write is only a question: neither the cluster nor the forecast will keep it. */
  isDiscarded: boolean
}

export interface Attempt extends Destination {
  target: Target
  write: Write
  /** The object as it was just read. Undefined if it is missing, or may not be read. */
  live: JsonObject | undefined
}

/** Stands below every module and behind the gateway, as check mode does. */
export interface Interceptor {
  /** Passes a write on by `send`, as it is or altered, or refuses it by throwing. */
  write(attempt: Attempt, send: (write: Write) => Promise<JsonObject>): Promise<JsonObject>
  read?(target: Target, object: JsonObject | undefined, from: Destination): void
}

export function intercepted(destination: Destination, interceptor: Interceptor): Store {
  const { store } = destination
  return {
    async get(target) {
      const object = await store.get(target)
      interceptor.read?.(target, object, destination)
      return object
    },
    async list(resource, selection) {
      const objects = await store.list(resource, selection)
      for (const object of objects) interceptor.read?.(targetOf(resource, object), object, destination)
      return objects
    },
    write: (target, write, read) =>
      interceptor.write({ ...destination, target, write, live: read?.live }, sent => store.write(target, sent, read)),
  }
}
