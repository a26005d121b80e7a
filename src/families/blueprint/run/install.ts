import { createHash } from 'node:crypto'
import path from 'node:path'
import isEmpty from 'lodash/isEmpty.js'
import pickBy from 'lodash/pickBy.js'
import { canonicalJson, dig, type Json, type JsonObject } from '../../../values/json.js'
import type { Instance } from '../plan/instances.js'
import { installSteps, type LifecycleStep } from '../plan/lifecycle-steps.js'
import { isScript, type ScriptCall } from '../plan/scripts.js'
import type { InstanceRecord, Resource } from '../state/format.js'
import type { Deployment } from './deployment.js'
import { writeResources } from './resources.js'
import { runScript, scriptContent } from './script.js'

/** Takes one instance through its install. Gives the resources that it has but no longer names. */
export async function install(instance: Instance, deployment: Deployment): Promise<Resource[]> {
  const { id } = instance
  const { state, observed } = deployment
  const steps = installSteps(instance)
  const record = deployment.describe(instance, state.records.get(id))
  record.scripts = pickBy(record.scripts, (_, key) => steps.some(step => step.key === key))
  state.records.set(id, record)

  let stale: Resource[] = []
  const seenBy = new Map<LifecycleStep, JsonObject>()
  try {
    for (const step of steps) {
      if (isScript(step)) {
        seenBy.set(step, observed.get(id) ?? {})
        await runIfDue(id, record, deployment.callOf(step), deployment)
      } else stale = await writeResources(instance, record, deployment)
    }
  } finally {
    if (deployment.changed.has(id) && !deployment.ctx.checkMode) await refreshDigests(id, record, seenBy, deployment)
    deployment.describe(instance, record)
    await state.save()
  }
  return stale
}

async function runIfDue(id: string, record: InstanceRecord, call: ScriptCall, deployment: Deployment): Promise<void> {
  const earlier = record.scripts[call.key]
  if (earlier && earlier.digest === (await digestOf(id, call, earlier.reads, deployment))) return
  delete record.scripts[call.key]
  const reads = await runScript(id, call, deployment)
  if (deployment.ctx.checkMode) return
  record.scripts[call.key] = { digest: await digestOf(id, call, reads, deployment), reads }
  await deployment.state.save()
}

/** An input may be an attribute that this very install has just set. The next run must not take that for a change. */
async function refreshDigests(
  id: string,
  record: InstanceRecord,
  seenBy: Map<LifecycleStep, JsonObject>,
  deployment: Deployment,
): Promise<void> {
  const { observed } = deployment
  const latest = observed.get(id) ?? {}
  for (const [step, seen] of seenBy) {
    const run = record.scripts[step.key]
    if (!run) continue
    // On the next run, a step before the module's will again find nothing observed.
    observed.set(id, seen)
    const digest = digestOf(id, deployment.callOf(step), run.reads, deployment)
    observed.set(id, latest)
    run.digest = await digest
  }
}

/** Covers the script, its inputs, and the properties and files that it read last time. */
async function digestOf(id: string, call: ScriptCall, reads: string[], deployment: Deployment): Promise<string> {
  const { ctx, folder, state } = deployment
  const hashOf = (name: string): string | null => {
    const file = path.resolve(folder, name)
    return ctx.files.stat(file)?.isFile()
      ? createHash('sha256').update(scriptContent(file, ctx)).digest('base64')
      : null
  }
  const values = reads.map((read): Json => {
    const [, source, name = ''] = /^(\w+):(.*)/s.exec(read) ?? []
    if (source === 'file') return hashOf(name)
    const properties = deployment.propertiesOf(source === 'target' ? (call.target ?? id) : id)
    return name ? (dig(properties, name) ?? null) : properties
  })
  const script = hashOf(call.script) ?? ''
  // Only values can be secret, and the slow digest is for them.
  if (isEmpty(call.inputs) && values.length === 0) return script
  return state.digest(canonicalJson([script, call.inputs, call.spellings ?? null, values]))
}
