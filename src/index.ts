// What a user's own module imports from 'trueup'. docs/plugins.md describes it.
export { defineModule, type ModuleContext, type ModuleDefinition, type ModuleResult } from './module/define.js'
export { ModuleFailure } from './module/failure.js'
export type { ArgumentSchema, ArgumentSpec, Arguments } from './module/schema.js'
export type { Json, JsonObject } from './values/json.js'
