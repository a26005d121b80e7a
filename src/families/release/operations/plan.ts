import type { Change } from '../../../kube/object/change.js'
import { diffOf } from '../../../kube/object/diff.js'
import type { Target } from '../../../kube/object/resource.js'
import type { JsonObject } from '../../../values/json.js'
import type { HookEvent } from '../../chart/hook-annotations.js'
import type { Revision } from '../revision.js'

export interface PlanEntry {
  action: 'hook' | 'create' | 'update' | 'recreate' | 'prune' | 'delete' | 'keep'
  target: Target
  change?: Change
  event?: HookEvent
  logs?: string
  /** It undoes an edit that was made outside the release. */
  isDrift?: boolean
}

/** What a run did, or would do, in order. */
export class ReleasePlan {
  readonly steps: PlanEntry[] = []
  /** The uids of the release's objects that were not there before the run. */
  readonly created = new Set<unknown>()
  /** A hook's Job or Pod has run, or a workload was waited for. */
  hasRunPods = false
  wroteHistory = false
  /** The release's newest revision, as far as the run knows. */
  latest: Revision | undefined

  get changed(): boolean {
    return this.wroteHistory || this.steps.some(step => step.action !== 'keep')
  }

  /** Notes the write of one object, if it made a difference. */
  addChange(change: Change, isDrift?: boolean): void {
    const action = change.recreated ? 'recreate' : change.before ? 'update' : 'create'
    if (change.changed) this.steps.push({ action, target: change.target, change, isDrift })
  }

  entries(withDiffs: boolean): JsonObject[] {
    return this.steps.map(({ action, target: { resource, name, namespace }, change, event, logs }) => ({
      action,
      event,
      kind: resource.kind,
      name,
      namespace,
      logs,
      diff: withDiffs && change ? diffOf(change) : undefined,
    }))
  }
}
