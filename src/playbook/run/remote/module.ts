import { randomInt } from 'node:crypto'
import pickBy from 'lodash/pickBy.js'
import type { Finished } from '../../../machine/processes/processes.js'
import type { ModuleResult } from '../../../module/define.js'
import { detailsOf } from '../../../module/failure.js'
import { learnSecretObjects } from '../../../module/secrets/learn-objects.js'
import { learnText } from '../../../module/secrets/learn-values.js'
import { INSTALL_ADVICE } from '../../../python/install.js'
import type { Session } from '../../../python/process.js'
import type { Job } from '../../../python/worker.js'
import { Unreachable, isFar, type Target } from '../../../remote/target.js'
import { InputError, messageOf } from '../../../values/input-error.js'
import { fromJson, type Json, type JsonObject } from '../../../values/json.js'
import { toText } from '../../../values/text.js'
import { isDict, type Dict } from '../../../values/value.js'
import { findPlugin, fullNameOf } from '../../load/routing.js'
import { listed } from '../../model.js'
import { isFile } from '../../paths.js'
import { learnHiddenArguments, resultOf } from '../../plugins/external-result.js'
import { isJavaScript } from '../../plugins/javascript.js'
import { graded } from '../../plugins/python/grades.js'
import { moduleCode } from '../../plugins/python/module-code.js'
import type { Modes } from '../../plugins/script-module.js'
import { readProgram } from '../../plugins/user-module.js'
import { boolKeyword } from '../keywords.js'
import type { Run } from '../state.js'
import { isTaskChecked, isTaskDiffed } from '../task/modes.js'
import { unreachableResult } from '../task/outcome.js'
import type { TaskCall } from '../task/task-call.js'
import { launchFor, optionsOf } from './launch.js'
import { runProgram, sendProgram } from './program.js'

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

/** Runs a module on the target. Undefined if the precondition does not hold. */
export async function runOnTarget(
  call: TaskCall,
  target: Target,
  name: string,
  args: Dict,
  precondition?: Precondition,
): Promise<Dict | undefined> {
  const { run, signal, context } = call
  const { secrets } = run.modules
  const program = programFor(name, run)
  const modes = { checkMode: await isTaskChecked(call), diffMode: await isTaskDiffed(call), noLog: call.isCensored }
  learnSecretObjects(secrets, args)
  const line = listed(args.get('_raw_params') ?? args.get('cmd') ?? args.get('argv'))
    .map(toText)
    .join(' ')
  // An account cannot be removed or renumbered while an agent runs under it.
  if (/(^|\.)user$/.test(name) || /\b(user(del|mod)|deluser)\b/.test(line))
    await run.agents.retire(({ host, become }) => host === target.host && become?.user !== target.become?.user)

  const warnings: string[] = []
  const ctx = {
    warn: (text: string) => void warnings.push(text),
    markSecret: (text: string) => learnText(secrets, text),
  }
  const work = async (): Promise<ModuleResult | undefined> => {
    await run.modules.reactions.awaitAll(signal)
    const ended = await launchProgram(call, target, program, args, modes, precondition)
    signal.throwIfAborted()
    if (!ended || 'result' in ended) return ended?.result
    let invocation: Json | undefined
    const read = resultOf(ended, ctx, program.file, whole => {
      learnHiddenArguments(whole, args, ctx)
      invocation = whole.invocation
    })
    return Object.assign(read, { invocation })
  }
  const foreign = {
    name,
    args: isFar(target) ? new Map() : args,
    files: context.files,
    use: {},
    line,
    isFar: isFar(target),
  }
  let result: ModuleResult | undefined
  try {
    result = (await graded(foreign, run, work)).result
  } catch (error) {
    if (error instanceof Unreachable) return unreachableResult(error.message)
    result = { ...detailsOf(error), failed: true, msg: messageOf(error) }
  }
  if (!result) return undefined
  learnSecretObjects(secrets, result)
  result.changed ??= false
  // An action may pass the answer on as its own, and a host has no say in the inventory or in a forecast's grade.
  result.add_host = result.add_group = result.forecast = undefined
  if (warnings.length) result.warnings = warnings
  return withInterpreter(call, target, fromJson(result) as Dict)
}

type Program = ReturnType<typeof readProgram>

const programs = new WeakMap<Run, Map<string, Program>>()

function programFor(name: string, run: Run): Program {
  const found = findPlugin('module', ansiblesName(name, run), { run }, () => false).file
  // A port to JavaScript may lie beside the original.
  const original = found && isJavaScript(found) && found.replace(/\.\w+$/, '.py')
  const file = original && isFile(original) ? original : found
  if (!file && !run.installs.first) throw needsAnsible()
  if (!file || isJavaScript(file))
    throw new InputError(
      `The module '${name}' is JavaScript, so it cannot run on another host or as another user. Give the task delegate_to: localhost, with no become.`,
    )
  const known = programs.get(run) ?? new Map<string, Program>()
  const program = known.get(file) ?? readProgram(name, file)
  programs.set(run, known.set(file, program))
  return { ...program, name }
}

const needsAnsible = (): InputError =>
  new InputError(`Modules on another host, or as another user, are Ansible's. ${INSTALL_ADVICE}`)

/** What it printed, or a result that needs no reading. Undefined if the precondition does not hold. */
async function launchProgram(
  call: TaskCall,
  target: Target,
  program: Program,
  args: Dict,
  modes: Modes,
  precondition?: Precondition,
): Promise<Finished | { result: ModuleResult } | undefined> {
  const { run, play, signal, jobSeconds } = call
  const { launch, env } = await launchFor(call, target)
  const options = optionsOf(call)
  const startJob = async (
    job: Omit<Job, 'task'>,
    work: unknown,
    seconds: number,
    answers?: Session['answers'],
  ): Promise<{ result: ModuleResult }> => {
    const folder = await options.get('shell.sh.async_dir')
    // Ansible looks at a job every 5 seconds, after the first 5. `async: 1` before a reboot relies on that.
    const order = { name: `j${randomInt(2 ** 40)}`, folder, seconds: 5 + Math.ceil(seconds / 5) * 5, work }
    const answer = await run.agents.run(
      launch,
      { ...job, task: { call: 'jobs.start', args: order } },
      { signal, answers },
    )
    if ('value' in answer)
      return { result: { changed: true, started: true, finished: false, ...(answer.value as JsonObject) } }
    throw new InputError(`Cannot start the job on ${target.host}: ${'error' in answer ? answer.error : answer.stderr}`)
  }
  if (!program.isPython) {
    if (modes.checkMode)
      return { result: { skipped: true, msg: `remote module (${program.name}) does not support check mode` } }
    const lines = await sendProgram(call, target, program, args, modes)
    return jobSeconds ? startJob({ key: 'shell' }, lines, jobSeconds) : runProgram(call, target, lines)
  }
  if (!run.installs.first) throw needsAnsible()
  const code = moduleCode(program.file, run.installs.first, run, true)
  const switches = {
    remote_tmp: await options.get('shell.sh.remote_tmp'),
    shell_executable: await options.variable('ansible_shell_executable', 'ansible_executable'),
    syslog_facility: await options.variable('ansible_syslog_facility'),
  }
  const order = code.order(program.name, args, modes, isFar(target) ? undefined : play.folder, pickBy(switches))
  const job = code.job({ ...order, precondition }, env)
  if (jobSeconds) return startJob(job, job.task.args, jobSeconds, code.answers)
  const answer = await run.agents.run(launch, job, { signal, answers: code.answers })
  return 'value' in answer ? undefined : code.finished(answer)
}

const DISCOVERED = 'discovered_interpreter_python'

/** As in Ansible, a host's first module tells which Python was found. It is only a fact: we never start what it names. */
async function withInterpreter(call: TaskCall, target: Target, result: Dict): Promise<Dict> {
  const { run, host, delegate, signal } = call
  // A loop's facts are stored only at its end.
  if ((delegate ?? host).facts.has(DISCOVERED) || (call.position ?? 1) > 1) return result
  if (delegate && !(await boolKeyword(call.task, 'delegate_facts', call.templar))) return result
  const { launch, isDiscovered } = await launchFor(call, target)
  if (!isDiscovered || !run.agents.has(launch)) return result
  const job = { key: 'shell', task: { call: 'shell.interpreter', args: {} } }
  // The task may have taken the connection down.
  const answer = await run.agents.run(launch, job, { signal }).catch(() => undefined)
  if (!answer || !('value' in answer) || typeof answer.value !== 'string') return result
  const facts = result.get('ansible_facts')
  return result.set('ansible_facts', new Map([...(isDict(facts) ? facts : []), [DISCOVERED, answer.value]]))
}
