import pMap from 'p-map'
import type { Templar } from '../../templating/templar.js'
import { InputError } from '../../values/input-error.js'
import { toText } from '../../values/text.js'
import type { Task } from '../model.js'
import { boolKeyword, inherited, numberKeyword } from './keywords.js'
import { Slots } from './slots.js'
import type { HostState, PlayRun } from './state.js'

export async function strategyOf({ run, play }: PlayRun, templar: Templar): Promise<PlayRun['strategy']> {
  const found = await inherited(play, 'strategy', templar)
  const name = toText(found?.value ?? run.options.settings.strategy).replace(/^ansible\.(builtin|legacy)\./, '')
  if (name === 'linear' || name === 'free' || name === 'host_pinned') return name
  throw new InputError(`The strategy must be linear, free or host_pinned, not '${name}'.`, found?.location)
}

/** Takes hosts through a play: together, or each at its own pace. */
export async function runByStrategy(
  playRun: PlayRun,
  hosts: HostState[],
  runThrough: (hosts: HostState[]) => Promise<void>,
): Promise<void> {
  const { run, play, strategy } = playRun
  if (strategy === 'linear') return runThrough(hosts)
  if (play.keywords.get('max_fail_percentage') != null) warnOfNoEffect(playRun, 'max_fail_percentage')
  const errors: unknown[] = []
  const runAlone = (host: HostState): Promise<void> =>
    runThrough([host]).catch((error: unknown) => {
      // The error ends the run, once the tasks that are under way have finished.
      errors.push(error)
      for (const each of hosts) playRun.ended.add(each)
    })
  // A pinned host keeps its fork for the whole play. A free one takes a fork for each task.
  await pMap(hosts, runAlone, { concurrency: strategy === 'host_pinned' ? run.options.forks : Infinity })
  if (errors.length) throw errors[0]
}

/** How many hosts may run a task at once. */
export async function throttleOf({ run }: PlayRun, task: Task, templar: Templar): Promise<number> {
  const throttle = Math.floor((await numberKeyword(task, 'throttle', templar)) ?? 0)
  return throttle > 0 ? Math.min(throttle, run.options.forks) : run.options.forks
}

/** For a host that goes at its own pace: runs `work` once the task's `throttle` and `--forks` allow. */
export async function inFreeSlot<T>(
  playRun: PlayRun,
  task: Task,
  templar: Templar,
  work: () => Promise<T>,
): Promise<T> {
  const { run, slots } = playRun
  for (const keyword of ['run_once', 'any_errors_fatal'])
    if (await boolKeyword(task, keyword, templar)) warnOfNoEffect(playRun, keyword)
  const slotsFor = (key: string, size: number): Slots => {
    const found = slots.get(key) ?? new Slots(size)
    slots.set(key, found)
    return found
  }
  const withFork = (): Promise<T> => slotsFor('forks', run.options.forks).hold(work)
  const throttle = await throttleOf(playRun, task, templar)
  if (throttle === run.options.forks) return withFork()
  // By its place, since each host loads its own copy of an included task.
  return slotsFor(`${task.location?.file} ${task.location?.offset} ${throttle}`, throttle).hold(withFork)
}

function warnOfNoEffect({ run, strategy }: PlayRun, keyword: string): void {
  const message = `'${keyword}' is not supported by the ${strategy} strategy, where each host runs each task by itself.`
  run.emit({ event: 'warning', message })
}
