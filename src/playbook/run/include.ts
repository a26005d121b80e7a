import { repr } from '../../values/text.js'
import type { Dict } from '../../values/value.js'
import { Problems } from '../errors.js'
import type { Started } from '../events.js'
import { loadInclusion, type Inclusion } from '../load/includes.js'
import { nothingLoaded } from '../load/loader.js'
import { loadSteps } from '../load/steps.js'
import type { Attempt } from './attempt.js'

const loaded = new WeakMap<Started, Map<string, Promise<Inclusion>>>()

/** Loads what a dynamic include names. Hosts that name the same get the same steps, and go through them together. */
export function include({ stage, task, started, loopVariables, position }: Attempt, args: Dict): Promise<Inclusion> {
  const known = loaded.get(started) ?? new Map<string, Promise<Inclusion>>()
  const key = repr([args, position, [...loopVariables].filter(([name]) => name !== 'ansible_loop')])
  const load = async (): Promise<Inclusion> => {
    const problems = new Problems()
    const inclusion = await loadInclusion(task, args, loopVariables, { stage, problems, loadSteps, ...nothingLoaded() })
    problems.raise()
    return inclusion
  }
  const inclusion = known.get(key) ?? load()
  loaded.set(started, known.set(key, inclusion))
  return inclusion
}
