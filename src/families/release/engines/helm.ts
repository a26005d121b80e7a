import { noteVaryingValues } from '../../chart/varying-values.js'
import { documentsOf, type Document } from '../../chart/documents.js'
import fs from 'node:fs'
import path from 'node:path'
import groupBy from 'lodash/groupBy.js'
import map from 'lodash/map.js'
import { pathForProgram } from '../../../machine/files/mirror.js'
import { withScratchFolder } from '../../../machine/files/scratch.js'
import { withoutLogin } from '../../../machine/http/url-login.js'
import { InputError } from '../../../values/input-error.js'
import { fromJson, objectAt, textAt, toJson, type JsonObject } from '../../../values/json.js'
import { readManifests } from '../../../yaml/manifest.js'
import {
  PRELUDE,
  addTemplate,
  copyChart,
  dropAppliedIgnoreFile,
  isInCrdsFolder,
  type Chart,
} from '../../chart/chart.js'
import { compareInputs } from '../../chart/comparison.js'
import { chartDigest, readChartContent } from '../../chart/content.js'
import { crdsOf } from '../../chart/crds.js'
import { filesUnder } from '../../chart/folder.js'
import { NotYetRenderable, gradeApis, gradeRandomness, mayRenderLater } from '../../chart/grades.js'
import { Helm, flagsIf } from '../../chart/helm-cli.js'
import { digestOf } from '../../chart/inputs.js'
import { locateChart } from '../../chart/logins.js'
import { OfflineRenderer } from '../../chart/offline.js'
import { withholdValues } from '../withheld-values.js'
import type { Engine, Rendered, Source } from './engine.js'

/** `helm template` prints neither the notes nor what the record says of the chart, so the copy gets a template for them. */
const PROBE = 'templates/0-trueup-probe.yaml'
const probe = (hasNotes: boolean): string => `kind: Probe
chart: {{ toJson .Chart }}
${hasNotes ? 'notes: {{ include (print .Template.BasePath "/NOTES.txt") . | toJson }}' : ''}
`
const CHART_FIELDS = ['apiVersion', 'name', 'version', 'appVersion', 'description', 'type', 'kubeVersion']

export const helm: Engine = {
  takesValues: true,
  readValues: (text, file) => readManifests(text, file).map(fromJson),
  render: source => withScratchFolder(scratch => renderChart(source, scratch)),
}

async function renderChart(source: Source, scratch: string): Promise<Rendered> {
  const { ctx, cluster, name, namespace, isUpgrade, revision, deployed } = source
  const program = new Helm(ctx, { cluster })
  const original = await locateSource(program, source, scratch)
  const chart = await copyChart(original, ctx)
  const inputs = new Map(filesUnder(ctx.files, chart).map(file => [file, fs.readFileSync(path.join(chart, file))]))
  dropAppliedIgnoreFile(original, chart, ctx)
  const content = await readChartContent({ ...original, ref: chart, isLocal: true }, ctx)
  const given = objectAt(toJson(source.values))
  withholdValues(ctx, given)
  const digest = content ? chartDigest(content, given) : digestOf(inputs)
  gradeApis(cluster, content ?? [], given)

  if (content && deployed) {
    const command = ['template', `--namespace=${namespace}`, '--include-crds', '--', name, chart]
    const renderer = new OfflineRenderer(program, cluster, command, given)
    // A record of 0.1.0 has the digest of the chart's raw files.
    const known = deployed.digest === digestOf(inputs) ? { ...deployed, digest } : deployed
    if ((await compareInputs({ content, values: given, renderer }, known)) === 'same') {
      const crds = await crdsOf({ helm: program, scratch }, cluster, content, given)
      const files = Object.entries(groupBy(crds, 'source')).map(([file, all]) => [file, map(all, 'object')] as const)
      return { files: new Map(), crds: new Map(files), isUnchanged: true }
    }
  }
  addTemplate(chart, PROBE, probe(inputs.has('templates/NOTES.txt')))
  // `helm template` has no flag for it.
  addTemplate(chart, PRELUDE, `{{- $_ := set .Release "Revision" ${revision} }}`)

  // The server answers `lookup` and `.Capabilities`. With an output folder helm does not go on to judge the objects,
  // which it would refuse where their CRDs are yet to come.
  const output = path.join(scratch, 'output')
  const server = ['--dry-run=server', ...((await program.isAtLeast('4')) ? [] : ['--validate'])]
  const flags = [`--namespace=${namespace}`, `--output-dir=${output}`, '--include-crds', ...server]
  const args = ['template', ...flags, ...(isUpgrade ? ['--is-upgrade'] : []), '--', name, chart]
  let hasMissed = false
  const onNotFound = (): void => void (hasMissed = true)
  const { rc, stderr } = await program.attempt(args, { readOnly: true, values: given, onNotFound })
  if (rc !== 0) {
    const words = stderr.slice(Math.max(stderr.indexOf('Error: '), 0)).replace(/\s*Use --debug flag.*/, '')
    const src = withoutLogin(source.src)
    const Failure = ctx.checkMode && mayRenderLater(cluster, stderr, hasMissed) ? NotYetRenderable : InputError
    throw new Failure(`helm could not render ${src}: ${words.replaceAll(chart, src).trim()}`)
  }
  for (const [, events] of stderr.matchAll(/skipping unknown hooks?\W+(?:hookTypes=)?(.*)/g))
    ctx.warn(`helm skipped a hook with an unknown event: ${events?.replaceAll('"', '')}.`)

  const [files, crds] = [new Map<string, string>(), new Map<string, string>()]
  let probed: JsonObject = {}
  for (const file of filesUnder(ctx.files, output)) {
    const text = fs.readFileSync(path.join(output, file), 'utf8')
    if (file.endsWith(PROBE)) probed = objectAt(readManifests(text, file)[0])
    else (isInCrdsFolder(file) ? crds : files).set(file, text)
  }
  gradeRandomness(cluster, content ?? [], given, [...files.keys()])
  if (ctx.files.doubts.unknowns) {
    const documents = (): Document[] =>
      [...files.keys()].flatMap(file => documentsOf(fs.readFileSync(path.join(output, file), 'utf8'), file))
    await noteVaryingValues(ctx, { content, values: given, documents: documents() }, async values => {
      fs.rmSync(output, { recursive: true })
      return (await program.attempt(args, { readOnly: true, values })).rc === 0 ? documents() : []
    })
  }
  // `helm upgrade --reuse-values` takes the chart's defaults from the record.
  const [values] = readManifests(inputs.get('values.yaml')?.toString() ?? '', 'values.yaml')
  return { files, crds, digest, notes: textAt(probed, 'notes'), chart: { metadata: metadataOf(probed), values } }
}

function locateSource(program: Helm, source: Source, scratch: string): Promise<Chart> {
  const { src, chartVersion, chartRepository: repository, ctx } = source
  const local = repository ? undefined : findLocal(source)
  if (local && chartVersion) ctx.warn(`chart_version has no effect: ${src} is on this machine.`)
  const flags = flagsIf(chartVersion, `--version=${chartVersion}`)
  const chart = {
    helm: program,
    ref: local ? pathForProgram(ctx.files, local) : src,
    isLocal: local !== undefined,
    flags,
    scratch,
  }
  return locateChart(chart, { repository }, ctx)
}

function findLocal({ src, ctx }: Source): string | undefined {
  try {
    return ctx.files.find(src)
  } catch (error) {
    // Only repo/chart or a URL can be somewhere else.
    if (error instanceof InputError && /^(\w[^/]*\/[^/]+$|[\w+.-]+:\/\/)/.test(src)) return undefined
    throw error
  }
}

/** Helm 3 spells the fields as Chart.yaml does, and Helm 4 as Go does. */
function metadataOf(probed: JsonObject): JsonObject {
  const fields = Object.entries(objectAt(probed, 'chart'))
  const find = (wanted: string): string | undefined =>
    textAt(fields.find(([key]) => key.toLowerCase() === wanted.toLowerCase())?.[1]) || undefined
  return Object.fromEntries(CHART_FIELDS.map(field => [field, find(field)]))
}
