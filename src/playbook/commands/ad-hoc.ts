import path from 'node:path'
import type { ModuleRuntime } from '../../module/runtime.js'
import { InputError } from '../../values/input-error.js'
import { dictOf, type Dict } from '../../values/value.js'
import { isJson } from '../../yaml/json-stream.js'
import { EXIT, FatalError, Problems } from '../errors.js'
import type { Listener } from '../events.js'
import { matchHosts, reportMismatch } from '../inventory/patterns.js'
import { shardMatcher } from '../inventory/shard.js'
import { emptyProgress } from '../load/loader.js'
import { loadPlays } from '../load/plays.js'
import { limitedTo } from '../run/play-hosts.js'
import { runLoaded, withRun } from '../run/playbook.js'
import type { Run, RunOptions } from '../run/state.js'
import { openPlaybookDir } from './playbook-dir.js'

export interface AdHocTask {
  pattern: string
  module: string
  /** `k=v` pairs, a command line or a JSON object. */
  args: string
  /** Stands for the playbook's folder. */
  folder: string | undefined
  timeout: number | undefined
  async: number | undefined
  poll: number | undefined
}

/** Runs one task as a play of its own. Gives the exit status of `ansible`. */
export const runAdHocTask = (
  task: AdHocTask,
  options: RunOptions,
  modules: ModuleRuntime,
  listener: Listener,
): Promise<number> =>
  withRun({ ...options, playbookFolder: task.folder }, modules, listener, async run => {
    const pattern = run.sources.author(task.pattern)
    // Only the play can render a template.
    const hosts = typeof pattern === 'string' || options.inspect.length ? hostNames(run, task.pattern) : []
    if (options.inspect.length) {
      run.emit({ event: 'listing', lines: [`  hosts (${hosts.length}):`, ...hosts.map(name => `    ${name}`)] })
      return EXIT.ok
    }
    const play = dictOf({ name: 'Ansible Ad-Hoc', hosts: pattern, gather_facts: false, tasks: [taskOf(task, run)] })
    const problems = new Problems()
    const file = path.join(openPlaybookDir(run), '__adhoc_playbook__')
    const plays = await loadPlays([play], file, { run, problems, ...emptyProgress() })
    return runLoaded(run, [plays], problems).catch((error: unknown) => {
      // Ansible learns of an unknown module only as the task fails. To a script, its 4 would mean an unreachable host.
      const isUnreadable = error instanceof FatalError && error.status === EXIT.unreadable
      throw isUnreadable ? Object.assign(error, { status: EXIT.failed }) : error
    })
  })

function hostNames(run: Run, pattern: string): string[] {
  const { inventory, options } = run
  const warn = (message: string): void => run.emit({ event: 'warning', message })
  const matched = matchHosts(inventory, [pattern], reportMismatch(run))
  const allowed = new Set(limitedTo(run) ?? matched)
  const hosts = matched.filter(host => allowed.has(host)).map(host => host.name)
  if (!hosts.length && options.limit && inventory.hosts.size)
    throw new InputError(`--limit ${options.limit} leaves no hosts to target among ${pattern}.`)
  if (!hosts.length) warn('No hosts matched, nothing to do')
  const isOurs = shardMatcher(options.shard)
  return hosts.filter(name => isOurs(name) || !inventory.hosts.has(name))
}

function taskOf({ module, args, timeout, async, poll }: AdHocTask, { sources }: Run): Dict {
  const isObject = args.startsWith('{') && isJson(args)
  return dictOf({
    action: sources.author(isObject ? module : `${module} ${args}`),
    args: isObject ? sources.parseYaml(args, '--args') : undefined,
    timeout,
    async,
    poll,
  })
}
