import uniq from 'lodash/uniq.js'
import { InputError } from '../../values/input-error.js'
import type { JsonObject } from '../../values/json.js'
import { kubeconfigsFor, resolveIdentity, type Connection, type Identity } from '../login/identity.js'
import { PRIVATE_CONTEXT, contextNamesOf, currentContextOf } from '../login/kubeconfig.js'

/** A context of the user's, for which the gateway stands in. */
export interface StandIn {
  name: string
  connection: Connection
  /** Missing if the context is broken. Its requests are then answered with the reason. */
  identity?: Identity
}

/** How a program reaches one context through the gateway. */
export interface Access {
  server: string
  token: string
}

/** Every context that a login could choose, with the one that it does choose first. None if there is no login at all. */
export function standInsFor(login: Connection, env: NodeJS.ProcessEnv): StandIn[] {
  const configs = unlessBroken(() => kubeconfigsFor(login, env) ?? [])
  const standIn = (name: string, connection: Connection): StandIn => {
    // The files are not read again for each context.
    const quick = configs?.length ? { ...connection, kubeconfig: configs } : connection
    return { name, connection, identity: unlessBroken(() => resolveIdentity(quick, env)) }
  }
  const current = login.context ?? currentContextOf(configs ?? [])
  const chosen = standIn(current ?? PRIVATE_CONTEXT, { ...login, context: current })
  if (configs?.length === 0 && !chosen.identity) return []
  const others = uniq(contextNamesOf(configs ?? [])).filter(name => name && name !== chosen.name)
  return [chosen, ...others.map(name => standIn(name, { ...login, context: name }))]
}

/** A kubeconfig with these contexts, which holds nothing of the user's but their names and namespaces. */
export function kubeconfigThrough(contexts: (StandIn & Access)[], certificateFile: string): JsonObject {
  return {
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': contexts[0]?.name,
    contexts: contexts.map(({ name, identity }) => ({
      name,
      context: { cluster: name, user: name, namespace: identity?.namespace },
    })),
    clusters: contexts.map(({ name, server }) => ({
      name,
      cluster: { server, 'certificate-authority': certificateFile },
    })),
    users: contexts.map(({ name, token }) => ({ name, user: { token } })),
  }
}

/** Most foreign code never asks for a cluster, so a fault in a kubeconfig waits for its first request. */
function unlessBroken<Result>(read: () => Result): Result | undefined {
  try {
    return read()
  } catch (error) {
    if (error instanceof InputError) return undefined
    throw error
  }
}
