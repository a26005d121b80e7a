import type { Listener, Reported, RunEvent, Status, Tally } from '../playbook/events.js'
import { formatLocation } from '../values/input-error.js'
import { writeJsonValue } from '../values/json-writer.js'
import { formatDiff } from './diff.js'
import { printable, type Colour, type Paint } from './paint.js'
import { showOrigin } from './source-line.js'

export interface TextOptions {
  out(text: string): void
  err(text: string): void
  paint: Paint
  verbosity: number
  width: number
}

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
  return event => {
    if (event.event !== 'warning') return format(event, options).forEach(line => options.out(`${line}\n`))
    if (!warned.has(event.message)) options.err(`${options.paint('magenta', `[WARNING]: ${event.message}`)}\n`)
    warned.add(event.message)
  }
}

function format(event: Exclude<RunEvent, { event: 'warning' }>, options: TextOptions): string[] {
  const { paint, verbosity, width } = options
  const banner = (title: string): string => `\n${printable(title)} ${'*'.repeat(Math.max(3, width - title.length - 1))}`
  switch (event.event) {
    case 'play':
      return [banner(`PLAY [${event.name}]`)]
    case 'no_hosts':
      return [paint('cyan', 'skipping: no hosts matched')]
    case 'task': {
      const path =
        verbosity > 1 && event.location ? [paint('gray', `task path: ${formatLocation(event.location)}`)] : []
      return [banner(`TASK [${event.name}]`), ...path]
    }
    case 'item':
      return formatResult(event, event.label, options)
    case 'result': {
      const lines = event.isLoop && event.status !== 'skipped' ? [] : formatResult(event, undefined, options)
      return event.ignored ? [...lines, paint('cyan', '...ignoring')] : lines
    }
    case 'recap': {
      const hosts = [...event.hosts].sort(([a], [b]) => (a < b ? -1 : 1))
      return [
        banner('PLAY RECAP'),
        ...hosts.map(([host, tally]) => formatTally(host, tally, paint)),
        ...formatForecasts(event.forecasts),
        '',
      ]
    }
  }
}

function formatResult(event: Reported, item: string | undefined, { paint, verbosity }: TextOptions): string[] {
  const { host, status, isOutput, origin } = event
  let head = `${status === 'skipped' ? 'skipping' : status}: [${host}]${item === undefined ? '' : ` => (item=${item})`}`
  if (status === 'failed') head = item === undefined ? `fatal: [${host}]: FAILED!` : `failed: [${host}] (item=${item})`
  if (status === 'failed' || isOutput || verbosity > 0) {
    const hidden = ['failed', 'skipped', 'diff', 'warnings', ...(isOutput ? ['item', 'ansible_loop_var'] : [])]
    const isBare = isOutput && event.result.get('msg') !== 'All assertions passed' && !event.result.has('assertion')
    const shown = new Map(
      [...event.result].filter(([key]) => !hidden.includes(String(key)) && !(isBare && key === 'changed')),
    )
    head += ` => ${writeJsonValue(shown, { sortKeys: true, indent: isOutput || verbosity > 2 ? '    ' : undefined })}`
  }
  const diffs = event.diffs.map(diff => formatDiff(diff, paint)).filter(Boolean)
  return [...diffs, paint(COLOURS[status], head), ...(origin ? [paint('red', showOrigin(origin))] : [])]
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
