import { randomUUID } from 'node:crypto'
import type { Listener, RunEvent, StartedTask } from '../../playbook/events.js'
import type { Location } from '../../values/input-error.js'
import { writeJsonValue } from '../../values/json-writer.js'
import { fromJson } from '../../values/json.js'
import { dictOf, type Dict } from '../../values/value.js'
import { pathOf } from '../source-line.js'
import { includeResult, resultFor } from './results.js'

/** A play or a task, with the times of its start and of its last result. */
interface Timed {
  name: string
  id: string
  location: Location | undefined
  start: string
  end?: string
}

type TaskEntry = Timed & { hosts: Map<string, () => Dict> }
type PlayEntry = Timed & { tasks: TaskEntry[] }

/** With six decimals, as Python prints them. */
const now = (): string => new Date().toISOString().replace('Z', '000Z')

/** ansible.posix.json: the whole run as one document, printed at its end. */
export function jsonCallback(out: (text: string) => void, indent: number): Listener {
  const plays: PlayEntry[] = []
  const tasks = new WeakMap<StartedTask, TaskEntry>()
  const ids = new Map<unknown, string>()
  const idOf = (identity: unknown): string => ids.get(identity) ?? ids.set(identity, randomUUID()).get(identity) ?? ''

  const record = (task: StartedTask, host: string, result: () => Dict): void => {
    const [entry, play] = [tasks.get(task), plays.at(-1)]
    if (!entry || !play) return
    entry.hosts.set(host, () => result().set('action', task.details().spelling))
    entry.end = play.end = now()
  }

  return event => {
    if (event.event === 'play')
      plays.push({ name: event.name, id: idOf(event.location), location: event.location, start: now(), tasks: [] })
    else if (event.event === 'task') {
      const { name, location, details } = event.task
      const entry: TaskEntry = { name, id: idOf(details().identity), location, start: now(), hosts: new Map() }
      tasks.set(event.task, entry)
      plays.at(-1)?.tasks.push(entry)
    } else if (event.event === 'include')
      for (const host of event.hosts) record(event.task, host, () => includeResult(event))
    else if (event.event === 'result')
      record(event.task, event.host, () => {
        const result = resultFor(event)
        if (event.status === 'failed' || event.status === 'skipped') result.set(event.status, true)
        if (event.isOutput && !result.has('censored')) result.set('_ansible_verbose_always', true)
        return result.set('_ansible_no_log', result.has('censored'))
      })
    else if (event.event === 'recap') {
      const style = { sortKeys: true, asciiOnly: true, indent: indent > 0 ? ' '.repeat(indent) : undefined }
      out(`${writeJsonValue(documentOf(plays, event), style)}\n`)
    }
  }
}

function documentOf(plays: PlayEntry[], { hosts, stats, leftovers }: Extract<RunEvent, { event: 'recap' }>): Dict {
  const heading = ({ name, id, location, start, end }: Timed): Dict =>
    dictOf({ name, id, path: pathOf(location), duration: dictOf({ start, end }) })
  const taskOf = (task: TaskEntry): Dict =>
    dictOf({ task: heading(task), hosts: new Map(Array.from(task.hosts, ([host, result]) => [host, result()])) })
  return dictOf({
    plays: plays.map(play => dictOf({ play: heading(play), tasks: play.tasks.map(taskOf) })),
    stats: new Map(Array.from(hosts, ([host, { failed, ...tally }]) => [host, dictOf({ ...tally, failures: failed })])),
    custom_stats: stats?.hosts ?? new Map(),
    global_custom_stats: stats?.run ?? new Map(),
    leftovers: leftovers && fromJson(leftovers),
  })
}
