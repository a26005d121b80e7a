import { InputError, messageOf } from '../../../values/input-error.js'
import { lastWorking, readHistory, type History } from '../history.js'
import { ensureCrds, ensureNamespace } from '../prerequisites.js'
import { awaitRemoval, objectsOf, removeObjects } from '../removal.js'
import type { Rendering } from '../rendering.js'
import type { Run } from '../run.js'
import type { Operation } from './operation.js'
import { planRevision } from './plan-revision.js'
import { rollBack } from './roll-back.js'
import { uninstall } from './uninstall.js'

/** Installs, upgrades or repairs. Until a revision has worked, each attempt is an install, with the install hooks. */
export function deploy(history: History, rendering: Rendering): Operation {
  const phase = lastWorking(history) ? 'upgrade' : 'install'
  const operation = planRevision(history, { phase, draft: rendering, crds: rendering.crds })
  return {
    ...operation,
    async prepare(run) {
      if (history.length === 0) await ensureNamespace(run, rendering)
      await ensureCrds(run, rendering.crds)
    },
    async perform(run) {
      try {
        await operation.perform(run)
      } catch (error) {
        const isBegun = (run.plan.latest?.version ?? 0) > (history.at(-1)?.version ?? 0)
        if (!run.atomic || run.isDryRunPass || run.cluster.signal.aborted || !isBegun) throw error
        throw new InputError(`${messageOf(error)}\n${await undo({ ...run, isUndo: true }, history)}`)
      }
    },
  }
}

async function undo(run: Run, before: History): Promise<string> {
  try {
    const history = await readHistory(run.cluster, run.namespace, run.name)
    const working = lastWorking(history)
    if (working) {
      await rollBack(run.name, history, working.version).perform(run)
      return `As atomic is set, the release was rolled back to revision ${working.version}.`
    }
    if (before.length === 0) {
      await uninstall(history, run.namespace).perform(run)
      return 'As atomic is set, the release was uninstalled.'
    }
    // What earlier attempts created may be in use. Delete hooks could harm it, and only the history knows of it.
    await awaitRemoval(run, await removeObjects(run, objectsOf(history.slice(-1), run.namespace), 'delete'))
    return "As atomic is set, what this run created was deleted. To remove what earlier ones left, use 'state: absent'."
  } catch (error) {
    return `Undoing it, as atomic asks, failed too. ${messageOf(error)}`
  }
}
