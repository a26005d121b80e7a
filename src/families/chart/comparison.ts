import groupBy from 'lodash/groupBy.js'
import mergeWith from 'lodash/mergeWith.js'
import omit from 'lodash/omit.js'
import omitBy from 'lodash/omitBy.js'
import { covers } from '../../kube/object/merge/list-items.js'
import { withoutNulls } from '../../values/json-edit.js'
import { canonicalJson, objectAt, objectsAt, textAt, type JsonObject } from '../../values/json.js'
import { PRELUDE, isInCrdsFolder } from './chart.js'
import { renderingInputs, chartDigest, isSettings, settingsIn, templatesMention, type ChartContent } from './content.js'
import { deterministicTemplates } from './deterministic-templates.js'
import type { Document } from './documents.js'
import { digestOf, sameValues, type Deployed } from './inputs.js'
import type { OfflineRenderer } from './offline.js'
import { allOf } from './rendered.js'

export interface Inputs {
  content: ChartContent
  /** As the record would hold them. */
  values: JsonObject
  /** The post-renderer's digest or name, if there is one. */
  postRenderer?: string
  /** With reuse_values, helm stores the old values in the place of the chart's defaults. */
  keepsDefaults?: boolean
  renderer: OfflineRenderer
}

/** `edited`: only the chart's content differs, which need not show in what it renders. */
export type Verdict = 'same' | 'edited' | 'differs'

/**
 * Whether a deployed release came from these inputs. Its manifests cannot tell: a chart may generate random values, print
 * the date, look up its own objects, or refuse to be upgraded.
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

  // Two inputs can be compared only by rendering: files that a record without a digest lacks, and files that a
  // post-renderer reads.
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
      renderingInputs(all, content, values)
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

/** Two renderings, with the cluster's APIs and without, show which files depend on them. */
async function compareRendering(
  { content, values, renderer }: Inputs,
  { releaseState }: Deployed,
  stored: BySource,
  isUnrecorded: (source: string) => boolean,
): Promise<Verdict> {
  // With no `lookup`, a chart may refuse to upgrade because it cannot find its passwords.
  const upgraded = releaseState.isUpgrade ? await renderer.render({ isUpgrade: true }) : undefined
  const documents = upgraded ?? (await renderer.render())
  if (!documents) return 'same'
  const now = bySource(documents)
  const isDeterministic = deterministicTemplates(content, values)
  const count = (some: BySource, source: string): number => some[source]?.length ?? 0
  const differs = (some: BySource, from: BySource, source: string): boolean =>
    isDeterministic(source) ? textOf(some[source]) !== textOf(from[source]) : count(some, source) > count(from, source)
  const differing = Object.keys({ ...stored, ...now }).filter(source => differs(now, stored, source))
  if (differing.length === 0) return 'same'

  const isUpgrade = upgraded !== undefined
  const withoutApis = bySource((await renderer.render({ apis: 'built-in', isUpgrade })) ?? [])
  const hasGrown = (source: string): boolean => textOf(now[source]).length > textOf(stored[source]).length
  const dependsOnApis = (source: string): boolean => differs(now, withoutApis, source)
  const reasons = differing.filter(source =>
    dependsOnApis(source) ? hasGrown(source) : isUnrecorded(source) && isDeterministic(source),
  )
  if (reasons.length === 0) return 'same'

  // Offline, helm also claims every API that it was built with, such as policy/v1beta1.
  const exact = bySource((await renderer.render({ apis: 'served', isUpgrade })) ?? documents)
  const confirmed = reasons.filter(source => differs(exact, stored, source))
  if (confirmed.length === 0) return 'same'
  return confirmed.some(dependsOnApis) ? 'differs' : 'edited'
}
