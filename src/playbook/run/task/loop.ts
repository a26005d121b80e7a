import { yieldToEventLoop } from '../../../machine/yield.js'
import { InputError } from '../../../values/input-error.js'
import { LIMITS } from '../../../values/limits.js'
import { toText } from '../../../values/text.js'
import { Undefined, dictOf, isDict, typeName, type Dict, type Value } from '../../../values/value.js'
import { locationOf } from '../../../yaml/playbook.js'
import { listed, type Node } from '../../model.js'
import { amount, firstFalse, flag, inherited, labelOf } from '../keywords.js'
import type { Attempt } from './attempt.js'
import { seeing } from './judge.js'
import { lookupNamed } from './lookup-context.js'
import { hasFailed, isSet, reported, type Outcome } from './outcome.js'
import { pause } from './perform.js'

/** The items of `loop` or `with_*`, or undefined for a task with neither. */
export async function itemsOf({ run, task, templar, around }: Attempt): Promise<Value[] | undefined> {
  const { keywords, action, loopKey: key } = task
  const written = key === undefined ? null : (keywords.get(key) ?? null)
  if (key === undefined || written === null) return undefined
  try {
    if (key === 'loop') {
      const items = await templar.resolve(written)
      if (Array.isArray(items)) return items
      throw new InputError(`The loop value must be a list, not a ${typeName(items)}.`)
    }
    // first_found passes over the names that hold an undefined variable.
    const terms = key.endsWith('first_found') ? await templar.deep(written) : await templar.resolve(written)
    if (terms instanceof Undefined) terms.raise()
    const lookup = lookupNamed(key.slice('with_'.length), run)
    const list = Array.isArray(terms) ? terms : [terms]
    return await lookup(list, new Map(), { ...around, loopingAction: action }, templar)
  } catch (error) {
    if (error instanceof InputError) error.location ??= locationOf(keywords, key)
    throw error
  }
}

export async function runLoop(
  attempt: Attempt,
  items: Value[],
  runOnce: (attempt: Attempt) => Promise<Outcome>,
): Promise<Outcome> {
  const { run, task } = attempt
  if (items.length > LIMITS.loopItems)
    throw new InputError(`A loop cannot have more than ${LIMITS.loopItems} items. Use a filter, or batch them.`)
  const written = task.keywords.get('loop_control')
  const control: Node = { keywords: isDict(written) ? written : new Map() }
  const variablesAt = await loopVariables(control, items, attempt)
  const seconds = await amount(control, 'pause', attempt.templar)
  const register = task.keywords.get('register')

  const outcomes: Outcome[] = []
  // What earlier items have set and registered.
  const carried: Dict = new Map()
  for (const [index, item] of items.entries()) {
    if (seconds && index) await pause(seconds, run.options.signal)
    await yieldToEventLoop()
    run.options.signal.throwIfAborted()
    const variables = variablesAt(index)
    const templar = attempt.templar.with(carried).with(variables)
    const turn: Attempt = { ...attempt, templar, loopVariables: variables, position: index + 1 }
    const outcome = await runOnce(turn)
    for (const [name, value] of variables) outcome.result.set(name, value)
    outcomes.push(outcome)
    if (register) carried.set(toText(register), outcome.result)
    for (const [name, value] of outcome.facts?.find(({ host }) => host === attempt.host)?.values ?? [])
      carried.set(name, value)

    const label = await labelFor(control, item, turn)
    if (outcome.inclusions) outcome.inclusions = outcome.inclusions.map(each => ({ ...each, label }))
    else run.emit({ ...reported(turn, outcome), event: 'item', label, position: turn.position, count: items.length })
    if (outcome.isPastLimit) break
    const mayBreak = listed(control.keywords.get('break_when')).length > 0
    if (mayBreak && (await firstFalse(control, 'break_when', seeing(turn, outcome.result))) === undefined) break
  }
  return summarise(outcomes)
}

async function loopVariables(control: Node, items: Value[], { templar }: Attempt): Promise<(index: number) => Dict> {
  const name = toText((await inherited(control, 'loop_var', templar))?.value ?? 'item')
  const indexName = (await inherited(control, 'index_var', templar))?.value
  const isExtended = await flag(control, 'extended', templar)
  const allitems = (await flag(control, 'extended_allitems', templar)) === false ? undefined : items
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

async function labelFor(control: Node, item: Value, { templar, isCensored }: Attempt): Promise<Value> {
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
  const excuse = failed && failures.length === 0 ? { failed_when_result: false } : {}
  const changed = results.some(result => isSet(result, 'changed'))
  const skipped = results.every(result => isSet(result, 'skipped'))
  const msg = failed ? 'One or more items failed' : skipped ? 'All items skipped' : 'All items completed'
  return {
    result: dictOf({ changed, failed, ...excuse, skipped, msg, results }),
    isLoop: true,
    isCensored: outcomes.some(outcome => outcome.isCensored),
    isIgnored: failures.length > 0 && failures.every(outcome => outcome.isIgnored),
    notifies: outcomes.flatMap(outcome => outcome.notifies ?? []),
    facts: outcomes.flatMap(outcome => outcome.facts ?? []),
    inclusions: outcomes.flatMap(outcome => outcome.inclusions ?? []),
  }
}
