import type { RunUnder } from '../../plan/saved/run.js'
import type { Listener } from '../../playbook/events.js'
import type { RunOptions } from '../../playbook/run/state.js'
import type { PlayFlags } from '../flags/ansible-flags.js'
import { runOnce } from './run-once.js'

/** Runs the playbooks: to save a plan, under one, or with none. Gives the exit status. */
export async function playWith(flags: PlayFlags, options: RunOptions, listener: Listener): Promise<number> {
  const file = flags['save-plan'] ?? flags.plan
  const bound = { '--app': flags.app ?? null, '--adopt': flags.adopt ?? false, '--prune': flags.prune ?? null }
  const runWith =
    (to: Listener): RunUnder =>
    (own, interceptor, conclude) =>
      runOnce(flags, own, to, {
        interceptor,
        async around(_modules, play) {
          const status = await play()
          await conclude?.(status)
          return status
        },
      })
  if (flags.confirm) return (await import('./confirm.js')).confirmAndApply(options, listener, runWith, bound)
  if (file === undefined) return runOnce(flags, options, listener)
  const [{ applyPlan, forecastPlan }, { readPlan, writePlan }] = await Promise.all([
    import('../../plan/saved/run.js'),
    import('../../plan/saved/file.js'),
  ])
  const run = runWith(listener)
  if (flags['save-plan'] === undefined) return applyPlan(readPlan(file), options, run, bound)
  const { status, plan } = await forecastPlan(options, run, bound)
  if (plan) writePlan(file, plan)
  return status
}
