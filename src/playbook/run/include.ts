import type { Files } from '../../machine/files/files.js'
import { repr } from '../../values/text.js'
import type { Dict } from '../../values/value.js'
import { Problems } from '../errors.js'
import type { Started } from '../events.js'
import { loadInclusion, type Inclusion } from '../load/includes.js'
import { nothingLoaded } from '../load/loader.js'
import { loadSteps } from '../load/steps.js'
import type { Origin } from '../model.js'
import type { SourceFiles } from '../paths.js'
import type { Attempt } from './task/attempt.js'

const loaded = new WeakMap<Started, Map<string, Promise<Inclusion>>>()

/** Loads what a dynamic include names. Hosts that name the same get the same steps, and go through them together. */
export function include(attempt: Attempt, args: Dict): Promise<Inclusion> {
  const { stage, task, started, loopVariables, position, doubts, around } = attempt
  const known = loaded.get(started) ?? new Map<string, Promise<Inclusion>>()
  const key = repr([args, position, [...loopVariables].filter(([name]) => name !== 'ansible_loop')])
  const load = async (): Promise<Inclusion> => {
    const problems = new Problems()
    const origin = doubts && { doubts, isWouldBe: false }
    const loader = { stage, problems, loadSteps, files: origin && noting(origin, around.files), ...nothingLoaded() }
    const inclusion = await loadInclusion(task, args, loopVariables, loader, origin)
    problems.raise()
    return inclusion
  }
  // Each host hears for itself what the forecast lacks.
  const inclusion = (doubts ? known.get(key)?.catch(load) : known.get(key)) ?? load()
  loaded.set(started, known.set(key, inclusion))
  return inclusion
}

const noting = (origin: Origin, files: Files): SourceFiles => ({
  peek: name => files.peek(name),
  list: name => files.list(name),
  seekIn: (folders, name, fits) => files.seekIn(folders, name, fits),
  read(name) {
    origin.isWouldBe ||= files.stored(name) !== files.locate(name)
    return files.read(name)
  },
})
