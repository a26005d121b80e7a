import { withRuntime } from '../api/runtime.js'
import { ask } from '../machine/prompt.js'
import { EXIT } from '../playbook/errors.js'
import type { Listener } from '../playbook/events.js'
import { completeOptions } from '../playbook/options.js'
import { runPlaybooks } from '../playbook/run/playbook.js'
import type { RunOptions } from '../playbook/run/state.js'
import { jsonReport } from '../report/json-lines.js'
import { JunitReport } from '../report/junit.js'
import { painter } from '../report/paint.js'
import { withProgress } from '../report/progress.js'
import { hiddenBy, textReport, type TextOptions } from '../report/text.js'
import { messageOf } from '../values/input-error.js'
import { stringifyJson } from '../values/json.js'
import { BufferedOutput } from './buffered-output.js'
import type { PlayFlags } from './play-flags.js'
import { openReport } from './reports.js'
import { interruption } from './terminal.js'

export async function play(flags: PlayFlags): Promise<void> {
  const output = new BufferedOutput(process.stdout, process.stderr)
  // A crash or a second Ctrl-C exits before the buffer is flushed.
  process.on('exit', () => output.flush())
  const junit = new JunitReport()
  // Opened first, so that a wrong path is known before anything changes.
  const junitFile = flags.junit === undefined ? undefined : openReport(flags.junit, 'w')
  try {
    const options = optionsFrom(flags)
    const listeners = [...reportsFor(flags, options, output), ...(junitFile ? [junit.listen] : [])]
    process.exitCode = await withRuntime(modules =>
      runPlaybooks(options, modules, event => listeners.forEach(each => each(event))),
    )
  } catch (error) {
    junit.addFault(messageOf(error))
    if (flags.output === 'json') output.out(`${stringifyJson({ event: 'error', message: messageOf(error) })}\n`)
    throw error
  } finally {
    output.flush()
    junitFile?.(junit.toString())
  }
}

function optionsFrom(flags: PlayFlags): RunOptions {
  const inspections = {
    syntax: flags['syntax-check'],
    hosts: flags['list-hosts'],
    tasks: flags['list-tasks'],
    tags: flags['list-tags'],
  }
  return completeOptions({
    ...flags,
    forks: flags.forks === undefined ? undefined : Number(flags.forks),
    vaultIds: [
      ...(flags['vault-id'] ?? []),
      ...(flags['vault-password-file'] ?? []),
      ...(flags['ask-vault-password'] ? ['prompt'] : []),
    ],
    legacy: flags['legacy-templating'],
    verbosity: flags.verbose,
    inspect: (['syntax', 'hosts', 'tasks', 'tags'] as const).filter(name => inspections[name]),
    signal: interruption(EXIT.interrupted),
    ask,
  })
}

function reportsFor(
  flags: PlayFlags,
  { settings, verbosity, env }: RunOptions,
  { out, err }: BufferedOutput,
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
  const shown = flags.output === 'json' ? jsonReport(out) : withProgress(textReport(text), stderr)
  if (!settings.logPath) return [shown]
  const append = openReport(settings.logPath, 'a')
  const log = (lines: string): void => append(`${new Date().toISOString()} p=${process.pid} | ${lines.trimStart()}`)
  return [shown, textReport({ ...text, out: log, err: log, paint: painter({}, {}) })]
}
