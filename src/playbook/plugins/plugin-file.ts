import type { Callable } from '../../templating/engine.js'
import type { Engine } from '../../templating/engine.js'

export type Kind = Parameters<Engine['apply']>[0]

/** One of the user's files of filters or tests. */
export interface PluginFile {
  readonly file: string
  /** What its names begin with: `namespace.collection.`, or nothing. */
  readonly prefix: string
  /** Judged without running the file. It may err towards yes. */
  mayDefine(name: string): boolean
  /** Runs the file, and gives the names that it defines. */
  load(signal?: AbortSignal): Promise<string[]>
  callable(name: string, signal: AbortSignal): Callable
}
