import { stringifyJson, type JsonObject } from '../values/json.js'
import type { Report } from './settings.js'

export type Level = 'info' | 'warn' | 'error'

/** The operator's log: one JSON object a line. */
export class Log {
  constructor(private readonly write: (line: string) => void) {}

  say(level: Level, msg: string, fields: JsonObject = {}): void {
    this.write(`${stringifyJson({ level, ts: new Date().toISOString(), msg, ...fields })}\n`)
  }

  report(report: Report, isCheck: boolean): void {
    const { watch, namespace, name, causes, seconds, changes, failures, unsettled, warnings, output, tally } = report
    const some = <T>(items: T[]): T[] | undefined => (items.length ? items : undefined)
    const outcome = failures.length ? 'failed' : changes.length ? 'changed' : 'converged'
    this.say(failures.length ? 'error' : unsettled.length ? 'warn' : 'info', 'reconciled', {
      apiVersion: watch.apiVersion,
      kind: watch.kind,
      namespace,
      name,
      causes,
      outcome,
      check: isCheck || undefined,
      finalizer: report.isFinalizing || undefined,
      seconds: Number(seconds.toFixed(3)),
      changes: changes.map(each => ({ ...each })),
      failures: some(failures),
      notConverging: some(unsettled),
      warnings: some(warnings),
      output: some(output),
      tasks: tally,
    })
  }
}
