import { withRuntime } from '../../api/runtime.js'
import { combineInterceptors } from '../../kube/combine-interceptors.js'
import type { Interceptor } from '../../kube/interceptor.js'
import type { ModuleRuntime } from '../../module/runtime.js'
import type { App } from '../../plan/app/app.js'
import type { Listener } from '../../playbook/events.js'
import { runPlaybooks } from '../../playbook/run/playbook.js'
import type { RunOptions } from '../../playbook/run/state.js'
import type { PlayFlags } from '../flags/ansible-flags.js'

/** What records a plan, or holds a run to one. */
export interface PlanHooks {
  interceptor: Interceptor
  /** Is called while the runtime is open. `run` runs the playbooks, pruning included, and gives the exit status. */
  around?(modules: ModuleRuntime, run: () => Promise<number>): Promise<number>
}

/** One run of the playbooks, in a runtime of its own. */
export async function runOnce(
  flags: PlayFlags,
  options: RunOptions,
  listener: Listener,
  plan?: PlanHooks,
): Promise<number> {
  const app = await appFor(flags, options, listener)
  return withRuntime(
    modules => {
      const run = (): Promise<number> =>
        app
          ? app.around(modules, () => runPlaybooks({ ...options, app }, modules, listener))
          : runPlaybooks(options, modules, listener)
      return plan?.around ? plan.around(modules, run) : run()
    },
    { interceptor: combineInterceptors(plan?.interceptor, app) },
  )
}

async function appFor(
  { app, adopt, prune }: PlayFlags,
  { check }: RunOptions,
  listener: Listener,
): Promise<App | undefined> {
  if (app === undefined) return undefined
  const [{ App }, { appOptionsOf }] = await Promise.all([
    import('../../plan/app/app.js'),
    import('../../plan/app/options.js'),
  ])
  return new App({ ...appOptionsOf(app, adopt, prune), isChecked: check, listener })
}
