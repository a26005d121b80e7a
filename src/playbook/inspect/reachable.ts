import { repr } from '../../values/text.js'
import { isDynamicInclude } from '../actions/include.js'
import { EXIT, FatalError, type Problems } from '../errors.js'
import { loadInclusion } from '../load/includes.js'
import { emptyProgress } from '../load/loader.js'
import { MissingRoleFile } from '../load/roles.js'
import { loadSteps } from '../load/steps.js'
import { tasksIn, type Step, type Task } from '../model.js'
import type { PlayRun } from '../run/state.js'
import { choicesOf, hostsToTry, variablesSetBy, warnAt, type Choice } from './includes.js'
import { certainTasks, reachOf, type Reach } from './refusals.js'

export interface Reached {
  task: Task
  reach: Reach
  /** The places of the includes that led to it. */
  trail: string[]
}

const SUREST_LAST: Reach[] = ['never', 'maybe', 'always']
const isSurer = (a: Reach, b: Reach): boolean => SUREST_LAST.indexOf(a) > SUREST_LAST.indexOf(b)
const leastOf = (a: Reach, b: Reach): Reach => (isSurer(a, b) ? b : a)

const placeOf = ({ location }: Task): string => `${location?.file} ${location?.offset}`

/** A play's tasks and handlers, and all that their dynamic includes may load. Each is given once. */
export async function reachableTasks(playRun: PlayRun, problems: Problems): Promise<Reached[]> {
  const { play } = playRun
  const hosts = await hostsToTry(playRun)
  const found = new Map<string, Reached>()
  const setByTasks = new Set<string>()
  const followed = new Set<string>()

  const visit = async (steps: Step[], outer: Reach, trail: string[]): Promise<void> => {
    const certain = new Set(certainTasks(steps))
    for (const task of tasksIn(steps)) {
      const reached = { task, trail, reach: leastOf(outer, await reachOf(task, certain.has(task), playRun)) }
      const known = found.get(placeOf(task))
      if (!known || isSurer(reached.reach, known.reach)) found.set(placeOf(task), reached)
      if (isDynamicInclude(task) && !trail.includes(placeOf(task))) await follow(reached)
      for (const name of variablesSetBy(task)) setByTasks.add(name)
    }
  }

  const follow = async ({ task, reach: own, trail }: Reached): Promise<void> => {
    for (const choice of await choicesOf(task, playRun, hosts, setByTasks)) {
      const reach = choice.isGuess ? leastOf(own, 'maybe') : own
      const target = `${choice.isGuess ? '' : placeOf(task)} ${reach} ${repr(choice.args)}`
      const forItem = `${target} ${repr(choice.loopVariables)}`
      if (followed.has(target) || followed.has(forItem)) continue
      const steps = await stepsOf(task, choice, playRun, problems)
      // Another item can make a difference only to the includes inside.
      followed.add(choice.isGuess || !tasksIn(steps).some(isDynamicInclude) ? target : forItem)
      await visit(steps, reach, [...trail, placeOf(task)])
    }
  }

  await visit(play.sections.flat(), 'always', [])
  // The list grows as roles are included.
  for (const handler of play.handlers) if (!found.has(placeOf(handler))) await visit([handler], 'maybe', [])
  return [...found.values()]
}

async function stepsOf(task: Task, choice: Choice, playRun: PlayRun, problems: Problems): Promise<Step[]> {
  const loader = { playRun, problems, loadSteps, ...emptyProgress() }
  try {
    return (await loadInclusion(task, choice.args, choice.loopVariables, loader)).steps
  } catch (error) {
    // An earlier task may write the missing file, or `when` may skip the include.
    if (error instanceof MissingRoleFile || (error instanceof FatalError && error.status === EXIT.error))
      warnAt(task, playRun, error.message)
    else problems.add(error, task.location)
    return []
  }
}
