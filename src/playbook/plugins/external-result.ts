import type { Finished } from '../../machine/processes/processes.js'
import type { ModuleContext, ModuleResult } from '../../module/define.js'
import { ModuleFailure } from '../../module/failure.js'
import { endingOf, placeIn } from '../../python/faults.js'
import { dig, isObject, listAt, stringifyJson, textAt, type Json, type JsonObject } from '../../values/json.js'
import { splitLines } from '../../values/lines.js'
import { memberOf, membersOf, scalarsIn } from '../../values/members.js'
import { tryParseJson } from '../../values/try-parse-json.js'
import type { Dict } from '../../values/value.js'

export const HIDDEN_ARGUMENT = 'VALUE_SPECIFIED_IN_NO_LOG_PARAMETER'
const INTERNAL_KEYS = /^(_ansible_|(invocation|warnings|exception|add_host|add_group)$)/

/** Reads what a user's module printed. `inspect` sees it before its internal keys are dropped. */
export function resultOf(
  finished: Finished,
  ctx: Pick<ModuleContext, 'warn'>,
  file?: string,
  inspect?: (answer: JsonObject) => void,
): ModuleResult {
  const { rc, stdout, stderr } = withoutSecrets(finished)
  // Lines before and after the object, such as a login's banner, are ignored.
  const found = /^[ \t]*\{[^]*\}[ \t\r]*$/m.exec(stdout)
  const answer = tryParseJson(found?.[0] ?? '', undefined)
  if (!found || !isObject(answer)) {
    const details = { rc, module_stdout: stdout, module_stderr: stderr }
    const exception = stderr.includes('Traceback (most recent call last)') && splitLines(stderr).at(-1)
    const problem = rc < 0 ? endingOf(rc) : exception ? `ended with ${exception}` : 'printed no JSON object'
    const place = file ? ` (${placeIn(stderr, file) ?? file})` : ''
    throw new ModuleFailure(`The module ${problem}${place}. See module_stdout and module_stderr.`, details)
  }
  const trailing = stdout.slice(found.index + found[0].length).trim()
  if (trailing) ctx.warn(`The module printed more after its JSON object: ${trailing}`)
  for (const warning of listAt(answer, 'warnings')) ctx.warn(warningText(warning))

  inspect?.(answer)
  // Since ansible-core 2.19 a module that ends with an exception may say why only there.
  const reason = textAt(answer, 'exception', 'event', 'msg')
  // It is edited in place, since a copy would lose its floats and its order of keys.
  const result: ModuleResult = answer
  for (const key of Object.keys(result)) if (INTERNAL_KEYS.test(key)) result[key] = undefined
  if (result.results !== undefined && !Array.isArray(result.results)) {
    ctx.warn("The module's 'results' is not a list, as a loop's is. It is renamed to 'ansible_module_results'.")
    Object.assign(result, { ansible_module_results: result.results, results: undefined })
  }
  if (result.deprecations) result.deprecations = listAt(answer, 'deprecations').map(deprecationOf)
  if (result.rc !== undefined && result.rc !== 0 && result.rc !== '0') result.failed ??= true
  if (result.failed) result.msg ??= reason ?? 'The module failed, and gave no message.'
  for (const key of ['stdout', 'stderr']) {
    const text = result[key]
    if (typeof text === 'string' || text === null) result[`${key}_lines`] ??= splitLines(text ?? '')
  }
  return result
}

/** For a module that has ended with an exception, worker/modules.py names the values of its `no_log` arguments. */
function withoutSecrets(finished: Finished): Finished {
  const named = /\ntrueup no_log: (.*)\n/.exec(finished.stderr)
  if (!named) return finished
  const secrets = Array.from(scalarsIn(tryParseJson(named[1] ?? '', undefined)), ([, text]) => text).filter(Boolean)
  const mask = (text: string): string =>
    secrets.toSorted((a, b) => b.length - a.length).reduce((rest, each) => rest.replaceAll(each, '********'), text)
  return { ...finished, stdout: mask(finished.stdout), stderr: mask(finished.stderr.replace(named[0], '')) }
}

/** A module echoes its arguments with those that it declares `no_log` blanked, which tells us that they are secret. */
export function learnHiddenArguments(answer: JsonObject, args: Dict, ctx: Pick<ModuleContext, 'markSecret'>): void {
  const learn = (echoed: unknown, given: unknown): void => {
    if (echoed === HIDDEN_ARGUMENT) for (const [, text] of scalarsIn(given)) ctx.markSecret(text)
    else for (const [key, member] of membersOf(given)) learn(memberOf(echoed, key), member)
  }
  learn(dig(answer, 'invocation', 'module_args'), args)
}

/** Since ansible-core 2.19 a module sends its own objects, which a playbook sees in the older, flat form. */
function deprecationOf(sent: Json): Json {
  const msg = textAt(sent, 'event', 'msg')
  if (msg === undefined) return sent
  const [date, version] = [textAt(sent, 'date'), textAt(sent, 'version')]
  const collection_name = textAt(sent, 'deprecator', 'resolved_name') ?? null
  return { msg, collection_name, ...(date ? { date } : { version: version ?? null }) }
}

const warningText = (warning: Json): string =>
  typeof warning === 'string' ? warning : (textAt(warning, 'event', 'msg') ?? stringifyJson(warning))
