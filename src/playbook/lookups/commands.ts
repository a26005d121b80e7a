import { Processes } from '../../machine/processes/processes.js'
import { noteProgramInputs } from '../../machine/processes/skipped-programs.js'
import type { Engine } from '../../templating/engine.js'
import { InputError } from '../../values/input-error.js'
import { toText } from '../../values/text.js'
import type { Value } from '../../values/value.js'
import type { Lookup, LookupContext } from './define.js'

export const pipe: Lookup = async (terms, _options, context, engine) =>
  (await outputsOf(terms, context, engine)).map(output => output.trimEnd())

export const lines: Lookup = async (terms, _options, context, engine) =>
  (await outputsOf(terms, context, engine)).flatMap(splitAtNewlines)

/** As Python's `bytes.splitlines`, which unlike `str.splitlines` does not split at form feeds. */
export const splitAtNewlines = (text: string): string[] =>
  text ? text.replace(/(\r\n|\r|\n)$/, '').split(/\r\n|\r|\n/) : []

/** As in Ansible, these commands run in check mode too: they are there to read. */
async function outputsOf(commands: Value[], context: LookupContext, engine: Engine): Promise<string[]> {
  const processes = new Processes(context, context.checkMode)
  const outputs = []
  for (const command of commands.map(toText)) {
    noteProgramInputs(context.files, command)
    const { rc, stdout, stderr } = await processes.run('/bin/sh', ['-c', command], { readOnly: true, isForeign: true })
    const complaint = stderr.trim()
    if (rc !== 0) throw new InputError(`The command '${command}' returned ${rc}${complaint ? `: ${complaint}` : '.'}`)
    if (complaint) engine.host.warn(complaint)
    outputs.push(stdout)
  }
  return outputs
}
