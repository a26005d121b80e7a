import type { Listener } from '../playbook/events.js'
import type { RunOptions } from '../playbook/run/state.js'
import { jsonReport } from '../report/json-lines.js'
import { JunitReport } from '../report/junit.js'
import { painter } from '../report/paint.js'
import { withProgress } from '../report/progress.js'
import { hiddenBy, textReport, type TextOptions } from '../report/text.js'
import { messageOf } from '../values/input-error.js'
import { stringifyJson } from '../values/json.js'
import { BufferedOutput } from './buffered-output.js'
import { openReport } from './reports.js'

export interface ReportFlags {
  output?: string
  junit?: string
}

/** What prints the run as text. */
type Report = (options: TextOptions) => Listener

/** Calls `run`, which gets a listener for the reports that the flags and the settings ask for. Then finishes them. */
export async function withReports<T>(
  flags: ReportFlags,
  run: (listenerFor: (options: RunOptions, report?: Report) => Promise<Listener>) => Promise<T>,
): Promise<T> {
  const output = new BufferedOutput(process.stdout, process.stderr)
  // A crash or a second Ctrl-C exits before the buffer is flushed.
  process.on('exit', () => output.flush())
  const junit = new JunitReport()
  // Opened first, so that a wrong path is known before anything changes.
  const junitFile = flags.junit === undefined ? undefined : openReport(flags.junit, 'w')
  try {
    return await run(async (options, report = textReport) => {
      const listeners = [...reportsFor(flags, options, output, report), ...(junitFile ? [junit.listen] : [])]
      return event => listeners.forEach(each => each(event))
    })
  } catch (error) {
    junit.addFault(messageOf(error))
    if (flags.output === 'json') output.out(`${stringifyJson({ event: 'error', message: messageOf(error) })}\n`)
    throw error
  } finally {
    output.flush()
    junitFile?.(junit.toString())
  }
}

function reportsFor(
  flags: ReportFlags,
  { settings, verbosity, env }: RunOptions,
  { out, err }: BufferedOutput,
  report: Report,
): Listener[] {
  const { stdout, stderr } = process
  const text: TextOptions = {
    out,
    err,
    paint: painter(stdout, env),
    verbosity,
    width: Math.max(80, stdout.columns ?? 0),
    hidden: hiddenBy(settings),
  }
  const shown = flags.output === 'json' ? jsonReport(out) : withProgress(report(text), stderr)
  if (!settings.logPath) return [shown]
  const append = openReport(settings.logPath, 'a')
  const log = (lines: string): void => append(`${new Date().toISOString()} p=${process.pid} | ${lines.trimStart()}`)
  return [shown, report({ ...text, out: log, err: log, paint: painter({}, {}) })]
}
