import type { ModuleRuntime } from '../../module/runtime.js'
import { EXIT } from '../errors.js'
import type { Listener } from '../events.js'
import { loadExtraVars } from '../load/extra-vars.js'
import { loadPlaybook } from '../load/plays.js'
import { Plugins } from '../plugins/plugins.js'
import { Sources } from '../sources.js'
import { runPlay } from './play.js'
import type { Run, RunOptions } from './state.js'

/** Loads every playbook, then runs them. Gives ansible-playbook's exit status, or throws a FatalError that has it. */
export async function runPlaybooks(options: RunOptions, modules: ModuleRuntime, emit: Listener): Promise<number> {
  const sources = new Sources()
  const extraVars = loadExtraVars(options.extraVars, sources)
  const plays = options.playbooks.flatMap(file => loadPlaybook(file, { sources, registry: modules.registry }))
  const run: Run = {
    options,
    sources,
    modules,
    plugins: new Plugins(options.env),
    extraVars,
    hosts: new Map(),
    forecasts: new Map(),
    emit,
  }
  const hasFailed = (): boolean => [...run.hosts.values()].some(host => host.failed)

  for (const play of plays) if (!hasFailed() && !options.signal.aborted) await runPlay(run, play)
  emit({
    event: 'recap',
    hosts: new Map(Array.from(run.hosts, ([name, host]) => [name, host.tally])),
    forecasts: run.forecasts,
  })
  return options.signal.aborted ? EXIT.interrupted : hasFailed() ? EXIT.failed : EXIT.ok
}
