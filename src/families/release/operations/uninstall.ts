import partition from 'lodash/partition.js'
import uniqBy from 'lodash/uniqBy.js'
import { nameOf } from '../../../kube/object/resource.js'
import { explaining } from '../../../kube/write/explain.js'
import type { JsonObject } from '../../../values/json.js'
import { identityOf, kindOf } from '../../chart/documents.js'
import { isMarkedToKeep } from '../../chart/marks.js'
import { removeRevisions, updateRevision, type History } from '../history.js'
import { isRunnable, outcomeOf } from '../hooks/objects.js'
import { otherOwnerOf, wasCreatedAsHook } from '../hooks/owner.js'
import { HookRunner } from '../hooks/runner.js'
import { locateOld } from '../locate.js'
import { awaitRemoval, deleteIf, objectsOf, removeObjects } from '../removal.js'
import type { Run } from '../run.js'
import type { Operation } from './operation.js'

/** The history goes last, so that an uninstall that was cut off can be finished by the next run. */
export function uninstall(history: History, namespace: string): Operation {
  const latest = history.at(-1)
  if (!latest) return { perform: () => Promise.resolve() }
  const [home, objects] = partition(
    objectsOf(history, namespace),
    each => kindOf(each) === 'Namespace' && nameOf(each.object) === namespace,
  )
  return {
    async perform(run) {
      // `helm uninstall --keep-history` has left only the history.
      if (latest.status !== 'uninstalled') {
        const hooks = new HookRunner(run, latest.contents)
        if (latest.status !== 'uninstalling') {
          await hooks.fire('pre-delete')
          await updateRevision(run, latest.withStatus('uninstalling', 'Deletion in progress'))
        }
        const terminating = await removeObjects(run, objects, 'delete')
        if (run.wait) await awaitRemoval(run, terminating)
        await removeFinishedHooks(run, history)
        await hooks.fire('post-delete')
      }
      await removeRevisions(run, history)
      run.plan.latest = undefined
    },
    // The release's own namespace holds the lock, so it is deleted once that is released.
    async conclude(run) {
      const terminating = await removeObjects(run, home, 'delete')
      if (run.wait) await awaitRemoval(run, terminating)
    },
  }
}

/** Finished Jobs and Pods only: charts make a Secret or a volume a hook so that it outlives the release. */
async function removeFinishedHooks(run: Run, history: History): Promise<void> {
  const all = history.flatMap(revision => revision.contents.hooks)
  const isFinished = (live: JsonObject): boolean =>
    wasCreatedAsHook(live) && !isMarkedToKeep(live) && outcomeOf(live).state !== 'waiting'
  for (const hook of uniqBy(all, each => identityOf(each, run.namespace))) {
    const target = await locateOld(run, hook)
    if (!target || !isRunnable(target.resource)) continue
    const removal = deleteIf(
      run.cluster,
      target,
      async live => isFinished(live) && !(await otherOwnerOf(run, target, live)),
    )
    const change = await explaining(target, removal)
    if (change.changed) run.plan.steps.push({ action: 'delete', target, change })
  }
}
