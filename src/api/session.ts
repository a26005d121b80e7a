import { setMaxListeners } from 'node:events'
import type { ModuleDefinition } from '../module/define.js'
import type { RegistryEntry } from '../module/registry.js'
import type { ModuleRuntime } from '../module/runtime.js'
import { usersModule } from '../playbook/plugins/javascript.js'
import { withRuntime } from './runtime.js'
import type { InvokeOptions } from './types.js'

export interface Session {
  modules: ModuleRuntime
  env: NodeJS.ProcessEnv
  stop: AbortController
}

/** Sets up one call of the API. It shares nothing with another, and removes its listener from the signal. */
export async function withSession<T>(options: InvokeOptions, use: (session: Session) => Promise<T>): Promise<T> {
  const { signal } = options
  const env = { ...(options.env ?? process.env) }
  const own = (options.modules ?? []).map(entryFor)
  const stop = new AbortController()
  setMaxListeners(0, stop.signal)
  const follow = (): void => stop.abort(signal?.reason)
  if (signal?.aborted) follow()
  signal?.addEventListener('abort', follow)
  try {
    return await withRuntime(modules => use({ modules, env, stop }), { own, env })
  } finally {
    signal?.removeEventListener('abort', follow)
  }
}

function entryFor(definition: Partial<ModuleDefinition> | undefined): RegistryEntry {
  const name = definition?.name
  const module = name && usersModule(name, name, definition)
  if (!module) throw new TypeError("Each of 'modules' needs a name and a run(). Make it with defineModule({ … }).")
  return { name, aliases: [], supersedes: true, load: () => Promise.resolve(module) }
}
