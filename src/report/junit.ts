import escape from 'lodash/escape.js'
import sumBy from 'lodash/sumBy.js'
import { isFailure, type RunEvent } from '../playbook/events.js'
import { writeJsonValue } from '../values/json-writer.js'
import { toText } from '../values/text.js'
import type { Value } from '../values/value.js'
import { briefFailure } from './brief-failure.js'
import { formatDiff } from './diff.js'
import { printable } from './paint.js'

interface Case {
  name: string
  host: string
  seconds: number
  verdict?: 'failure' | 'error' | 'skipped'
  message?: string
  detail?: string
}

/** XML has no way to hold control characters, U+FFFE or U+FFFF. */
export const xml = (text: string): string =>
  printable(text.toWellFormed())
    .replace(/[\ufffe\uffff]/g, '\ufffd')
    .replace(/[&<>]/g, escape)

export const attribute = (text: string): string => xml(text).replaceAll('"', '&quot;').replaceAll('\n', '&#10;')

export const formatDiffs = (diffs: Value[]): string => diffs.map(diff => formatDiff(diff, (_, text) => text)).join('\n')

/** A JUnit report: a suite for each play, and a case for each task on each host. */
export class JunitReport {
  private readonly suites: { name: string; cases: Case[] }[] = []

  readonly listen = (event: RunEvent): void => {
    if (event.event === 'play') this.suites.push({ name: event.name, cases: [] })
    if (event.event !== 'result') return
    const { task, host, status, seconds } = event
    const entry: Case = { name: task.name, host, seconds }
    this.suites.at(-1)?.cases.push(entry)
    if (status === 'skipped') entry.verdict = 'skipped'
    if (status === 'changed') entry.detail = event.diffs.length ? `changed\n${formatDiffs(event.diffs)}` : 'changed'
    if (!isFailure(status)) return
    const result = event.result()
    entry.detail = writeJsonValue(briefFailure(result), { sortKeys: true, indent: '  ' })
    if (!event.ignored && !event.rescued)
      Object.assign(entry, {
        verdict: status === 'failed' ? 'failure' : 'error',
        message: toText(result.get('msg') ?? status),
      })
  }

  /** A fault that ended the run must not leave a report that looks clean. */
  addFault(message: string): void {
    this.suites.push({
      name: 'trueup',
      cases: [{ name: 'Run the playbook', host: 'trueup', seconds: 0, verdict: 'error', message }],
    })
  }

  toString(): string {
    const suites = this.suites.map(
      ({ name, cases }) =>
        `  <testsuite name="${attribute(name)}" ${totals(cases)}>\n${cases.map(formatCase).join('')}  </testsuite>\n`,
    )
    return `<?xml version="1.0" encoding="UTF-8"?>\n<testsuites ${totals(this.suites.flatMap(suite => suite.cases))}>\n${suites.join('')}</testsuites>\n`
  }
}

function totals(cases: Case[]): string {
  const count = (verdict: Case['verdict']): number => cases.filter(each => each.verdict === verdict).length
  const time = sumBy(cases, 'seconds').toFixed(3)
  return `tests="${cases.length}" failures="${count('failure')}" errors="${count('error')}" skipped="${count('skipped')}" time="${time}"`
}

function formatCase({ name, host, seconds, verdict, message, detail = '' }: Case): string {
  const tag = verdict ?? (detail && 'system-out')
  const inner =
    tag && `<${tag}${message === undefined ? '' : ` message="${attribute(message)}"`}>${xml(detail)}</${tag}>`
  return `    <testcase classname="${attribute(host)}" name="${attribute(name)}" time="${seconds.toFixed(3)}">${inner}</testcase>\n`
}
