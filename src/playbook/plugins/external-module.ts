import { spawnSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { withScratchFolder } from '../../machine/files/scratch.js'
import type { Finished } from '../../machine/processes/processes.js'
import { defineModule, type ModuleContext, type ModuleDefinition, type ModuleResult } from '../../module/define.js'
import { ModuleFailure } from '../../module/failure.js'
import { asDict } from '../../templating/convert.js'
import { InputError, reasonOf } from '../../values/input-error.js'
import { writeJsonValue } from '../../values/json-writer.js'
import { isObject, listAt, stringifyJson, textAt, type Json } from '../../values/json.js'
import { splitLines } from '../../values/lines.js'
import { tryParseJson } from '../../values/try-parse-json.js'
import { dictOf, type Dict, type Value } from '../../values/value.js'
import { pythonScript } from './python-host.js'

/** How a program takes part in Ansible's protocol for modules. */
interface Protocol {
  command(argumentsFile: string): string[]
  wrap(args: Dict): Value
  supportsCheckMode: boolean
}

/** A user's module that runs as a separate program. Throws if it is of a kind that we cannot run. */
export function externalModule(name: string, file: string, env: NodeJS.ProcessEnv): ModuleDefinition {
  const protocol = protocolOf(name, file, env)
  return defineModule({
    name,
    summary: `Your own module, ${file}`,
    examples: '',
    arguments: { all: { type: 'value', required: true, description: 'The module checks its own arguments.' } },
    gathersArgumentsIn: 'all',
    supportsCheckMode: protocol.supportsCheckMode,
    run: ({ all }, ctx) =>
      withScratchFolder(async folder => {
        const settings = dictOf({
          _ansible_check_mode: ctx.checkMode,
          _ansible_diff: ctx.diffMode,
          _ansible_module_name: name,
        })
        const argumentsFile = path.join(folder, 'args')
        const content = writeJsonValue(protocol.wrap(new Map([...asDict(all), ...settings])), { asciiOnly: true })
        fs.writeFileSync(argumentsFile, content, { mode: 0o600 })
        const [program = '', ...args] = protocol.command(argumentsFile)
        const finished = await ctx.processes
          .run(program, args, { readOnly: protocol.supportsCheckMode })
          .catch((error: unknown) => {
            ctx.signal.throwIfAborted()
            throw new InputError(`Cannot run ${program} for the module '${name}': ${reasonOf(error)}.`)
          })
        const result = resultOf(finished, ctx)
        // Its own check mode leaves nothing in the forecast.
        for (const name of result.changed ? [asDict(all).get('dest'), asDict(all).get('path')] : [])
          if (typeof name === 'string' && name) ctx.files.doubt(name, { inFolder: 'estimated' })
        return result
      }),
  })
}

function protocolOf(name: string, file: string, env: NodeJS.ProcessEnv): Protocol {
  const source = fs.readFileSync(file, 'latin1')
  const isBinary = source.slice(0, 1024).includes('\0')
  const unsupported = (reason: string): InputError => new InputError(`The module '${name}' (${file}) ${reason}`)

  if (!isBinary && /^\s*(from|import) +(ansible\.module_utils|ansible_collections\.|\.+module_utils)/m.test(source)) {
    if (!hasAnsible(env))
      throw unsupported("needs Ansible's Python library, which python3 cannot import. Install ansible-core for it.")
    const moduleUtils = path.join(file, '../../module_utils')
    return {
      command: argumentsFile => ['python3', '-B', pythonScript('run_module.py'), file, argumentsFile, moduleUtils],
      wrap: args => dictOf({ ANSIBLE_MODULE_ARGS: args }),
      // AnsibleModule itself skips the task unless the module has declared that it honours check mode.
      supportsCheckMode: source.includes('supports_check_mode'),
    }
  }
  if (!isBinary && !source.includes('WANT_JSON'))
    throw unsupported('is not supported: it must read its arguments as JSON, and say so with the word WANT_JSON.')
  const interpreter = isBinary ? [] : interpreterOf(source)
  if (!interpreter) throw unsupported('names no interpreter. Begin it with a line such as #!/bin/sh.')
  return {
    command: argumentsFile => [...interpreter, file, argumentsFile],
    wrap: args => args,
    supportsCheckMode: false,
  }
}

/** As in Ansible, a script needs no execute bit, and `#!/usr/bin/python` means whichever Python there is. */
function interpreterOf(source: string): string[] | undefined {
  const words = /^(?:\xef\xbb\xbf)?#!\s*(\S.*)/.exec(source)?.[1]?.trim().split(/\s+/)
  return words?.[0] === '/usr/bin/python' ? ['python3', ...words.slice(1)] : words
}

function hasAnsible(env: NodeJS.ProcessEnv): boolean {
  const args = ['-B', '-c', 'import ansible.release']
  return spawnSync('python3', args, { env, cwd: '/', timeout: 30_000, stdio: 'ignore' }).status === 0
}

function resultOf({ rc, stdout, stderr }: Finished, ctx: ModuleContext): ModuleResult {
  // Lines before and after the object, such as a login's banner, are ignored.
  const answer = tryParseJson(/^[ \t]*\{[^]*\}[ \t\r]*$/m.exec(stdout)?.[0] ?? '', undefined)
  if (!isObject(answer)) {
    const details = { rc, module_stdout: stdout, module_stderr: stderr }
    throw new ModuleFailure('The module printed no JSON object. See module_stdout and module_stderr.', details)
  }
  for (const warning of listAt(answer, 'warnings')) ctx.warn(warningText(warning))
  const kept = Object.entries(answer).filter(([key]) => !/^(_ansible_|(invocation|warnings|exception)$)/.test(key))
  const result: ModuleResult = Object.fromEntries(kept)
  if (result.rc !== undefined && result.rc !== 0 && result.rc !== '0') result.failed ??= true
  if (result.failed) result.msg ??= 'The module failed, and gave no message.'
  for (const key of ['stdout', 'stderr']) {
    const text = result[key]
    if (typeof text === 'string') result[`${key}_lines`] ??= splitLines(text)
  }
  return result
}

const warningText = (warning: Json): string =>
  typeof warning === 'string' ? warning : (textAt(warning, 'event', 'msg') ?? stringifyJson(warning))
