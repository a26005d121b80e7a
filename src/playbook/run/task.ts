import { testCondition } from '../../templating/condition.js'
import { InputError, messageOf, type Location } from '../../values/input-error.js'
import { toText } from '../../values/text.js'
import { Template, UndefinedError, dictOf, typeName, type Dict, type Value } from '../../values/value.js'
import { locationOf } from '../../yaml/playbook.js'
import { lineage, listed } from '../model.js'
import { perform, type Attempt } from './attempt.js'
import { isSet, reported, type Outcome } from './outcome.js'

/** Runs a task for one host: once, or once for each item of its loop. */
export async function runTask(attempt: Attempt): Promise<Outcome> {
  if (!attempt.task.keywords.has('loop')) return runOnce(attempt)
  try {
    return await runLoop(attempt, await itemsOf(attempt))
  } catch (error) {
    // `when: things is defined` guards `loop: "{{ things }}"`.
    const skipped = error instanceof UndefinedError ? await skipResult(attempt).catch(() => undefined) : undefined
    return skipped ? { result: skipped } : failure(error)
  }
}

async function runOnce(attempt: Attempt): Promise<Outcome> {
  try {
    const skipped = await skipResult(attempt)
    if (skipped) return { result: skipped }
    const result = await perform(attempt)
    for (const key of ['changed', 'failed']) result.set(key, isSet(result, key))
    return { result, isOutput: attempt.isOutput }
  } catch (error) {
    return failure(error)
  }
}

function failure(error: unknown): Outcome {
  const origin: Location | undefined = error instanceof InputError ? error.location : undefined
  return { result: dictOf({ changed: false, failed: true, msg: messageOf(error) }), origin }
}

async function skipResult({ task, templar }: Attempt): Promise<Dict | undefined> {
  for (const { keywords } of lineage(task).reverse()) {
    for (const condition of listed(keywords.get('when'))) {
      if (await testCondition(templar, condition, locationOf(keywords, 'when'))) continue
      const text = condition instanceof Template ? condition.text : condition
      return dictOf({
        changed: false,
        skipped: true,
        skip_reason: 'Conditional result was False',
        false_condition: text,
      })
    }
  }
  return undefined
}

async function itemsOf({ task, templar }: Attempt): Promise<Value[]> {
  const items = await templar.resolve(task.keywords.get('loop') ?? null)
  if (Array.isArray(items)) return items
  throw new InputError(`The loop value must be a list, not a ${typeName(items)}.`, locationOf(task.keywords, 'loop'))
}

async function runLoop(attempt: Attempt, items: Value[]): Promise<Outcome> {
  if (items.length === 0)
    return { result: dictOf({ changed: false, skipped: true, skipped_reason: 'No items in the list', results: [] }) }
  const results: Dict[] = []
  for (const item of items) {
    if (attempt.run.options.signal.aborted) break
    const variables = dictOf({ item, ansible_loop_var: 'item' })
    const outcome = await runOnce({ ...attempt, templar: attempt.templar.with(variables) })
    for (const [name, value] of variables) outcome.result.set(name, value)
    attempt.run.emit(Object.assign(reported(attempt, outcome), { event: 'item', label: toText(item) } as const))
    results.push(outcome.result)
  }
  const [changed, failed] = ['changed', 'failed'].map(key => results.some(result => isSet(result, key)))
  const skipped = results.every(result => isSet(result, 'skipped'))
  const msg = failed ? 'One or more items failed' : skipped ? 'All items skipped' : 'All items completed'
  return { result: dictOf({ changed, failed: failed || undefined, skipped, msg, results }), isLoop: true }
}
