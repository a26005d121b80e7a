import type { JsonObject } from '../values/json.js'
import type { Store, Write } from './client/store.js'
import type { Identity } from './login/identity.js'
import { unlessForbidden } from './object/errors.js'
import { targetOf, type Target } from './object/resource.js'

/** The task behind a request, as an app's record knows it. */
export interface Author {
  /** Digests, any of which tells the task again after an edit. */
  ids: string[]
  host: string
}

/** The release that a request is made for. */
export interface ReleaseName {
  module: 'helm' | 'release'
  namespace: string
  name: string
}

/** The cluster that a request goes to. */
export interface Destination {
  /** `Cluster.id` */
  cluster: string
  /** Reads past the interceptor. */
  store: Store
  /** The objects as the server has them, whatever the forecast holds. */
  server: Store
  /** A store whose writes the server judges, and nothing keeps. */
  dryRuns(): Store
  identity: Identity
  /** The write is only a question: neither the cluster nor the forecast will keep it. */
  isDiscarded: boolean
  /** Set if the request is that of the helm which one of our modules runs. */
  program?: 'helm' | undefined
  /** The task is in check mode, or the write is discarded. */
  isDryRun: boolean
  /** Set in a run with an app, for the modules whose objects it records. */
  author?: Author | undefined
  release?: ReleaseName | undefined
}

export interface Attempt extends Destination {
  target: Target
  write: Write
  /** The object as it was just read. Undefined if it is missing or may not be read, and maybe for a discarded merge. */
  live: JsonObject | undefined
}

/** Stands below every module and behind the gateway, as check mode does. */
export interface Interceptor {
  /** Passes a write on by `send`, as it is or altered, or refuses it by throwing. */
  write(attempt: Attempt, send: (write: Write) => Promise<JsonObject>): Promise<JsonObject>
  read?(target: Target, object: JsonObject | undefined, from: Destination): void
  /** A task wants this object to exist, whether or not it took a write. With no object, it wants `from.release`. */
  declare?(from: Destination, declared?: { target: Target; object: JsonObject }): void
  /** An object is about to be deleted, to be created again by this write. Throwing keeps it. */
  beforeRecreating?(attempt: Attempt): Promise<void>
  /** Whether a command or a plugin with this environment goes through the gateway outside check mode. Our helm does. */
  coversProgram?(env: NodeJS.ProcessEnv): boolean
  /** Most runs find nothing to do, so even the first object gets a dry run in place of a write that changes nothing. */
  expectsNoChange?: boolean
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
    async write(target, write, read) {
      const isMerge = write.verb === 'patch' && write.type !== 'apply'
      const needsRead = !read && write.verb !== 'create' && !(isMerge && destination.isDiscarded)
      const live = needsRead
        ? await store.get({ ...target, subresource: undefined }).catch(unlessForbidden)
        : read?.live
      return interceptor.write({ ...destination, target, write, live }, sent => store.write(target, sent, read))
    },
  }
}
