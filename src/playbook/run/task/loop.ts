import { yieldToEventLoop } from '../../../machine/yield.js'
import { LEGACY_HINT } from '../../../templating/errors.js'
import { asLegacyHad } from '../../../templating/legacy-hint.js'
import { InputError, asSentence } from '../../../values/input-error.js'
import { LIMITS } from '../../../values/limits.js'
import { sizeOf } from '../../../values/size.js'
import { toText } from '../../../values/text.js'
import { OMIT, dictOf, type Dict, type Value } from '../../../values/value.js'
import { listed, type Node } from '../../model.js'
import { variablesFrom } from '../../variables/facts.js'
import { numberKeyword, firstFalse, labelOf } from '../keywords.js'
import { readAhead } from '../read-ahead.js'
import { pause } from './dispatch.js'
import { itemCallsOf, loopControlOf } from './items.js'
import { hasFailed, isSet, isUnreachable, reportOf, type Facts, type Outcome } from './outcome.js'
import { templarWithResult } from './retries.js'
import type { TaskCall } from './task-call.js'

const KEPT_NODES = 200

export async function runLoop(
  call: TaskCall,
  items: Value[],
  runOnce: (call: TaskCall) => Promise<Outcome>,
): Promise<Outcome> {
  const { run, task } = call
  if (items.length > LIMITS.loopItems)
    throw new InputError(`A loop cannot have more than ${LIMITS.loopItems} items. Use a filter, or batch them.`)
  const control = loopControlOf(task)
  const seconds = await numberKeyword(control, 'pause', call.templar)
  const { injectFacts } = run.options.settings
  const register = task.keywords.get('register')

  const outcomes: Outcome[] = []
  // What earlier items have set and registered.
  const carried: Dict = new Map()
  const calls = await itemCallsOf(call, items, carried)
  for (const [index, item] of items.entries()) {
    if (seconds && index) await pause(seconds, run.options.signal)
    await yieldToEventLoop()
    run.options.signal.throwIfAborted()
    const itemCall = calls.at(index)
    const { templar, position, loopVariables: variables } = itemCall
    const outcome = await runOnce(itemCall)
    if (items.length === 1 && hasFailed(outcome.result)) hintAtListAsText(call, item, outcome.result)
    for (const [name, value] of variables) outcome.result.set(name, value)
    const last = outcomes.at(-1)
    if (last && !register && task.action === 'set_fact') outcomes[index - 1] = withoutReplaced(last, outcome)
    outcomes.push(outcome)
    if (register) carried.set(toText(register), outcome.result)
    const facts = outcome.facts?.find(({ host }) => host === call.host)?.values
    for (const [name, value] of facts ? variablesFrom(facts, itemCall.task.action, injectFacts, templar.variables) : [])
      carried.set(name, value)

    const label = await labelFor(control, item, itemCall)
    if (outcome.inclusions) outcome.inclusions = outcome.inclusions.map(each => ({ ...each, label }))
    else run.emit({ ...reportOf(itemCall, outcome), event: 'item', label, position, count: items.length })
    if (outcome.isPastLimit) break
    if (!seconds) await readAhead(itemCall, outcome, calls.from(position))
    if (listed(control.keywords.get('break_when')).length === 0) continue
    if ((await firstFalse(control, 'break_when', templarWithResult(itemCall, outcome.result))) === undefined) break
  }
  return summarise(outcomes)
}

/** A loop that builds up a large value would hold every state of it, which takes the square of its size. */
function withoutReplaced(earlier: Outcome, later: Outcome): Outcome {
  const isReplaced = ({ host, values, isCached }: Facts): boolean =>
    sizeOf(values).nodes > KEPT_NODES &&
    (later.facts ?? []).some(
      each => each.host === host && each.isCached === isCached && [...values.keys()].every(key => each.values.has(key)),
    )
  if (!earlier.facts?.length || !earlier.facts.every(isReplaced)) return earlier
  return { ...earlier, facts: [], result: new Map([...earlier.result].filter(([key]) => key !== 'ansible_facts')) }
}

/** `with_items` takes text for one item, even where ansible-core 2.17 would have read a list from it. */
function hintAtListAsText({ task, templar: { host } }: TaskCall, item: Value, result: Dict): void {
  const message = toText(result.get('msg') ?? '')
  const wasList = task.loopKey !== 'loop' && typeof item === 'string' && Array.isArray(asLegacyHad(item, host))
  if (wasList && !message.includes(LEGACY_HINT)) result.set('msg', asSentence(message) + LEGACY_HINT)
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
