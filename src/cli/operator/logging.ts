import { Log, type Level } from '../../operator/log.js'
import type { Report } from '../../operator/settings.js'
import type { Watch } from '../../operator/watches.js'
import type { Listener, RunEvent } from '../../playbook/events.js'
import type { RunOptions } from '../../playbook/run/state.js'
import { plainEvent } from '../../report/json-lines.js'
import { painter } from '../../report/paint.js'
import { textOptionsFor } from '../../report/text-options.js'
import { textReport } from '../../report/text.js'
import type { JsonObject } from '../../values/json.js'
import { parseBoolean } from '../../values/text.js'
import { UsageError } from '../flags/flag.js'
import type { OperatorFlags } from './flags.js'

const ALL: Level[] = ['info', 'warn', 'error']
const LEVELS: Record<string, Level[]> = { debug: ALL, info: ALL, error: ['error'], panic: [] }

const asText = (now: Date): string => now.toISOString()
const TIMES: Record<string, (now: Date) => string | number | bigint> = {
  epoch: now => now.getTime() / 1000,
  millis: now => now.getTime(),
  nanos: now => BigInt(now.getTime()) * 1_000_000n,
  nano: now => BigInt(now.getTime()) * 1_000_000n,
  iso8601: asText,
  rfc3339: asText,
  rfc3339nano: asText,
}

/** What is logged of an event, if anything. */
const EVENTS: Record<string, (event: RunEvent) => JsonObject | undefined> = {
  nothing: () => undefined,
  tasks: event =>
    event.event === 'result' ? { event: 'result', task: event.task.name, status: event.status } : undefined,
  everything: plainEvent,
}

function chosen<T>(flag: string, given: string, choices: Record<string, T>): T {
  const [, choice] = Object.entries(choices).find(([name]) => name === given.toLowerCase()) ?? []
  if (choice) return choice
  throw new UsageError(`--${flag} must be one of ${Object.keys(choices).join(', ')}.`)
}

/** The log, with what the flags and ANSIBLE_DEBUG_LOGS add to it and take from it. */
export class FlaggedLog extends Log {
  private readonly levels: Level[]
  private readonly timeOf: (typeof TIMES)[string]
  private readonly fieldsOf: (typeof EVENTS)[string]
  /** With ANSIBLE_DEBUG_LOGS: the text of each run under way. */
  private readonly outputs: Map<string, string[]> | undefined

  constructor(write: (line: string) => void, flags: OperatorFlags, env: NodeJS.ProcessEnv) {
    super(write)
    // A number asks for more detail than `debug`.
    this.levels = chosen('zap-log-level', (flags['zap-log-level'] ?? 'info').replace(/^[1-9]\d*$/, 'debug'), LEVELS)
    this.timeOf = chosen('zap-time-encoding', flags['zap-time-encoding'] ?? 'rfc3339', TIMES)
    this.fieldsOf = chosen('ansible-log-events', flags['ansible-log-events'] || 'nothing', EVENTS)
    this.outputs = parseBoolean(env.ANSIBLE_DEBUG_LOGS ?? false) ? new Map() : undefined
  }

  override say(level: Level, msg: string, fields: JsonObject = {}): void {
    if (this.levels.includes(level)) super.say(level, msg, { ts: this.timeOf(new Date()), ...fields })
  }

  override report(report: Report, isCheck: boolean): void {
    const { watch, namespace, name } = report
    const resource = [namespace, name].filter(Boolean).join('/')
    const text = this.outputs?.get(keyOf(watch, resource))?.join('')
    this.outputs?.delete(keyOf(watch, resource))
    if (text) this.say('info', 'output', { kind: watch.kind, resource, text })
    super.report(report, isCheck)
  }

  listenerFor(watch: Watch, resource: string, options: RunOptions): Listener {
    const parts: string[] = []
    const out = (text: string): void => void parts.push(text)
    this.outputs?.set(keyOf(watch, resource), parts)
    const print = this.outputs && textReport({ ...textOptionsFor(options, { out, err: out }), paint: painter({}, {}) })
    return event => {
      print?.(event)
      const fields = this.fieldsOf(event)
      if (fields) this.say('info', 'event', { kind: watch.kind, resource, ...fields })
    }
  }
}

const keyOf = ({ apiVersion, kind }: Watch, resource: string): string => `${apiVersion} ${kind} ${resource}`
