import path from 'node:path'
import sumBy from 'lodash/sumBy.js'
import { isFailure, type RunEvent, type StartedTask } from '../../playbook/events.js'
import type { Config } from '../../playbook/settings/config.js'
import { writeJsonValue } from '../../values/json-writer.js'
import { toText } from '../../values/text.js'
import type { Dict, Value } from '../../values/value.js'
import { attribute, formatDiffs, xml } from '../junit.js'
import { pathOf } from '../source-line.js'
import { argumentsText } from '../text.js'
import { includeResult, resultFor } from './results.js'

type Verdict = 'passed' | 'failed' | 'skipped'

interface Case {
  task: StartedTask
  play: string
  host: string
  seconds: number
  verdict: Verdict
  /** Asked for at the end, when the most secrets are known. */
  result: () => Dict
  diffs: Value[]
}

/** Ansible's junit callback: a file for each playbook, steered by the JUNIT_* variables. */
export class JunitCallback {
  private readonly playbooks: { file: string; cases: Case[]; fault?: string }[] = []
  private readonly starts = new WeakMap<StartedTask, number>()
  private readonly includers = new WeakMap<StartedTask, string[]>()
  private play = ''

  constructor(private readonly config: Config) {}

  readonly listen = (event: RunEvent): void => {
    if (event.event === 'play') {
      this.play = event.name
      const file = event.playbook ?? ''
      if (this.playbooks.at(-1)?.file !== file) this.playbooks.push({ file, cases: [] })
    } else if (event.event === 'task') this.starts.set(event.task, performance.now())
    else if (event.event === 'include') {
      // Each host has one case, however many files a loop includes.
      const hosts = [...event.hosts, 'include'].filter(host => !this.includers.get(event.task)?.includes(host))
      this.includers.set(event.task, [...(this.includers.get(event.task) ?? []), ...hosts])
      for (const host of hosts) this.add(event.task, host, 'passed', () => includeResult(event))
    } else if (event.event === 'result') {
      const { task, host, status, ignored } = event
      const fails = isFailure(status)
        ? !ignored || this.config.get('callback.junit.fail_on_ignore')
        : status === 'changed' && this.config.get('callback.junit.fail_on_change')
      const verdict = fails ? 'failed' : status === 'skipped' ? status : 'passed'
      this.add(task, host, verdict, () => resultFor(event), event.diffs)
    }
  }

  /** A fault that ended the run must not leave a report that looks clean. */
  addFault(message: string): void {
    const last = this.playbooks.at(-1)
    if (last) last.fault = message
  }

  /** Each playbook's name, and its report. */
  reports(): [name: string, xml: string][] {
    return this.playbooks.map(({ file, cases, fault }) => {
      const name = path.parse(file).name
      const count = (verdict: Verdict): number => cases.filter(each => each.verdict === verdict).length
      const errors = fault === undefined ? 0 : 1
      const counts = `disabled="0" errors="${errors}" failures="${count('failed')}"`
      const totals = `tests="${cases.length + errors}" time="${sumBy(cases, 'seconds').toFixed(6)}"`
      const error = `<error message="${attribute(fault ?? '')}" type="error"/>`
      const lines = [
        '<?xml version="1.0" ?>',
        `<testsuites ${counts} ${totals}>`,
        `\t<testsuite ${counts} name="${attribute(name)}" skipped="${count('skipped')}" ${totals}>`,
        ...cases.map(each => this.format(each)),
        ...(errors ? [testcase(path.resolve(file), 'Run the playbook', 0, [error])] : []),
        '\t</testsuite>',
        '</testsuites>\n',
      ]
      return [name, lines.join('\n')]
    })
  }

  private add(task: StartedTask, host: string, given: Verdict, result: Case['result'], diffs: Value[] = []): void {
    const { config, play } = this
    if (/^(setup|gather_facts)$/.test(task.action) && !config.get('callback.junit.include_setup_tasks_in_report'))
      return
    const name = this.nameOf(task)
    const verdict = verdictFor(name, given)
    if (verdict !== 'failed' && !name.startsWith(config.given('callback.junit.test_case_prefix') ?? '')) return
    const seconds = (performance.now() - (this.starts.get(task) ?? performance.now())) / 1000
    this.playbooks.at(-1)?.cases.push({ task, play, host, seconds, verdict, result, diffs })
  }

  private nameOf(task: StartedTask): string {
    return task.name + (this.config.get('callback.junit.hide_task_arguments') ? '' : argumentsText(task))
  }

  private classOf({ location }: StartedTask): string {
    const { config } = this
    const base = config.given('callback.junit.task_relative_path')
    const outside = config.given('callback.junit.replace_out_of_tree_path')
    let name = base && location ? path.relative(base, pathOf(location)) : pathOf(location)
    if (outside !== undefined && name.startsWith('../')) name = outside + path.basename(name)
    return config.get('callback.junit.task_class') ? name.replace(/\.yml:\d+$/, '') : name
  }

  private format({ task, play, host, seconds, verdict, ...rest }: Case): string {
    const result = rest.result()
    result.delete('diff')
    const dump = xml(writeJsonValue(result, { sortKeys: true, indent: '' }))
    const message = toText(result.get('msg') || `rc=${toText(result.get('rc') ?? 0)}`)
    const diffs = xml(formatDiffs(rest.diffs))
    const parts = {
      passed: [`<system-out>${dump}${diffs && `\n${diffs}`}</system-out>`],
      skipped: [`<skipped>${xml(toText(result.get('skip_reason') ?? 'skipped'))}</skipped>`],
      failed: [
        `<failure message="${attribute(message)}" type="failure">${dump}</failure>`,
        ...(diffs ? [`<system-out>${diffs}</system-out>`] : []),
      ],
    }
    return testcase(this.classOf(task), `[${host}] ${play}: ${this.nameOf(task)}`, seconds, parts[verdict])
  }
}

/** Words in a task's name, which Ansible's own tests use, may turn its verdict round. */
function verdictFor(name: string, verdict: Verdict): Verdict {
  if (verdict === 'failed' && name.includes('EXPECTED FAILURE')) return 'passed'
  if (verdict === 'skipped' || !name.includes('TOGGLE RESULT')) return verdict
  return verdict === 'failed' ? 'passed' : 'failed'
}

const testcase = (classname: string, name: string, seconds: number, parts: string[]): string =>
  [
    `\t\t<testcase classname="${attribute(classname)}" name="${attribute(name)}" time="${seconds.toFixed(6)}">`,
    ...parts.map(part => `\t\t\t${part}`),
    '\t\t</testcase>',
  ].join('\n')
