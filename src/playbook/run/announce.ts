import { parseBoolean } from '../../values/text.js'
import type { RunEvent, StartedTask } from '../events.js'
import { lineage, settersOf, writtenArguments, type Task } from '../model.js'
import type { PlayRun } from './state.js'

export function playStart({ play, name, isChecked }: PlayRun): Extract<RunEvent, { event: 'play' }> {
  return { event: 'play', name, isChecked, location: play.location, playbook: lineage(play).at(-1)?.location?.file }
}

/** What the reports are told of a task. `title` has its rendered name. */
export function taskStart(task: Task, title: string, isHandler: boolean, { run }: PlayRun): StartedTask {
  // A keyword that is a template has no value yet.
  const flag = (keyword: string, unset: boolean): boolean | undefined => {
    const setter = settersOf(task, keyword).findLast(node => node.keywords.get(keyword) !== null)
    return setter ? parseBoolean(setter.keywords.get(keyword) ?? null) : unset
  }
  return {
    name: title,
    action: task.action,
    isHandler,
    location: task.location,
    details: () => ({
      identity: task,
      spelling: task.spelling,
      role: task.role?.name,
      isChecked: flag('check_mode', run.options.check) ?? run.options.check,
      args: flag('no_log', run.options.settings.noLog) === false ? writtenArguments(task) : new Map(),
    }),
  }
}
