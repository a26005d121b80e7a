import sumBy from 'lodash/sumBy.js'
import type { Listener, StartedTask } from '../../playbook/events.js'
import type { Config } from '../../playbook/settings/config.js'
import { strftime } from '../../templating/python/strftime.js'
import { DateTime } from '../../values/datetime.js'
import { InputError } from '../../values/input-error.js'
import { printable } from '../paint.js'
import { pathOf } from '../source-line.js'
import type { TextOptions } from '../text-options.js'
import { banner } from '../text.js'

/** Gives milliseconds since 1970. */
export type Clock = () => number

export type TimingOptions = Pick<TextOptions, 'out' | 'width' | 'verbosity'> & { config: Config; clock: Clock }

/** The time spent on one task, or on one role. */
interface Total {
  task: StartedTask
  label: string
  seconds: number
}

interface Profile {
  title: string
  isSummaryOnly: boolean
  /** What a task's time is added to, and its label. */
  groupOf: (task: StartedTask) => [key: unknown, label: string]
  summary: (totals: Total[]) => string[]
}

const WIDTH = 79

/** ansible.posix.profile_tasks. */
export function profileTasks(options: TimingOptions): Listener {
  const { config, width, verbosity } = options
  const order = config.get('callback.profile_tasks.sort_order')
  const limit = config.get('callback.profile_tasks.output_limit')
  if (!/^(all|-?\d+)$/.test(limit)) {
    const written = config.written('callback.profile_tasks.output_limit')
    throw new InputError(`The setting ${written?.name} must be a whole number or 'all'.`, written?.location)
  }
  const sign = order === 'none' ? 0 : order === 'ascending' ? 1 : -1
  return profile(options, {
    title: 'TASKS RECAP',
    isSummaryOnly: config.get('callback.profile_tasks.summary_only'),
    groupOf: task => [task.details().identity, task.name],
    summary: totals =>
      totals
        .toSorted((a, b) => sign * (a.seconds - b.seconds))
        .slice(0, limit === 'all' ? undefined : Number(limit))
        .flatMap(({ task, label, seconds }) => [
          row(label, seconds, width - 1),
          ...(verbosity > 1 ? [`${pathOf(task.location)} `.padEnd(width - 1, '-')] : []),
        ]),
  })
}

/** ansible.posix.profile_roles. A task outside any role counts under its module's name. */
export const profileRoles = (options: TimingOptions): Listener =>
  profile(options, {
    title: 'ROLES RECAP',
    isSummaryOnly: options.config.get('callback.profile_roles.summary_only'),
    groupOf(task) {
      const { role, spelling } = task.details()
      return [role ?? spelling, role ?? spelling]
    },
    summary: totals => [
      ...totals.toSorted((a, b) => b.seconds - a.seconds).map(({ label, seconds }) => row(label, seconds, WIDTH)),
      `${'~'.repeat(WIDTH)} `,
      row('total', sumBy(totals, 'seconds'), WIDTH),
    ],
  })

/** ansible.posix.timer. */
export function timer(options: TimingOptions): Listener {
  const began = options.clock()
  return event => {
    if (event.event !== 'recap') return
    const { days, hours, minutes, seconds } = partsOf(options.clock() - began)
    const took = `${days} days, ${hours} hours, ${minutes} minutes, ${seconds} seconds`
    options.out(`${banner('PLAYBOOK RECAP', options)}\nPlaybook run took ${took}\n\n`)
  }
}

/** A task is timed until the next one starts. */
function profile(options: TimingOptions, { title, isSummaryOnly, groupOf, summary }: Profile): Listener {
  const { out, clock } = options
  const totals = new Map<unknown, Total>()
  const began = clock()
  let [since, shownAt] = [began, began]
  let current: Total | undefined
  const stamp = (now: number): string => {
    const line = `${dateOf(now)} (${duration(now - shownAt)})       ${duration(now - began)} `
    shownAt = now
    return `${line}${'*'.repeat(Math.max(3, WIDTH - line.length))} `
  }
  return event => {
    if (event.event !== 'task' && event.event !== 'recap') return
    const now = clock()
    if (current) current.seconds += (now - since) / 1000
    since = now
    if (event.event === 'recap') {
      const lines = [banner(title, options), stamp(now), `${'='.repeat(WIDTH)} `, ...summary([...totals.values()])]
      return out(`${printable(lines.join('\n'))}\n`)
    }
    if (!isSummaryOnly) out(`${stamp(now)}\n`)
    const [key, label] = groupOf(event.task)
    current = totals.get(key) ?? { task: event.task, label, seconds: 0 }
    totals.set(key, current)
  }
}

const row = (label: string, seconds: number, width: number): string =>
  `${label} `.padEnd(width - 9, '-') + ` ${seconds.toFixed(2)}s`.padStart(9, '-')

function dateOf(ms: number): string {
  const offset = -new Date(ms).getTimezoneOffset()
  return strftime(new DateTime(Math.floor(ms + offset * 60_000) * 1000, offset), '%A %d %B %Y  %H:%M:%S %z')
}

function partsOf(ms: number): Record<'days' | 'hours' | 'minutes' | 'seconds', number> {
  const whole = (unit: number): number => Math.floor(ms / 1000 / unit)
  return { days: whole(86_400), hours: whole(3600) % 24, minutes: whole(60) % 60, seconds: whole(1) % 60 }
}

/** Such as 0:01:02.345. */
const duration = (ms: number): string => Math.floor(ms / 3_600_000) + new Date(ms).toISOString().slice(13, 23)
