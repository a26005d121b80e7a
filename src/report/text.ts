import {
  isFailure,
  type CustomStats,
  type Listener,
  type TaskReport,
  type RunEvent,
  type StartedTask,
  type Status,
  type Tally,
} from '../playbook/events.js'
import { writeJsonValue } from '../values/json-writer.js'
import { toText } from '../values/text.js'
import type { Dict } from '../values/value.js'
import { briefFailure } from './brief-failure.js'
import { formatDiff } from './diff.js'
import { formatLeftovers } from './leftovers.js'
import { printable, type Colour, type Paint } from './paint.js'
import { formatValues } from './result-format.js'
import { pathOf, showOrigin } from './source-line.js'
import type { TextOptions } from './text-options.js'

const COLOURS: Record<Status, Colour> = {
  ok: 'green',
  changed: 'yellow',
  skipped: 'cyan',
  failed: 'red',
  unreachable: 'red',
}
const TALLY_COLOURS: Record<keyof Tally, Colour> = { ...COLOURS, rescued: 'green', ignored: 'magenta' }

/** Reports a run as ansible-playbook does. */
export function textReport(options: TextOptions): Listener {
  const warn = warningReport(options)
  let heading: StartedTask | undefined
  let isMarked = !options.markers?.isDryRun
  return event => {
    if (event.event === 'warning') return warn(event)
    const lines = format(event, options)
    const isIgnored = event.event === 'result' && event.ignored
    // With the free strategy, tasks interleave, so a heading may be needed again.
    const needsHeading =
      'task' in event &&
      event.task !== heading &&
      (lines.length > 0 || isIgnored || (event.event === 'task' && !options.hidden.length))
    const above = needsHeading ? formatHeading((heading = event.task), options) : []
    if (!isMarked && event.event === 'play') above.push(banner('DRY RUN', options))
    isMarked ||= event.event === 'play'
    const toStderr = options.failsToStderr && 'status' in event && isFailure(event.status)
    const printed = toStderr ? above : above.concat(lines)
    if (printed.length) options.out(`${printed.join('\n')}\n`)
    if (toStderr && lines.length) options.err(`${lines.join('\n')}\n`)
    if (isIgnored) options.out(`${options.paint('cyan', '...ignoring')}\n`)
  }
}

/** Prints each warning once, and nothing else. */
export function warningReport({ err, paint }: TextOptions): Listener {
  const warned = new Set<string>()
  return event => {
    if (event.event !== 'warning' || warned.has(event.message)) return
    warned.add(event.message)
    err(`${paint('magenta', `[WARNING]: ${event.message.replaceAll('\r\n', '\n')}`)}\n`)
  }
}

export const banner = (title: string, { width }: Pick<TextOptions, 'width'>): string =>
  `\n${printable(title)} ${'*'.repeat(Math.max(3, width - title.length - 1))}`

/** A task's arguments as they follow its name. */
export function argumentsText(task: StartedTask): string {
  const pairs = Array.from(task.details().args, ([name, value]) => `${name}=${toText(value)}`)
  return pairs.length ? ` ${pairs.join(', ')}` : ''
}

const CHECK_MARKER = ' [CHECK MODE]'

const formatPath = ({ location }: StartedTask, { paint }: TextOptions): string[] =>
  location ? [paint('gray', `task path: ${pathOf(location)}`)] : []

function formatHeading(task: StartedTask, options: TextOptions): string[] {
  const name = task.name + (options.showsArguments ? argumentsText(task) : '')
  const marker = options.markers && task.details().isChecked ? CHECK_MARKER : ''
  const title = banner(`${task.isHandler ? 'RUNNING HANDLER' : 'TASK'} [${name}]${marker}`, options)
  return options.verbosity > 1 ? [title, ...formatPath(task, options)] : [title]
}

function format(event: Exclude<RunEvent, { event: 'warning' }>, options: TextOptions): string[] {
  const { paint } = options
  switch (event.event) {
    case 'play':
      return [banner(`PLAY [${event.name}]${options.markers && event.isChecked ? CHECK_MARKER : ''}`, options)]
    case 'no_hosts':
      return [paint('cyan', 'skipping: no hosts matched')]
    case 'no_hosts_left':
      return [banner('NO MORE HOSTS LEFT', options)]
    case 'retry_file':
      return [printable(`\tto retry, use: --limit @${event.path}`)]
    case 'task':
    case 'progress':
      return []
    case 'item':
      return formatResult(event, event.label, options)
    case 'result':
      if (!event.isLoop || event.status === 'unreachable') return formatResult(event, undefined, options)
      return event.status === 'skipped' ? formatResult(withoutItems(event), undefined, options) : []
    case 'include':
      return [paint('cyan', `included: ${event.target} for ${event.hosts.join(', ')}${itemSuffix(event.label)}`)]
    case 'retry':
      return [paint('gray', `FAILED - RETRYING: [${event.host}]: ${event.task.name} (${event.left} retries left).`)]
    case 'listing':
      return event.lines.map(printable)
    case 'recap': {
      const hosts = [...event.hosts].sort(([a], [b]) => (a < b ? -1 : 1))
      const tallies = hosts.map(([host, tally]) => formatTally(host, tally, paint))
      return [
        banner('PLAY RECAP', options),
        ...tallies,
        ...formatForecasts(event.forecasts),
        '',
        ...formatStats(event.stats, options),
        ...(event.leftovers
          ? formatLeftovers(event.leftovers, banner(`LEFTOVERS [${event.leftovers.app}]`, options), options)
          : []),
        ...(options.markers?.isDryRun ? [banner('DRY RUN', options)] : []),
      ]
    }
  }
}

/** Each has been shown already. */
const withoutItems = (report: TaskReport): TaskReport => ({
  ...report,
  result: () => new Map([...report.result()].filter(([key]) => key !== 'results')),
})

const itemSuffix = (label: string | undefined): string => (label === undefined ? '' : ` => (item=${label})`)

function formatResult(event: TaskReport, item: string | undefined, options: TextOptions): string[] {
  const { paint, verbosity, hidden } = options
  const { status, origin } = event
  if (hidden.includes(status)) return []
  const host = event.delegate ? `${event.host} -> ${event.delegate}` : event.host
  let head = `${status === 'skipped' ? 'skipping' : status}: [${host}]${itemSuffix(item)}`
  if (isFailure(status))
    head = item === undefined ? `fatal: [${host}]: ${status.toUpperCase()}!` : `failed: [${host}] (item=${item})`
  // As in Ansible, -v does not print gathered facts: the environment is among them, with its tokens.
  const isVerbose = verbosity > 0 && !/^(gather_facts|setup)$/.test(event.task.action)
  const result = isFailure(status) || event.isOutput || isVerbose ? event.result() : undefined
  if (result && (isFailure(status) || verbosity > 0 || !result.has('censored'))) {
    const isSpread = (event.isOutput && !result.has('censored')) || verbosity > 2
    const shown = shownPart(status === 'failed' && verbosity === 0 ? briefFailure(result) : result, event)
    head += ` => ${formatValues(shown, options.format, isSpread)}`
  }
  const diffs = event.diffs.map(diff => formatDiff(diff, paint, options.diffContext)).filter(Boolean)
  const path = status === 'failed' && options.showsPathOnFailure && verbosity < 2 ? formatPath(event.task, options) : []
  return [...diffs, ...path, paint(COLOURS[status], head), ...(origin ? [paint('red', showOrigin(origin))] : [])]
}

function shownPart(result: Dict, { action, isOutput }: TaskReport): Dict {
  const isDebug = action === 'debug' && isOutput && !result.has('censored')
  // `debug` puts its one key first.
  if (isDebug) return new Map([...result].slice(0, 1))
  return new Map([...result].filter(([key]) => !['failed', 'skipped', 'diff', 'warnings'].includes(String(key))))
}

function formatTally(host: string, tally: Tally, paint: Paint): string {
  const counts = Object.entries(tally).map(([name, count]) => {
    const text = `${name}=${String(count).padEnd(4)}`
    return count ? paint(TALLY_COLOURS[name as keyof Tally], text) : text
  })
  return `${paint(tally.failed || tally.unreachable ? 'red' : tally.changed ? 'yellow' : 'green', host.padEnd(26))} : ${counts.join(' ')}`
}

function formatStats(stats: CustomStats | undefined, options: TextOptions): string[] {
  if (!stats || stats.run.size + stats.hosts.size === 0) return []
  // Always JSON, with Ansible's spacing: YAML cannot be read once it is put on one line.
  const line = (owner: string, values: Dict): string =>
    printable(`\t${owner}: ${writeJsonValue(values, { sortKeys: true, indent: ' ' }).replaceAll('\n', '')}`)
  const hosts = [...stats.hosts].sort(([a], [b]) => (a < b ? -1 : 1)).map(([host, values]) => line(host, values))
  return [banner('CUSTOM STATS:', options), ...hosts, ...(stats.run.size ? ['', line('RUN', stats.run)] : []), '']
}

function formatForecasts(forecasts: Map<string, number>): string[] {
  if (forecasts.size === 0) return []
  const [verified, estimated, unknown] = ['verified', 'estimated', 'unknown'].map(grade => forecasts.get(grade) ?? 0)
  return [`\nForecast: ${verified} verified by the server, ${estimated} estimated, ${unknown} unknown.`]
}
