import type { Files } from '../../machine/files/files.js'
import type { ModuleResult } from '../../module/define.js'
import type { CheckMode } from '../../module/runtime.js'
import type { ArgumentSchema } from '../../module/schema.js'
import type { Awaitable } from '../../templating/awaitable.js'
import type { Engine } from '../../templating/engine.js'
import type { Dict, Value } from '../../values/value.js'
import type { Config } from '../settings/config.js'

/** What a task's lookups, file filters and templates can reach. */
export interface LookupContext {
  /** The playbook's folder, which relative paths start from. */
  cwd: string
  /** The process's own environment: a task's `environment` does not reach lookups. */
  env: NodeJS.ProcessEnv
  /** What a command is given in place of that. */
  foreignEnv?: (env: NodeJS.ProcessEnv, cwd: string) => Promise<NodeJS.ProcessEnv>
  signal: AbortSignal
  checkMode: boolean
  /** Which sort of check mode. */
  mode: CheckMode
  /** This machine's files, with the forecast if the task sees it. */
  files: Files
  /** Ansible's `ansible_search_path`: the role, the folder of the task's file, the playbook's folder. */
  searchPath: () => string[]
  /** The task's action, while a `with_*` keyword calls the lookup. */
  loopingAction?: string
  /** Reads a file's text, opening it if it is a vault. */
  readText(file: string): string
  readBytes(file: string): Buffer
  /** Whether this very text was written as a `!vault` value. */
  wasVaulted(text: string): boolean
  /** What check mode would have stored, by file, so that every task of the run sees the same password. */
  unstoredPasswords: Map<string, string>
  config: Config
  /** The `ansible_managed` setting. */
  managedNotice?: string
  /** Makes text that the user wrote in a file into a template, if it has anything to render. */
  author(text: string): Value
  /** The names of the inventory's hosts that match. */
  matchHosts(patterns: Value[]): string[]
  markSecret(text: string): void
  /** The same for every value in a vault's content. */
  markVault(content: Buffer): void
  /** Whether the task has `no_log`. */
  isCensored: () => boolean
  /** Waits until a program or a URL would show what the control plane does about the run's writes. */
  awaitControllers(): Promise<void> | undefined
  argumentsOf(module: string): Promise<ArgumentSchema>
  /** Runs a module that only reads, seeing the forecast if the task would. */
  invoke(name: string, args: Dict): Promise<ModuleResult>
}

/** Gives the list that `query()` and `with_*` see. Its terms and options are already rendered. */
export type Lookup = (terms: Value[], options: Dict, context: LookupContext, engine: Engine) => Awaitable<Value[]>

/** The search folders for one subfolder: each one's `files` or `templates`, then the folder itself. */
export const foldersFor = (searchPath: string[], subfolder: 'files' | 'templates' | 'vars'): string[] =>
  searchPath.flatMap(folder => [`${folder}/${subfolder}`, folder])
