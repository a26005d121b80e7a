import { InputError } from '../../../values/input-error.js'
import { toText } from '../../../values/text.js'
import { UndefinedError, dictOf, isDict, type Dict } from '../../../values/value.js'
import { isDynamicInclude } from '../../actions/include.js'
import { findAction } from '../../actions/index.js'
import { EXIT, FatalError } from '../../errors.js'
import { isFailure } from '../../events.js'
import { defaultsFor, moduleWithDefaults } from '../../load/module-defaults.js'
import { withRenderedAction } from '../../load/task.js'
import { listed } from '../../model.js'
import { SETS_VARIABLES, isRestricted } from '../../variables/facts.js'
import { include } from '../include.js'
import { boolKeyword, inherited, unmetCondition } from '../keywords.js'
import type { Supervisor } from '../state.js'
import { decideCheckMode, gradeOutcome, propagateDoubts } from './check-mode.js'
import { findDelegate } from './delegate.js'
import { itemsOf } from './items.js'
import { runLoop } from './loop.js'
import { NO_TRACEBACK, failedOutcome, statusOf, withRenderedLines, type Facts, type Outcome } from './outcome.js'
import { runWithRetries } from './retries.js'
import { renderArguments, type TaskCall } from './task-call.js'
import { TimedOut, renderWithin, timeoutOf } from './timeout.js'

/** Runs a task for one host: once, or once for each item of its loop. */
export async function runTask(call: TaskCall): Promise<Outcome> {
  const calls = [call]
  const outcome = await runItems(call, async itemCall => {
    calls.push(itemCall)
    await decideCheckMode(itemCall)
    // A templated module is known only now, and decides where the loop's facts go.
    return runOnce(itemCall).finally(() => (call.task = itemCall.task))
  })
  if (call.run.options.check || call.playRun.isChecked) propagateDoubts(call, calls, outcome)
  return outcome
}

async function runItems(call: TaskCall, runItem: (itemCall: TaskCall) => Promise<Outcome>): Promise<Outcome> {
  try {
    // After an interrupt, hosts that are waiting for a fork do not start.
    call.signal.throwIfAborted()
    await decideCheckMode(call)
    const items = await itemsOf(call)
    return items ? await runLoop(call, items, runItem) : await runOnce(call)
  } catch (error) {
    // `when: things is defined` guards `loop: "{{ things }}"`.
    const skipped =
      error instanceof UndefinedError || call.task.refusal
        ? await skipUnlessWhen(call).catch(() => undefined)
        : undefined
    call.isCensored = await isCensored(call)
    return finishOutcome(call, skipped ?? failureUnlessFatal(call, error))
  }
}

function runOnce(call: TaskCall): Promise<Outcome> {
  const { supervisor } = call.run.options
  return supervisor ? runSupervised(call, supervisor) : runUnlessSkipped(call)
}

async function runSupervised(call: TaskCall, supervisor: Supervisor): Promise<Outcome> {
  const leave = supervisor.enter(call)
  const outcome = await runUnlessSkipped(call)
  leave(outcome.result, (await boolKeyword(call.task, 'diff', call.templar).catch(() => false)) === false)
  if (!supervisor.refusal) return outcome
  call.host.course.rescues = []
  // Its own message may say more, as when the refused write was to undo a failure.
  const failure = statusOf(outcome.result) === 'failed' ? outcome : failedOutcome(supervisor.refusal)
  return { ...failure, isCensored: call.isCensored, isIgnored: false }
}

async function runUnlessSkipped(call: TaskCall): Promise<Outcome> {
  call.isCensored = await isCensored(call)
  try {
    // `when` may read the delegate's variables, and may also guard a `delegate_to` that cannot be rendered.
    const delegate = findDelegate(call)
    await delegate.catch(() => undefined)
    const skipped = await skipUnlessWhen(call)
    if (!skipped) call.delegate = await delegate
    return await finishOutcome(call, skipped ?? (await execute(call)))
  } catch (error) {
    return finishOutcome(call, failureUnlessFatal(call, error))
  }
}

async function execute(call: TaskCall): Promise<Outcome> {
  if (call.task.templated) call.task = await withRenderedAction(call.task, call.templar, call.playRun)
  // `ignore_errors` is for the module's own failures. It must not hide that the work was never tried.
  if (call.task.refusal)
    return { ...failedOutcome(new InputError(call.task.refusal, call.task.location)), isIgnored: false }
  const { playRun, task, templar } = call
  const sources = [...defaultsFor(task, playRun), ...task.argumentSources]
  const render = (each: TaskCall): Promise<Dict> =>
    renderArguments(each, sources, (!task.plugin && findAction(task.action)?.unrendered) || [])
  const seconds = await timeoutOf(call)
  const args = await (seconds > 0 ? renderWithin(seconds, call, render) : render(call))
  call.doubts?.noteUse(task.action === 'template' || args.has('template') ? undefined : args)
  call.findModule = name => moduleWithDefaults(name, task, playRun)
  const outcome = await runWithRetries(call, args)
  if (isFailure(statusOf(outcome.result))) return outcome
  if (isDynamicInclude(task)) return withInclusion(call, args, outcome)
  const notifies = listed((await inherited(task, 'notify', templar))?.value)
    .flat()
    .map(toText)
  return Object.assign(outcome, { notifies, facts: await factsOf(call, outcome.result) })
}

/** A missing file fails the host, even with `ignore_errors`. A file that cannot be parsed ends the run. */
async function withInclusion(call: TaskCall, args: Dict, outcome: Outcome): Promise<Outcome> {
  outcome.result.delete('failed')
  try {
    return { ...outcome, inclusions: [await include(call, args)] }
  } catch (error) {
    return { ...failureUnlessFatal(call, error), isIgnored: false }
  }
}

async function skipUnlessWhen({ task, templar }: TaskCall): Promise<Outcome | undefined> {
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

/** If `no_log` cannot be rendered, hiding is the safe answer. */
const isCensored = ({ run, task, templar }: TaskCall): Promise<boolean> =>
  boolKeyword(task, 'no_log', templar).then(
    value => value ?? run.options.settings.noLog,
    () => true,
  )

/** An included file that cannot be parsed ends the run, as it would if it were imported. */
function failureUnlessFatal({ task }: TaskCall, error: unknown): Outcome {
  if (error instanceof FatalError && error.status === EXIT.unreadable && isDynamicInclude(task)) throw error
  return error instanceof TimedOut ? error.mark(failedOutcome(error)) : failedOutcome(error)
}

async function finishOutcome(call: TaskCall, ungraded: Outcome): Promise<Outcome> {
  const { task, templar, isCensored, delegate } = call
  const explained = ungraded.origin?.isRendered ? withRenderedLines(ungraded, ungraded.origin, call) : ungraded
  const outcome = call.doubts ? await gradeOutcome(call, explained) : explained
  const status = statusOf(outcome.result)
  if (isFailure(status)) outcome.result.set('exception', NO_TRACEBACK)
  const excuse = status === 'failed' ? 'ignore_errors' : 'ignore_unreachable'
  const isIgnored =
    outcome.isIgnored ?? (isFailure(status) && (await boolKeyword(task, excuse, templar).catch(() => false)))
  if (outcome.result.has('diff'))
    outcome.hidesDiff = !((await boolKeyword(task, 'diff', templar)) ?? call.run.options.diff)
  return Object.assign(outcome, { isCensored, isIgnored, delegate: delegate?.name })
}

async function factsOf(call: TaskCall, result: Dict): Promise<Facts[]> {
  const { task, templar, delegate, recipients } = call
  const values = result.get('ansible_facts')
  if (!isDict(values) || task.action === 'debug') return []
  for (const name of SETS_VARIABLES.includes(task.action) || call.isCensored ? [] : values.keys()) {
    if (!isRestricted(name)) continue
    const message = `The fact ${String(name)} is only in ansible_facts: a module cannot set a variable of that name.`
    call.run.emit({ event: 'warning', message })
  }
  const hosts = delegate && (await boolKeyword(task, 'delegate_facts', templar)) ? [delegate] : recipients
  return hosts.map(host => ({ host, values, isCached: call.cachesFacts }))
}
