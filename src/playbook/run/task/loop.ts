import { yieldToEventLoop } from '../../../machine/yield.js'
import { InputError } from '../../../values/input-error.js'
import { LIMITS } from '../../../values/limits.js'
import { toText } from '../../../values/text.js'
import { Undefined, dictOf, isDict, typeName, type Dict, type Value } from '../../../values/value.js'
import { locationOf } from '../../../yaml/playbook.js'
import { listed, type Node } from '../../model.js'
import { numberKeyword, firstFalse, boolKeyword, inherited, labelOf } from '../keywords.js'
import { pause } from './dispatch.js'
import { lookupNamed } from './lookup-context.js'
import { hasFailed, isSet, reportOf, type Outcome } from './outcome.js'
import { templarWithResult } from './retries.js'
import type { TaskCall } from './task-call.js'

/** The items of `loop` or `with_*`, or undefined for a task with neither. */
export async function itemsOf({ run, task, templar, context }: TaskCall): Promise<Value[] | undefined> {
  const { keywords, action, loopKey: key } = task
  const written = key === undefined ? null : (keywords.get(key) ?? null)
  if (key === undefined || written === null) return undefined
  try {
    if (key === 'loop') {
      const items = await templar.resolve(written)
      if (Array.isArray(items)) return items
      throw new InputError(`The loop value must be a list, not a ${typeName(items)}.`)
    }
    // first_found skips the names that hold an undefined variable.
    const terms = key.endsWith('first_found') ? await templar.deep(written) : await templar.resolve(written)
    if (terms instanceof Undefined) terms.raise()
    const lookup = lookupNamed(key.slice('with_'.length), run)
    const list = Array.isArray(terms) ? terms : [terms]
    return await lookup(list, new Map(), { ...context, loopingAction: action }, templar)
  } catch (error) {
    if (error instanceof InputError) error.location ??= locationOf(keywords, key)
    throw error
  }
}

export async function runLoop(
  call: TaskCall,
  items: Value[],
  runOnce: (call: TaskCall) => Promise<Outcome>,
): Promise<Outcome> {
  const { run, task } = call
  if (items.length > LIMITS.loopItems)
    throw new InputError(`A loop cannot have more than ${LIMITS.loopItems} items. Use a filter, or batch them.`)
  const written = task.keywords.get('loop_control')
  const control: Node = { keywords: isDict(written) ? written : new Map() }
  const variablesAt = await loopVariables(control, items, call)
  const seconds = await numberKeyword(control, 'pause', call.templar)
  const register = task.keywords.get('register')

  const outcomes: Outcome[] = []
  // What earlier items have set and registered.
  const carried: Dict = new Map()
  for (const [index, item] of items.entries()) {
    if (seconds && index) await pause(seconds, run.options.signal)
    await yieldToEventLoop()
    run.options.signal.throwIfAborted()
    const variables = variablesAt(index)
    const templar = call.templar.with(carried).with(variables)
    const position = index + 1
    const itemCall: TaskCall = { ...call, templar, loopVariables: variables, position }
    const outcome = await runOnce(itemCall)
    for (const [name, value] of variables) outcome.result.set(name, value)
    outcomes.push(outcome)
    if (register) carried.set(toText(register), outcome.result)
    for (const [name, value] of outcome.facts?.find(({ host }) => host === call.host)?.values ?? [])
      carried.set(name, value)

    const label = await labelFor(control, item, itemCall)
    if (outcome.inclusions) outcome.inclusions = outcome.inclusions.map(each => ({ ...each, label }))
    else run.emit({ ...reportOf(itemCall, outcome), event: 'item', label, position, count: items.length })
    if (outcome.isPastLimit) break
    if (listed(control.keywords.get('break_when')).length === 0) continue
    if ((await firstFalse(control, 'break_when', templarWithResult(itemCall, outcome.result))) === undefined) break
  }
  return summarise(outcomes)
}

async function loopVariables(control: Node, items: Value[], { templar }: TaskCall): Promise<(index: number) => Dict> {
  const name = toText((await inherited(control, 'loop_var', templar))?.value ?? 'item')
  const indexName = (await inherited(control, 'index_var', templar))?.value
  const isExtended = await boolKeyword(control, 'extended', templar)
  const allitems = (await boolKeyword(control, 'extended_allitems', templar)) === false ? undefined : items
  const { length } = items
  return index => {
    const variables: Dict = new Map<string, Value>([
      [name, items[index] ?? null],
      ['ansible_loop_var', name],
    ])
    if (indexName) variables.set(toText(indexName), index).set('ansible_index_var', indexName)
    if (!isExtended) return variables
    const place = { index: index + 1, index0: index, revindex: length - index, revindex0: length - index - 1 }
    const ends = {
      first: index === 0,
      last: index === length - 1,
      previtem: items[index - 1],
      nextitem: items[index + 1],
    }
    return variables.set('ansible_loop', dictOf({ allitems, length, ...place, ...ends }))
  }
}

async function labelFor(control: Node, item: Value, { templar, isCensored }: TaskCall): Promise<Value> {
  if (isCensored) return '(censored due to no_log)'
  const written = control.keywords.get('label')
  return written == null ? item : await templar.resolve(written).catch(() => labelOf(written, templar))
}

function summarise(outcomes: Outcome[]): Outcome {
  const results = outcomes.map(outcome => outcome.result)
  if (results.length === 0)
    return { result: dictOf({ changed: false, skipped: true, skipped_reason: 'No items in the list', results }) }
  const failures = outcomes.filter(({ result }) => hasFailed(result))
  const failed = results.some(result => isSet(result, 'failed')) || undefined
  const override = failed && failures.length === 0 ? { failed_when_result: false } : {}
  const changed = results.some(result => isSet(result, 'changed'))
  const skipped = results.every(result => isSet(result, 'skipped'))
  const msg = failed ? 'One or more items failed' : skipped ? 'All items skipped' : 'All items completed'
  return {
    result: dictOf({ changed, failed, ...override, skipped, msg, results }),
    isLoop: true,
    isCensored: outcomes.some(outcome => outcome.isCensored),
    isIgnored: failures.length > 0 && failures.every(outcome => outcome.isIgnored),
    notifies: outcomes.flatMap(outcome => outcome.notifies ?? []),
    facts: outcomes.flatMap(outcome => outcome.facts ?? []),
    inclusions: outcomes.flatMap(outcome => outcome.inclusions ?? []),
  }
}
