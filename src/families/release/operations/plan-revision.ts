import capitalize from 'lodash/capitalize.js'
import { uidOf } from '../../../kube/object/resource.js'
import { InputError, messageOf } from '../../../values/input-error.js'
import { dig } from '../../../values/json.js'
import { identityOf, type Document } from '../../chart/documents.js'
import { sameContents } from '../../chart/sorting.js'
import { mayBeInstalled } from '../after-pods.js'
import { addRevision, removeRevisions, surplus, updateRevision, type History } from '../history.js'
import { HookRunner } from '../hooks/runner.js'
import { locate } from '../locate.js'
import { applyObjects } from '../objects.js'
import { objectsOf, removeObjects } from '../removal.js'
import { Revision, type Draft } from '../revision.js'
import { forCleanup, type Run } from '../run.js'
import { awaitObjects, deletesItself } from '../waiting.js'
import type { Operation } from './operation.js'
import { wasInterrupted } from './recovery.js'

export interface RevisionOptions {
  phase: 'install' | 'upgrade' | 'rollback'
  draft: Draft
  description?: string
  /** From a chart's crds folder. An earlier revision may have had one among its objects. */
  crds?: Document[]
}

/** A new revision; or, if the deployed one has these very manifests, only the repair of any drift. */
export function planRevision(history: History, options: RevisionOptions): Operation {
  const latest = history.at(-1)
  if (latest?.status !== 'deployed' || !sameContents(latest.contents, options.draft))
    return { perform: run => createRevision(run, history, options) }
  const lasting = latest.contents.objects.filter(each => !deletesItself(each))
  return {
    async perform(run) {
      await applyObjects(run, lasting, history, latest)
    },
    conclude: run => awaitObjects(run, lasting),
  }
}

async function createRevision(run: Run, history: History, options: RevisionOptions): Promise<void> {
  const { phase, draft, description } = options
  const latest = history.at(-1)
  const now = new Date().toISOString()
  const first_deployed = history[0]?.info('first_deployed') ?? now
  const info = { status: `pending-${phase}`, description: `Preparing ${phase}`, first_deployed, last_deployed: now }
  const head = { name: run.name, namespace: run.namespace, version: (latest?.version ?? 0) + 1, info }
  const pending = Revision.fromDraft(head, draft)
  const hooks = new HookRunner(run, draft, wasInterrupted(latest) ? latest?.contents.hooks : [])

  try {
    await addRevision(run, pending)
    await hooks.fire(`pre-${phase}`)
    await replaceObjects(run, history, options)
    await hooks.fire(`post-${phase}`)
    // Hooks that run only later must be of served kinds too, unless their CRD may come first.
    if (run.isDryRunPass && run.runHooks)
      for (const hook of draft.hooks) if (!(await mayBeInstalled(run, hook))) await locate(run, hook)
  } catch (error) {
    if (run.isDryRunPass) throw error
    const reason = messageOf(run.cluster.signal.aborted ? run.cluster.signal.reason : error)
    // The first line only: logs follow it.
    const why = `${capitalize(phase)} failed: ${reason.split('\n', 1)[0]?.slice(0, 500)}`
    const failed = pending.withHookRuns(hooks.runs).withStatus('failed', why)
    await close(forCleanup(run), history, failed).catch((fault: unknown) =>
      run.cluster.warn(`Revision ${failed.version} is left for the next run to mark as failed: ${messageOf(fault)}`),
    )
    throw new InputError(`The ${phase} of ${run.name} failed. ${reason}`)
  }
  const deployed = pending
    .withHookRuns(hooks.runs)
    .withStatus('deployed', description ?? `${capitalize(phase)} complete`)
  await close(run, history, deployed).catch(async (error: unknown) => {
    if (!run.cluster.signal.aborted) throw error
    await close(forCleanup(run), history, deployed)
  })
}

async function replaceObjects(run: Run, history: History, { draft, crds = [] }: RevisionOptions): Promise<void> {
  const { objects, hooks } = draft
  const since = performance.now()
  const changes = await applyObjects(run, objects, history)
  const wanted = new Set([...objects, ...hooks, ...crds].map(each => identityOf(each, run.namespace)))
  const left = objectsOf(history, run.namespace).filter(each => !wanted.has(identityOf(each, run.namespace)))
  await removeObjects(run, left, 'prune', new Set(changes.map(({ after }) => uidOf(after))))
  await awaitObjects(run, objects, since, changes)
  run.plan.hasRunPods ||= run.wait && changes.some(({ changed, after }) => changed && dig(after, 'spec', 'template'))
}

/** The new revision is written first, so that there is never a moment with none deployed. */
async function close(run: Run, history: History, last: Revision): Promise<void> {
  await updateRevision(run, last)
  for (const old of last.status === 'deployed' ? history : [])
    if (old.status === 'deployed') await updateRevision(run, old.withStatus('superseded'))
  await removeRevisions(run, surplus([...history, last], run))
}
