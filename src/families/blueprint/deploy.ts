import type { ModuleContext, ModuleResult } from '../../module/define.js'
import { messageOf } from '../../values/input-error.js'
import { objectAt, toJson, type JsonObject } from '../../values/json.js'
import { readBlueprint, type Blueprint } from './parse/blueprint.js'
import { planOf, type BlueprintPlan, type Request } from './plan/blueprint-plan.js'
import { populate, type Instance } from './plan/instances.js'
import { errorAt } from './run/claims.js'
import { Deployment } from './run/deployment.js'
import { reversed } from './run/schedule.js'
import { runWorkflow } from './run/workflow.js'
import { StateEncryption } from './state/encryption.js'
import type { InstanceRecord } from './state/format.js'
import { withLock } from './state/lock.js'
import { SecretReferences } from './state/secret-references.js'
import { State } from './state/state.js'

export interface DeployOptions extends Request {
  src: string
  stateFile: string
  lockSeconds: number
  isPlanOnly: boolean
}

/** Parses, plans and runs a blueprint. */
export async function deploy(options: DeployOptions, ctx: ModuleContext): Promise<ModuleResult> {
  const references = new SecretReferences(options.secrets)
  for (const text of references.forms) ctx.markSecret(text)
  const encryption = new StateEncryption(objectAt(toJson(options.inputs)), ctx.vault)
  const blueprint = readBlueprint(options.src, ctx.files)

  const prepare = (): [BlueprintPlan, Deployment] => {
    const state = new State(options.stateFile, options.name, references, encryption, ctx)
    const missingSecrets = (staying: Set<string>): string[] => (options.isPlanOnly ? [] : state.missingSecrets(staying))
    const plan = planOf(blueprint, options, ctx.files, missingSecrets)
    return [plan, new Deployment(blueprint, options, state, ctx)]
  }
  // A faulty blueprint should leave no folder behind, nor wait for a lock first.
  const prepared = prepare()
  if (options.isPlanOnly) return planned(blueprint, ...prepared)
  if (ctx.checkMode) return run(blueprint, ...prepared)
  return withLock(options.stateFile, options.lockSeconds, ctx, () => run(blueprint, ...prepare()))
}

function planned(blueprint: Blueprint, plan: BlueprintPlan, deployment: Deployment): ModuleResult {
  const known = deployment.state.stored?.instances ?? {}
  const instances = [...plan.order.keys()]
  for (const { id } of instances) deployment.partial.add(id)
  const gone = Object.entries(known).filter(([id]) => !deployment.partial.has(id))
  const removals = [...reversed(new Map(gone.map(([id, { after }]) => [id, after]))).keys()]
  const actionOn = (instance: Instance): string =>
    isExternal(instance, deployment) ? 'external' : Object.hasOwn(known, instance.id) ? 'keep' : 'create'
  return {
    changed: false,
    plan: [
      ...removals.map(id => removalOf(id, known[id] as InstanceRecord)),
      ...instances.map(instance => entryOf(instance, actionOn(instance))),
    ],
    outputs: outputsOf(blueprint, plan, deployment),
  }
}

async function run(blueprint: Blueprint, plan: BlueprintPlan, deployment: Deployment): Promise<ModuleResult> {
  const { state, request, ctx, changed } = deployment
  const staying = request.isUninstall ? [] : [...plan.order.keys()]
  await state.open(new Set(staying.map(({ id }) => id)))
  for (const instance of [...formerInstances(plan, deployment), ...(state.stored ? staying : plan.order.keys())])
    deployment.instances.set(instance.id, instance)
  const known = new Set([...state.records].flatMap(([id, record]) => (isCreated(record) ? id : [])))

  for (const instance of staying) warnOfAgent(instance, deployment)

  const { leaving, finished, failures } = await runWorkflow(plan, deployment)
  if (request.isUninstall && !state.stored && changed.size)
    ctx.warn(`There is no ${state.file}, so resources were found by the blueprint's names, and no script was run.`)
  for (const { id } of staying)
    if (finished.has(id) && !known.has(id) && !state.records.get(id)?.driver) changed.add(id)

  const unfinished = (id: string): string | undefined =>
    failures.has(id) ? 'failed' : finished.has(id) ? undefined : 'blocked'
  const actionOn = (instance: Instance): string => {
    if (isExternal(instance, deployment)) return 'external'
    return changed.has(instance.id) ? (known.has(instance.id) ? 'update' : 'create') : 'keep'
  }
  const entries = [
    ...Array.from(leaving, ([id, record]) => {
      const entry = removalOf(id, record)
      const isGone = !state.stored && !changed.has(id) && entry.action === 'delete'
      return { ...entry, instance: id, action: unfinished(id) ?? (isGone ? 'none' : entry.action) }
    }),
    ...staying.map(instance => entryOf(instance, unfinished(instance.id) ?? actionOn(instance))),
  ]
  const diff = entries.flatMap(({ instance }) => deployment.diffs.get(instance) ?? [])
  const result = {
    changed: changed.size > 0,
    plan: entries,
    diff: diff.length ? diff : undefined,
    state_file: state.file,
  }
  if (failures.size === 0)
    return { ...result, outputs: request.isUninstall ? {} : outputsOf(blueprint, plan, deployment) }
  const reasons = Array.from(failures, ([id, error]) => messageOf(errorAt(id, deployment.instances.get(id), error)))
  return { ...result, failed: true, msg: reasons.join('\n') }
}

/** The recorded instances whose nodes are still in the blueprint, multiplied as they were then. */
function formerInstances({ scaling }: BlueprintPlan, { state, request }: Deployment): Instance[] {
  const counts = new Map<string, number>()
  for (const { copies } of state.records.values())
    for (const [group, copy] of Object.entries(copies)) counts.set(group, Math.max(counts.get(group) ?? 0, copy + 1))
  const population = populate(request.name, { ...scaling, counts: new Map([...scaling.counts, ...counts]) })
  return [...population.values()].flat().filter(({ id }) => state.records.has(id))
}

function warnOfAgent(instance: Instance, { evaluator, ctx }: Deployment): void {
  const method = evaluator.property(instance, ['agent_config', 'install_method']) ?? 'none'
  if (method !== 'none')
    ctx.warn(`The agent_config of '${instance.node.name}' has no effect: trueup installs no agent.`)
}

const isCreated = ({ driver, resources }: InstanceRecord): boolean =>
  !driver || resources.some(({ status }) => status !== 'pending')

const isExternal = (instance: Instance, { evaluator }: Deployment): boolean =>
  evaluator.property(instance, ['use_external_resource']) === true

const entryOf = ({ id, node }: Instance, action: string): JsonObject & { instance: string } => ({
  node: node.name,
  instance: id,
  type: node.type.name,
  action,
})

function removalOf(id: string, { node, type, resources }: InstanceRecord): JsonObject {
  const isBorrowed = resources.length > 0 && resources.every(({ status }) => status === 'external')
  return { node, instance: id, type, action: isBorrowed ? 'external' : 'delete' }
}

const outputsOf = ({ outputs }: Blueprint, { population }: BlueprintPlan, { evaluator }: Deployment): JsonObject =>
  Object.fromEntries(Array.from(outputs, ([name, yaml]) => [name, toJson(evaluator.evaluate(yaml, { population }))]))
