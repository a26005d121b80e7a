import type { Files } from '../../machine/files/files.js'
import { repr } from '../../values/text.js'
import type { Dict } from '../../values/value.js'
import { Problems } from '../errors.js'
import type { StartedTask } from '../events.js'
import { loadInclusion, type Inclusion } from '../load/includes.js'
import { emptyProgress } from '../load/loader.js'
import { loadSteps } from '../load/steps.js'
import type { Origin } from '../model.js'
import type { SourceFiles } from '../paths.js'
import type { TaskCall } from './task/task-call.js'

const loaded = new WeakMap<StartedTask, Map<string, Promise<Inclusion>>>()

/** Loads what a dynamic include names. Hosts that name the same get the same steps, and go through them together. */
export function include(call: TaskCall, args: Dict): Promise<Inclusion> {
  const { playRun, task, started, loopVariables, position, doubts, context } = call
  const known = loaded.get(started) ?? new Map<string, Promise<Inclusion>>()
  const key = repr([args, position, [...loopVariables].filter(([name]) => name !== 'ansible_loop')])
  const load = async (): Promise<Inclusion> => {
    const problems = new Problems()
    const origin = doubts && { doubts, isWouldBe: false }
    const files = origin && trackingReads(origin, context.files)
    const loader = { playRun, problems, loadSteps, files, ...emptyProgress() }
    const inclusion = await loadInclusion(task, args, loopVariables, loader, origin)
    problems.raise()
    return inclusion
  }
  // In a forecast a failed load is repeated, so that each host gets its own doubts.
  const inclusion = (doubts ? known.get(key)?.catch(load) : known.get(key)) ?? load()
  loaded.set(started, known.set(key, inclusion))
  return inclusion
}

const trackingReads = (origin: Origin, files: Files): SourceFiles => ({
  peek: name => files.peek(name),
  list: name => files.list(name),
  seekIn: (folders, name, fits) => files.seekIn(folders, name, fits),
  read(name) {
    origin.isWouldBe ||= files.stored(name) !== files.locate(name)
    return files.read(name)
  },
})
