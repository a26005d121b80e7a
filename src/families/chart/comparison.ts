import groupBy from 'lodash/groupBy.js'
import mergeWith from 'lodash/mergeWith.js'
import omit from 'lodash/omit.js'
import omitBy from 'lodash/omitBy.js'
import { covers } from '../../kube/object/merge/list-items.js'
import { withoutNulls } from '../../values/json-edit.js'
import { canonicalJson, objectAt, objectsAt, textAt, type JsonObject } from '../../values/json.js'
import { PRELUDE, isInCrdsFolder } from './chart.js'
import { bearingFiles, chartDigest, isSettings, settingsIn, templatesMention, type ChartContent } from './content.js'
import type { Document } from './documents.js'
import { digestOf, sameValues, type Deployed } from './inputs.js'
import type { OfflineRenderer } from './offline.js'
import { allOf } from './rendered.js'
import { steadyTemplates } from './steady-templates.js'

export interface Inputs {
  content: ChartContent
  /** As the record would hold them. */
  values: JsonObject
  /** What stands for a post-renderer, if there is one. */
  postRenderer?: string
  /** With reuse_values, helm stores the old values in the place of the chart's defaults. */
  keepsDefaults?: boolean
  renderer: OfflineRenderer
}

/** `edited`: only the chart's content differs, which need not show in what it renders. */
export type Verdict = 'same' | 'edited' | 'differs'

/**
 * Whether a deployed release is what these inputs make. Its manifests cannot tell: a chart may draw random values, print
 * the date, look up what it has made, or refuse to be upgraded.
 */
export async function compareInputs(inputs: Inputs, deployed: Deployed): Promise<Verdict> {
  const { content, values, postRenderer } = inputs
  const { record, digest } = deployed
  const [ours, theirs] = [settingsIn(content, 'Chart.yaml'), objectAt(record, 'chart', 'metadata')]
  const isSameVersion = ['name', 'version', 'appVersion'].every(key => textAt(ours, key) === textAt(theirs, key))
  if (!sameValues(values, objectAt(record, 'config'))) return 'differs'
  if (digest ? digest !== chartDigest(content, values, postRenderer) : !isSameVersion || !isRecorded(inputs, record))
    return isSameVersion ? 'edited' : 'differs'

  const asksForApis = templatesMention(content, values, 'APIVersions')
  if (digest && !asksForApis && postRenderer === undefined) return 'same'

  // With no digest, what the record does not hold can be known only by what it rendered. So can, at any time, the files
  // that a post-renderer reads.
  const hasTemplates = objectsAt(record, 'chart', 'templates').length > 0
  const isUnrecorded = (source: string): boolean =>
    postRenderer !== undefined || (!digest && (!hasTemplates || /^[^/]+\/charts\//.test(source)))
  const stored = bySource(allOf(record))
  const sources = [...Object.keys(stored), ...content.map(([name]) => `chart/${name}`)]
  if (!sources.some(isUnrecorded) && !asksForApis) return 'same'
  return compareRendering(inputs, deployed, stored, isUnrecorded)
}

/** Whether the top chart is the one in a record of helm's. `release` records no files. */
function isRecorded({ content, values, keepsDefaults }: Inputs, record: JsonObject): boolean {
  const files = ['templates', 'files']
    .flatMap(key => objectsAt(record, 'chart', key))
    .map((file): ChartContent[number] => [
      textAt(file, 'name') ?? '',
      Buffer.from(textAt(file, 'data') ?? '', 'base64'),
    ])
  const digestOfOwn = (all: ChartContent): string =>
    digestOf(
      bearingFiles(all, content, values)
        .filter(([name]) => !name.startsWith('charts/') && !isSettings(name) && name !== PRELUDE)
        .sort(([a], [b]) => (a < b ? -1 : 1)),
    )
  if (files.length && digestOfOwn(files) !== digestOfOwn(content)) return false
  return Boolean(keepsDefaults) || hasSameDefaults(content, objectAt(record, 'chart', 'values'), values)
}

/** Helm stores the subcharts' defaults, what is imported from them, and any reused values among the chart's own. */
function hasSameDefaults(content: ChartContent, stored: JsonObject, values: JsonObject): boolean {
  const dependencies = ['Chart.yaml', 'requirements.yaml'].flatMap(name =>
    objectsAt(settingsIn(content, name), 'dependencies'),
  )
  const subcharts = content.flatMap(([name]) => /^charts\/([^/]+)\//.exec(name)?.[1] ?? [])
  const mixed = ['global', ...subcharts, ...dependencies.flatMap(each => textAt(each, 'alias') ?? [])]
  const [ours = {}, theirs = {}] = [settingsIn(content, 'values.yaml'), stored].map(defaults =>
    withoutNulls(mergeWith({}, defaults, values, (_, value: unknown) => (Array.isArray(value) ? value : undefined))),
  )
  const own = (defaults: JsonObject): JsonObject =>
    omitBy(defaults, (_, key) => subcharts.length > 0 && mixed.includes(key))
  if (dependencies.some(each => each['import-values'])) return true
  return sameValues(own(ours), own(theirs)) && covers(omit(theirs, 'global'), omit(ours, 'global'))
}

type BySource = Record<string, Document[] | undefined>

const bySource = (documents: Document[]): BySource =>
  groupBy(
    documents.filter(({ source }) => !isInCrdsFolder(source)),
    'source',
  )

const textOf = (documents: Document[] = []): string =>
  documents
    .map(({ object }) => canonicalJson(withoutNulls(object)))
    .sort()
    .join()

/** Two renderings, with the cluster's APIs and without, show which files turn on them. */
async function compareRendering(
  { content, values, renderer }: Inputs,
  { occasion }: Deployed,
  stored: BySource,
  isUnrecorded: (source: string) => boolean,
): Promise<Verdict> {
  // With no `lookup`, a chart may refuse to upgrade for want of its passwords.
  const upgraded = occasion.isUpgrade ? await renderer.render({ isUpgrade: true }) : undefined
  const documents = upgraded ?? (await renderer.render())
  if (!documents) return 'same'
  const now = bySource(documents)
  const isSteady = steadyTemplates(content, values)
  const count = (some: BySource, source: string): number => some[source]?.length ?? 0
  const departs = (some: BySource, from: BySource, source: string): boolean =>
    isSteady(source) ? textOf(some[source]) !== textOf(from[source]) : count(some, source) > count(from, source)
  const suspects = Object.keys({ ...stored, ...now }).filter(source => departs(now, stored, source))
  if (suspects.length === 0) return 'same'

  const isUpgrade = upgraded !== undefined
  const bare = bySource((await renderer.render({ apis: 'built-in', isUpgrade })) ?? [])
  const hasGrown = (source: string): boolean => textOf(now[source]).length > textOf(stored[source]).length
  const turnsOnApis = (source: string): boolean => departs(now, bare, source)
  const reasons = suspects.filter(source =>
    turnsOnApis(source) ? hasGrown(source) : isUnrecorded(source) && isSteady(source),
  )
  if (reasons.length === 0) return 'same'

  // Offline, helm also claims every API that it was built with, such as policy/v1beta1.
  const exact = bySource((await renderer.render({ apis: 'served', isUpgrade })) ?? documents)
  const confirmed = reasons.filter(source => departs(exact, stored, source))
  if (confirmed.length === 0) return 'same'
  return confirmed.some(turnsOnApis) ? 'differs' : 'edited'
}
