import { isDeepStrictEqual } from 'node:util'
import sortBy from 'lodash/sortBy.js'
import { PRELUDE } from '../release/charts/chart.js'
import { chartOf } from '../release/record.js'
import {
  canonicalJson,
  dig,
  objectAt,
  objectsAt,
  stringifyJson,
  textAt,
  type Json,
  type JsonObject,
} from '../values/json.js'
import { asFloats } from './integers.js'
import { allOf } from './rendered.js'

interface Comparison {
  deployed: JsonObject
  /** What an upgrade would store. */
  planned: JsonObject
  /** With reuse_values, helm puts the old defaults in the place of the chart's. */
  keepsDefaults: boolean
  /** Renders the plan once more, as a first install. */
  renderAgain(): Promise<JsonObject>
}

/**
 * Whether an upgrade is needed. A chart may draw random values, or print the time or its revision, and then never
 * renders the same twice. So where the chart and the values are the same, only what two renderings agree on counts.
 */
export async function needsUpgrade(comparison: Comparison): Promise<boolean> {
  const { deployed, planned, keepsDefaults } = comparison
  if (canonicalJson(labelsOf(deployed)) !== canonicalJson(labelsOf(planned))) return true
  const [before, after] = [leavesOf(deployed), leavesOf(planned)]
  const differing = differingKeys(before, after)
  if (differing.length === 0) return false
  if (!isDeepStrictEqual(sourcesOf(deployed, keepsDefaults), sourcesOf(planned, keepsDefaults))) return true
  const again = leavesOf(await comparison.renderAgain())
  return differing.some(key => again.get(key) === after.get(key))
}

export const differingKeys = (before: Map<string, string>, after: Map<string, string>): string[] =>
  [...new Set([...before.keys(), ...after.keys()])].filter(key => before.get(key) !== after.get(key))

const labelsOf = (release: JsonObject): Json => [
  chartOf(release),
  textAt(release, 'chart', 'metadata', 'appVersion') ?? '',
  asFloats(objectAt(release, 'config')),
]

/** Helm stores no subcharts: an edit to one shows only in what it renders. */
function sourcesOf({ chart }: JsonObject, keepsDefaults: boolean): unknown {
  const files = [...objectsAt(chart, 'templates'), ...objectsAt(chart, 'files')].filter(({ name }) => name !== PRELUDE)
  const contents = sortBy(files, 'name').map(({ name, data }) => [name, data])
  return [contents, keepsDefaults ? {} : (dig(chart, 'values') ?? {})]
}

/** Each scalar of each object, and each line of a text. An object goes by its place, since its name may be random. */
function leavesOf(release: JsonObject): Map<string, string> {
  const leaves = new Map<string, string>()
  const visit = (value: Json | undefined, key: string): void => {
    const parts = typeof value === 'string' && value.includes('\n') ? value.split(/(?<=\n)/) : value
    const children = typeof parts === 'object' && parts ? Object.entries(parts) : []
    if (children.length === 0 || children[0]?.[1] === value) leaves.set(key, stringifyJson(value))
    else for (const [name, child] of children) visit(child, `${key}\0${name}`)
  }
  const counts = new Map<string, number>()
  for (const { source, object } of allOf(release)) {
    const place = `${source} ${textAt(object, 'kind')}`
    counts.set(place, (counts.get(place) ?? 0) + 1)
    visit(object, `${place} ${counts.get(place)}`)
  }
  return leaves
}
