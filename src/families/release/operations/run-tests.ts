import { InputError } from '../../../values/input-error.js'
import { hooksFor } from '../../chart/hook-annotations.js'
import { updateRevision, type History } from '../history.js'
import { HookRunner } from '../hooks/runner.js'
import { forCleanup } from '../run.js'
import type { Operation } from './operation.js'

const EVENTS = ['test', 'test-failure'] as const

/** Runs the newest revision's test hooks, and notes their outcomes in its record. */
export function runTests(name: string, history: History): Operation {
  const latest = history.at(-1)
  if (!latest || latest.status.startsWith('uninstall'))
    throw new InputError(`There is no release ${name} in this namespace to test. Install it first.`)
  return {
    async perform(run) {
      if (hooksFor(latest.contents.hooks, [...EVENTS]).length === 0)
        return run.cluster.warn(`The release ${name} has no test hooks.`)
      const hooks = new HookRunner({ ...run, runHooks: true }, latest.contents)
      run.cluster.cannotForecast()
      try {
        await hooks.fire(...EVENTS)
      } finally {
        await updateRevision(forCleanup(run), latest.withHookRuns(hooks.runs))
      }
    },
  }
}
