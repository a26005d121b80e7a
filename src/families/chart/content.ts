import fs from 'node:fs'
import path from 'node:path'
import { buffer } from 'node:stream/consumers'
import { gunzipSync } from 'node:zlib'
import sortBy from 'lodash/sortBy.js'
import { extract } from 'tar-stream'
import type { ModuleContext } from '../../module/define.js'
import { canonicalJson, objectAt, textAt, type JsonObject } from '../../values/json.js'
import { LIMITS } from '../../values/limits.js'
import { readManifests } from '../../yaml/manifest.js'
import { PRELUDE, type Chart } from './chart.js'
import { digestOf } from './inputs.js'

/** The files that helm loads of a chart, by their paths inside it. Subcharts are unpacked under `charts/`. */
export type ChartContent = [name: string, data: Buffer][]

const SUBCHARTS = String.raw`^(charts/[^/]+/)*`
const TEMPLATE = new RegExp(`${SUBCHARTS}templates/`)
const SETTINGS = new RegExp(String.raw`${SUBCHARTS}(Chart|values|requirements)\.yaml$`)
const PACKED_SUBCHART = new RegExp(String.raw`${SUBCHARTS}charts/[^/_.][^/]*\.tgz$`)
/** They configure helm, but do not affect what it renders. A lock holds the time at which it was written. */
const BOOKKEEPING = new RegExp(String.raw`${SUBCHARTS}(\.helmignore|(Chart|requirements)\.lock|values\.schema\.json)$`)

export const isTemplate = (name: string): boolean => TEMPLATE.test(name)
export const isSettings = (name: string): boolean => SETTINGS.test(name)

/** With `tpl`, any value may be a template. */
export const templatesMention = (content: ChartContent, values: JsonObject, word: string): boolean =>
  content.some(([name, data]) => (isTemplate(name) || isSettings(name)) && data.includes(word)) ||
  canonicalJson(values).includes(word)

/** Undefined if helm cannot load the chart: the command that was to use it then says why. */
export async function readChartContent(chart: Chart, ctx: ModuleContext): Promise<ChartContent | undefined> {
  const { helm, ref, isLocal, flags, scratch } = chart
  let archive = ctx.files.resolve(ref)
  if (!isLocal || ctx.files.stat(ref)?.isDirectory()) {
    // Helm itself applies .helmignore.
    const folder = fs.mkdtempSync(path.join(scratch, 'packed-'))
    const command = isLocal ? ['package'] : ['pull', ...flags]
    const output = await helm.attempt([...command, `--destination=${folder}`, '--', ref], { readOnly: true })
    // The repository may answer the next time, and with no comparison the release would be upgraded.
    if (output.rc !== 0 && !isLocal && !/^[./]/.test(ref)) throw helm.failure(output)
    if (output.rc !== 0) return undefined
    archive = path.join(folder, fs.readdirSync(folder)[0] ?? '')
  }
  try {
    const files = await unpack(await fs.promises.readFile(archive))
    return sortBy(files, ([name]) => name).filter(([name]) => name !== PRELUDE)
  } catch {
    return undefined
  }
}

async function unpack(archive: Buffer): Promise<ChartContent> {
  const entries = extract()
  entries.end(gunzipSync(archive, { maxOutputLength: 2 * LIMITS.textLength }))
  const files: ChartContent = []
  for await (const entry of entries) {
    const [name, data] = [entry.header.name.replace(/^(\.\/)?[^/]+\//, ''), await buffer(entry)]
    if (entry.header.type !== 'file') continue
    if (!PACKED_SUBCHART.test(name)) {
      files.push([name, data])
      continue
    }
    const subchart = await unpack(data)
    const folder = path.join(path.dirname(name), textAt(settingsIn(subchart, 'Chart.yaml'), 'name') ?? '')
    files.push(...subchart.map(([inner, each]): ChartContent[number] => [`${folder}/${inner}`, each]))
  }
  return files
}

export function settingsIn(content: ChartContent, name: string): JsonObject {
  const [, data = ''] = content.find(([each]) => each === name) ?? []
  return objectAt(parsed(name, data.toString()))
}

/** Helm is more lenient than our reader in places, and then the raw text is compared. */
function parsed(name: string, text: string): JsonObject | string {
  try {
    return Object.assign({}, ...readManifests(text, name).map(each => objectAt(each))) as JsonObject
  } catch {
    return text
  }
}

/** Of some files of a chart, those that can affect what it renders: a README cannot, unless a template reads files. */
export function renderingInputs(files: ChartContent, whole: ChartContent, values: JsonObject): ChartContent {
  const readsFiles = templatesMention(whole, values, '.Files')
  return files.filter(([name]) => isTemplate(name) || isSettings(name) || (readsFiles && !BOOKKEEPING.test(name)))
}

/** The same for a folder and its archive. `options` stands for whatever else affects the rendering. */
export const chartDigest = (content: ChartContent, values: JsonObject, options = ''): string =>
  digestOf([
    ['', options],
    ...renderingInputs(content, content, values).map(
      ([name, data]) => [name, isSettings(name) ? canonicalJson(parsed(name, data.toString())) : data] as const,
    ),
  ])
