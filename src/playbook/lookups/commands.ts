import { Processes } from '../../machine/processes/processes.js'
import { noteProgramInputs } from '../../machine/processes/skipped-programs.js'
import type { Engine } from '../../templating/engine.js'
import { InputError } from '../../values/input-error.js'
import { toText } from '../../values/text.js'
import type { Value } from '../../values/value.js'
import type { Lookup, LookupContext } from './define.js'

export const pipe: Lookup = async (terms, _options, around, engine) =>
  (await outputsOf(terms, around, engine)).map(output => output.trimEnd())

export const lines: Lookup = async (terms, _options, around, engine) =>
  (await outputsOf(terms, around, engine)).flatMap(splitAtNewlines)

/** Python splits bytes at these alone, and text at form feeds and more. */
export const splitAtNewlines = (text: string): string[] =>
  text ? text.replace(/(\r\n|\r|\n)$/, '').split(/\r\n|\r|\n/) : []

/** As in Ansible, these commands run in check mode too: they are there to read. */
async function outputsOf(commands: Value[], around: LookupContext, engine: Engine): Promise<string[]> {
  const processes = new Processes(around, around.checkMode)
  const outputs = []
  for (const command of commands.map(toText)) {
    noteProgramInputs(around.files, command)
    const { rc, stdout, stderr } = await processes.run('/bin/sh', ['-c', command], { readOnly: true })
    const complaint = stderr.trim()
    if (rc !== 0) throw new InputError(`The command '${command}' returned ${rc}${complaint ? `: ${complaint}` : '.'}`)
    if (complaint) engine.host.warn(complaint)
    outputs.push(stdout)
  }
  return outputs
}
