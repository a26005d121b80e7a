import fs from 'node:fs'
import path from 'node:path'
import once from 'lodash/once.js'
import which from 'which'
import { splitWords } from '../../../machine/processes/command-line.js'
import type { Finished } from '../../../machine/processes/processes.js'
import type { ModuleContext } from '../../../module/define.js'
import { guarded, type ForeignUse } from '../../../module/foreign-code.js'
import { placeIn } from '../../../python/faults.js'
import { isAutomatic, type Install } from '../../../python/install.js'
import { findSource, importNameOf, sourcesOf, type Library } from '../../../python/module-sources.js'
import { BOOT_ARGUMENTS, bootLine } from '../../../python/start.js'
import { InputError } from '../../../values/input-error.js'
import { writeJsonValue } from '../../../values/json-writer.js'
import type { Dict } from '../../../values/value.js'
import type { Run } from '../../run/state.js'

/** Runs a module that is built on Ansible's `AnsibleModule`, in a fork of a warm worker. */
export function pythonModule(
  name: string,
  file: string,
  shebang: string[] | undefined,
  install: Install,
  run: Run,
): (args: Dict, ctx: ModuleContext, use: ForeignUse) => Promise<Finished> {
  const library: Library = {
    install,
    folders: () => run.plugins.moduleUtils,
    collectionFolder: collection => run.collections.folderOf(collection),
    redirectOf: qualified => run.collections.routeOf('module_utils', qualified)?.redirect,
  }
  const entry = importNameOf(file, install)
  const sources = once(() => sourcesOf(file, library))
  return async (args, ctx, use) => {
    const python = await pythonFor(shebang, install, ctx, run)
    const order = {
      name: entry,
      arguments: writeJsonValue(args, { asciiOnly: true }),
      switches: switchesFor(name, install, ctx, run),
      cwd: ctx.processes.cwd,
    }
    // A checked job need not outlive the run, and must be guarded.
    if (ctx.processes.isJob && !ctx.checkMode) {
      const [program = '', ...options] = python
      const input = `${bootLine('modules')}${JSON.stringify({ ...order, sources: Object.fromEntries(sources()) })}\n`
      const job = { form: 'module' } as const
      return ctx.processes.run(program, [...options, ...BOOT_ARGUMENTS], { readOnly: true, input, job })
    }
    const job = {
      key: file,
      sources,
      warm: { call: 'modules.warm', args: { name: entry } },
      task: { call: 'modules.run', args: order },
    }
    const source = (asked: { name: string }): unknown => findSource(asked.name, library)
    await ctx.awaitControllers()
    const answer = await guarded(run.modules, { ...ctx, cwd: order.cwd, use }, ({ env, signal, answers }) =>
      run.workers.run({ python, env }, job, { signal, answers: { ...answers, source } }),
    )
    const place = ctx.signal.aborted && placeIn(answer.stderr, file)
    if (place) ctx.warn(`The module was stopped at ${place}.`)
    ctx.signal.throwIfAborted()
    if ('exit' in answer) return { ...answer, rc: answer.exit }
    throw new InputError(`The module ${file} failed: ${'error' in answer ? answer.error : 'it did not exit'}.`)
  }
}

/** The `_ansible_*` arguments, and the limit on open files. */
function switchesFor(name: string, { version }: Install, ctx: ModuleContext, { options }: Run): object {
  const { config } = options.settings
  return {
    check_mode: ctx.checkMode,
    diff: ctx.diffMode,
    // Without it, AnsibleModule writes its arguments to the system's log.
    no_log: ctx.noLog || config.get('DEFAULT_NO_TARGET_SYSLOG'),
    verbosity: options.verbosity,
    module_name: name,
    version,
    syslog_facility: config.get('DEFAULT_SYSLOG_FACILITY'),
    target_log_info: config.get('TARGET_LOG_INFO'),
    rlimit_nofile: config.get('PYTHON_MODULE_RLIMIT_NOFILE'),
    selinux_special_fs: config.get('DEFAULT_SELINUX_SPECIAL_FS'),
    shell_executable: config.get('DEFAULT_EXECUTABLE'),
    remote_tmp: config.get('shell.sh.remote_tmp'),
  }
}

/** The user's choice; else a particular Python on the `#!` line; else the one that Ansible would take. */
async function pythonFor(shebang: string[] = [], install: Install, ctx: ModuleContext, run: Run): Promise<string[]> {
  const chosen = (await ctx.interpreterFor('python')) ?? ''
  const [named = ''] = shebang
  const isParticular = /^python\d/.test(path.basename(named)) && fs.existsSync(named)
  if (isParticular && (isAutomatic(chosen) || chosen === run.installs.playbookPython))
    return splitWords((await ctx.interpreterFor(path.basename(named))) ?? named)
  if (!isAutomatic(chosen)) return splitWords(chosen)
  for (const each of run.options.settings.config.get('INTERPRETER_PYTHON_FALLBACK')) {
    const found = which.sync(each, { path: run.options.env.PATH, nothrow: true })
    if (found) return [found]
  }
  return install.python
}
