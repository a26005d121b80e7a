import type { Listener, RunEvent } from '../playbook/events.js'
import { formatLocation } from '../values/input-error.js'
import { stringifyJson, toJson, type JsonObject } from '../values/json.js'

/** Reports a run as one JSON object a line. docs/output.md lists the keys. */
export const jsonReport =
  (out: (text: string) => void): Listener =>
  event =>
    out(`${stringifyJson(plainEvent(event))}\n`)

export const plainEvent = (event: RunEvent): JsonObject => ({
  event: event.event,
  time: new Date().toISOString(),
  ...fieldsOf(event),
})

function fieldsOf(event: RunEvent): JsonObject {
  if (event.event === 'recap') {
    const stats = event.stats && { run: toJson(event.stats.run), hosts: toJson(event.stats.hosts) }
    return {
      hosts: Object.fromEntries(event.hosts),
      forecasts: Object.fromEntries(event.forecasts),
      ...(stats && { stats }),
      ...(event.leftovers && { leftovers: event.leftovers }),
    }
  }
  if (event.event === 'play') return { name: event.name }
  if (!('task' in event)) return { ...event }
  const { name: task, action, isHandler: handler, location } = event.task
  if (event.event === 'task') return { task, action, handler, location: location && formatLocation(location) }
  if (event.event !== 'item' && event.event !== 'result') return { ...event, task }
  const { host, delegate, status } = event
  const own =
    event.event === 'item'
      ? { label: event.label }
      : { ignored: event.ignored, rescued: event.rescued, seconds: event.seconds }
  return { task, action: event.action ?? action, host, delegate, status, ...own, result: toJson(event.result()) }
}
