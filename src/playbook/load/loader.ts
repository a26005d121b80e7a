import path from 'node:path'
import { InputError, asSentence } from '../../values/input-error.js'
import { LIMITS, LimitError } from '../../values/limits.js'
import { toText } from '../../values/text.js'
import { UndefinedError, type Value } from '../../values/value.js'
import { runError, type Problems } from '../errors.js'
import type { Node, Step } from '../model.js'
import type { SourceFiles } from '../paths.js'
import type { PlayRun } from '../run/state.js'
import { templarFor } from '../run/task/lookup-context.js'

/** The context for loading one play, or one dynamic include. */
export interface Loader {
  playRun: PlayRun
  problems: Problems
  /** For a dynamic include in a forecast. Any other load reads the disk. */
  files?: SourceFiles
  /** The files whose imports led here. */
  trail: string[]
  /** Counted against a limit: files that each import the next one twice would never finish loading. */
  loaded: { steps: number }
  /** Passed in to avoid an import cycle: tasks load roles, which load tasks. */
  loadSteps(list: Value | undefined, parent: Node, loader: Loader): Promise<Step[]>
}

/** Where each load starts: nothing imported, and nothing counted. */
export const emptyProgress = (): Pick<Loader, 'trail' | 'loaded'> => ({ trail: [], loaded: { steps: 0 } })

export function entering(loader: Loader, file: string): Loader {
  if (loader.trail.includes(file)) {
    const circle = [...loader.trail.slice(loader.trail.indexOf(file)), file].map(each => path.relative('', each))
    throw runError(`These import one another without end: ${circle.join(' -> ')}.`)
  }
  if (loader.trail.length >= LIMITS.includeDepth)
    throw new LimitError(`Imports and roles nest more than ${LIMITS.includeDepth} deep.`)
  countStep(loader)
  return { ...loader, trail: [...loader.trail, file] }
}

export function countStep({ loaded }: Loader, weight = 1): void {
  if ((loaded.steps += weight) > LIMITS.steps)
    throw new LimitError(`With its imports this comes to more than ${LIMITS.steps} tasks and files. Use a loop.`)
}

/** Renders the name in a static import, which is loaded before there is any host. */
export const renderStatic = (value: Value, node: Node, loader: Pick<Loader, 'playRun'>): Promise<string> =>
  resolveStatic(value, node, loader).then(toText)

export async function resolveStatic(value: Value, node: Node, { playRun }: Pick<Loader, 'playRun'>): Promise<Value> {
  try {
    return await templarFor(playRun, node).resolve(value)
  } catch (error) {
    if (!(error instanceof UndefinedError)) throw error
    const advice = 'An import cannot use facts or inventory variables; a dynamic include can.'
    throw new InputError(`${asSentence(error.message)} ${advice}`, error.location)
  }
}
