import { canonicalName, checkArguments } from '../../module/check-arguments.js'
import type { Documented } from '../../module/define.js'
import type { ArgumentSchema, Arguments } from '../../module/schema.js'
import type { Dict } from '../../values/value.js'
import type { TaskCall } from '../run/task/task-call.js'

/** Like Ansible's action plugins: a task that needs variables, so the executor runs it and not a module. */
export interface Action<Schema extends ArgumentSchema = ArgumentSchema> extends Documented<Schema> {
  /** Arguments that it evaluates itself, and gets as they were written. */
  unrendered?: string[]
  /** See `RegistryEntry.freeForm`. */
  freeForm?: string[]
  /** It takes any names besides its own arguments, and gets them as `others`. */
  takesOthers?: boolean
  run(args: Arguments<Schema>, call: TaskCall, others: Dict): Dict | Promise<Dict>
}

export const defineAction = <const Schema extends ArgumentSchema>(action: Action<Schema>): Action =>
  action as unknown as Action

export function runAction(action: Action, given: Dict, call: TaskCall): Dict | Promise<Dict> {
  const [args, others]: [Dict, Dict] = [new Map(), new Map()]
  given.forEach((value, name) =>
    (action.takesOthers && !canonicalName(action.arguments, String(name)) ? others : args).set(name, value),
  )
  return action.run(checkArguments(action, args, call.context), call, others)
}
