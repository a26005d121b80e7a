import path from 'node:path'
import { checkArgumentNames } from '../../module/check-arguments.js'
import { InputError } from '../../values/input-error.js'
import { findAction } from '../actions/index.js'
import type { Problems } from '../errors.js'
import { moduleFileOf } from '../load/module-names.js'
import { withRenderedAction } from '../load/task.js'
import { lineage, writtenArguments, type Task } from '../model.js'
import { isPythonProgram } from '../plugins/user-module.js'
import type { PlayRun, Run } from '../run/state.js'
import { STRAY_WORDS } from '../run/task/task-call.js'
import { hostsToTry, staticTemplar, warnAt } from './includes.js'
import type { PythonUses } from './python-uses.js'
import { reachableTasks } from './reachable.js'
import { checkRoute, reportRefusal } from './refusals.js'
import { Routes } from './routes.js'
import { TemplateCheck } from './template-check.js'

const HOLDS_TASKS = ['tasks', 'pre_tasks', 'post_tasks', 'handlers', 'block', 'rescue', 'always', 'name']

/** Reports whatever is unsupported in a play's tasks, dynamic includes, roles and templates. */
export async function checkPlay(playRun: PlayRun, problems: Problems, python: PythonUses): Promise<void> {
  const { run, play } = playRun
  const reached = await reachableTasks(playRun, problems)
  const tasks: Task[] = []
  const routes = new Routes(playRun, await hostsToTry(playRun))
  const remote = new Set<Task>()
  for (const { task: written, reach } of reached) {
    const task = await withStaticAction(written, playRun)
    if (task.refusal) reportRefusal(task, reach, run, problems)
    else notePython(task, run, python)
    tasks.push(task)
    if (await checkRoute(task, reach, routes, problems)) remote.add(task)
  }

  // Only now are all the roles' own filters known.
  const templates = new TemplateCheck(playRun, problems, python)
  for (const task of tasks)
    await problems.collect(() => checkTask(task, playRun, templates, remote.has(task)), task.location)
  const roles = new Set([...play.roles, ...tasks.flatMap(task => task.role ?? [])])
  for (const variables of playRun.varsFiles.get(undefined) ?? []) await templates.value(variables)
  for (const role of roles) await templates.value([role.defaults, role.vars])
  for (const folder of [play.folder, ...Array.from(roles, role => role.path)])
    await templates.folder(path.join(folder, 'templates'))
}

function notePython({ action, plugin, location }: Task, run: Run, python: PythonUses): void {
  const file = moduleFileOf(action, run)
  if (plugin ?? (file && isPythonProgram(file)))
    python.add(plugin && !file ? 'action' : 'module', action.replace(/^ansible\.legacy\./, ''), location)
}

async function withStaticAction(task: Task, playRun: PlayRun): Promise<Task> {
  if (!task.templated) return task
  try {
    return { ...(await withRenderedAction(task, staticTemplar(playRun, task), playRun)), templated: undefined }
  } catch (error) {
    if (!(error instanceof InputError)) throw error
    warnAt(task, playRun, `The module '${task.spelling}' is chosen at run time, and was not checked. ${error.message}`)
    return task
  }
}

async function checkTask(task: Task, playRun: PlayRun, templates: TemplateCheck, isRemote: boolean): Promise<void> {
  for (const { keywords } of lineage(task)) {
    await templates.conditions(keywords)
    for (const [key, value] of keywords) if (!HOLDS_TASKS.includes(String(key))) await templates.value(value)
  }
  if (task.refusal) return
  if (task.loopKey?.startsWith('with_')) templates.lookup(task.loopKey.slice('with_'.length), task.location)
  if (task.templated || task.plugin) return
  if (task.argumentSources.some(source => typeof source === 'string')) warnAt(task, playRun, STRAY_WORDS)
  const args = writtenArguments(task)
  if (task.action === 'assert') await templates.conditions(args)
  if (isRemote) return
  const action = findAction(task.action)
  if (action) return action.takesOthers ? undefined : checkArgumentNames(action, args)
  const definition = await playRun.run.modules.registry.load(task.action)
  if (!definition.gathersArgumentsIn) checkArgumentNames(definition, args)
}
