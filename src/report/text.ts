import type { Listener, TaskReport, RunEvent, StartedTask, Status, Tally } from '../playbook/events.js'
import type { Settings } from '../playbook/settings/settings.js'
import { formatLocation } from '../values/input-error.js'
import { writeJsonValue } from '../values/json-writer.js'
import type { Dict } from '../values/value.js'
import { briefFailure } from './brief-failure.js'
import { formatDiff } from './diff.js'
import { printable, type Colour, type Paint } from './paint.js'
import { showOrigin } from './source-line.js'

export interface TextOptions {
  out(text: string): void
  err(text: string): void
  paint: Paint
  verbosity: number
  width: number
  /** Results with these statuses are left out, and so is the heading of a task that has no others. */
  hidden: Status[]
}

export const hiddenBy = ({ showsOk, showsSkipped }: Settings): Status[] => [
  ...(showsOk ? [] : ['ok' as const]),
  ...(showsSkipped ? [] : ['skipped' as const]),
]

const COLOURS: Record<Status, Colour> = { ok: 'green', changed: 'yellow', skipped: 'cyan', failed: 'red' }
const TALLY_COLOURS: Record<keyof Tally, Colour> = {
  ...COLOURS,
  unreachable: 'red',
  rescued: 'green',
  ignored: 'magenta',
}

/** Reports a run as ansible-playbook does. */
export function textReport(options: TextOptions): Listener {
  const warned = new Set<string>()
  let heading: StartedTask | undefined
  return event => {
    if (event.event === 'warning') {
      if (!warned.has(event.message)) options.err(`${options.paint('magenta', `[WARNING]: ${event.message}`)}\n`)
      return void warned.add(event.message)
    }
    const lines = format(event, options)
    // With the free strategy, tasks interleave, so a heading may be needed again.
    if (
      'task' in event &&
      event.task !== heading &&
      (lines.length || (event.event === 'task' && !options.hidden.length))
    )
      lines.unshift(...formatHeading((heading = event.task), options))
    if (lines.length) options.out(`${lines.join('\n')}\n`)
  }
}

const banner = (title: string, { width }: TextOptions): string =>
  `\n${printable(title)} ${'*'.repeat(Math.max(3, width - title.length - 1))}`

function formatHeading({ name, isHandler, location }: StartedTask, options: TextOptions): string[] {
  const path =
    options.verbosity > 1 && location ? [options.paint('gray', `task path: ${formatLocation(location)}`)] : []
  return [banner(`${isHandler ? 'RUNNING HANDLER' : 'TASK'} [${name}]`, options), ...path]
}

function format(event: Exclude<RunEvent, { event: 'warning' }>, options: TextOptions): string[] {
  const { paint } = options
  switch (event.event) {
    case 'play':
      return [banner(`PLAY [${event.name}]`, options)]
    case 'no_hosts':
      return [paint('cyan', 'skipping: no hosts matched')]
    case 'task':
    case 'progress':
      return []
    case 'item':
      return formatResult(event, event.label, options)
    case 'result': {
      const lines = event.isLoop && event.status !== 'skipped' ? [] : formatResult(event, undefined, options)
      return event.ignored ? [...lines, paint('cyan', '...ignoring')] : lines
    }
    case 'include':
      return [paint('cyan', `included: ${event.target} for ${event.hosts.join(', ')}${itemSuffix(event.label)}`)]
    case 'retry':
      return [paint('gray', `FAILED - RETRYING: [${event.host}]: ${event.task.name} (${event.left} retries left).`)]
    case 'listing':
      return event.lines.map(printable)
    case 'recap': {
      const hosts = [...event.hosts].sort(([a], [b]) => (a < b ? -1 : 1))
      const tallies = hosts.map(([host, tally]) => formatTally(host, tally, paint))
      return [banner('PLAY RECAP', options), ...tallies, ...formatForecasts(event.forecasts), '']
    }
  }
}

const itemSuffix = (label: string | undefined): string => (label === undefined ? '' : ` => (item=${label})`)

function formatResult(event: TaskReport, item: string | undefined, options: TextOptions): string[] {
  const { paint, verbosity, hidden } = options
  const { status, origin } = event
  if (hidden.includes(status)) return []
  const host = event.delegate ? `${event.host} -> ${event.delegate}` : event.host
  let head = `${status === 'skipped' ? 'skipping' : status}: [${host}]${itemSuffix(item)}`
  if (status === 'failed') head = item === undefined ? `fatal: [${host}]: FAILED!` : `failed: [${host}] (item=${item})`
  const result = status === 'failed' || event.isOutput || verbosity > 0 ? event.result() : undefined
  if (result && (status === 'failed' || verbosity > 0 || !result.has('censored'))) {
    const indent = (event.isOutput && !result.has('censored')) || verbosity > 2 ? '    ' : undefined
    const shown = shownPart(status === 'failed' && verbosity === 0 ? briefFailure(result) : result, event)
    head += ` => ${writeJsonValue(shown, { sortKeys: true, indent })}`
  }
  const diffs = event.diffs.map(diff => formatDiff(diff, paint)).filter(Boolean)
  return [...diffs, paint(COLOURS[status], head), ...(origin ? [paint('red', showOrigin(origin))] : [])]
}

function shownPart(result: Dict, { task, isOutput }: TaskReport): Dict {
  const isDebug = task.action === 'debug' && isOutput && !result.has('censored')
  // `debug` puts its one key first.
  if (isDebug) return new Map([...result].slice(0, 1))
  return new Map([...result].filter(([key]) => !['failed', 'skipped', 'diff', 'warnings'].includes(String(key))))
}

function formatTally(host: string, tally: Tally, paint: Paint): string {
  const counts = Object.entries(tally).map(([name, count]) => {
    const text = `${name}=${String(count).padEnd(4)}`
    return count ? paint(TALLY_COLOURS[name as keyof Tally], text) : text
  })
  return `${paint(tally.failed ? 'red' : tally.changed ? 'yellow' : 'green', host.padEnd(26))} : ${counts.join(' ')}`
}

function formatForecasts(forecasts: Map<string, number>): string[] {
  if (forecasts.size === 0) return []
  const [verified, estimated, unknown] = ['verified', 'estimated', 'unknown'].map(grade => forecasts.get(grade) ?? 0)
  return [`\nForecast: ${verified} verified by the server, ${estimated} estimated, ${unknown} unknown.`]
}
