import path from 'node:path'
import { expandHome } from '../machine/files/expand-path.js'
import type { Listener } from '../playbook/events.js'
import type { RunOptions } from '../playbook/run/state.js'
import { adHocReport, treeReport } from '../report/ad-hoc.js'
import { callbacksOf, type AdHoc, type Callbacks } from '../report/callbacks/names.js'
import { jsonReport } from '../report/json-lines.js'
import { JunitReport } from '../report/junit.js'
import { painter } from '../report/paint.js'
import { withProgress } from '../report/progress.js'
import { textOptionsFor, type TextOptions } from '../report/text-options.js'
import { textReport, warningReport } from '../report/text.js'
import { messageOf } from '../values/input-error.js'
import { stringifyJson } from '../values/json.js'
import { BufferedOutput } from './buffered-output.js'
import { makeReportFolder, openReport, writeReport } from './reports.js'
import { printWarning } from './terminal.js'

export interface ReportFlags {
  output?: string
  junit?: string
}

interface Report {
  listen: Listener
  /** Called last, with the error that ended the run if one did. */
  finish?: (fault: string | undefined) => void
}

/** Calls `run`, which gets a listener for the reports that the flags and the settings ask for. Then finishes them. */
export async function withReports<T>(
  flags: ReportFlags,
  run: (listenerFor: (options: RunOptions, adHoc?: AdHoc) => Promise<Listener>) => Promise<T>,
): Promise<T> {
  const output = new BufferedOutput(process.stdout, process.stderr)
  // A crash or a second Ctrl-C exits before the buffer is flushed.
  process.on('exit', () => output.flush())
  // Opened first, so that a wrong path is known before anything changes.
  const reports = flags.junit === undefined ? [] : [junitFile(flags.junit)]
  const listen: Listener = event => reports.forEach(each => each.listen(event))
  let fault: string | undefined
  try {
    return await run(async (options, adHoc) => {
      const callbacks = callbacksOf(options.settings.config, adHoc)
      reports.push(...(await reportsFor(flags, callbacks, options, output)))
      for (const message of callbacks.warnings) listen({ event: 'warning', message })
      return listen
    })
  } catch (error) {
    fault = messageOf(error)
    if (flags.output === 'json') output.out(`${stringifyJson({ event: 'error', message: fault })}\n`)
    throw error
  } finally {
    output.flush()
    for (const report of reports) report.finish?.(fault)
  }
}

async function reportsFor(
  flags: ReportFlags,
  callbacks: Callbacks,
  options: RunOptions,
  output: BufferedOutput,
): Promise<Report[]> {
  const text = textOptionsFor(options, output, process.stdout)
  const isRun = options.inspect.length === 0
  const stdout = flags.output === 'json' ? 'lines' : isRun ? callbacks.stdout : 'default'
  const log = logTo(options.settings.logPath)
  const listeners = [await stdoutReport(stdout, options, text)]
  if (log) listeners.push(asText(stdout, { ...text, out: log, err: log, paint: painter({}, {}) }))

  // Timings must not spoil what a program is to parse.
  const print = stdout === 'lines' || stdout === 'json' ? output.err : output.out
  const out = (lines: string): void => [print, log].forEach(write => write?.(lines))
  const reports: Report[] = listeners.map(listen => ({ listen }))
  for (const name of isRun ? callbacks.additional : [])
    if (name === 'tree') reports.push({ listen: treeIn(options.settings.config.get('callback.tree.directory')) })
    else reports.push(await (name === 'junit' ? junitFolder(options) : timing(name, options, { ...text, out })))
  return reports
}

async function stdoutReport(
  name: Callbacks['stdout'] | 'lines',
  options: RunOptions,
  text: TextOptions,
): Promise<Listener> {
  if (name === 'lines') return jsonReport(text.out)
  if (name !== 'json') return withProgress(asText(name, text), process.stderr)
  const { jsonCallback } = await import('../report/callbacks/json.js')
  const both = [warningReport(text), jsonCallback(text.out, options.settings.config.get('callback.json.json_indent'))]
  return event => both.forEach(listen => listen(event))
}

const asText = (name: Callbacks['stdout'] | 'lines', text: TextOptions): Listener =>
  name === 'minimal' || name === 'oneline' ? adHocReport(text, { oneLine: name === 'oneline' }) : textReport(text)

/** As in Ansible, a log that cannot be opened is only a warning: a shared ansible.cfg often names one in /var/log. */
function logTo(file: string | undefined): ((lines: string) => void) | undefined {
  if (!file) return undefined
  try {
    const append = openReport(file, 'a')
    return lines => append(`${new Date().toISOString()} p=${process.pid} | ${lines.trimStart()}`)
  } catch (error) {
    printWarning(`${messageOf(error)} The run is not logged. Set log_path to another file.`)
    return undefined
  }
}

/** A host's name comes from the inventory, and must not lead out of the folder. */
export const treeIn = (folder: string): Listener =>
  treeReport((host, text) => writeReport(path.join(folder, host.replaceAll('/', '_')), text))

function junitFile(file: string): Report {
  const [junit, write] = [new JunitReport(), openReport(file, 'w')]
  return {
    listen: junit.listen,
    finish(fault) {
      if (fault !== undefined) junit.addFault(fault)
      write(junit.toString())
    },
  }
}

async function junitFolder({ settings: { config } }: RunOptions): Promise<Report> {
  const { JunitCallback } = await import('../report/callbacks/junit.js')
  const junit = new JunitCallback(config)
  const folder = path.resolve(expandHome(config.get('callback.junit.output_dir')))
  makeReportFolder(folder)
  return {
    listen: junit.listen,
    finish(fault) {
      if (fault !== undefined) junit.addFault(fault)
      // Two playbooks may have one name.
      for (const [n, [name, xml]] of junit.reports().entries())
        writeReport(path.join(folder, `${name}-${((Date.now() + n) / 1000).toFixed(3)}.xml`), xml)
    },
  }
}

async function timing(
  name: Exclude<Callbacks['additional'][number], 'junit' | 'tree'>,
  options: RunOptions,
  text: TextOptions,
): Promise<Report> {
  const { profileRoles, profileTasks, timer } = await import('../report/callbacks/timing.js')
  const open = { profile_roles: profileRoles, profile_tasks: profileTasks, timer }[name]
  return { listen: open({ ...text, config: options.settings.config, clock: Date.now }) }
}
