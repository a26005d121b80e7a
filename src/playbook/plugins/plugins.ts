import type { RegistryEntry } from '../../module/registry.js'
import type { Callable } from '../../templating/callable.js'
import type { Surroundings } from '../lookups/define.js'

/** The filters, tests and modules that lie outside `templating` and the registry: those that touch files, and the user's own. */
export class Plugins {
  constructor(readonly env: NodeJS.ProcessEnv) {}

  /** Takes in a folder of one sort, such as a role's `library`. One that does not exist is passed over. */
  addFolder(_sort: 'filter' | 'test' | 'module', _folder: string, _collection?: string): void {}

  findModule(_name: string): RegistryEntry | undefined {
    return undefined
  }

  /** The user's own come first. */
  findCallable(
    _kind: 'filter' | 'test',
    _name: string,
    _around: Surroundings,
  ): Callable | undefined | Promise<Callable | undefined> {
    return undefined
  }

  async close(): Promise<void> {}
}
