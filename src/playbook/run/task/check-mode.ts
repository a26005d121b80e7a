import { Doubts } from '../../../machine/doubts.js'
import { expandPath } from '../../../machine/files/expand-path.js'
import { memberOf, membersOf } from '../../../values/members.js'
import { toText } from '../../../values/text.js'
import { dictOf, isLazy, type Dict } from '../../../values/value.js'
import { isDynamicInclude } from '../../actions/include.js'
import { findAction } from '../../actions/index.js'
import { lineage, listed, writtenArguments } from '../../model.js'
import { doubted } from '../../variables/doubted.js'
import { flag } from '../keywords.js'
import { stateOf } from '../state.js'
import type { Attempt } from './attempt.js'
import { hostFor, lookupContextOf, writtenCheckMode } from './lookup-context.js'
import { hasFailed, isSet, type Outcome } from './outcome.js'

const READERS = /(^|\.)(stat|slurp|find|setup|wait_for|k8s_log|\w+_(info|facts))$/
const CLUSTER_WRITERS = /(^|\.)(k8s\w*|oc_\w+|openshift_\w+|helm|release|blueprint)$/
/** The arguments by which a task names the file or the folder that it writes. */
const TARGETS = ['dest', 'path', 'destfile', 'destination', 'output_dir']

/** Settles whether an attempt is checked, before anything else of it is rendered, and gives it lookups to match. */
export async function decideCheckMode(attempt: Attempt): Promise<void> {
  const { run, stage, task, signal } = attempt
  if (!stage.isChecked && !isLazy(writtenCheckMode(stage, task) ?? null)) return
  const undecided = attempt.templar.in(hostFor(stage, lookupContextOf(stage, task, signal)))
  const origins = lineage(task).flatMap(({ origin }) => origin ?? [])
  // Nothing really runs on the word of a file that is yet to be written.
  const isWouldBe = origins.some(origin => origin.isWouldBe)
  // It may turn on the loop's item, or be guarded by `when`. If it is still faulty when it is needed, it fails then.
  const isChecked =
    isWouldBe ||
    (await flag(task, 'check_mode', undecided).then(
      value => value ?? run.options.check,
      () => undefined,
    ))
  const isForecast = stage.isChecked && run.options.forecast && isChecked !== false
  const doubts = isForecast ? new Doubts(task.keywords.get('changed_when') === false) : undefined
  if (attempt.doubts) doubts?.inherit(attempt.doubts)
  for (const origin of origins) doubts?.inherit(origin.doubts)
  // The items were then found on the disk, without the forecast.
  if (isChecked === undefined && !run.modules.fileForecast.isEmpty) doubts?.note('estimated')
  const around = lookupContextOf(stage, task, signal, attempt.started, { isChecked, doubts })
  const templar = attempt.templar.in(hostFor(stage, around))
  Object.assign(attempt, { isChecked, doubts, around, templar })
  if (!doubts) return
  attempt.hostWithoutForecast = () =>
    hostFor(stage, lookupContextOf(stage, task, signal, attempt.started, { isChecked, readsDisk: true }))
  attempt.templar = templar.over(doubted(templar.variables, stage, attempt.host, doubts))
}

/** Grades an outcome by what its task has read. A failure that the real run may be spared does not end the check. */
export async function graded(attempt: Attempt, outcome: Outcome): Promise<Outcome> {
  const { doubts, task, run } = attempt
  if (!doubts || run.options.signal.aborted) return outcome
  const { result } = outcome
  const message = toText(result.get('msg') ?? '')
  const isWriter = !READERS.test(task.action) && (task.action === 'template' || !findAction(task.action))
  if (hasFailed(result) && doubts.excuses(message)) {
    doubts.noteUnknowable()
    if (isWriter && !(await doubtTargets(attempt, true))) run.modules.fileForecast.isClusterInDoubt = true
    attempt.host.lacksVariables ||= task.action === 'include_vars'
    if (isDynamicInclude(task)) doubtAll(attempt)
    // The playbook is ready for this failure, and its next tasks may count on the result's shape.
    if (outcome.isIgnored ?? (await flag(task, 'ignore_errors', attempt.templar).catch(() => false)))
      return { ...outcome, result: result.set('forecast', 'unknown') }
    const warning = `Check mode cannot know what this task reads, and goes on without it. As things are: ${message}`
    const warnings = [run.modules.secrets.mask(warning)]
    return { result: dictOf({ changed: isWriter, failed: false, skipped: !isWriter, forecast: 'unknown', warnings }) }
  }
  const { grade } = doubts
  if (hasFailed(result)) return outcome
  const isKept = task.keywords.has('register') && result.has('forecast')
  if (isKept) doubts.noteResult(result.get('forecast'), isSet(result, 'changed') ? result : undefined)
  if (doubts.isUnrun && isWriter) await doubtTargets(attempt, true)
  else if (grade === 'unknown' && isWriter && !isSet(result, 'changed')) await doubtTargets(attempt, false)
  // The real run may well do what was left undone here.
  if (grade === 'unknown' && !isSet(result, 'changed')) {
    if (isDynamicInclude(task) && !outcome.inclusions) doubtAll(attempt)
    else if (isWriter && CLUSTER_WRITERS.test(task.action)) run.modules.fileForecast.isClusterInDoubt = true
  }
  if (doubts.isBlind || (grade && result.has('forecast') && result.get('forecast') !== 'unknown'))
    result.set('forecast', grade ?? 'unknown')
  return outcome
}

/** Tasks that check mode has not seen may write or set anything. */
function doubtAll({ run, host }: Attempt): void {
  host.lacksVariables = run.modules.fileForecast.isClusterInDoubt = true
  run.modules.fileForecast.doubt('/', 'estimated')
}

/** What the task would write is unknown from now on. False if it names no such place. */
async function doubtTargets({ task, templar, around }: Attempt, isWritten: boolean): Promise<boolean> {
  const args: Dict = writtenArguments(task)
  const key = TARGETS.find(each => args.has(each))
  const name = key && (await templar.resolve(args.get(key) ?? null).catch(() => undefined))
  if (typeof name !== 'string' || !name) return key !== undefined
  const file = expandPath(name, around.env)
  around.files.doubt(file, { inFolder: isWritten ? 'unknown' : undefined })
  if (isWritten && key === 'dest' && !file.endsWith('/')) around.files.expect(file)
  return true
}

/** The variables that a task sets are as doubtful as what it has read, in any turn of its loop. */
export function passOnDoubts(
  { run, task, recipients }: Attempt,
  turns: Attempt[],
  { facts = [], result }: Outcome,
): void {
  const all = new Doubts()
  for (const { doubts } of turns) if (doubts) all.inherit(doubts)
  const names = [
    task.keywords.get('register'),
    ...facts.flatMap(({ values }) => [...values.keys()]),
    ...(task.action === 'set_fact' && all.grade ? writtenArguments(task).keys() : []),
  ]
  for (const turn of task.action === 'add_host' && all.grade ? listed(result.get('results') ?? result) : []) {
    const added = memberOf(turn, 'add_host')
    const entry = run.inventory.find(String(memberOf(added, 'host_name')))
    if (entry) for (const [name] of membersOf(memberOf(added, 'host_vars'))) stateOf(run, entry).doubts.set(name, all)
  }
  for (const { doubts } of new Set([...recipients, ...facts.map(({ host }) => host)]))
    for (const name of names.filter(each => typeof each === 'string'))
      if (all.isEmpty) doubts.delete(name)
      else doubts.set(name, all)
}
