import type { Interceptor } from '../../kube/interceptor.js'
import { EXIT } from '../../playbook/errors.js'
import type { RunOptions } from '../../playbook/run/state.js'
import type { Json } from '../../values/json.js'
import type { Plan } from './format.js'
import { Limit } from './limit.js'
import { Recorder } from './recorder.js'

/** Runs the playbooks once, in a runtime of its own that has this interceptor. `conclude` is called while it is open. */
export type RunUnder = (
  options: RunOptions,
  interceptor: Interceptor,
  conclude?: (status: number) => Promise<void>,
) => Promise<number>

/** Checks the playbooks. There is no plan if the check fails. `flags` must be the same when the plan is applied. */
export async function forecastPlan(
  options: RunOptions,
  run: RunUnder,
  flags: Record<string, Json> = {},
): Promise<{ status: number; plan?: Plan | undefined }> {
  const recorder = new Recorder(flags)
  let plan: Plan | undefined
  const status = await run(
    { ...options, check: true, forecast: true, supervisor: recorder },
    recorder,
    async outcome => {
      if (outcome === EXIT.ok || outcome === EXIT.changed) plan = await recorder.finish()
    },
  )
  return { status, plan }
}

/** Runs the playbooks with the plan as a limit. Throws if it is out of date, or at a write that it does not allow. */
export async function applyPlan(
  plan: Plan,
  options: RunOptions,
  run: RunUnder,
  flags: Record<string, Json> = {},
): Promise<number> {
  const limit = new Limit(plan, flags)
  const signal = AbortSignal.any([options.signal, limit.signal])
  const status = await run({ ...options, signal, supervisor: limit }, limit).catch((error: unknown) => {
    throw limit.refusal ?? error
  })
  if (limit.refusal) throw limit.refusal
  return status
}
