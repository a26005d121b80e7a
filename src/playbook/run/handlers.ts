import { messageOf } from '../../values/input-error.js'
import { suggest } from '../../values/suggest.js'
import { toText } from '../../values/text.js'
import { isLazy } from '../../values/value.js'
import { runError } from '../errors.js'
import { lineage, listed, ownNameOf, type Node, type Task } from '../model.js'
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
    const rival = found.get(key)
    if (!rival || listOf(rival) !== listOf(handler)) found.set(key, handler)
  }
  const names: string[] = []
  for (const handler of playRun.play.handlers) {
    const name = await nameOf(playRun, handler)
    if (name && spellingsOf(name, handler).includes(topic)) offer('', handler)
    const topics = listed(handler.keywords.get('listen')).flatMap(each => spellingsOf(toText(each), handler))
    if (topics.includes(topic)) offer(name || handler, handler)
    names.push(name)
  }
  return { handlers: [...found.values()], names }
}

/** An import's handlers belong to the list that it stands in. */
const listOf = (handler: Task): Node | undefined => lineage(handler).find(node => node !== handler && !node.isImport)

/** A role's name may stand before its handler's name or topic, with or without its collection. */
const spellingsOf = (name: string, { role }: Task): string[] =>
  role ? [name, `${role.name} : ${name}`, `${ownNameOf(role)} : ${name}`] : [name]

async function nameOf(playRun: PlayRun, handler: Task): Promise<string> {
  const written = handler.keywords.get('name') ?? ''
  if (!isLazy(written)) return toText(written)
  try {
    return toText(await templarFor(playRun, handler).resolve(written))
  } catch (error) {
    const message = `Handler '${toText(written)}' is unusable: its name cannot use facts or a host's variables. Give it a 'listen' topic. ${messageOf(error)}`
    if (!handler.keywords.has('listen')) playRun.run.emit({ event: 'warning', message })
    return toText(written)
  }
}
