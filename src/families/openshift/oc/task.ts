import type { Cluster } from '../../../kube/cluster.js'
import type { Change } from '../../../kube/object/change.js'
import { ApiError } from '../../../kube/object/errors.js'
import type { Resource, Target } from '../../../kube/object/resource.js'
import { explainFailure } from '../../../kube/write/explain.js'
import { HalfDone, type Recreate } from '../../../kube/write/recreate.js'
import { updateObject, type Shape } from '../../../kube/write/update.js'
import type { ModuleContext, ModuleResult } from '../../../module/define.js'
import type { Arguments } from '../../../module/schema.js'
import { InputError, messageOf } from '../../../values/input-error.js'
import type { Json, JsonObject } from '../../../values/json.js'
import { refuseBlank } from '../../kubernetes/arguments/blank.js'
import { recreateOf } from '../../kubernetes/arguments/object.js'
import { reportOf } from '../../kubernetes/results.js'
import { mustExist } from '../../kubernetes/select.js'
import { getVisible, removeObject } from '../projects.js'
import { applyAll } from '../template/apply.js'
import { ocConnection, ocNamespace, type OC_ARGUMENTS } from './arguments.js'
import { checkModeMessage, envelope, failedEnvelope, ocCommand, payload } from './envelope.js'
import { resolveKind } from './kinds.js'

export interface TaskArguments extends Arguments<typeof OC_ARGUMENTS> {
  state: string
  namespace?: string | undefined
  force?: boolean
  recreate?: Json
}

/** Runs an oc_* module's work, which gives the payload, and reports what it wrote in the shape that they share. */
export async function runOcTask(
  args: TaskArguments,
  ctx: ModuleContext,
  work: (task: OcTask) => Promise<Json | undefined>,
): Promise<ModuleResult> {
  const { state } = args
  let task: OcTask | undefined
  try {
    task = new OcTask(await ctx.cluster(ocConnection(args)), args, ctx)
    const value = await work(task)
    const msg = ctx.checkMode ? checkModeMessage(task.changes) : undefined
    return { ...reportOf(task.changes), msg, state, ...(value === undefined ? {} : payload(value)) }
  } catch (error) {
    const { changed, diff } = reportOf(task?.changes ?? [])
    const msg = messageOf(error)
    const failure = failedEnvelope('oc', msg)
    return { changed: changed || error instanceof HalfDone, diff, failed: true, msg, state, ...payload(failure) }
  }
}

/** One task's reads and writes. It notes each change, so that a failure halfway still reports them. */
export class OcTask {
  readonly changes: Change[] = []
  private readonly recreate: Recreate

  constructor(
    readonly cluster: Cluster,
    private readonly args: TaskArguments,
    private readonly ctx: ModuleContext,
  ) {
    this.recreate = recreateOf(args.recreate ?? false) || Boolean(args.force)
  }

  /** A blank one falls back on a default, which is no place to remove things from. */
  get namespace(): string {
    if (this.args.state === 'absent') refuseBlank(this.ctx, 'namespace')
    return ocNamespace(this.args.namespace ?? '') ?? this.cluster.ownNamespace
  }

  get changed(): boolean {
    return this.changes.length > 0
  }

  /** The envelope of a command that prints nothing, if the task has changed something. */
  outcomeOf(...words: (string | undefined)[]): JsonObject | undefined {
    return this.changed ? envelope(ocCommand(ocNamespace(this.args.namespace ?? ''), ...words), {}) : undefined
  }

  at(resource: Resource, name = ''): Target {
    return { resource, name, namespace: resource.namespaced ? this.namespace : undefined }
  }

  async named(kind: string, name: string | undefined): Promise<Target> {
    if (!name) throw new InputError(`Please specify a name when state is ${this.args.state}.`)
    return this.at(await resolveKind(this.cluster, kind), name)
  }

  get(target: Target): Promise<JsonObject | undefined> {
    return getVisible(this.cluster, target)
  }

  async existing(target: Target): Promise<JsonObject> {
    return mustExist(target, await this.get(target))
  }

  /** Creates or alters an object. `shape` gets the live one, or else one that has only its name. */
  async ensure(target: Target, shape: (object: JsonObject) => JsonObject): Promise<JsonObject> {
    const { resource, name, namespace } = target
    const blank = { apiVersion: resource.apiVersion, kind: resource.kind, metadata: { name, namespace } }
    const after = await this.updateObject(target, live => shape(live ?? blank), { awaitsDeletion: true })
    this.cluster.declare({ target, changed: this.changed, after })
    return after
  }

  /** Alters an object, which must exist. */
  edit(target: Target, shape: (live: JsonObject) => JsonObject): Promise<JsonObject> {
    return this.updateObject(target, live => shape(mustExist(target, live)))
  }

  async updateObject(target: Target, shape: Shape, { awaitsDeletion = false } = {}): Promise<JsonObject> {
    const options = { recreate: this.recreate, awaitsDeletion }
    return (await this.write(target, () => updateObject(this.cluster, target, shape, options))).after ?? {}
  }

  /** Whole manifests, as oc_process applies them. */
  async apply(manifests: JsonObject[]): Promise<void> {
    const { cluster, namespace, recreate } = this
    const { changes, changed, failure } = await applyAll(cluster, manifests, { namespace, recreate, createOnly: false })
    this.changes.push(...changes)
    if (failure) throw changed ? new HalfDone(failure) : new InputError(failure)
  }

  async remove(target: Target): Promise<JsonObject | undefined> {
    await this.write(target, () => removeObject(this.cluster, target))
    return this.outcomeOf('delete', target.resource.kind.toLowerCase(), target.name)
  }

  async write(target: Target, action: () => Promise<Change>): Promise<Change> {
    try {
      const change = await action()
      if (change.changed) this.changes.push(change)
      return change
    } catch (error) {
      if (!(error instanceof ApiError)) throw error
      throw new InputError(explainFailure(target, error, 'recreate' in this.args))
    }
  }
}
