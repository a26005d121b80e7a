import { isDict, type Dict } from '../../values/value.js'
import { builtin, type Callable, type Library } from '../callable.js'
import { truthy, wrongType } from '../convert.js'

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

export const RESULT_TESTS: Library = {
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
