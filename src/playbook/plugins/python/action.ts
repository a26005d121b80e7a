import type { JobRunner } from '../../../machine/processes/processes.js'
import { canonicalName } from '../../../module/check-arguments.js'
import { learnSecretObjects } from '../../../module/secrets/learn-objects.js'
import { pack, unpack, type Packed } from '../../../python/values.js'
import { asDict } from '../../../templating/convert.js'
import { toText } from '../../../values/text.js'
import { dictOf, isDict, type Dict } from '../../../values/value.js'
import { defaultsFor } from '../../load/module-defaults.js'
import { ansiblesModule, resolveModule, unknownModule } from '../../load/module-names.js'
import { listed } from '../../model.js'
import { boolKeyword, numberKeyword } from '../../run/keywords.js'
import { environmentOf } from '../../run/task/environment.js'
import { invokeModule, isTaskChecked, requireLocalTarget } from '../../run/task/invoke-module.js'
import { checkModeFor } from '../../run/task/lookup-context.js'
import { isSet } from '../../run/task/outcome.js'
import { renderArguments, type TaskCall } from '../../run/task/task-call.js'
import type { FoundPlugin } from '../plugins.js'
import { graded, type ForeignTask } from './grades.js'
import { pluginJob } from './job.js'
import { isSops } from './secret-stores.js'
import { answersFrom, trustOf } from './variables.js'
import { unpackWritten } from './written.js'

/** These choose a module, and give it its own `module_defaults`. */
const CHOOSERS = /^ansible\.builtin\.(package|service)$/

interface ModuleRequest {
  name: string
  args: Packed
  isChecked: boolean
  environment: Packed
  ignoresUnknown: boolean
}

export async function runPythonAction(
  plugin: FoundPlugin,
  args: Dict,
  call: TaskCall,
  runJob?: JobRunner,
): Promise<Dict> {
  const { run, playRun, play, task, templar, signal } = call
  await requireLocalTarget(call)
  const isChecked = await isTaskChecked(call)
  const diff = (await boolKeyword(task, 'diff', templar)) ?? run.options.diff
  const env = Object.entries(await environmentOf(call)).filter(([name, value]) => value !== run.options.env[name])
  const keywords = dictOf({
    name: call.started.name,
    action: task.spelling,
    args,
    check_mode: isChecked,
    diff,
    no_log: call.isCensored,
    async_val: (await numberKeyword(task, 'async', templar)) ?? 0,
    delegate_to: call.delegate?.name,
    environment: [dictOf(Object.fromEntries(env))],
  })
  const given = {
    keywords: pack(keywords, trustOf(templar)),
    role: task.role ? { name: task.role.name, path: task.role.path } : null,
    search_path: call.context.searchPath(),
  }
  const foreign: ForeignTask = { name: task.action, args, files: call.context.files, use: {} }
  const module = async (request: ModuleRequest): Promise<Packed> => {
    const answer = await runModule(plugin, request, call, runJob)
    foreign.hasUsedModule = true
    return pack(answer)
  }
  const caller = { isCensored: () => call.isCensored, answers: { ...answersFrom(templar), module } }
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
  for (const key of result.keys()) if (/^(_ansible_|invocation$)/.test(String(key))) result.delete(key)
  if (!diff) result.delete('diff')
  return result
}

/** Ours if we have it, unless the action gives it an argument that only Ansible's own has. */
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
  const fits = gathersArgumentsIn ?? [...args.keys()].every(key => canonicalName(schema, String(key)))
  const name = fits ? found : (ansiblesModule(request.name, run) ?? found)
  if (request.ignoresUnknown && (name !== found || gathersArgumentsIn)) args.set('_ansible_ignore_unknown_opts', true)
  const entries = listed(unpack(request.environment)).flatMap(each => (isDict(each) ? [...each] : []))
  const env = { ...run.options.env, ...Object.fromEntries(entries.map(([key, value]) => [key, toText(value)])) }
  return invokeModule({ ...call, isChecked: request.isChecked, env }, name, args, runJob)
}
