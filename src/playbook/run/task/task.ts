import { toText } from '../../../values/text.js'
import { UndefinedError, dictOf, isDict, type Dict, type Value } from '../../../values/value.js'
import { isDynamicInclude } from '../../actions/include.js'
import { findAction } from '../../actions/index.js'
import { EXIT, FatalError } from '../../errors.js'
import { defaultsFor } from '../../load/module-defaults.js'
import { listed } from '../../model.js'
import { hostVariables } from '../../variables/precedence.js'
import { include } from '../include.js'
import { flag, inherited, unmetCondition } from '../keywords.js'
import { stateOf, type HostState } from '../state.js'
import { renderArguments, type Attempt } from './attempt.js'
import { decideCheckMode, graded, passOnDoubts } from './check-mode.js'
import { performUntilDone } from './judge.js'
import { itemsOf, runLoop } from './loop.js'
import { failure, hasFailed, type Facts, type Outcome } from './outcome.js'
import { TimedOut, renderWithin, timeoutOf } from './time-limit.js'

/** Runs a task for one host: once, or once for each item of its loop. */
export async function runTask(attempt: Attempt): Promise<Outcome> {
  const turns = [attempt]
  const outcome = await runTurns(attempt, async turn => {
    turns.push(turn)
    await decideCheckMode(turn)
    return runOnce(turn)
  })
  if (attempt.run.options.check || attempt.stage.isChecked) passOnDoubts(attempt, turns, outcome)
  return outcome
}

async function runTurns(attempt: Attempt, runTurn: (turn: Attempt) => Promise<Outcome>): Promise<Outcome> {
  try {
    // Of many hosts, those whose turn has not come do not start.
    attempt.signal.throwIfAborted()
    await decideCheckMode(attempt)
    const items = await itemsOf(attempt)
    return items ? await runLoop(attempt, items, runTurn) : await runOnce(attempt)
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
  await findDelegate(attempt)
  const { stage, task, templar } = attempt
  const sources = [...defaultsFor(task, stage), ...task.argumentSources]
  const render = (each: Attempt): Promise<Dict> =>
    renderArguments(each, sources, findAction(task.action)?.unrendered ?? [])
  const seconds = await timeoutOf(attempt)
  const args = await (seconds > 0 ? renderWithin(seconds, attempt, render) : render(attempt))
  attempt.doubts?.noteUse(task.action === 'template' || args.has('template') ? undefined : args)
  const outcome = await performUntilDone(attempt, args)
  if (hasFailed(outcome.result)) return outcome
  if (isDynamicInclude(task)) return withInclusion(attempt, args, outcome)
  const notifies = listed((await inherited(task, 'notify', templar))?.value)
    .flat()
    .map(toText)
  return Object.assign(outcome, { notifies, facts: await factsOf(attempt, outcome.result) })
}

async function findDelegate(attempt: Attempt): Promise<void> {
  const { run, stage, task, host, templar } = attempt
  const name = toText((await inherited(task, 'delegate_to', templar))?.value ?? '')
  if (!name) return
  attempt.delegate = stateOf(run, run.inventory.find(name) ?? { name, vars: new Map(), groups: new Set() })
  // A host with no address of its own takes on the delegate's.
  const addressOf = (each: HostState): Value | undefined => hostVariables(stage, each).get('ansible_host')
  if (addressOf(host) === undefined && templar.variables.get('ansible_host') === host.name)
    attempt.templar = templar.with(dictOf({ ansible_host: addressOf(attempt.delegate) ?? name }))
}

/** What cannot be found fails the host, whatever `ignore_errors` says. What cannot be understood ends the run. */
async function withInclusion(attempt: Attempt, args: Dict, outcome: Outcome): Promise<Outcome> {
  outcome.result.delete('failed')
  try {
    return { ...outcome, inclusions: [await include(attempt, args)] }
  } catch (error) {
    return { ...failureUnlessFatal(attempt, error), isIgnored: false }
  }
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
  return error instanceof TimedOut ? error.mark(failure(error)) : failure(error)
}

async function finished(attempt: Attempt, ungraded: Outcome): Promise<Outcome> {
  const { task, templar, isCensored, delegate } = attempt
  const outcome = attempt.doubts ? await graded(attempt, ungraded) : ungraded
  const isIgnored =
    outcome.isIgnored ?? (hasFailed(outcome.result) && (await flag(task, 'ignore_errors', templar).catch(() => false)))
  return Object.assign(outcome, { isCensored, isIgnored, delegate: delegate?.name })
}

async function factsOf(attempt: Attempt, result: Dict): Promise<Facts[]> {
  const { task, templar, delegate, recipients } = attempt
  const values = result.get('ansible_facts')
  if (!isDict(values) || task.action === 'debug') return []
  const hosts = delegate && (await flag(task, 'delegate_facts', templar)) ? [delegate] : recipients
  return hosts.map(host => ({ host, values, isCached: attempt.cachesFacts }))
}
