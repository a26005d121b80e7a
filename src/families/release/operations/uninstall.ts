import partition from 'lodash/partition.js'
import uniqBy from 'lodash/uniqBy.js'
import { nameOf } from '../../../kube/object/resource.js'
import { explaining } from '../../../kube/write/explain.js'
import { readThenWrite } from '../../../kube/write/read-then-write.js'
import type { JsonObject } from '../../../values/json.js'
import { identityOf, kindOf } from '../../chart/documents.js'
import { isMarkedToKeep } from '../../chart/marks.js'
import { removeRevisions, updateRevision, type History } from '../history.js'
import { isRunnable, outcomeOf } from '../hooks/objects.js'
import { otherOwnerOf, wasMadeAsHook } from '../hooks/owner.js'
import { HookRunner } from '../hooks/runner.js'
import { locateOld } from '../placing.js'
import { IN_BACKGROUND, awaitRemoval, objectsOf, removeObjects } from '../removal.js'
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
      // `helm uninstall --keep-history` has done all but forget it.
      if (latest.status !== 'uninstalled') {
        const hooks = new HookRunner(run, latest.contents)
        if (latest.status !== 'uninstalling') {
          await hooks.fire('pre-delete')
          await updateRevision(run, latest.withStatus('uninstalling', 'Deletion in progress'))
        }
        const going = await removeObjects(run, objects, 'delete')
        if (run.wait) await awaitRemoval(run, going)
        await removeSpentHooks(run, history)
        await hooks.fire('post-delete')
      }
      await removeRevisions(run, history)
      run.plan.latest = undefined
    },
    // The lock is in it.
    async conclude(run) {
      const going = await removeObjects(run, home, 'delete')
      if (run.wait) await awaitRemoval(run, going)
    },
  }
}

/** Finished Jobs and Pods only: charts make a Secret or a volume a hook so that it outlives the release. */
async function removeSpentHooks(run: Run, history: History): Promise<void> {
  const all = history.flatMap(revision => revision.contents.hooks)
  const isSpent = (live: JsonObject): boolean =>
    wasMadeAsHook(live) && !isMarkedToKeep(live) && outcomeOf(live).state !== 'waiting'
  for (const hook of uniqBy(all, each => identityOf(each, run.namespace))) {
    const target = await locateOld(run, hook)
    if (!target || !isRunnable(target.resource)) continue
    const removal = readThenWrite(run.cluster, target, async live =>
      live && isSpent(live) && !(await otherOwnerOf(run, target, live)) ? IN_BACKGROUND : undefined,
    )
    const change = await explaining(target, removal)
    if (change.changed) run.plan.steps.push({ action: 'delete', target, change })
  }
}
