import path from 'node:path'
import pickBy from 'lodash/pickBy.js'
import { InputError } from '../../../values/input-error.js'
import type { Instance } from '../plan/instances.js'
import type { ScriptCall } from '../plan/scripts.js'
import type { InstanceRecord } from '../state/format.js'
import type { Deployment } from './deployment.js'
import { removeResources, type Spared } from './resources.js'
import { runScript } from './script.js'

/** If an uninstall is given up half-way, the next install repeats what these have undone. */
const UNDOES: Record<string, string[]> = {
  'monitoring.stop': ['monitoring.start'],
  stop: ['start', 'poststart'],
  unlink: ['establish'],
  delete: ['precreate', 'create', 'preconfigure', 'configure', 'postconfigure', 'start', 'poststart', 'establish'],
}

/** Uninstalls one instance: by its node if the blueprint still has it, else by its record. */
export async function uninstall(
  id: string,
  record: InstanceRecord,
  isSpared: Spared,
  deployment: Deployment,
): Promise<void> {
  const instance = deployment.state.records.has(id) ? deployment.instances.get(id) : undefined
  for (let position = 0; ; position++) {
    // Afresh for each step: a script's inputs may be what the one before it stored.
    const step = (instance ? deployment.describe(instance, record) : record).teardown[position]
    if (!step) break
    if (step === 'remove') await removeResources(id, record, record.resources, isSpared, deployment)
    else await undo(id, record, step, deployment)
  }
  if (deployment.state.records.delete(id)) deployment.changed.add(id)
  await deployment.state.save()
}

/** The `unlink` scripts that a remaining instance must run for the targets that it has lost. */
export const pendingUnlinks = ({ links }: Instance, record: InstanceRecord | undefined): ScriptCall[] =>
  scriptsOf(record).filter(call => call.target && !links.some(({ target }) => target.id === call.target))

export const scriptsOf = (record: InstanceRecord | undefined): ScriptCall[] =>
  record?.teardown.filter(step => step !== 'remove') ?? []

export async function undo(
  id: string,
  record: InstanceRecord,
  call: ScriptCall,
  deployment: Deployment,
): Promise<void> {
  if (Object.hasOwn(record.scripts, call.key)) return
  await runScript(id, call, deployment)
  const [word = '', , target] = call.key.split(' ')
  const isUndone = ([other = '', , otherTarget]: string[]): boolean =>
    (UNDOES[word] ?? []).includes(other) && (!target || target === otherTarget)
  record.scripts = {
    ...pickBy(record.scripts, (_, key) => !isUndone(key.split(' '))),
    [call.key]: { digest: '', reads: [] },
  }
  await deployment.state.save()
}

export function requireScripts(id: string, calls: ScriptCall[], { ctx, folder }: Deployment): void {
  const lost = calls.find(({ script }) => !ctx.files.stat(path.resolve(folder, script)))
  if (lost)
    throw new InputError(`${id} has yet to run ${lost.script} (${lost.key}), which is gone. Put it back for one run.`)
}
