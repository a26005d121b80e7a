import type { Target } from '../../../kube/object/resource.js'
import type { ModuleContext, ModuleResult } from '../../../module/define.js'
import { withValue } from '../../../values/json-edit.js'
import { objectAt, type Json, type JsonObject } from '../../../values/json.js'
import { envelopeOfGet, listOf } from './envelope.js'
import { resolveKind } from './kinds.js'
import { runOcTask, type OcTask, type TaskArguments } from './task.js'

/** A module that manages objects of one kind. */
interface Managed {
  kind: string
  /** See `OcTask.ensure`. It is asked only for state: present. */
  shape(object: JsonObject): JsonObject
  /** Its payload, where that is not the plain envelope of a get. `object` is missing if none was found. */
  report?(get: JsonObject, object: JsonObject | undefined, target: Target): Json
}

type ObjectArguments = TaskArguments & { state: 'present' | 'absent' | 'list'; name: string | undefined }

export const runObjectTask = (args: ObjectArguments, ctx: ModuleContext, managed: Managed): Promise<ModuleResult> =>
  runOcTask(args, ctx, task => manageObject(task, args, managed))

/** present, absent and list, for one object. To list with no name is to list them all. */
export async function manageObject(
  task: OcTask,
  { state, name }: ObjectArguments,
  managed: Managed,
): Promise<Json | undefined> {
  const isAll = state === 'list' && !name
  const target = isAll ? task.at(await resolveKind(task.cluster, managed.kind)) : await task.named(managed.kind, name)
  if (state === 'absent') return task.remove(target)

  const read = async (): Promise<JsonObject | undefined> =>
    isAll ? listOf(await task.cluster.store.list(target.resource, { namespace: target.namespace })) : task.get(target)
  const object = await (state === 'list' ? read() : task.ensure(target, each => managed.shape(each)))
  const get = envelopeOfGet(target, object)
  return managed.report ? managed.report(get, object, target) : get
}

/** Adds labels and annotations to those that are there. */
export function withMetadata(object: JsonObject, given: Record<string, JsonObject | undefined>): JsonObject {
  return Object.entries(given).reduce((next, [key, entries = {}]) => {
    const all = { ...objectAt(next, 'metadata', key), ...entries }
    return Object.keys(entries).length ? withValue(next, ['metadata', key], all) : next
  }, object)
}
