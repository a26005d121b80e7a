import { ACTS_FROM_HOSTS } from '../../../module/action-groups.js'
import { Visits, type Visit } from '../../../module/on-host.js'
import { withOtherHost } from '../../../remote/other-host.js'
import type { Target } from '../../../remote/target.js'
import { InputError } from '../../../values/input-error.js'
import { toText } from '../../../values/text.js'
import type { Dict } from '../../../values/value.js'
import { foldersFor } from '../../lookups/define.js'
import type { Run } from '../state.js'
import { invokeModule } from '../task/invoke-module.js'
import { isTaskChecked } from '../task/modes.js'
import { hasFailed, isSet, isUnreachable } from '../task/outcome.js'
import type { TaskCall } from '../task/task-call.js'
import { launchFor } from './launch.js'
import { wouldBeChangesOn } from './would-be.js'

const NO_CLI = 'has neither kubectl 1.23 nor oc 4.10, or later, on its PATH'
/** What a host says that an earlier task would have set up. */
const NOT_SET_UP =
  /Could not find or access|No kubeconfig was found|kubeconfig .* does not exist|Cannot reach the cluster/

const visits = new WeakMap<Run, Visits>()
const warned = new WeakMap<Run, Set<string>>()

/** Runs one of our cluster modules with the target's login and network. Where that cannot be, it is Ansible's there. */
export async function runClusterTask(
  call: TaskCall,
  target: Target,
  args: Dict,
  byAnsible: (() => Promise<Dict>) | undefined,
): Promise<Dict> {
  const { run, task } = call
  const canAct = ACTS_FROM_HOSTS.test(task.action)
  const own = canAct ? await runOwn(call, target, args) : undefined
  if (own) return own

  if (canAct && call.doubts && wouldBeChangesOn(run, target).isVague) call.doubts.noteUnknowable()
  if (!byAnsible)
    throw new InputError(
      canAct
        ? `The module '${task.action}' cannot run on ${target.host}, which ${NO_CLI}. Install one there.`
        : `The module '${task.action}' cannot run on another host, or as another user. Use delegate_to: localhost, without become.`,
    )
  if (canAct) warnOnce(run, target.host)
  const isBlind = run.hasWouldBeChanges || run.modules.fileForecast.isClusterInDoubt
  return gradeAnsibles(call, await byAnsible(), isBlind)
}

async function runOwn(call: TaskCall, target: Target, given: Dict): Promise<Dict | undefined> {
  const { run, play, task, context } = call
  const { launch, env } = await launchFor(call, target)
  const known = visits.get(run) ?? new Visits()
  visits.set(run, known)
  const searchFolders = foldersFor(context.searchPath(), 'files')
  const settings = { cwd: play.folder, searchFolders, decrypt: run.sources.decrypt }
  const use = { env, cwd: target.connection.kind === 'local' ? play.folder : undefined, signal: call.signal }
  return withOtherHost(run.agents, launch, use, async (host, signal) => {
    const opened = await known.open(host, task.action, given, settings, await isTaskChecked(call))
    if (!opened) return undefined
    const { visit, args } = opened
    const own: TaskCall = { ...call, target: undefined, visit, signal }
    const result = await invokeModule(own, task.action, args)
    call.isUnsupported = own.isUnsupported ?? false
    await visit.files.flush()
    gradeOwn(call, target, visit, result)
    return result
  })
}

/** The host's files are read as they are, and earlier checked tasks may have meant to change them. */
function gradeOwn({ run, doubts, context }: TaskCall, target: Target, { host, files }: Visit, result: Dict): void {
  if (!doubts) return
  const changes = wouldBeChangesOn(run, target)
  const isStale = (file: string): boolean =>
    changes.touches(file) || (host.isThisMachine && context.files.differsFromDisk(file))
  const lacksSetUp = changes.isVague && hasFailed(result) && NOT_SET_UP.test(toText(result.get('msg') ?? ''))
  if (!lacksSetUp && ![...files.used].some(isStale)) return
  doubts.noteUnknowable()
  run.modules.fileForecast.isClusterInDoubt = true
}

/** Ansible's module neither sees the forecast nor adds to it. */
function gradeAnsibles({ run, doubts }: TaskCall, result: Dict, isBlind: boolean): Dict {
  if (!doubts || isUnreachable(result)) return result
  if (isBlind) doubts.noteUnknowable()
  if (isSet(result, 'changed')) run.modules.fileForecast.isClusterInDoubt = true
  return hasFailed(result) ? result : result.set('forecast', isBlind ? 'unknown' : 'estimated')
}

function warnOnce(run: Run, host: string): void {
  const hosts = warned.get(run) ?? new Set()
  if (hosts.has(host)) return
  warned.set(run, hosts.add(host))
  const message =
    `${host} ${NO_CLI}, so its cluster tasks use Ansible's modules, which have no exact 'changed' and no ` +
    'forecast. Install one there.'
  run.emit({ event: 'warning', message })
}
