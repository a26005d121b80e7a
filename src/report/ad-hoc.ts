// What `ansible` prints: its minimal, oneline and tree callbacks.
import { isFailure, type Listener, type TaskReport } from '../playbook/events.js'
import { writeJsonValue } from '../values/json-writer.js'
import { toText } from '../values/text.js'
import type { Dict } from '../values/value.js'
import { includeResult } from './callbacks/results.js'
import { formatDiff } from './diff.js'
import { formatLeftovers } from './leftovers.js'
import { formatValues } from './result-format.js'
import type { TextOptions } from './text-options.js'
import { textReport } from './text.js'

const STATES = {
  ok: ['SUCCESS', 'green'],
  changed: ['CHANGED', 'yellow'],
  skipped: ['SKIPPED', 'cyan'],
  failed: ['FAILED', 'red'],
  unreachable: ['UNREACHABLE', 'red'],
} as const

const PRINTS_OUTPUT = new Set(['command', 'shell', 'raw'])
const NOT_SHOWN = new Set(['failed', 'skipped', 'diff', 'warnings', 'invocation'])
/** A program's CRLF and colours are passed on as they are. */
// oxlint-disable-next-line no-control-regex -- a colour starts with an escape
const HARMLESS_CONTROLS = /(\r(?=\n)|\x1b\[[\d;]*m)/

export function adHocReport(options: TextOptions, { oneLine }: { oneLine: boolean }): Listener {
  const asUsual = textReport(options)
  return event => {
    if (event.event === 'warning' || event.event === 'listing') asUsual(event)
    // These reports have no recap, and must still say what was deleted.
    if (event.event === 'recap' && event.leftovers)
      for (const line of formatLeftovers(event.leftovers, `LEFTOVERS [${event.leftovers.app}]`, options))
        options.out(`${line}\n`)
    if (event.event === 'include')
      for (const host of event.hosts) {
        const result = oneLine
          ? onOneLine(includeResult(event), '')
          : formatValues(includeResult(event), options.format, true)
        options.out(`${options.paint('green', `${host} | SUCCESS => ${result}`)}\n`)
      }
    if (event.event !== 'result' && event.event !== 'item') return
    const diffs = oneLine ? [] : event.diffs.map(diff => formatDiff(diff, options.paint)).filter(Boolean)
    for (const diff of diffs) options.out(`${diff}\n`)
    if (event.event === 'item') return
    const pieces = `${event.host} | ${oneLine ? inOneLine(event) : inFull(event, options)}`.split(HARMLESS_CONTROLS)
    options.out(
      `${pieces.map((piece, n) => (n % 2 ? piece : options.paint(STATES[event.status][1], piece))).join('')}\n`,
    )
  }
}

export const treeReport =
  (write: (host: string, text: string) => void): Listener =>
  event => {
    if (event.event === 'result' && event.status !== 'skipped')
      write(event.host, writeJsonValue(shownPart(event), { sortKeys: true }))
  }

const shownPart = (report: TaskReport): Dict =>
  new Map([...report.result()].filter(([key]) => !NOT_SHOWN.has(String(key))))

const printsOutput = (report: TaskReport): boolean =>
  report.status !== 'unreachable' &&
  PRINTS_OUTPUT.has(report.action ?? report.task.action) &&
  !report.result().has('ansible_job_id')

const field = (report: TaskReport, key: string): string => toText(report.result().get(key) ?? '')

const headOf = ({ status }: TaskReport): string => `${STATES[status][0]}${isFailure(status) ? '!' : ''} =>`

function inFull(report: TaskReport, { format }: TextOptions): string {
  const [state] = STATES[report.status]
  if (report.status === 'skipped') return state
  if (printsOutput(report)) {
    const output = ['stdout', 'stderr', 'msg'].map(key => field(report, key)).join('')
    return `${state} | rc=${field(report, 'rc') || -1} >>\n${output}`
  }
  const isDebug = report.action === 'debug' && report.isOutput && !report.result().has('censored')
  // `debug` puts its one key first.
  const shown = isDebug ? new Map([...report.result()].slice(0, 1)) : shownPart(report)
  return `${headOf(report)} ${formatValues(shown, format, true)}`
}

const onOneLine = (result: Dict, indent: string): string =>
  writeJsonValue(result, { sortKeys: true, indent }).replaceAll('\n', '')

function inOneLine(report: TaskReport): string {
  const [state] = STATES[report.status]
  if (report.status === 'skipped') return state
  if (report.status === 'unreachable') return `${state}!: ${field(report, 'msg')}`
  const json = `${headOf(report)} ${onOneLine(shownPart(report), report.isOutput ? '    ' : '')}`
  if (!printsOutput(report)) return json
  const [stdout, stderr] = ['stdout', 'stderr'].map(key =>
    field(report, key).replaceAll('\n', '\\n').replaceAll('\r', '\\r'),
  )
  const line = `${state} | rc=${field(report, 'rc') || -1} | (stdout) ${stdout}${stderr && ` (stderr) ${stderr}`}`
  return report.status === 'failed' ? `${line}\n${report.host} | ${json}` : line
}
