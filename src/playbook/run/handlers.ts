import { suggest } from '../../values/suggest.js'
import { toText } from '../../values/text.js'
import { EXIT, FatalError } from '../errors.js'
import { listed, type Task } from '../model.js'
import { labelOf, titleOf } from './keywords.js'
import type { HostState, Stage } from './state.js'
import { templarFor } from './surroundings.js'

/** Marks the handler of that name, and each that listens for it. Of namesakes, the last list's first one counts. */
export async function notify(stage: Stage, topic: string, host: HostState, task: Task): Promise<void> {
  const found = new Map<string | Task, Task>()
  const offer = (key: string | Task, handler: Task): void => {
    if (found.get(key)?.parent !== handler.parent) found.set(key, handler)
  }
  const names: string[] = []
  for (const handler of stage.play.handlers) {
    const name = await labelOf(handler.keywords.get('name') ?? '', templarFor(stage, handler))
    const title = titleOf(handler, name)
    const answersTo = name ? [name, title, title.replace(`${handler.role?.collection}.`, '')] : []
    if (answersTo.includes(topic)) offer('', handler)
    if (listed(handler.keywords.get('listen')).map(toText).includes(topic)) offer(name || handler, handler)
    names.push(name)
  }
  for (const handler of found.values())
    stage.notified.set(handler, (stage.notified.get(handler) ?? new Set()).add(host))
  if (found.size) return
  const message = `The requested handler '${topic}' was not found.${suggest(topic, names)}`
  if (stage.run.options.settings.errorOnMissingHandler) throw new FatalError(message, task.location, EXIT.error)
  stage.run.emit({ event: 'warning', message })
}
