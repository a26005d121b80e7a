import { InputError, formatLocation } from '../../values/input-error.js'
import { isLazy } from '../../values/value.js'
import type { Problems } from '../errors.js'
import { matchHosts } from '../inventory/patterns.js'
import { lineage, listed, tasksIn, writtenArguments, type Play, type Step, type Task } from '../model.js'
import { limitedTo, patternsOf } from '../run/play-hosts.js'
import { openPlayRun } from '../run/play.js'
import { touchesHost } from '../run/remote/route.js'
import { newPlayRun, stateOf, type PlayRun, type Run } from '../run/state.js'
import { isSelected, tagsOf } from '../run/tags.js'
import { templarFor } from '../run/task/lookup-context.js'
import { lookupRefusalOf } from './lookup-refusals.js'
import { Routes } from './routes.js'

/** Whether a run comes to a task, as far as that is known before it starts. */
export type Reach = 'always' | 'maybe' | 'never'

/** A task that cannot be run stops the run before its start if it is sure to be reached, and warns if it may be. */
export async function checkRefusals(run: Run, plays: Play[], problems: Problems): Promise<void> {
  let mayHaveHosts = false
  for (const play of plays) {
    const tasks = [...tasksIn(play.sections.flat()), ...play.handlers]
    for (const task of tasks) task.refusal ??= lookupRefusalOf(task, run)
    await checkRoutes(newPlayRun(run, play), problems)
    if (tasks.some(task => task.refusal)) {
      const playRun = await openPlayRun(run, play)
      const hosts = await hostsOf(playRun)
      const hasHosts = hosts && hosts.length > 0
      const certain = new Set(hasHosts && run.startAtTask === undefined ? certainTasks(play.sections.flat()) : [])
      for (const task of hasHosts === false && !mayHaveHosts ? [] : tasks.filter(each => each.refusal)) {
        const reach = await reachOf(task, certain.has(task), playRun)
        if (reach !== 'never') reportRefusal(task, reach, run, problems)
      }
    }
    mayHaveHosts ||= tasks.some(task => /^(add_host|group_by|meta|include_\w+)$/.test(task.action))
  }
  if (plays.length > 1) run.inventoryVars.forgetFiles()
}

/** Only what is certain, and only for one host, since this comes before every run. */
async function checkRoutes(playRun: PlayRun, problems: Problems): Promise<void> {
  const { run, play } = playRun
  const [entry] = listed(play.keywords.get('hosts')).some(isLazy) ? [] : ((await hostsOf(playRun)) ?? [])
  const routes = new Routes(playRun, entry ? [stateOf(run, entry)] : [])
  const gathers = play.keywords.get('gather_facts') ?? run.options.settings.gathering === 'implicit'
  const steps = [...(gathers === true && play.gatherFacts ? [play.gatherFacts] : []), ...play.sections.flat()]
  const certain = new Set(run.startAtTask === undefined ? certainTasks(steps) : [])
  let isFirst = true
  for (const task of [...tasksIn(steps), ...play.handlers]) {
    const isDue = !routes.isOpen && certain.has(task) && touchesHost(task) && (isFirst || choosesRoute(task))
    if (isDue && (await reachOf(task, true, playRun)) === 'always') {
      const { refusal, isCertain } = await routes.outlookOf(task, true)
      if (refusal && isCertain) problems.add(new InputError(refusal, task.location))
      isFirst = false
    }
    routes.pass(task)
  }
}

const choosesRoute = (task: Task): boolean =>
  lineage(task).some(({ keywords }) => ['become', 'connection', 'delegate_to'].some(name => keywords.has(name)))

/** Reports a host that the task cannot reach. True if its module may be Ansible's. */
export async function checkRoute(task: Task, reach: Reach, routes: Routes, problems: Problems): Promise<boolean> {
  const { refusal, isCertain, mayBeRemote } = await routes.outlookOf(task, reach === 'always')
  routes.pass(task)
  if (refusal)
    reportRefusal({ ...task, refusal }, isCertain || reach === 'never' ? reach : 'maybe', routes.playRun.run, problems)
  return mayBeRemote
}

export function reportRefusal({ refusal = '', location }: Task, reach: Reach, run: Run, problems: Problems): void {
  if (reach === 'always') return problems.add(new InputError(refusal, location))
  const outlook = reach === 'maybe' ? 'The task fails if it is reached.' : 'The tags leave this task out.'
  run.emit({ event: 'warning', message: `${location && formatLocation(location)}: ${refusal} ${outlook}` })
}

export async function reachOf(task: Task, isCertain: boolean, playRun: PlayRun): Promise<Reach> {
  if (playRun.play.handlers.includes(task)) return 'maybe'
  const tags = await tagsOf(task, templarFor(playRun, task)).catch(() => undefined)
  if (tags && !isSelected(tags, playRun.run.options)) return 'never'
  return tags && isCertain ? 'always' : 'maybe'
}

/** The tasks that no `when`, empty loop or `meta: end_*` may pass over, and that are no part of a `rescue`. */
export function certainTasks(steps: Step[]): Task[] {
  const outsideRescue = (step: Step): Task[] =>
    step.kind === 'task' ? [step] : [...step.body, ...step.always].flatMap(outsideRescue)
  const tasks = steps.flatMap(outsideRescue)
  const end = tasks.findIndex(isEnding)
  return (end < 0 ? tasks : tasks.slice(0, end)).filter(task => !hasCondition(task) && !mayLoopOverNothing(task))
}

function isEnding(task: Task): boolean {
  const verb = task.action === 'meta' && writtenArguments(task).get('_raw_params')
  return typeof verb === 'string' && verb.startsWith('end_')
}

const hasCondition = (task: Task): boolean => lineage(task).some(node => listed(node.keywords.get('when')).length > 0)

function mayLoopOverNothing({ loopKey, keywords }: Task): boolean {
  if (loopKey === undefined) return false
  const items = listed(keywords.get(loopKey))
  return !['loop', 'with_items'].includes(loopKey) || items.every(isLazy)
}

/** Undefined if the pattern depends on what the run will set. */
async function hostsOf(playRun: PlayRun): Promise<ReturnType<typeof matchHosts> | undefined> {
  const { run, play } = playRun
  const patterns = await patternsOf(play, templarFor(playRun, play)).catch(() => undefined)
  const limited = limitedTo(run)
  const limit = limited && new Set(limited)
  return patterns && matchHosts(run.inventory, patterns, () => undefined).filter(host => limit?.has(host) ?? true)
}
