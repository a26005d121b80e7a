import { registry } from '../../modules/index.js'
import { ModuleRuntime } from '../module/runtime.js'
import { programFolder } from '../sandbox/folders.js'

/** Lends a module runtime, and stops its proxies afterwards. A kubectl that the sandbox fetched serves here too. */
export async function withRuntime<T>(use: (modules: ModuleRuntime) => Promise<T>): Promise<T> {
  const modules = new ModuleRuntime(registry, [programFolder(process.env)])
  try {
    return await use(modules)
  } finally {
    await modules.close()
  }
}
