import { checkArguments } from '../../module/check-arguments.js'
import type { Templar } from '../../templating/templar.js'
import { InputError } from '../../values/input-error.js'
import { OMIT, isDict, typeName, type Dict } from '../../values/value.js'
import type { Action } from '../actions/define.js'
import { findAction } from '../actions/index.js'
import type { Play, Task } from '../model.js'
import { invokeModule } from './invoke-module.js'
import type { HostState, Run } from './state.js'

/** One call of a task's module or action: for one host, and one item of a loop. */
export interface Attempt {
  run: Run
  play: Play
  task: Task
  host: HostState
  templar: Templar
  /** Set by an action whose result is there to be printed. */
  isOutput: boolean
}

export async function perform(attempt: Attempt): Promise<Dict> {
  const { task } = attempt
  const action = findAction(task.action)
  const args = await renderArguments(attempt, action?.unrendered ?? [])
  return action ? performAction(action, args, attempt) : invokeModule(attempt, task.action, args)
}

async function renderArguments({ task, templar }: Attempt, unrendered: string[]): Promise<Dict> {
  const args: Dict = new Map()
  for (const source of task.argumentSources) {
    const given = isDict(source) ? source : await templar.resolve(source)
    if (!isDict(given))
      throw new InputError(`A task's arguments must be a mapping, not a ${typeName(given)}.`, task.location)
    for (const [name, written] of given) {
      const value = unrendered.includes(String(name)) ? written : await templar.resolve(written)
      if (value === OMIT) args.delete(name)
      else args.set(name, value)
    }
  }
  return args
}

function performAction(action: Action, args: Dict, attempt: Attempt): Dict | Promise<Dict> {
  const others: Dict = new Map(
    action.takesOthers ? [...args].filter(([name]) => !Object.hasOwn(action.arguments, String(name))) : [],
  )
  for (const name of others.keys()) args.delete(name)
  const { options, modules } = attempt.run
  const checked = checkArguments(action, args, { env: options.env, markSecret: text => modules.secrets.add(text) })
  return action.run(checked, attempt, others)
}
