import { InputError, messageOf } from '../values/input-error.js'
import type { JsonObject } from '../values/json.js'
import type { Compute } from './compute.js'
import type { DesiredState, ComputeStep } from './desired-state.js'
import { hasStatus } from './errors.js'
import { describe, linkTo, pathOf, type Target } from './links.js'

const ATTEMPTS = 5

/** How far a task got. After a failure, `after` is the last that was seen. */
export interface Outcome {
  before?: JsonObject
  after?: JsonObject
  failure?: string
}

/** Creates or updates a resource. If another writer gets in between, it reads and plans again. */
export async function ensurePresent(compute: Compute, target: Target, desired: DesiredState): Promise<Outcome> {
  const outcome: Outcome = {}
  let hasWritten = false
  const written = async (): Promise<JsonObject> => {
    hasWritten = true
    outcome.after ??= { name: target.name }
    const resource = await compute.get(target)
    if (!resource) throw new InputError('It was deleted by someone else meanwhile. Run again.')
    return (outcome.after = resource)
  }

  for (let attempt = 1; ; attempt++) {
    let doing = 'read'
    try {
      const live = await compute.getWhenStable(target, desired.isStable ?? (() => true))
      outcome.after = live
      if (!hasWritten) outcome.before = live
      doing = live ? 'update' : 'create'
      const related = live && (await desired.readRelated?.(live, compute))
      const steps = live ? desired.update(live, related ?? new Map()) : await create(compute, target, desired)
      await takeSteps(compute, target, steps, live ?? (await written()), written)
      return outcome
    } catch (error) {
      if (attempt < ATTEMPTS && hasStatus(error, doing === 'create' ? 409 : 412)) continue
      return { ...outcome, failure: `Cannot ${doing} ${describe(target)}: ${messageOf(error)}` }
    }
  }
}

export async function ensureAbsent(compute: Compute, target: Target): Promise<Outcome> {
  let before: JsonObject | undefined
  try {
    before = await compute.get(target)
    if (before?.deletionProtection) throw new InputError('It is protected. Set deletion_protection: false first.')
    if (before) await compute.change(target, { method: 'DELETE', outcome: undefined })
    return { before }
  } catch (error) {
    if (hasStatus(error, 404)) return {}
    return { before, after: before, failure: `Cannot delete ${describe(target)}: ${messageOf(error)}` }
  }
}

async function create(compute: Compute, target: Target, desired: DesiredState): Promise<ComputeStep[]> {
  const { body, outcome, needs, afterwards = [] } = desired.create()
  const identity = { kind: `compute#${target.collection.slice(0, -1)}`, name: target.name }
  await compute.insert(target, {
    body: { name: target.name, ...body },
    outcome: { ...identity, ...outcome, selfLink: linkTo(pathOf(target)) },
    needs,
  })
  return afterwards
}

async function takeSteps(
  compute: Compute,
  target: Target,
  steps: ComputeStep[],
  start: JsonObject,
  written: () => Promise<JsonObject>,
): Promise<void> {
  let current = start
  const take = async (step: ComputeStep): Promise<void> => {
    await compute.change(target, { ...step, body: step.body?.(current), outcome: step.outcome(current) })
    current = await written()
  }
  const restore = async ([first, ...others]: ComputeStep[], cause: unknown): Promise<never> => {
    if (first)
      await take(first).catch((second: unknown) => {
        if (others.length) return restore(others, cause)
        throw new InputError(`${messageOf(cause)} Then putting back what it had failed too: ${messageOf(second)}`)
      })
    throw cause
  }
  const undoing: ComputeStep[] = []
  try {
    for (const step of steps) {
      await take(step).catch((error: unknown) => restore(step.restore ?? [], error))
      // If the steps include this undo themselves, it is no longer needed after a failure.
      if (undoing.includes(step)) undoing.splice(undoing.indexOf(step), 1)
      if (step.undo) undoing.unshift(step.undo)
    }
  } catch (error) {
    for (const step of undoing)
      await take(step).catch((second: unknown) => {
        throw new InputError(`${messageOf(error)} Then ${step.verb} failed too: ${messageOf(second)}`)
      })
    throw error
  }
}
