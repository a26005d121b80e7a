import { readTextFile } from '../../../machine/files/text-file.js'
import type { ModuleContext } from '../../../module/define.js'
import { interpolate, readSections, withDefaults } from '../../../values/ini.js'
import { messageOf } from '../../../values/input-error.js'
import { toExactJson, type JsonObject } from '../../../values/json.js'
import { tryParseJsonValue } from '../../../values/try-parse-json.js'
import type { Dict, Value } from '../../../values/value.js'

/** The *.fact files of a folder: JSON or INI, or programs that print either. */
export async function localFacts(ctx: ModuleContext, folder: string): Promise<JsonObject> {
  const names = ctx.files.stat(folder)?.isDirectory() ? ctx.files.list(folder) : []
  const facts: Dict = new Map()
  for (const name of names.filter(each => each.endsWith('.fact'))) {
    const value = await load(ctx, `${folder}/${name}`).catch((error: unknown) => {
      ctx.signal.throwIfAborted()
      const problem = `Cannot load the facts of ${folder}/${name}: ${messageOf(error)}`
      ctx.warn(problem)
      return problem
    })
    facts.set(name.slice(0, -'.fact'.length), value)
  }
  return { local: toExactJson(facts) }
}

async function load(ctx: ModuleContext, name: string): Promise<Value> {
  const file = ctx.files.stored(name)
  if (!((ctx.files.stat(name)?.mode ?? 0) & 0o100)) return parse(readTextFile(file), file)
  const { rc, stdout, stderr } = await ctx.processes.run(file, [], { readOnly: true })
  if (rc !== 0) throw new Error(`it ended with status ${rc}. ${stderr}`)
  return parse(stdout, file)
}

function parse(text: string, file: string): Value {
  const json = tryParseJsonValue(text)
  if (json !== undefined) return json
  const fold = (key: string): string => key.toLowerCase()
  const sections = readSections(text, file, { fold, advice: 'It is not JSON either.' })
  const named = [...sections].filter(([name]) => name !== 'DEFAULT')
  return new Map(
    named.map(([name, own]) => {
      const section = withDefaults(sections, own)
      return [name, new Map(Array.from(section.keys(), key => [key, interpolate(key, section, fold)]))]
    }),
  )
}
