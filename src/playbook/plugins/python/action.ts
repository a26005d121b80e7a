import type { JobRunner } from '../../../machine/processes/processes.js'
import { canonicalName } from '../../../module/check-arguments.js'
import { learnSecretObjects } from '../../../module/secrets/learn-objects.js'
import { pack, unpack, type Packed } from '../../../python/values.js'
import { isFar } from '../../../remote/target.js'
import { asDict } from '../../../templating/convert.js'
import { toText } from '../../../values/text.js'
import { dictOf, isDict, type Dict, type Key } from '../../../values/value.js'
import { addGroupOrHost } from '../../actions/hosts.js'
import { defaultsFor } from '../../load/module-defaults.js'
import { ansiblesAction, ansiblesModule, resolveModule, unknownModule } from '../../load/module-names.js'
import { listed } from '../../model.js'
import { connectionAnswers, describeTarget } from '../../run/remote/connection.js'
import { localArguments } from '../../run/remote/local-files.js'
import { invokeModule } from '../../run/task/invoke-module.js'
import { checkModeFor } from '../../run/task/lookup-context.js'
import { isTaskChecked } from '../../run/task/modes.js'
import { isSet } from '../../run/task/outcome.js'
import { renderArguments, type TaskCall } from '../../run/task/task-call.js'
import { HIDDEN_ARGUMENT } from '../external-result.js'
import type { FoundPlugin } from '../plugins.js'
import { graded, type ForeignTask } from './grades.js'
import { pluginJob } from './job.js'
import { isSops } from './secret-stores.js'
import { attributesOf } from './task.js'
import { answersFrom, trustOf } from './variables.js'
import { unpackWritten } from './written.js'

/** These choose a module, and give it its own `module_defaults`. */
const CHOOSERS = /^ansible\.builtin\.(package|service)$/

interface ModuleRequest {
  name: string
  args: Packed
  isLocal: boolean
  isChecked: boolean
  environment: Packed
  ignoresUnknown: boolean
  isAsync: boolean
}

export async function runPythonAction(
  plugin: FoundPlugin,
  args: Dict,
  call: TaskCall,
  runJob?: JobRunner,
): Promise<Dict> {
  const { run, playRun, play, task, templar, signal } = call
  const { target } = call
  const isChecked = await isTaskChecked(call)
  const given = {
    attributes: pack(await attributesOf(call, args), trustOf(templar)),
    target: target ? describeTarget(target) : null,
    search_path: call.context.searchPath(),
  }
  const foreign: ForeignTask = {
    name: task.action,
    args: isFar(target) ? localArguments(call, args) : args,
    files: call.context.files,
    use: {},
    isFar: isFar(target),
  }
  const module = async (request: ModuleRequest): Promise<Packed | object> => {
    const answer = await runModule(plugin, request, call, runJob)
    foreign.hasUsedModule = true
    return isSet(answer, 'unreachable') ? { unreachable: toText(answer.get('msg') ?? '') } : pack(answer)
  }
  const connection = target && (await connectionAnswers(call, target))
  const caller = { isCensored: () => call.isCensored, answers: { ...answersFrom(templar), ...connection, module } }
  const guard = { ...foreign, mode: checkModeFor(playRun, isChecked), cwd: play.folder, signal }
  learnSecretObjects(run.modules.secrets, args)
  await run.modules.reactions.awaitAll(signal)
  const { result, grade } = await graded(foreign, run, async () => {
    const answer = await run.controller.runGuarded(pluginJob('action', plugin, given, play.folder, run), caller, guard)
    return asDict(unpackWritten(answer as Packed, run.sources))
  })
  if (isSops(plugin.file)) run.sources.keepValuesSecret(result.get('ansible_facts'))
  if (grade) result.set('forecast', grade)
  learnSecretObjects(run.modules.secrets, result)
  call.isOutput ||= isSet(result, '_ansible_verbose_always')
  call.isCensored ||= isSet(result, '_ansible_no_log')
  for (const key of result.keys()) if (String(key).startsWith('_ansible_')) result.delete(key)
  if (!isSet(result, 'failed')) await addGroupOrHost(result, call)
  else if (!result.has('msg')) result.set('msg', 'The action failed, and gave no message.')
  return result
}

/** For a task that asks one of our modules for what only Ansible's can do. Undefined if that is not installed. */
export function runAnsiblesOwn(args: Dict, call: TaskCall, runJob?: JobRunner): Promise<Dict> | undefined {
  const plugin = ansiblesAction(call.task.action, call.run)
  if (plugin) return runPythonAction(plugin, args, call, runJob)
  const name = ansiblesModule(call.task.action, call.run)
  return name ? invokeModule(call, name, args, runJob) : undefined
}

/** Ours if we have it, unless the action gives it an argument, or asks for a feature, that only Ansible's own has. */
async function runModule(
  plugin: FoundPlugin,
  request: ModuleRequest,
  call: TaskCall,
  runJob?: JobRunner,
): Promise<Dict> {
  const { run, playRun, task } = call
  const found = resolveModule(request.name, task, playRun)
  if (!found) throw unknownModule(request.name, playRun)
  const defaults = CHOOSERS.test(plugin.name) ? defaultsFor({ ...task, action: found }, playRun) : []
  const args = new Map([...(await renderArguments(call, defaults, [])), ...asDict(unpack(request.args))])
  const { arguments: schema, gathersArgumentsIn } = await run.modules.registry.load(found)
  const target = request.isLocal ? undefined : call.target
  const fits = target ?? gathersArgumentsIn ?? [...args.keys()].every(key => canonicalName(schema, String(key)))
  const entries = listed(unpack(request.environment)).flatMap(each => (isDict(each) ? [...each] : []))
  const env = Object.fromEntries(entries.map(([key, value]) => [String(key), toText(value)]))
  const own: TaskCall = {
    ...call,
    target,
    isChecked: request.isChecked,
    env,
    isUnsupported: false,
    jobSeconds: request.isAsync ? call.jobSeconds : undefined,
  }
  const isSecret = (key: Key): boolean => schema[canonicalName(schema, String(key)) ?? '']?.secret ?? false
  const echoed = new Map(Array.from(args, ([key, value]) => [key, isSecret(key) ? HIDDEN_ARGUMENT : value]))
  const invoke = async (name: string): Promise<Dict> => {
    const isLenient = request.ignoresUnknown && (target || name !== found || gathersArgumentsIn)
    const given = isLenient ? new Map(args).set('_ansible_ignore_unknown_opts', true) : args
    const result = await invokeModule(own, name, given, runJob)
    return result.has('invocation') ? result : result.set('invocation', dictOf({ module_args: echoed }))
  }
  const ours = fits ? await invoke(found) : undefined
  const other = !ours || own.isUnsupported ? ansiblesModule(request.name, run) : undefined
  return other ? invoke(other) : (ours ?? invoke(found))
}
