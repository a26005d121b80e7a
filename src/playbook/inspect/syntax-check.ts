import path from 'node:path'
import { checkArgumentNames } from '../../module/check-arguments.js'
import { InputError, formatLocation } from '../../values/input-error.js'
import { isLazy, type Dict } from '../../values/value.js'
import { isDynamicInclude } from '../actions/include.js'
import { findAction } from '../actions/index.js'
import { EXIT, FatalError, type Problems } from '../errors.js'
import { loadInclusion } from '../load/includes.js'
import { emptyProgress, type Loader } from '../load/loader.js'
import { loadSteps } from '../load/steps.js'
import { lineage, tasksIn, writtenArguments, type Step, type Task } from '../model.js'
import { filesBelow } from '../paths.js'
import type { PlayRun } from '../run/state.js'
import { templarFor } from '../run/task/lookup-context.js'
import { requireOwnUser } from '../run/task/require-local.js'
import { TemplateCheck } from './template-check.js'

const HOLDS_TASKS = ['tasks', 'pre_tasks', 'post_tasks', 'handlers', 'block', 'rescue', 'always', 'name']

/** Reports whatever is unsupported in a play's tasks, dynamic includes, roles and templates. */
export async function checkPlay(playRun: PlayRun, problems: Problems): Promise<void> {
  const { run, play } = playRun
  const loader: Loader = { playRun, problems, ...emptyProgress(), loadSteps }
  const tasks = tasksIn(play.sections.flat())
  const followed = new Set<string>()
  const follow = (key: string, steps: Step[]): void => {
    if (!followed.has(key)) tasks.push(...tasksIn(steps))
    followed.add(key)
  }

  // The lists grow as includes are followed.
  let handlers = 0
  for (let at = 0; at < tasks.length || handlers < play.handlers.length; at++) {
    for (const handler of play.handlers.slice(handlers)) follow(placeOf(handler), [handler])
    handlers = play.handlers.length
    const task = tasks[at]
    if (task && isDynamicInclude(task) && !followed.has(`from ${placeOf(task)}`)) {
      followed.add(`from ${placeOf(task)}`)
      for (const [key, steps] of await reachableFrom(task, loader)) follow(key, steps)
    }
  }

  // Only now are all the roles' own filters known.
  const templates = new TemplateCheck(playRun, problems)
  for (const task of tasks) await problems.collect(() => checkTask(task, playRun, templates), task.location)
  for (const task of tasks.filter(each => !findAction(each.action) || each.action === 'template'))
    await requireOwnUser(task, templarFor(playRun, task), run.options).catch((error: unknown) => {
      if (error instanceof InputError && error.location === task.location) problems.add(error)
    })
  const roles = new Set([...play.roles, ...tasks.flatMap(task => task.role ?? [])])
  for (const variables of playRun.varsFiles.get(undefined) ?? []) await templates.value(variables)
  for (const role of roles) await templates.value([role.defaults, role.vars])
  for (const folder of [play.folder, ...Array.from(roles, role => role.path)])
    await templates.folder(path.join(folder, 'templates'))
}

const placeOf = ({ location }: Task): string => `${location?.file} ${location?.offset}`

async function checkTask(task: Task, { run }: PlayRun, templates: TemplateCheck): Promise<void> {
  if (task.refusal) throw new InputError(task.refusal)
  if (task.templated) return
  for (const { keywords } of lineage(task)) {
    await templates.conditions(keywords)
    for (const [key, value] of keywords) if (!HOLDS_TASKS.includes(String(key))) await templates.value(value)
  }
  const args = writtenArguments(task)
  if (task.action === 'assert') await templates.conditions(args)
  const action = findAction(task.action)
  if (action) return action.takesOthers ? undefined : checkArgumentNames(action, args)
  const definition = await run.modules.registry.load(task.action)
  if (!definition.gathersArgumentsIn) checkArgumentNames(definition, args)
}

/** What an include names; or, where that is a template, every file of tasks in its role. */
async function reachableFrom(task: Task, loader: Loader): Promise<[string, Step[]][]> {
  const warn = (message: string): [] => {
    const place = task.location && formatLocation(task.location)
    loader.playRun.run.emit({ event: 'warning', message: `${place}: ${message}` })
    return []
  }
  const written = writtenArguments(task)
  const choices: Dict[] = ![...written.values()].some(isLazy)
    ? [written]
    : task.role && task.action === 'include_tasks'
      ? filesBelow(path.join(task.role.path, 'tasks'), /\.ya?ml$/).map(file => new Map([['file', file]]))
      : warn('What this includes is chosen at run time, so it was not checked.')
  const found: [string, Step[]][] = []
  for (const args of choices) {
    try {
      const { target, steps } = await loadInclusion(task, args, new Map(), loader)
      found.push([`${target} ${args.get('tasks_from') as string}`, steps])
    } catch (error) {
      // An earlier task may write the missing file, or `when` may skip the include.
      if (error instanceof FatalError && error.status === EXIT.error) warn(error.message)
      else loader.problems.add(error, task.location)
    }
  }
  return found
}
