import fs from 'node:fs'
import type { Finished } from '../../machine/processes/processes.js'
import { defineModule, type ModuleContext, type ModuleDefinition } from '../../module/define.js'
import type { ForeignUse } from '../../module/foreign-code.js'
import type { RegistryEntry } from '../../module/registry.js'
import { INSTALL_ADVICE } from '../../python/install.js'
import { asDict } from '../../templating/convert.js'
import { InputError } from '../../values/input-error.js'
import type { Json, JsonObject } from '../../values/json.js'
import type { Dict } from '../../values/value.js'
import type { Run } from '../run/state.js'
import { learnHiddenArguments, resultOf } from './external-result.js'
import { isJavaScript, loadJavaScriptModule } from './javascript.js'
import { graded } from './python/grades.js'
import { pythonModule } from './python/module.js'
import { scriptModule, type Script } from './script-module.js'

const USES_ANSIBLE =
  /^(\xef\xbb\xbf)?\s*(from|import) +(ansible\.module_utils|ansible_collections\.|\.+module_utils)|#<<INCLUDE_ANSIBLE_MODULE_COMMON>>/m

/** A module that is not one of ours. Throws if it cannot be run. */
export function userModule(name: string, fileOf: () => string, run: Run): RegistryEntry {
  const programIn = (file: string): ModuleDefinition => {
    const program = run.plugins.programs.get(file) ?? externalModule(name, file, run)
    run.plugins.programs.set(file, program)
    return program
  }
  if (!isJavaScript(fileOf())) programIn(fileOf())
  return {
    name,
    aliases: name.includes('.') ? [] : [`ansible.legacy.${name}`],
    freeForm: run.modules.registry.ownEntry(name)?.freeForm,
    load: async () => (isJavaScript(fileOf()) ? loadJavaScriptModule(name, fileOf()) : programIn(fileOf())),
  }
}

export const isPythonProgram = (file: string): boolean =>
  file.endsWith('.py') || /^#!.*python/.test(fs.readFileSync(file, 'latin1'))

const unsupported = (name: string, file: string, reason: string): InputError =>
  new InputError(`The module '${name}' (${file}) ${reason}`)

/** `isPython` means that it is built on Ansible's `AnsibleModule`. */
export function readProgram(name: string, file: string): Script & { isPython: boolean } {
  const source = fs.readFileSync(file, 'latin1')
  const isBinary = source.slice(0, 1024).includes('\0')
  const isPython = !isBinary && USES_ANSIBLE.test(source)
  const shebang = isBinary ? [] : /^(?:\xef\xbb\xbf)?#!\s*(\S.*)/.exec(source)?.[1]?.trim().split(/\s+/)
  if (!shebang && !isPython)
    throw unsupported(name, file, 'names no interpreter. Begin it with a line such as #!/bin/sh.')
  return { name, file, shebang: shebang ?? [], source: isBinary || isPython ? undefined : source, isPython }
}

function externalModule(name: string, file: string, run: Run): ModuleDefinition {
  const program = readProgram(name, file)
  const { isPython, shebang } = program
  const launcher = (): ((args: Dict, ctx: ModuleContext, use: ForeignUse) => Promise<Finished>) => {
    const install = isPython && run.installs.first
    if (install) return pythonModule(name, file, shebang, install, run)
    if (isPython) throw unsupported(name, file, `needs ansible-core. ${INSTALL_ADVICE}`)
    return scriptModule(program)
  }
  const launch = launcher()
  return defineModule({
    name,
    summary: `Your own module, ${file}`,
    examples: '',
    arguments: { all: { type: 'value', required: true, description: 'The module checks its own arguments.' } },
    gathersArgumentsIn: 'all',
    // AnsibleModule itself skips the task unless the module has declared that it honours check mode.
    supportsCheckMode: isPython,
    async run({ all }, ctx) {
      const args = asDict(all)
      const task = { name, args, files: ctx.files, use: {} }
      let invocation: Json | undefined
      const inspect = (answer: JsonObject): void => {
        learnHiddenArguments(answer, args, ctx)
        // A job's result is written to disk, where arguments do not belong.
        if (!ctx.processes.isJob) invocation = answer.invocation
      }
      const { result, grade } = await graded(task, run, async () =>
        resultOf(await launch(args, ctx, task.use), ctx, file, inspect),
      )
      result.invocation = invocation
      if (grade) result.forecast = grade
      return result
    },
  })
}
