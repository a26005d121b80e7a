import { suggest } from '../../values/suggest.js'
import { toText } from '../../values/text.js'
import { runError } from '../errors.js'
import { listed, type Task } from '../model.js'
import { labelOf, titleOf } from './keywords.js'
import type { HostState, PlayRun } from './state.js'
import { templarFor } from './task/lookup-context.js'

/**
 * A task's topic is matched only at the next flush, so that a role which is included many times runs its handler once.
 * A handler's is matched now, for the flush that is under way.
 */
export async function notify(
  playRun: PlayRun,
  topic: string,
  host: HostState,
  task: Task,
  isHandler: boolean,
): Promise<void> {
  const { handlers, names } = await handlersFor(playRun, topic)
  if (handlers.length === 0) {
    const message = `The requested handler '${topic}' was not found.${suggest(topic, names)}`
    if (playRun.run.options.settings.errorOnMissingHandler) throw runError(message, task.location)
    playRun.run.emit({ event: 'warning', message })
  } else if (isHandler) for (const handler of handlers) mark(playRun.notified, handler, host)
  else mark(playRun.topics, topic, host)
}

/** Marks the handlers that answer to what these hosts have notified. */
export async function matchTopics(playRun: PlayRun, hosts: HostState[]): Promise<void> {
  for (const [topic, waiting] of playRun.topics) {
    const due = hosts.filter(host => waiting.delete(host))
    if (due.length === 0) continue
    for (const handler of (await handlersFor(playRun, topic)).handlers)
      for (const host of due) mark(playRun.notified, handler, host)
  }
}

function mark<Key>(marks: Map<Key, Set<HostState>>, key: Key, host: HostState): void {
  marks.set(key, (marks.get(key) ?? new Set()).add(host))
}

/** The handler of that name, and those that listen for it. Of duplicates, the first in the last list wins. */
async function handlersFor(playRun: PlayRun, topic: string): Promise<{ handlers: Task[]; names: string[] }> {
  const found = new Map<string | Task, Task>()
  const offer = (key: string | Task, handler: Task): void => {
    if (found.get(key)?.parent !== handler.parent) found.set(key, handler)
  }
  const names: string[] = []
  for (const handler of playRun.play.handlers) {
    const name = await labelOf(handler.keywords.get('name') ?? '', templarFor(playRun, handler))
    const title = titleOf(handler, name)
    const answersTo = name ? [name, title, title.replace(`${handler.role?.collection}.`, '')] : []
    if (answersTo.includes(topic)) offer('', handler)
    if (listed(handler.keywords.get('listen')).map(toText).includes(topic)) offer(name || handler, handler)
    names.push(name)
  }
  return { handlers: [...found.values()], names }
}
