import { InputError, messageOf } from '../values/input-error.js'
import { ensureCrds, ensureNamespace } from './groundwork.js'
import { lastWorking, readHistory, type History } from './history.js'
import type { Operation } from './operation.js'
import type { Rendering } from './rendering.js'
import { rollBack } from './roll-back.js'
import { bringAbout } from './roll-out.js'
import type { Run } from './run.js'
import { uninstall } from './uninstall.js'

/** Installs, upgrades or repairs. Until a revision has worked, each attempt is an install, with the install hooks. */
export function deploy(history: History, rendering: Rendering): Operation {
  const phase = lastWorking(history) ? 'upgrade' : 'install'
  const operation = bringAbout(history, { phase, draft: rendering, crds: rendering.crds })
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
        if (!run.atomic || run.isTrial || run.cluster.signal.aborted || !isBegun) throw error
        throw new InputError(`${messageOf(error)}\n${await undo(run)}`)
      }
    },
  }
}

async function undo(run: Run): Promise<string> {
  try {
    const history = await readHistory(run.cluster, run.namespace, run.name)
    const working = lastWorking(history)
    await (working ? rollBack(run.name, history, working.version) : uninstall(history, run.namespace)).perform(run)
    return `As atomic is set, the release was ${working ? `rolled back to revision ${working.version}` : 'uninstalled'}.`
  } catch (error) {
    return `Undoing it, as atomic asks, failed too. ${messageOf(error)}`
  }
}
