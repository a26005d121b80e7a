import fs from 'node:fs'
import path from 'node:path'
import { splitWords } from '../../../machine/processes/command-line.js'
import type { Finished } from '../../../machine/processes/processes.js'
import type { ModuleContext } from '../../../module/define.js'
import { guarded, type ForeignUse } from '../../../module/foreign-code.js'
import { placeIn } from '../../../python/faults.js'
import { isAutomatic, type Install } from '../../../python/install.js'
import { BOOT_ARGUMENTS, bootLine } from '../../../python/start.js'
import type { Dict } from '../../../values/value.js'
import type { Run } from '../../run/state.js'
import { moduleCode } from './module-code.js'

/** Runs a module that is built on Ansible's `AnsibleModule`, in a fork of a warm worker. */
export function pythonModule(
  name: string,
  file: string,
  shebang: string[] | undefined,
  install: Install,
  run: Run,
): (args: Dict, ctx: ModuleContext, use: ForeignUse) => Promise<Finished> {
  const code = moduleCode(file, install, run)
  return async (args, ctx, use) => {
    const python = await pythonFor(shebang, install, ctx, run)
    const { cwd } = ctx.processes
    const order = code.order(name, args, ctx, cwd)
    // A checked job need not outlive the run, and must be guarded.
    if (ctx.processes.isJob && !ctx.checkMode) {
      const [program = '', ...options] = python
      const input = `${bootLine('modules')}${JSON.stringify({ ...order, sources: Object.fromEntries(code.sources()) })}\n`
      const job = { form: 'module' } as const
      return ctx.processes.run(program, [...options, ...BOOT_ARGUMENTS], { readOnly: true, input, job })
    }
    await ctx.awaitControllers()
    const answer = await guarded(run.modules, { ...ctx, cwd, use }, ({ env, signal, answers }) =>
      run.workers.run({ python, env }, code.job(order), { signal, answers: { ...answers, ...code.answers } }),
    )
    const place = ctx.signal.aborted && placeIn(answer.stderr, file)
    if (place) ctx.warn(`The module was stopped at ${place}.`)
    ctx.signal.throwIfAborted()
    return code.finished(answer)
  }
}

/** The user's choice; else a particular Python on the `#!` line; else the one that Ansible would take. */
async function pythonFor(shebang: string[] = [], install: Install, ctx: ModuleContext, run: Run): Promise<string[]> {
  const chosen = (await ctx.interpreterFor('python')) ?? ''
  const [named = ''] = shebang
  const isParticular = /^python\d/.test(path.basename(named)) && fs.existsSync(named)
  if (isParticular && (isAutomatic(chosen) || chosen === run.installs.playbookPython))
    return splitWords((await ctx.interpreterFor(path.basename(named))) ?? named)
  return isAutomatic(chosen) ? run.installs.discover(install) : splitWords(chosen)
}
