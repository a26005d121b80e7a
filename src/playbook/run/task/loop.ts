import { yieldToEventLoop } from '../../../machine/yield.js'
import { asList, present } from '../../../templating/convert.js'
import { LEGACY_HINT } from '../../../templating/errors.js'
import { asLegacyHad, onlyReads } from '../../../templating/legacy-hint.js'
import type { Templar } from '../../../templating/templar.js'
import { InputError, asSentence } from '../../../values/input-error.js'
import { LIMITS } from '../../../values/limits.js'
import { toText } from '../../../values/text.js'
import { OMIT, dictOf, isDict, typeName, type Dict, type Value } from '../../../values/value.js'
import { locationOf } from '../../../yaml/playbook.js'
import { lookupNamed } from '../../load/lookup-names.js'
import { listed, type Node } from '../../model.js'
import { variablesFrom } from '../../variables/facts.js'
import { checkVariableName } from '../../variables/names.js'
import { numberKeyword, firstFalse, boolKeyword, inherited, labelOf } from '../keywords.js'
import { pause } from './dispatch.js'
import { hasFailed, isSet, isUnreachable, reportOf, type Outcome } from './outcome.js'
import { templarWithResult } from './retries.js'
import type { TaskCall } from './task-call.js'

/** The items of `loop` or `with_*`, or undefined for a task with neither. */
export async function itemsOf({ run, task, templar, context }: TaskCall): Promise<Value[] | undefined> {
  const { keywords, action, loopKey: key } = task
  const written = key === undefined ? null : (keywords.get(key) ?? null)
  if (key === undefined || written === null) return undefined
  try {
    if (key === 'loop') return await templar.hinting(each => listOf(written, each))
    const lookup = lookupNamed(key.slice('with_'.length), run)
    const lookUp = async (each: Templar): Promise<Value[]> => {
      // As in Ansible, what is omitted or undefined within a term matters only if the lookup hands it on.
      const terms = present(await each.deep(written))
      if (terms === OMIT) throw new InputError(`'${key}' cannot be omit. For no items, give [].`)
      const list = (Array.isArray(terms) ? terms : [terms]).filter(term => term !== OMIT)
      return asList(await each.resolve(await lookup(list, new Map(), { ...context, loopingAction: action }, each)))
    }
    return await (onlyReads(key.slice('with_'.length)) ? templar.hinting(lookUp) : lookUp(templar))
  } catch (error) {
    if (error instanceof InputError) error.location ??= locationOf(keywords, key)
    throw error
  }
}

async function listOf(written: Value, templar: Templar): Promise<Value[]> {
  const items = await templar.resolve(written)
  if (Array.isArray(items)) return items
  throw new InputError(`The loop value must be a list, not a ${typeName(items)}.`)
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
  const { injectFacts } = run.options.settings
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
    if (items.length === 1 && hasFailed(outcome.result)) hintAtListAsText(call, item, outcome.result)
    for (const [name, value] of variables) outcome.result.set(name, value)
    outcomes.push(outcome)
    if (register) carried.set(toText(register), outcome.result)
    const facts = outcome.facts?.find(({ host }) => host === call.host)?.values
    for (const [name, value] of facts ? variablesFrom(facts, itemCall.task.action, injectFacts, templar.variables) : [])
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

/** `with_items` takes text for one item, even where ansible-core 2.17 would have read a list from it. */
function hintAtListAsText({ task, templar: { host } }: TaskCall, item: Value, result: Dict): void {
  const message = toText(result.get('msg') ?? '')
  const wasList = task.loopKey !== 'loop' && typeof item === 'string' && Array.isArray(asLegacyHad(item, host))
  if (wasList && !message.includes(LEGACY_HINT)) result.set('msg', asSentence(message) + LEGACY_HINT)
}

async function loopVariables(control: Node, items: Value[], { templar }: TaskCall): Promise<(index: number) => Dict> {
  const nameUnder = async (keyword: string): Promise<string | undefined> => {
    const found = await inherited(control, keyword, templar)
    return found && checkVariableName(toText(found.value), found.location)
  }
  const [name = 'item', indexName] = [await nameUnder('loop_var'), await nameUnder('index_var')]
  const isExtended = await boolKeyword(control, 'extended', templar)
  const allitems = (await boolKeyword(control, 'extended_allitems', templar)) === false ? undefined : items
  const { length } = items
  return index => {
    const variables: Dict = new Map<string, Value>([
      [name, items[index] ?? null],
      ['ansible_loop_var', name],
    ])
    if (indexName) variables.set(indexName, index).set('ansible_index_var', indexName)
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
  const label = written == null ? OMIT : await templar.resolve(written).catch(() => labelOf(written, templar))
  return label === OMIT ? item : label
}

function summarise(outcomes: Outcome[]): Outcome {
  const results = outcomes.map(outcome => outcome.result)
  if (results.length === 0)
    return { result: dictOf({ changed: false, skipped: true, skipped_reason: 'No items in the list', results }) }
  const failures = outcomes.filter(({ result }) => hasFailed(result))
  const failed = results.some(result => isSet(result, 'failed')) || undefined
  const override = failed && failures.length === 0 ? { failed_when_result: false } : {}
  const unreached = outcomes.filter(({ result }) => isUnreachable(result))
  const worst = failures.length ? failures : unreached
  const changed = results.some(result => isSet(result, 'changed'))
  const skipped = results.every(result => isSet(result, 'skipped'))
  const msg = failed ? 'One or more items failed' : skipped ? 'All items skipped' : 'All items completed'
  return {
    result: dictOf({
      changed,
      failed,
      ...override,
      unreachable: unreached.length > 0 || undefined,
      skipped,
      msg,
      results,
    }),
    isLoop: true,
    isCensored: outcomes.some(outcome => outcome.isCensored),
    hidesDiff: outcomes.some(outcome => outcome.hidesDiff),
    isIgnored: worst.length > 0 && worst.every(outcome => outcome.isIgnored),
    notifies: outcomes.flatMap(outcome => outcome.notifies ?? []),
    facts: outcomes.flatMap(outcome => outcome.facts ?? []),
    inclusions: outcomes.flatMap(outcome => outcome.inclusions ?? []),
  }
}
