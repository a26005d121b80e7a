import type { ModuleRuntime } from '../../module/runtime.js'
import { Agents } from '../../remote/agents.js'
import { InputError, messageOf } from '../../values/input-error.js'
import { EXIT, FatalError, Problems } from '../errors.js'
import type { Listener } from '../events.js'
import { checkRefusals } from '../inspect/refusals.js'
import { emptyProgress } from '../load/loader.js'
import { loadPlaybook } from '../load/plays.js'
import type { Play } from '../model.js'
import { Sources } from '../sources.js'
import { readVaultSecrets } from '../vault-passwords.js'
import { leaveJobs } from './jobs/job.js'
import { Lasting } from './lasting.js'
import { maskError, maskingEvents } from './masked-events.js'
import { openRun } from './open-run.js'
import { limitedTo } from './play-hosts.js'
import { runPlay, type PlayEnd } from './play.js'
import { writeRetryFile } from './retry-file.js'
import type { HostState, Run, RunOptions } from './state.js'

/** Loads every playbook, then runs them. Gives ansible-playbook's exit status, or throws an InputError. */
export const runPlaybooks = (options: RunOptions, modules: ModuleRuntime, listener: Listener): Promise<number> =>
  withRun(options, modules, listener, loadAndRun)

/** Reads the vault passwords, the inventory and the extra variables for `use`, and masks what it reports or throws. */
export async function withRun<T>(
  options: RunOptions,
  modules: ModuleRuntime,
  listener: Listener,
  use: (run: Run) => T | Promise<T>,
  shared?: Lasting,
): Promise<T> {
  const lasting = shared ?? new Lasting(options.env)
  const { installs, workers, parsed } = lasting
  const agents = new Agents(options.env)
  let sources: Sources | undefined
  try {
    const warn = (message: string): void => listener({ event: 'warning', message })
    const passwords = options.vaultSecrets ?? (await readVaultSecrets(options.vaultIds, { ...options, warn }))
    sources = new Sources(passwords, modules.secrets, parsed)
    for (const each of [options.login.password, options.login.becomePassword]) if (each) modules.secrets.add(each)
    // An ad-hoc task is run to see its result, so that is shown as with -v.
    const emit = maskingEvents(listener, modules.secrets, sources, options.playbooks.length ? options.verbosity : 1)
    return await use(await openRun({ options, sources, modules, installs, workers, agents, emit }))
  } catch (error) {
    if (sources) maskError(error, modules.secrets, sources)
    throw options.signal.aborted ? new FatalError(messageOf(options.signal.reason), undefined, EXIT.interrupted) : error
  } finally {
    await Promise.all([shared ? undefined : lasting.close(), agents.close()])
  }
}

async function loadAndRun(run: Run): Promise<number> {
  const { options } = run
  if (run.inventory.hosts.size && limitedTo(run)?.length === 0)
    throw new InputError(`--limit ${options.limit} leaves no hosts to target. --list-hosts shows those of each play.`)
  options.supervisor?.begin(run)
  const problems = new Problems()
  const playbooks: [string, Play[]][] = []
  for (const file of options.playbooks)
    playbooks.push([
      file,
      (await problems.collect(() => loadPlaybook(file, { run, problems, ...emptyProgress() }))) ?? [],
    ])
  if (options.inspect.length) return (await import('../inspect/inspect.js')).inspect(run, playbooks, problems)
  return runLoaded(
    run,
    playbooks.map(([, plays]) => plays),
    problems,
  )
}

export async function runLoaded(run: Run, playbooks: Play[][], problems: Problems): Promise<number> {
  await checkRefusals(run, playbooks.flat(), problems)
  problems.raise()
  await run.options.supervisor?.ready
  return runAll(run, playbooks)
}

const statusOfHosts = (hosts: HostState[]): number =>
  hosts.some(host => host.isUnreachable) ? EXIT.unreachable : hosts.some(host => host.failed) ? EXIT.failed : EXIT.ok

async function runAll(run: Run, playbooks: Play[][]): Promise<number> {
  const { signal, detailedExitcode } = run.options
  const stopIfInterrupted = (error: unknown): PlayEnd => {
    if (!signal.aborted) throw error
    return 'stopped'
  }
  let status: number = EXIT.ok
  try {
    for (const [index, plays] of playbooks.entries()) {
      let end: PlayEnd = 'done'
      for (const play of plays) if (end === 'done') end = await runPlay(run, play).catch(stopIfInterrupted)
      status = end === 'aborted' ? EXIT.failed : statusOfHosts([...run.hosts.values()])
      writeRetryFile(run, run.options.playbooks[index])
      if (status || signal.aborted) break
    }
  } finally {
    await leaveJobs(run)
  }

  const leftovers = await run.options.app?.finish(run, playbooks.flat(), status)
  const counted = [...run.hosts.values()].filter(host => Object.values(host.tally).some(Boolean))
  const stats = run.options.settings.config.get('SHOW_CUSTOM_STATS') ? run.stats : undefined
  run.emit({
    event: 'recap',
    hosts: new Map(counted.map(host => [host.name, host.tally])),
    forecasts: run.forecasts,
    stats,
    leftovers,
  })
  if (signal.aborted) return EXIT.interrupted
  if (status) return status
  if (leftovers?.objects.some(each => each.status === 'failed')) return EXIT.failed
  if (run.startAtTask !== undefined)
    throw new InputError(`No task is named '${run.startAtTask}'. --start-at-task cannot see inside dynamic includes.`)
  const hasLeftovers = leftovers?.objects.some(each => each.status !== 'kept')
  return detailedExitcode && (run.hasDrift || hasLeftovers || counted.some(host => host.tally.changed))
    ? EXIT.changed
    : EXIT.ok
}
