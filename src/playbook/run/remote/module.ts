import type { ModuleResult } from '../../../module/define.js'
import { detailsOf } from '../../../module/failure.js'
import { learnSecretObjects } from '../../../module/secrets/learn-objects.js'
import { learnText } from '../../../module/secrets/learn-values.js'
import { INSTALL_ADVICE } from '../../../python/install.js'
import { Unreachable, type Target } from '../../../remote/target.js'
import { InputError, messageOf } from '../../../values/input-error.js'
import { fromJson } from '../../../values/json.js'
import { toText } from '../../../values/text.js'
import type { Dict } from '../../../values/value.js'
import { findPlugin, fullNameOf } from '../../load/routing.js'
import { learnHiddenArguments, resultOf } from '../../plugins/external-result.js'
import { moduleCode } from '../../plugins/python/module-code.js'
import type { Run } from '../state.js'
import { isTaskChecked, isTaskDiffed } from '../task/modes.js'
import { unreachableResult } from '../task/outcome.js'
import type { TaskCall } from '../task/task-call.js'
import { launchFor } from './launch.js'

/** Ansible's full name for a module or action of ours, or the user's own name as it is. */
export function ansiblesName(name: string, { modules }: Run): string {
  const ours = modules.registry.entries.find(entry => entry.name === name)
  const plain = name.replace(/^ansible\.legacy\./, '')
  return ours ? (ours.aliases.find(alias => /^(?!trueup\.).*\./.test(alias)) ?? fullNameOf(name)) : plain
}

/** The module runs only if this file is a regular one with that SHA-1. */
export interface Precondition {
  file: string
  checksum: string
}

/** Runs a Python module in the target's agent. Undefined if the precondition does not hold. */
export async function runOnTarget(
  call: TaskCall,
  target: Target,
  name: string,
  args: Dict,
  precondition?: Precondition,
): Promise<Dict | undefined> {
  const { run, play, signal } = call
  const { secrets } = run.modules
  const full = ansiblesName(name, run)
  const { file } = findPlugin('module', full, { run }, () => false)
  const install = run.installs.first
  if (!install) throw new InputError(`Modules on another host, or as another user, are Ansible's. ${INSTALL_ADVICE}`)
  if (!file?.endsWith('.py'))
    throw new InputError(`The module '${name}' cannot run on another host, or as another user.`)

  const { launch, env } = await launchFor(call, target)
  const modes = { checkMode: await isTaskChecked(call), diffMode: await isTaskDiffed(call), noLog: call.isCensored }
  const code = moduleCode(file, install, run, true)
  const cwd = target.connection.kind === 'local' ? play.folder : undefined
  const job = code.job({ ...code.order(name, args, modes, cwd), precondition }, env)
  learnSecretObjects(secrets, args)
  // An account cannot be removed or renumbered while an agent runs under it.
  if (/(^|\.)user$/.test(full) || /\b(user(del|mod)|deluser)\b/.test(toText(args.get('_raw_params') ?? '')))
    await run.agents.retire(({ host, become }) => host === target.host && become?.user !== target.become?.user)

  const warnings: string[] = []
  let result: ModuleResult
  try {
    await run.modules.reactions.awaitAll(signal)
    const answer = await run.agents.run(launch, job, { signal, answers: code.answers })
    signal.throwIfAborted()
    if ('value' in answer) return undefined
    const ctx = {
      warn: (text: string) => void warnings.push(text),
      markSecret: (text: string) => learnText(secrets, text),
    }
    result = resultOf(code.finished(answer), ctx, file, whole => learnHiddenArguments(whole, args, ctx))
  } catch (error) {
    if (error instanceof Unreachable) return unreachableResult(error.message)
    result = { ...detailsOf(error), failed: true, msg: messageOf(error) }
  }
  learnSecretObjects(secrets, result)
  result.changed ??= false
  // An action may pass the answer on as its own, and a host has no say in the inventory.
  result.add_host = result.add_group = undefined
  if (warnings.length) result.warnings = warnings
  return fromJson(result) as Dict
}
