import { ModuleFailure } from '../../../module/failure.js'
import type { BlueprintPlan } from '../plan/blueprint-plan.js'
import type { Instance } from '../plan/instances.js'
import type { InstanceRecord, Resource } from '../state/format.js'
import { claimsOf, refuseChangedKinds, refuseDuplicates, type Claim } from './claims.js'
import type { Deployment } from './deployment.js'
import { install } from './install.js'
import { observe, removeResources, sparing } from './resources.js'
import { reversed, schedule } from './schedule.js'
import { pendingUnlinks, requireScripts, scriptsOf, undo, uninstall } from './uninstall.js'

/** How far a run got. */
export interface Progress {
  /** In the order of their removal, and as they were before it. */
  leaving: Map<string, InstanceRecord>
  finished: Set<string>
  failures: Map<string, unknown>
}

/** Uninstalls what has left the blueprint, installs the rest, and then deletes what was renamed. */
export async function runWorkflow(plan: BlueprintPlan, deployment: Deployment): Promise<Progress> {
  const { state, request, ctx } = deployment
  const all = [...plan.order.keys()]
  const staying = new Map(request.isUninstall ? [] : all.map(instance => [instance.id, instance]))

  refuseChangedKinds(deployment)
  for (const { id } of all) deployment.partial.add(id)
  const claims = request.isUninstall && state.stored ? [] : await claimsOf(all, deployment)
  deployment.partial.clear()
  if (!request.isUninstall) refuseDuplicates(claims)

  const records = request.isUninstall && !state.stored ? recordsFromNames(all, claims, deployment) : state.records
  const order = reversed(new Map([...records].flatMap(([id, { after }]) => (staying.has(id) ? [] : [[id, after]]))))
  const leaving = new Map(Array.from(order.keys(), id => [id, records.get(id) as InstanceRecord]))
  const progress: Progress = { leaving, finished: new Set(), failures: new Map() }

  const phase = async (needs: Map<string, string[]>, work: (id: string) => Promise<unknown>): Promise<void> => {
    if (progress.failures.size) return
    const noting = async (id: string): Promise<void> => {
      try {
        await work(id)
      } catch (error) {
        if (error instanceof ModuleFailure) deployment.note(id, error.details)
        throw error
      }
    }
    progress.failures = await schedule(needs, noting, ctx.signal)
    ctx.signal.throwIfAborted()
  }
  const inAnyOrder = (ids: Iterable<string>): Map<string, string[]> => new Map(Array.from(ids, id => [id, []]))
  const recordOf = (id: string): InstanceRecord => records.get(id) as InstanceRecord

  const unlinks = new Map(Array.from(staying, ([id, instance]) => [id, pendingUnlinks(instance, records.get(id))]))
  for (const [id, record] of records === state.records ? leaving : []) refresh(id, record, deployment)
  progress.leaving = structuredClone(leaving)
  const scripts = [...unlinks, ...Array.from(leaving, ([id, record]) => [id, scriptsOf(record)] as const)]
  for (const [id, calls] of scripts) requireScripts(id, calls, deployment)
  if (scripts.some(([, calls]) => calls.length)) {
    for (const [id, instance] of staying) if (records.has(id)) recordOf(id).login = deployment.loginOf(instance)
    await phase(inAnyOrder(records.keys()), id => observe(id, recordOf(id), deployment))
  }
  await phase(inAnyOrder(unlinks.keys()), async id => {
    for (const call of unlinks.get(id) ?? []) await undo(id, recordOf(id), call, deployment)
  })

  const external = resourcesOf(records).filter(({ status }) => status === 'external')
  const isSpared = sparing([...external, ...(request.isUninstall ? [] : claims)])
  await phase(order, async id => {
    await uninstall(id, recordOf(id), isSpared, deployment)
    progress.finished.add(id)
  })
  if (request.isUninstall) return progress

  deployment.observed.clear()
  const needs = new Map(Array.from(plan.order, ([{ id }, before]) => [id, before.map(each => each.id)]))
  const stale = new Map<string, Resource[]>()
  await phase(needs, async id => {
    stale.set(id, await install(staying.get(id) as Instance, deployment))
    progress.finished.add(id)
  })

  const dropped = new Set([...stale.values()].flat())
  const isCurrent = sparing(
    resourcesOf(records).filter(({ resource, status }) => status === 'external' || !dropped.has(resource)),
  )
  await phase(reversed(needs), id => removeResources(id, recordOf(id), stale.get(id) ?? [], isCurrent, deployment))
  return progress
}

const resourcesOf = (records: Map<string, InstanceRecord>): (Resource & { driver?: string; resource: Resource })[] =>
  [...records.values()].flatMap(({ driver, resources }) =>
    resources.map(resource => ({ ...resource, driver, resource })),
  )

/** Updates a leaving instance's record from its node, above all if the node has become external. */
function refresh(id: string, record: InstanceRecord, deployment: Deployment): void {
  const instance = deployment.instances.get(id)
  if (!instance) return
  deployment.describe(instance, record)
  if (deployment.propertiesOf(id).use_external_resource === true)
    for (const resource of record.resources) resource.status = 'external'
}

/** With no state file, an uninstall goes by the blueprint's names. Nothing says that a script ever ran, so none is undone. */
function recordsFromNames(instances: Instance[], claims: Claim[], deployment: Deployment): Map<string, InstanceRecord> {
  return new Map(
    instances.map(instance => {
      const record = deployment.describe(instance, undefined)
      record.teardown = record.teardown.filter(step => step === 'remove')
      record.resources = claims
        .filter(claim => claim.instance === instance)
        .map(({ where, subject: { properties } }) => ({
          where,
          status: properties.use_external_resource || properties.use_if_exists === false ? 'external' : 'owned',
        }))
      return [instance.id, record]
    }),
  )
}
