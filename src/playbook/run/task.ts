import { toText } from '../../values/text.js'
import { UndefinedError, dictOf, isDict, type Dict } from '../../values/value.js'
import { isDynamicInclude } from '../actions/include.js'
import { findAction } from '../actions/index.js'
import { EXIT, FatalError } from '../errors.js'
import { defaultsFor } from '../load/module-defaults.js'
import { listed } from '../model.js'
import { renderArguments, type Attempt } from './attempt.js'
import { include } from './include.js'
import { performUntilDone } from './judge.js'
import { flag, inherited, unmetCondition } from './keywords.js'
import { itemsOf, runLoop } from './loop.js'
import { failure, isSet, type Outcome } from './outcome.js'
import { stateOf } from './state.js'

/** Runs a task for one host: once, or once for each item of its loop. */
export async function runTask(attempt: Attempt): Promise<Outcome> {
  try {
    const items = await itemsOf(attempt)
    return items ? await runLoop(attempt, items, runOnce) : await runOnce(attempt)
  } catch (error) {
    // `when: things is defined` guards `loop: "{{ things }}"`.
    const skipped = error instanceof UndefinedError ? await skipping(attempt).catch(() => undefined) : undefined
    attempt.isCensored = await isCensored(attempt)
    return finished(attempt, skipped ?? failureUnlessFatal(attempt, error))
  }
}

async function runOnce(attempt: Attempt): Promise<Outcome> {
  attempt.isCensored = await isCensored(attempt)
  try {
    return await finished(attempt, (await skipping(attempt)) ?? (await execute(attempt)))
  } catch (error) {
    return finished(attempt, failureUnlessFatal(attempt, error))
  }
}

async function execute(attempt: Attempt): Promise<Outcome> {
  const { run, stage, task, templar } = attempt
  const delegate = toText((await inherited(task, 'delegate_to', templar))?.value ?? '')
  if (delegate)
    attempt.delegate = stateOf(
      run,
      run.inventory.find(delegate) ?? { name: delegate, vars: new Map(), groups: new Set() },
    )

  const sources = [...defaultsFor(task, stage), ...task.argumentSources]
  const args = await renderArguments(attempt, sources, findAction(task.action)?.unrendered ?? [])
  const outcome = await performUntilDone(attempt, args)
  if (isSet(outcome.result, 'failed')) return outcome
  await storeFacts(attempt, outcome.result)
  if (isDynamicInclude(task)) outcome.inclusions = [await include(attempt, args)]
  else
    outcome.notifies = listed((await inherited(task, 'notify', templar))?.value)
      .flat()
      .map(toText)
  return outcome
}

async function skipping({ task, templar }: Attempt): Promise<Outcome | undefined> {
  const unmet = await unmetCondition(task, templar)
  if (unmet === undefined) return undefined
  return {
    result: dictOf({
      changed: false,
      skipped: true,
      skip_reason: 'Conditional result was False',
      false_condition: unmet,
    }),
  }
}

/** Where `no_log` cannot be worked out, hiding is the safe answer. */
const isCensored = ({ run, task, templar }: Attempt): Promise<boolean> =>
  flag(task, 'no_log', templar).then(
    value => value ?? run.options.settings.noLog,
    () => true,
  )

/** An included file that cannot be understood ends the run, as it would have if it were imported. */
function failureUnlessFatal({ task }: Attempt, error: unknown): Outcome {
  if (error instanceof FatalError && error.status === EXIT.unreadable && isDynamicInclude(task)) throw error
  return failure(error)
}

async function finished({ task, templar, isCensored, delegate }: Attempt, outcome: Outcome): Promise<Outcome> {
  const isIgnored = isSet(outcome.result, 'failed') && (await flag(task, 'ignore_errors', templar).catch(() => false))
  return { ...outcome, isCensored, isIgnored, delegate: delegate?.name }
}

async function storeFacts({ task, templar, delegate, recipients }: Attempt, result: Dict): Promise<void> {
  const facts = result.get('ansible_facts')
  if (!isDict(facts) || task.action === 'debug') return
  for (const host of delegate && (await flag(task, 'delegate_facts', templar)) ? [delegate] : recipients) {
    const store =
      task.action === 'set_fact' ? host.setFacts : task.action === 'include_vars' ? host.includedVars : host.facts
    for (const [name, value] of facts) store.set(name, value)
  }
}
