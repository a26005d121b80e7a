/// <reference types="node" preserve="true" />
// The package's whole API; docs/api.md describes it. Users' modules import this file, so the rest loads on demand.
import type { InvokeOptions, PlayOptions, PlayOutcome } from './api/types.js'
import type { ModuleResult } from './module/define.js'
import type { JsonObject } from './values/json.js'

export type { InvokeOptions, PlayEvent, PlayOptions, PlayOutcome } from './api/types.js'
export { defineModule, type ModuleContext, type ModuleDefinition, type ModuleResult } from './module/define.js'
export { ModuleFailure } from './module/failure.js'
export type { ArgumentSchema, ArgumentSpec, Arguments } from './module/schema.js'
export type { Json, JsonObject } from './values/json.js'

/** Runs a playbook, or several in turn, as `trueup play` does. A run that fails still resolves: read its `status`. */
export async function runPlaybook(files: string | readonly string[], options: PlayOptions = {}): Promise<PlayOutcome> {
  return (await import('./api/play.js')).play([files].flat(), options)
}

/** Runs one module, as `trueup module` does. A module that fails still resolves: read its `failed`. */
export async function invokeModule(
  name: string,
  args: JsonObject = {},
  options: InvokeOptions = {},
): Promise<ModuleResult> {
  return (await import('./api/invoke.js')).invoke(name, args, options)
}
