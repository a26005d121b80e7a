import { registry } from '../../modules/index.js'
import { Registry, type RegistryEntry } from '../module/registry.js'
import { ModuleRuntime, type RuntimeParts } from '../module/runtime.js'
import { programFolder } from '../sandbox/folders.js'

interface RuntimeOptions extends RuntimeParts {
  own?: RegistryEntry[]
  env?: NodeJS.ProcessEnv
}

/** It can use the sandbox's kubectl. It has a registry of its own, since a run adds the modules of its library/ folders. */
export const newRuntime = ({ own = [], env = process.env, ...parts }: RuntimeOptions = {}): ModuleRuntime =>
  new ModuleRuntime(new Registry([...registry.entries, ...own]), [programFolder(env)], parts)

/** Calls `use` with a module runtime, and closes it afterwards. */
export async function withRuntime<T>(
  use: (modules: ModuleRuntime) => Promise<T>,
  options?: RuntimeOptions,
): Promise<T> {
  const modules = newRuntime(options)
  try {
    return await use(modules)
  } finally {
    await modules.close()
  }
}
