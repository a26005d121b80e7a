import pickBy from 'lodash/pickBy.js'
import type { Program } from '../kube/gateway/programs.js'
import type { ClientLogin, ClusterUse } from '../kube/gateway/session.js'
import { AFTER_PROGRAM } from '../kube/reactions/programs.js'
import type { Files } from '../machine/files/files.js'
import { mayWriteToCluster } from '../machine/processes/skipped-programs.js'
import { InputError } from '../values/input-error.js'
import type { CheckMode, ModuleRuntime } from './runtime.js'

export interface ForeignUse extends ClusterUse {
  /** It used a cluster that the real run would find in another state. */
  hasSeenForecast?: boolean
}

export interface GuardSettings {
  env: NodeJS.ProcessEnv
  mode: CheckMode
  cwd: string
  signal: AbortSignal
  files: Files
  /** It is filled in, for a caller that grades a result. */
  use?: ForeignUse
}

/** What to run a plugin with. The answers are to the questions of python/worker/clusters.py. */
export interface Guarded {
  signal: AbortSignal
  answers: Record<string, (args: never) => unknown>
  env: NodeJS.ProcessEnv
}

/** A plugin may pause a few times to let things settle. More is polling. */
const MOST_SKIPPED_WAITS = 3

/** Runs foreign code. In check mode it cannot write to a cluster. Otherwise, what follows waits for the controllers. */
export function guarded<Result>(
  modules: ModuleRuntime,
  settings: GuardSettings,
  work: (guard: Guarded) => Promise<Result>,
): Promise<Result> {
  const { mode } = settings
  return mode === 'off' ? watched(modules, settings, work) : checked(modules, { ...settings, mode }, work)
}

/** Workers are kept by their environment, so a plugin is told of the run's gateway only when it asks. */
async function watched<Result>(
  modules: ModuleRuntime,
  { env, cwd, signal }: GuardSettings,
  work: (guard: Guarded) => Promise<Result>,
): Promise<Result> {
  let hasWritten = false
  const answers = {
    willWrite: () => void (hasWritten = true),
    isIntercepted: () => modules.intercepts(env),
    login: async (login: ClientLogin) => (await modules.guardFor(env, 'off', cwd)).accessFor(login),
    async willRun({ words, kubeconfig }: Program) {
      hasWritten ||= mayWriteToCluster(words.join(' '))
      if (!modules.intercepts({ ...env, KUBECONFIG: kubeconfig ?? undefined })) return undefined
      const own = await modules.guardedEnv(env, 'off', cwd)
      return { words, kubeconfig: own.KUBECONFIG, variables: pickBy(own, (value, name) => value !== env[name]) }
    },
  }
  try {
    return await work({ env, signal, answers })
  } finally {
    if (hasWritten) modules.reactions.expect([AFTER_PROGRAM])
  }
}

async function checked<Result>(
  modules: ModuleRuntime,
  { env, mode, cwd, signal, files, use = {} }: GuardSettings & { mode: Exclude<CheckMode, 'off'> },
  work: (guard: Guarded) => Promise<Result>,
): Promise<Result> {
  const session = await modules.guardFor(env, mode, cwd)
  const hasSeenForecast = (): boolean =>
    Boolean(use.hasAsked && (session.hasForecast || files.forecast?.isClusterInDoubt))
  const stopper = new AbortController()
  // An exception would not do: the plugin may catch it and go on.
  const stop = (reason: string): Promise<never> => {
    use.isUnknown = true
    stopper.abort(new InputError(reason))
    return new Promise(() => undefined)
  }
  let skippedWaits = 0
  const answers = {
    login: (login: ClientLogin) => session.accessFor(login),
    skipsWait: () =>
      hasSeenForecast() &&
      (++skippedWaits <= MOST_SKIPPED_WAITS ||
        stop('It waits for the cluster, where no controller acts in check mode.')),
    async willRun(program: Program & { cwd: string }) {
      const { guardedProgram } = await import('../kube/gateway/programs.js')
      return (
        (await guardedProgram(session, program)) ??
        stop('It runs a program that logs in or names a server, which check mode cannot guard.')
      )
    },
  }
  return session.during(use, async () => {
    const own = { env: { ...session.env, TRUEUP_CHECK_MODE: '1' }, signal: AbortSignal.any([signal, stopper.signal]) }
    try {
      const result = await work({ ...own, answers })
      stopper.signal.throwIfAborted()
      return result
    } catch (error) {
      use.hasSeenForecast = hasSeenForecast()
      if (mayFailOnlyInCheck(use)) files.doubts.noteUnknowable()
      throw error
    } finally {
      use.hasSeenForecast = hasSeenForecast()
      if (use.hasAsked) files.doubts.note(use.isUnknown ? 'unknown' : 'estimated')
    }
  })
}

/** Whether a failure may come from what a would-be object lacks, or from an object that a controller would have made. */
export const mayFailOnlyInCheck = ({ isUnknown, hasSeenForecast, wasRefused }: ForeignUse): boolean =>
  Boolean(isUnknown || (hasSeenForecast && !wasRefused))
