import { isDict, type Dict } from '../../values/value.js'
import { builtin, type Library } from '../callable.js'
import { asDict, truthy, wrongType } from '../convert.js'
import type { Callable } from '../engine.js'

const ofResult = (holds: (result: Dict) => boolean): Callable =>
  builtin('result', result => (isDict(result) ? holds(result) : wrongType(result, "a task's result")))

const flag = (result: Dict, key: string): boolean => truthy(result.get(key) ?? false)

const failed = ofResult(result => flag(result, 'failed'))
const succeeded = ofResult(result => !flag(result, 'failed'))
const skipped = ofResult(result => flag(result, 'skipped'))
const changed = ofResult(result => {
  const items = result.get('results')
  return result.has('changed') || !Array.isArray(items)
    ? flag(result, 'changed')
    : items.some(item => isDict(item) && flag(item, 'changed'))
})

/** A task that was not run with `async` has both started and finished. */
const reached = (stage: string): Callable => ofResult(result => !result.has(stage) || flag(result, stage))

export const RESULT_TESTS: Library = {
  started: reached('started'),
  finished: reached('finished'),
  reachable: ofResult(result => !flag(result, 'unreachable')),
  unreachable: ofResult(result => flag(result, 'unreachable')),
  timedout: ofResult(result => flag(result, 'timedout') && flag(asDict(result.get('timedout') ?? null), 'period')),
  failed,
  failure: failed,
  succeeded,
  success: succeeded,
  successful: succeeded,
  changed,
  change: changed,
  skipped,
  skip: skipped,
}
