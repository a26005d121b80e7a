import { registry } from '../../modules/index.js'
import { Registry, type RegistryEntry } from '../module/registry.js'
import { ModuleRuntime } from '../module/runtime.js'
import { programFolder } from '../sandbox/folders.js'

/** Calls `use` with a module runtime, and closes it afterwards. It can use the sandbox's kubectl. */
export async function withRuntime<T>(
  use: (modules: ModuleRuntime) => Promise<T>,
  { own = [], env = process.env }: { own?: RegistryEntry[]; env?: NodeJS.ProcessEnv } = {},
): Promise<T> {
  // A registry of its own, since a run adds the modules of its library/ folders.
  const modules = new ModuleRuntime(new Registry([...registry.entries, ...own]), [programFolder(env)])
  try {
    return await use(modules)
  } finally {
    await modules.close()
  }
}
