import { Unknowns } from '../../../values/unknowns.js'
import { Doubts, TARGETS } from '../../../machine/doubts.js'
import { expandPath } from '../../../machine/files/expand-path.js'
import { isFar } from '../../../remote/target.js'
import { memberOf, membersOf } from '../../../values/members.js'
import { toText } from '../../../values/text.js'
import { dictOf, isLazy, type Dict } from '../../../values/value.js'
import { isDynamicInclude } from '../../actions/include.js'
import { findAction } from '../../actions/index.js'
import { lineage, listed, writtenArguments } from '../../model.js'
import { withDoubts } from '../../variables/track-doubts.js'
import { boolKeyword } from '../keywords.js'
import { findTarget } from '../remote/target.js'
import { stateOf, type Run } from '../state.js'
import { targetTemplar } from './delegate.js'
import { hostFor, lookupContextOf, writtenCheckMode } from './lookup-context.js'
import { hasFailed, isSet, isUnreachable, type Outcome } from './outcome.js'
import type { TaskCall } from './task-call.js'

const READERS = /(^|\.)(stat|slurp|find|getent|setup|wait_for\w*|verify_\w+|k8s_log|\w+_(info|facts))$/
const CLUSTER_WRITERS = /(^|\.)(k8s\w*|oc_\w+|openshift_\w+|helm|release|blueprint)$/

const unknownsOf = ({ options: { supervisor } }: Run): Unknowns | undefined =>
  supervisor?.unknowns && new Unknowns(supervisor.unknowns)

/** Resolves `check_mode` before the rest of the task is rendered, since its lookups depend on it. */
export async function decideCheckMode(call: TaskCall): Promise<void> {
  const { run, playRun, task, signal } = call
  if (!playRun.isChecked && !isLazy(writtenCheckMode(playRun, task) ?? null)) return
  const undecided = call.templar.in(hostFor(playRun, lookupContextOf(playRun, task, signal)))
  const origins = lineage(task).flatMap(({ origin }) => origin ?? [])
  // A task from a would-be file never really runs.
  const isWouldBe = origins.some(origin => origin.isWouldBe)
  // It may depend on the loop's item, or be guarded by `when`. If it is still invalid when needed, it fails then.
  const isChecked =
    isWouldBe ||
    (await boolKeyword(task, 'check_mode', undecided).then(
      value => value ?? run.options.check,
      () => undefined,
    ))
  const isForecast = playRun.isChecked && run.options.forecast && isChecked !== false
  const doubts = isForecast ? new Doubts(task.keywords.get('changed_when') === false, unknownsOf(run)) : undefined
  if (call.doubts) doubts?.inherit(call.doubts)
  for (const origin of origins) doubts?.inherit(origin.doubts)
  // The items were then found on the disk, without the forecast.
  if (isChecked === undefined && !run.modules.fileForecast.isEmpty) doubts?.note('estimated')
  const context = lookupContextOf(playRun, task, signal, call.started, { isChecked, doubts })
  const templar = call.templar.in(hostFor(playRun, context))
  Object.assign(call, { isChecked, doubts, context, templar })
  if (!doubts) return
  call.hostWithoutForecast = () =>
    hostFor(playRun, lookupContextOf(playRun, task, signal, call.started, { isChecked, readsDisk: true }))
  call.templar = templar.over(withDoubts(templar.variables, playRun, call.host, doubts))
}

/** Grades an outcome by what its task read. A failure that the real run may not have does not end the check. */
export async function gradeOutcome(call: TaskCall, outcome: Outcome): Promise<Outcome> {
  const { doubts, task, run } = call
  if (!doubts || run.options.signal.aborted || isUnreachable(outcome.result)) return outcome
  const { result } = outcome
  const message = toText(result.get('msg') ?? '')
  const isWriter = !READERS.test(task.action) && (task.action === 'template' || !findAction(task.action))
  if (hasFailed(result) && doubts.mayExplain(message)) {
    doubts.noteUnknowable()
    if (isWriter && !(await doubtTargets(call, true))) run.modules.fileForecast.isClusterInDoubt = true
    call.host.lacksVariables ||= task.action === 'include_vars'
    if (isDynamicInclude(task)) doubtAll(call)
    // The playbook expects this failure, and later tasks may rely on the result's shape.
    if (outcome.isIgnored ?? (await boolKeyword(task, 'ignore_errors', call.templar).catch(() => false)))
      return { ...outcome, result: result.set('forecast', 'unknown') }
    const warning = `Check mode cannot know what this task reads, and goes on without it. As things are: ${message}`
    const warnings = [run.modules.secrets.mask(warning)]
    return { result: dictOf({ changed: isWriter, failed: false, skipped: !isWriter, forecast: 'unknown', warnings }) }
  }
  const { grade } = doubts
  if (hasFailed(result)) return outcome
  const isKept = task.keywords.has('register') && result.has('forecast')
  if (isKept) doubts.noteResult(result.get('forecast'), isSet(result, 'changed') ? result : undefined)
  if (doubts.wasSkipped && isWriter) await doubtTargets(call, true)
  else if (grade === 'unknown' && isWriter && !isSet(result, 'changed')) await doubtTargets(call, false)
  // The real run may do what this task skipped.
  if (grade === 'unknown' && !isSet(result, 'changed')) {
    if (isDynamicInclude(task) && !outcome.inclusions) doubtAll(call)
    else if (isWriter && CLUSTER_WRITERS.test(task.action)) run.modules.fileForecast.isClusterInDoubt = true
  }
  if (doubts.hasUnknownInput || (grade && result.has('forecast') && result.get('forecast') !== 'unknown'))
    result.set('forecast', grade ?? 'unknown')
  return outcome
}

/** Tasks that check mode has not seen may write or set anything. */
function doubtAll({ run, host }: TaskCall): void {
  host.lacksVariables = run.modules.fileForecast.isClusterInDoubt = true
  run.modules.fileForecast.doubt('/', 'estimated')
}

/** What the task would write is unknown from now on. False if it names no such place. */
async function doubtTargets(call: TaskCall, isWritten: boolean): Promise<boolean> {
  const { run, task, templar, context, host, delegate } = call
  const args: Dict = writtenArguments(task)
  const key = TARGETS.find(each => args.has(each))
  // It may have failed before its target was known.
  const target =
    call.target ?? (await findTarget(task, (delegate ?? host).name, targetTemplar(call), run).catch(() => undefined))
  if (isFar(target)) return key !== undefined
  const name = key && (await templar.resolve(args.get(key) ?? null).catch(() => undefined))
  if (typeof name !== 'string' || !name) return key !== undefined
  const file = expandPath(name, context.env)
  context.files.doubt(file, { inFolder: isWritten ? 'unknown' : undefined })
  if (isWritten && key === 'dest' && !file.endsWith('/')) context.files.expect(file)
  return true
}

/** The variables that a task sets inherit its doubts, from every item of its loop. */
export function propagateDoubts(
  { run, task, recipients }: TaskCall,
  calls: TaskCall[],
  { facts = [], result }: Outcome,
): void {
  const all = new Doubts(false, unknownsOf(run))
  for (const { doubts } of calls) if (doubts) all.inherit(doubts)
  const names = [
    task.keywords.get('register'),
    ...facts.flatMap(({ values }) => [...values.keys()]),
    ...(task.action === 'set_fact' && all.grade ? writtenArguments(task).keys() : []),
  ]
  for (const itemCall of task.action === 'add_host' && all.grade ? listed(result.get('results') ?? result) : []) {
    const added = memberOf(itemCall, 'add_host')
    const entry = run.inventory.find(String(memberOf(added, 'host_name')))
    if (entry) for (const [name] of membersOf(memberOf(added, 'host_vars'))) stateOf(run, entry).doubts.set(name, all)
  }
  for (const { doubts } of new Set([...recipients, ...facts.map(({ host }) => host)]))
    for (const name of names.filter(each => typeof each === 'string'))
      if (all.isEmpty) doubts.delete(name)
      else doubts.set(name, all)
}
