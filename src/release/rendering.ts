import { createHash } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { isSecret } from '../kube/secret.js'
import { InputError } from '../values/input-error.js'
import { canonicalJson, dig, isObject, numberAt, textAt, toJson, objectAt, type Json } from '../values/json.js'
import { titleOf, type Document } from './documents.js'
import type { Engine, Source } from './engines/engine.js'
import { lastWorking, type History } from './history.js'
import type { Draft, Revision } from './revision.js'
import { documentsIn, sameContents, sortFiles, type Contents } from './sorting.js'

export interface Rendering extends Draft {
  crds: Document[]
}

type Occasion = Pick<Source, 'isUpgrade' | 'revision'>

/**
 * Renders the next revision. A template may draw random values, read the clock or ask for its revision's number, so
 * while the source and the values stay the same, such differences are no reason for one.
 */
export async function renderRelease(
  engine: Engine,
  given: Omit<Source, keyof Occasion | 'kept'>,
  history: History,
): Promise<Rendering> {
  const latest = history.at(-1)
  const kept = objectAt(latest?.record, 'trueup')
  const render = (occasion: Occasion): Promise<Rendering> => renderOnce(engine, { ...given, kept, ...occasion })
  const coming = { isUpgrade: lastWorking(history) !== undefined, revision: (latest?.version ?? 0) + 1 }
  if (latest?.status !== 'deployed') return render(coming)

  const former = occasionOf(latest, history)
  const first = await render(former)
  if (!first.extras.digest) return first
  if (hasSameInputs(first, latest)) {
    if (sameContents(first, latest.contents)) return first
    // A time stamp shows itself only in another second.
    for (const pauseMs of [0, 1000]) {
      await sleep(pauseMs, undefined, { signal: given.ctx.signal })
      const second = await render(former)
      if (differsOnlyByChance(...([first, second, latest.contents].map(treeOf) as [Json, Json, Json])))
        return { ...latest.draft, crds: first.crds }
    }
  }
  const next = await render(coming)
  if (!sameContents(next, latest.contents) && next.objects.some(({ object }) => isSecret(object)))
    warnOfChance(next, await render(coming), given)
  return next
}

/** What a revision's templates were told. A rollback copies an earlier one's manifests, and helm says so only in words. */
function occasionOf(revision: Revision, history: History): Occasion {
  const { extras } = revision.draft
  const told = numberAt(extras, 'revision')
  if (told) return { isUpgrade: extras.isUpgrade === true, revision: told }
  const copied = Number(/^Rollback to (\d+)$/.exec(revision.info('description') ?? '')?.[1])
  const version = copied < revision.version ? copied : revision.version
  const original = history.find(each => each !== revision && each.version === version)
  return original ? occasionOf(original, history) : { isUpgrade: version > 1, revision: version }
}

async function renderOnce(engine: Engine, source: Source): Promise<Rendering> {
  const { ctx, name, namespace, values, src, isUpgrade, revision } = source
  const { files, crds = new Map(), notes, chart, inputs, keep } = await engine.render(source)
  const contents = sortFiles(files, namespace, message => ctx.warn(message))
  if (contents.objects.length + contents.hooks.length + crds.size === 0)
    throw new InputError(`${src} gives no objects. To remove a release, use 'state: absent'.`)
  return {
    ...contents,
    crds: documentsIn(crds),
    notes,
    chart: chart ?? { metadata: { apiVersion: 'v2', name, version: '0.0.0' } },
    config: objectAt(toJson(values)),
    extras: { ...keep, isUpgrade, revision, digest: inputs && digestOf(inputs) },
  }
}

function digestOf(inputs: Map<string, string | Buffer>): string {
  const hash = createHash('sha256')
  for (const [name, content] of inputs) hash.update(`${name}\0${content.length}\0`).update(content)
  return hash.digest('hex')
}

/** Helm's own records have no digest of the source, so there the chart's version must stand for it. */
function hasSameInputs(rendering: Rendering, { draft }: Revision): boolean {
  const isSameChart = ['name', 'version'].every(
    key => textAt(rendering.chart, 'metadata', key) === textAt(draft.chart, 'metadata', key),
  )
  const isSameSource = draft.extras.digest ? draft.extras.digest === rendering.extras.digest : isSameChart
  return isSameSource && canonicalJson(rendering.config) === canonicalJson(draft.config)
}

const treeOf = ({ objects, hooks }: Contents): Json => [objects, hooks].map(all => all.map(each => each.object))

/** Whether `stored` differs from `first` only where a second rendering of the same input differs from it too. */
export function differsOnlyByChance(
  first: Json | undefined,
  second: Json | undefined,
  stored: Json | undefined,
): boolean {
  if (canonicalJson(first) === canonicalJson(stored)) return true
  if (canonicalJson(first) === canonicalJson(second)) return false
  const shapeOf = (value: Json | undefined): string =>
    Array.isArray(value) || isObject(value) ? canonicalJson(Object.keys(value).sort()) : ''
  if (!shapeOf(first) || shapeOf(first) !== shapeOf(second)) return true
  if (shapeOf(first) !== shapeOf(stored)) return false
  return Object.keys(first ?? {}).every(key => differsOnlyByChance(dig(first, key), dig(second, key), dig(stored, key)))
}

/** As with helm, an upgrade draws anew. For a password that is seldom what was meant. */
function warnOfChance(first: Contents, second: Contents, { ctx }: Pick<Source, 'ctx'>): void {
  const redrawn = first.objects.filter(
    ({ object }, n) => isSecret(object) && canonicalJson(object) !== canonicalJson(second.objects[n]?.object),
  )
  for (const secret of redrawn)
    ctx.warn(`${titleOf(secret)} has random content, which this upgrade draws anew. To keep it, give it in 'values'.`)
}
