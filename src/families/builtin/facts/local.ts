import { readTextFile } from '../../../machine/files/text-file.js'
import type { ModuleContext } from '../../../module/define.js'
import { interpolate, readSections, withDefaults } from '../../../values/ini.js'
import { messageOf } from '../../../values/input-error.js'
import type { Json, JsonObject } from '../../../values/json.js'
import { tryParseJson } from '../../../values/try-parse-json.js'

/** The *.fact files of a folder: JSON or INI, or programs that print either. */
export async function localFacts(ctx: ModuleContext, folder: string): Promise<JsonObject> {
  const names = ctx.files.stat(folder)?.isDirectory() ? ctx.files.list(folder) : []
  const facts: [string, Json][] = []
  for (const name of names.filter(each => each.endsWith('.fact'))) {
    const value = await load(ctx, ctx.files.stored(`${folder}/${name}`)).catch((error: unknown) => {
      ctx.signal.throwIfAborted()
      const problem = `Cannot load the facts of ${folder}/${name}: ${messageOf(error)}`
      ctx.warn(problem)
      return problem
    })
    facts.push([name.slice(0, -'.fact'.length), value])
  }
  return { local: Object.fromEntries(facts) }
}

async function load(ctx: ModuleContext, file: string): Promise<Json> {
  if (!((ctx.files.stat(file)?.mode ?? 0) & 0o100)) return parse(readTextFile(file), file)
  const { rc, stdout, stderr } = await ctx.processes.run(file, [], { readOnly: true })
  if (rc !== 0) throw new Error(`it ended with status ${rc}. ${stderr}`)
  return parse(stdout, file)
}

function parse(text: string, file: string): Json {
  const json = tryParseJson(text, undefined)
  if (json !== undefined) return json
  const fold = (key: string): string => key.toLowerCase()
  const sections = readSections(text, file, { fold, advice: 'It is not JSON either.' })
  const named = [...sections].filter(([name]) => name !== 'DEFAULT')
  return Object.fromEntries(
    named.map(([name, own]) => {
      const section = withDefaults(sections, own)
      return [name, Object.fromEntries(Array.from(section.keys(), key => [key, interpolate(key, section, fold)]))]
    }),
  )
}
