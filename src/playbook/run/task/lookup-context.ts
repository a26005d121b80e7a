import type { Doubts } from '../../../machine/doubts.js'
import { decodeText } from '../../../machine/files/text-file.js'
import type { CheckMode } from '../../../module/runtime.js'
import { learnText, learnValues, learnVault } from '../../../module/secrets/learn-values.js'
import { CENSORED_WARNING } from '../../../module/secrets/masking.js'
import type { Host } from '../../../templating/engine.js'
import { Templar } from '../../../templating/templar.js'
import { parseBoolean, toText } from '../../../values/text.js'
import { isLazy, type Value } from '../../../values/value.js'
import { matchHosts } from '../../inventory/patterns.js'
import { functionNamed, lookupNamed } from '../../load/lookup-names.js'
import type { LookupContext } from '../../lookups/define.js'
import { settersOf, type Node } from '../../model.js'
import { searchPathOf } from '../../paths.js'
import { templateLoader } from '../../template-file.js'
import { variablesFor } from '../../variables/precedence.js'
import type { HostState, Run, PlayRun } from '../state.js'

/** A checked task sees the forecast only if the whole play is checked. Otherwise it sees the live cluster. */
export function checkModeFor({ run, isChecked }: PlayRun, isTaskChecked: boolean): CheckMode {
  if (!isTaskChecked) return 'off'
  return !run.options.forecast ? 'isolated' : isChecked ? 'forecast' : 'lone'
}

/** The nearest `check_mode` that a task or a block sets. The play's own is `PlayRun.isChecked`. */
export const writtenCheckMode = ({ play }: PlayRun, node: Node): Value | undefined =>
  settersOf(node, 'check_mode')
    .slice(settersOf(play, 'check_mode').length)
    .map(each => each.keywords.get('check_mode'))
    .findLast(value => value !== null)

/** Until `check_mode` is resolved, a task's lookups neither write nor see the forecast. */
function lookupMode(playRun: PlayRun, node: Node, isChecked: boolean | undefined): CheckMode {
  const written = writtenCheckMode(playRun, node) ?? playRun.isChecked
  const decided = isChecked ?? (isLazy(written) ? undefined : parseBoolean(written))
  return decided === undefined ? 'isolated' : checkModeFor(playRun, decided)
}

/** Lookups with the same `timeOutKey` do not repeat a request that timed out, unless their task retries. */
export function lookupContextOf(
  playRun: PlayRun,
  node: Node,
  signal = playRun.run.options.signal,
  timeOutKey: object = {},
  { isChecked, doubts, readsDisk }: { isChecked?: boolean; doubts?: Doubts; readsDisk?: boolean } = {},
): LookupContext {
  const { run, play } = playRun
  const { env } = run.options
  const cwd = play.folder
  const checkMode = lookupMode(playRun, node, isChecked)
  const files = run.modules.filesFor({ cwd }, readsDisk ? 'isolated' : checkMode, doubts)
  let searchPath: string[] | undefined
  const task = node.keywords.has('until') || node.keywords.has('retries') ? undefined : timeOutKey
  return {
    cwd,
    env,
    foreignEnv: async own => (run.modules.intercepts(own) ? run.modules.guardedEnv(own, checkMode, cwd) : own),
    signal,
    checkMode: checkMode !== 'off',
    mode: checkMode,
    files,
    searchPath: () => (searchPath ??= searchPathOf(play, node)),
    readText: file => decodeText(run.sources.decrypt(files.read(file), file), file),
    readBytes: file => run.sources.decrypt(files.read(file), file),
    wasVaulted: text => run.sources.vaultedValues.has(text),
    unstoredPasswords: run.unstoredPasswords,
    config: run.options.settings.config,
    managedNotice: run.options.settings.managedNotice,
    author: text => run.sources.author(text),
    markSecret: text => learnText(run.modules.secrets, text),
    markVault: content => learnVault(run.modules.secrets, content),
    isCensored: () => mayBeCensored(node, run),
    awaitControllers: () => run.modules.reactions.awaitAll(signal),
    argumentsOf: async name => (await run.modules.registry.load(name)).arguments,
    async invoke(name, args) {
      const invocation = { checkMode, doubts, diffMode: false, signal, env, cwd, task }
      const result = await run.modules.invoke(name, args, invocation)
      doubts?.noteAnswer(result.forecast)
      return result
    },
    matchHosts: patterns => matchHosts(run.inventory, patterns.map(toText), () => undefined).map(host => host.name),
  }
}

/** A warning cannot wait for a template to be rendered, so any `no_log` but a plain false counts. */
function mayBeCensored(node: Node, run: Run): boolean {
  const written = settersOf(node, 'no_log').at(-1)?.keywords.get('no_log')
  return (written ?? run.options.settings.noLog) !== false
}

export const templarFor = (playRun: PlayRun, node: Node, host?: HostState, context?: LookupContext): Templar =>
  new Templar(variablesFor(playRun, node, host), hostFor(playRun, context ?? lookupContextOf(playRun, node)))

/** What a template may reach outside itself. */
export function hostFor({ run }: PlayRun, context: LookupContext): Host {
  const { legacy, settings } = run.options
  return {
    legacy,
    signal: context.signal,
    printsValues: legacy && !settings.nativeTypes,
    textResults: run.textResults,
    printedTexts: run.printedTexts,
    brokenConditionals: settings.brokenConditionals,
    extensions: settings.config.get('DEFAULT_JINJA2_EXTENSIONS'),
    keepsQuotedText: !settings.embeddedTemplates,
    isAuthored: text => run.sources.isAuthored(text),
    async lookup(name, terms, options, engine) {
      return lookupNamed(name, run)(terms, options, context, engine)
    },
    plugin: (kind, name) => functionNamed(kind, name, context, run),
    load: name => templateLoader(context)(name),
    warn: message => run.emit({ event: 'warning', message: context.isCensored() ? CENSORED_WARNING : message }),
    isVaulted: run.sources.isVaulted,
    unknowns: run.options.supervisor && (context.files.doubts.unknowns ?? run.options.supervisor.unknowns),
    markSecret: value => learnValues(run.modules.secrets, value),
  }
}
