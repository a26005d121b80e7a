import type { Doubts } from '../../../machine/doubts.js'
import type { Visit } from '../../../module/on-host.js'
import type { Target } from '../../../remote/target.js'
import { present } from '../../../templating/convert.js'
import type { Host } from '../../../templating/engine.js'
import type { Templar } from '../../../templating/templar.js'
import { InputError } from '../../../values/input-error.js'
import { OMIT, isDict, isLazy, typeName, type Dict, type Value } from '../../../values/value.js'
import type { StartedTask } from '../../events.js'
import type { LookupContext } from '../../lookups/define.js'
import type { Play, Step, Task } from '../../model.js'
import type { HostState, Run, PlayRun } from '../state.js'

/** One call of a task's module or action: for one host, and one item of a loop. */
export interface TaskCall {
  run: Run
  play: Play
  playRun: PlayRun
  task: Task
  started: StartedTask
  host: HostState
  /** Those that get the result: with `run_once`, the whole batch. */
  recipients: HostState[]
  delegate?: HostState
  /** The steps that follow, if all goes well. */
  later?: (() => Iterable<Step>) | undefined
  loopVariables: Dict
  /** Its place in the loop, from 1. */
  position: number
  templar: Templar
  context: LookupContext
  /** The value of `check_mode`, if it could be resolved before the rest of the task was rendered. */
  isChecked?: boolean
  /** Set only in a forecast. */
  doubts?: Doubts
  /** Also for a forecast: lookups that see the files on disk, without would-be changes. */
  hostWithoutForecast?: () => Host
  /** The run's own, or one that also aborts at the task's `timeout`. */
  signal: AbortSignal
  /** Set by an action whose result is always printed, such as `debug`. */
  isOutput: boolean
  isCensored: boolean
  /** For an action that runs modules of the user's choice: what a name means here, and its `module_defaults`. */
  findModule?: (name: string) => { action: string; defaults: Value[] }
  /** In place of the task's `environment`, for a module that an action calls. */
  env?: Record<string, string>
  /** Set if the task runs on another host, or as another user. */
  target?: Target | undefined
  /** In place of `target`, for one of our modules that acts from there. */
  visit?: Visit
  /** Its `async`, if the module is to be left running on the target. */
  jobSeconds?: number | undefined
  /** Set when one of our modules is asked for a feature that it lacks. */
  isUnsupported?: boolean
  /** Set by `set_fact` with `cacheable`. */
  cachesFacts?: boolean
}

export const STRAY_WORDS =
  'This module takes only named arguments, as a mapping or as key=value. Put quotes around a value that has spaces.'

/** `omit` in a later source also removes what an earlier one gave. */
export async function renderArguments(
  { task, templar }: TaskCall,
  sources: Value[],
  unrendered: string[],
): Promise<Dict> {
  const written: Dict = new Map()
  for (const source of sources) {
    const given = isDict(source) ? source : await templar.hinting(each => mappingOf(source, task, each))
    for (const [name, value] of given) written.set(name, value)
  }
  const args: Dict = new Map()
  for (const [name, each] of written) {
    const value = unrendered.includes(String(name)) ? each : await templar.resolve(each)
    if (value !== OMIT) args.set(name, value)
  }
  return args
}

/** Arguments that a template gives as a whole. Each is still as it was written. */
async function mappingOf(source: Value, task: Task, templar: Templar): Promise<Dict> {
  if (typeof source === 'string') throw new InputError(STRAY_WORDS, task.location)
  const given = present(isLazy(source) ? await templar.force(source) : source)
  if (given === OMIT) return new Map()
  if (isDict(given)) return given
  throw new InputError(`A task's arguments must be a mapping, not a ${typeName(given)}.`, task.location)
}
