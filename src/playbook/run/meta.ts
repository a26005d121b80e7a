import { dictOf, type Dict } from '../../values/value.js'
import { checkMeta } from '../actions/meta.js'
import { runError } from '../errors.js'
import type { StartedTask } from '../events.js'
import { loadInventory } from '../inventory/load.js'
import { settersOf, type Task } from '../model.js'
import { prepareVariables } from '../variables/precedence.js'
import { clearHostErrors } from './failures.js'
import { unmetCondition } from './keywords.js'
import { matchedHosts } from './play-hosts.js'
import { findTarget } from './remote/target.js'
import { stateOf, type HostState, type PlayRun } from './state.js'
import { templarFor } from './task/lookup-context.js'

/** These ask each host's own `when`; the rest go by the first host's. */
const FOR_EACH_HOST = ['flush_handlers', 'end_host', 'end_role']
const UNCONDITIONAL = ['noop', 'refresh_inventory', 'reset_connection']

/** Carries out a `meta` task, which counts for nothing in the recap. Gives the hosts whose handlers are to run now. */
export async function runMeta(
  task: Task,
  started: StartedTask,
  hosts: HostState[],
  playRun: PlayRun,
): Promise<HostState[]> {
  const { run } = playRun
  const verb = checkMeta(task)
  if (started.isHandler && (verb === 'flush_handlers' || verb === 'end_role'))
    throw runError(`${verb} cannot be used as a handler. Make it a task.`, task.location)
  if (UNCONDITIONAL.includes(verb)) {
    if (settersOf(task, 'when').length)
      run.emit({ event: 'warning', message: `${verb} does not support 'when', and runs whatever it says.` })
    if (verb === 'refresh_inventory') await refreshInventory(playRun)
    if (verb === 'reset_connection') await Promise.all(hosts.map(host => resetConnection(task, host, playRun)))
    return []
  }
  const chosen: HostState[] = []
  for (const host of FOR_EACH_HOST.includes(verb) ? hosts : hosts.slice(0, 1)) {
    if ((await unmetCondition(task, templarFor(playRun, task, host))) === undefined) chosen.push(host)
    else {
      const quiet = { isOutput: false, isLoop: false, ignored: false, rescued: false, seconds: 0, diffs: [] }
      const result = (): Dict => dictOf({ msg: verb })
      run.emit({ ...quiet, event: 'result', task: started, host: host.name, status: 'skipped', result })
    }
  }
  if (chosen.length === 0 || verb === 'flush_handlers') return chosen

  if (verb.startsWith('end_')) run.options.app?.endedEarly(verb)
  if (verb === 'end_play') playRun.isLastBatch = true
  if (verb === 'end_play' || verb === 'end_batch') playRun.batch.forEach(host => playRun.ended.add(host))
  if (verb === 'end_host') chosen.forEach(host => playRun.ended.add(host))
  if (verb === 'end_role') chosen.forEach(host => task.role && host.roles.left.add(task.role))
  if (verb === 'clear_facts') playRun.batch.forEach(host => host.facts.clear())
  if (verb === 'clear_host_errors') clearHostErrors(playRun)
  return []
}

async function resetConnection(task: Task, host: HostState, playRun: PlayRun): Promise<void> {
  const { run } = playRun
  // A host whose variables are faulty has no connection.
  const target = await findTarget(task, host.name, templarFor(playRun, task, host), run).catch(() => undefined)
  if (target?.connection.kind === 'plugin')
    return (await import('./remote/plugins.js')).resetByPlugins(
      target.connection,
      templarFor(playRun, task, host),
      playRun,
    )
  await run.agents.reset(target ?? { host: host.name, connection: { kind: 'local' } })
}

async function refreshInventory(playRun: PlayRun): Promise<void> {
  const { run, play, batch, ended } = playRun
  Object.assign(run, await loadInventory(run, false))
  for (const edit of run.inventoryEdits) edit(run.inventory)
  for (const host of run.hosts.values()) {
    // `localhost` may now stand for a listed 127.0.0.1, which must not rename it in the recap.
    const entry = run.inventory.find(host.name)
    if (entry?.name === host.name) host.entry = entry
  }
  // New hosts are listed among the play's and run nothing. Those that are gone run no more.
  playRun.hosts = (await matchedHosts(run, play, templarFor(playRun, play))).map(entry => stateOf(run, entry))
  await prepareVariables(playRun, play, batch)
  const remaining = new Set(playRun.hosts)
  for (const host of batch) if (!remaining.has(host)) ended.add(host)
}
