import type { Change } from '../../kube/object/change.js'
import { diffOf } from '../../kube/object/diff.js'
import type { Target } from '../../kube/object/resource.js'
import { failureReport } from '../../kube/write/explain.js'
import type { ModuleResult } from '../../module/define.js'
import type { Path } from '../../values/json-edit.js'

/** `changed` and `diff` for what a task has done: a diff for each changed object, and a list only for several. */
export function reportOf(changes: Change[], hidden?: Path[]): ModuleResult {
  const diffs = changes.filter(change => change.changed).map(change => diffOf(change, hidden))
  return { changed: diffs.length > 0, diff: diffs.length > 1 ? diffs : diffs[0] }
}

/** A failure to alter one object, with the server's status under the keys that kubernetes.core gives it. */
export function failureOf(target: Target, error: unknown): ModuleResult {
  const report = failureReport(target, error)
  return { ...report, failed: true, error: report.status }
}
