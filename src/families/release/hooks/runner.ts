import { isDeepStrictEqual } from 'node:util'
import type { Change } from '../../../kube/object/change.js'
import { describe } from '../../../kube/object/resource.js'
import { InputError, messageOf } from '../../../values/input-error.js'
import type { JsonObject } from '../../../values/json.js'
import { hooksFor, type Hook, type HookEvent } from '../../chart/hook-annotations.js'
import type { Contents } from '../../chart/sorting.js'
import { podsMayHaveRun, mayBeInstalled } from '../after-pods.js'
import { locate } from '../locate.js'
import type { PlanEntry } from '../operations/plan.js'
import type { Run } from '../run.js'
import { readHookLogs } from './logs.js'
import { awaitHook, deleteHook, isRunnable, outcomeOf, startHook } from './objects.js'

/** Runs one revision's hooks, and remembers how each went. */
export class HookRunner {
  /** Each hook's `last_run`, for the record. */
  readonly runs = new Map<Hook, JsonObject>()

  constructor(
    private readonly run: Run,
    private readonly contents: Contents,
    /** The hooks of a revision that was cut off. One of these may be half-way through a migration. */
    private readonly interrupted: Hook[] = [],
  ) {}

  /** One at a time, and no further than the first failure. */
  async fire(...events: HookEvent[]): Promise<void> {
    const { run } = this
    const toDelete: Change[] = []
    try {
      for (const hook of run.runHooks ? hooksFor(this.contents.hooks, events) : []) {
        // As in Helm, a hook's kind need not be served until its turn.
        if (podsMayHaveRun(run) && (await mayBeInstalled(run, hook))) {
          run.cluster.cannotForecast()
          continue
        }
        const event = events.find(each => hook.events.includes(each))
        const created = await this.execute(hook, event)
        if (hook.deletePolicies.includes('hook-succeeded')) toDelete.unshift(created)
      }
    } catch (error) {
      for (const created of toDelete) await this.cleanUp(created)
      throw error
    }
    // Only now, since a later hook may have needed an earlier one's object.
    for (const created of toDelete) await deleteHook(run, created)
  }

  private async execute(hook: Hook, event: HookEvent | undefined): Promise<Change> {
    const { run } = this
    const started_at = new Date().toISOString()
    const resumes = this.interrupted.some(old => isDeepStrictEqual(old.object, hook.object))
    const change = await startHook(run, hook, await locate(run, hook), resumes)
    const { target } = change
    const step: PlanEntry = { action: 'hook', event, target, change: change.changed ? change : undefined }
    run.plan.steps.push(step)
    run.plan.hasRunPods ||= isRunnable(target.resource)
    if (isRunnable(target.resource)) run.cluster.cannotForecast()
    this.runs.set(hook, { started_at, phase: 'Unknown' })

    const waited = await awaitHook(run, hook, target)
    const [object] = waited?.objects ?? []
    let failure = waited?.failure
    if (event === 'test-failure' && object) {
      const { state } = outcomeOf(object)
      if (state !== 'waiting') failure = state === 'failed' ? undefined : 'It succeeded, and was meant to fail.'
    }
    this.runs.set(hook, { started_at, completed_at: new Date().toISOString(), phase: failure ? 'Failed' : 'Succeeded' })

    const wantsLogs = failure || event?.startsWith('test') || hook.logPolicies.includes('hook-succeeded')
    if (wantsLogs && object && isRunnable(target.resource)) {
      // A hook may well print the password that it could not log in with.
      for (const each of [...this.contents.objects, ...this.contents.hooks])
        run.cluster.api.options.onSecret?.(each.object)
      step.logs = await readHookLogs(run.cluster, target, object)
    }
    if (!failure) return change
    if (hook.deletePolicies.includes('hook-failed')) await this.cleanUp(change)
    throw new InputError(
      [`The ${event} hook ${describe(target)} failed. ${failure}`, step.logs ?? []].flat().join('\n'),
    )
  }

  /** A deletion after a failure must not hide that failure. */
  private async cleanUp(created: Change): Promise<void> {
    const { cluster } = this.run
    if (cluster.signal.aborted) return
    await deleteHook(this.run, created).catch((error: unknown) => cluster.warn(messageOf(error)))
  }
}
