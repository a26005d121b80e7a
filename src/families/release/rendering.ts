import { isSecret } from '../../kube/object/secret.js'
import { InputError, readingRendered } from '../../values/input-error.js'
import { canonicalJson, objectAt, toJson, type JsonObject } from '../../values/json.js'
import { titleOf, type Document } from '../chart/documents.js'
import { deployedFrom, sameValues, type Deployed, type ReleaseState } from '../chart/inputs.js'
import { documentsIn, sameContents, sortFiles, type Contents } from '../chart/sorting.js'
import type { Engine, Source } from './engines/engine.js'
import { lastWorking, type History } from './history.js'
import type { Draft } from './revision.js'

export interface Rendering extends Draft {
  crds: Document[]
}

/**
 * Renders the next revision. A template may generate random values, read the clock or look up its own objects, so while
 * the source and the values stay the same, the deployed manifests are kept.
 */
export async function renderRelease(
  engine: Engine,
  given: Omit<Source, keyof ReleaseState | 'kept'>,
  history: History,
): Promise<Rendering> {
  const { ctx, name, namespace, src } = given
  const latest = history.at(-1)
  const config = objectAt(toJson(given.values))
  const render = async (releaseState: ReleaseState, deployed?: Deployed): Promise<Rendering> => {
    const source = { ...given, ...releaseState, deployed, kept: objectAt(latest?.record, 'trueup') }
    const { files, crds = new Map(), notes, chart, digest, isUnchanged, keep } = await engine.render(source)
    if (isUnchanged && latest) return { ...latest.draft, crds: documentsIn(crds) }
    const sort = (): Contents => sortFiles(files, namespace, message => ctx.warn(message))
    // An engine that takes no values passes its files on as they are.
    const contents = engine.takesValues ? readingRendered(sort) : sort()
    if (contents.objects.length + contents.hooks.length + crds.size === 0)
      throw new InputError(`${src} gives no objects. To remove a release, use 'state: absent'.`)
    return {
      ...contents,
      crds: documentsIn(crds),
      notes,
      chart: chart ?? { metadata: { apiVersion: 'v2', name, version: '0.0.0' } },
      config,
      extras: { ...keep, ...releaseState, digest },
    }
  }
  const coming = { isUpgrade: lastWorking(history) !== undefined, revision: (latest?.version ?? 0) + 1 }
  if (latest?.status !== 'deployed') return render(coming)

  // Rendered with the deployed revision's number, which is then no difference. A chart may refuse that by now.
  const recordOf = (n: number): JsonObject | undefined => history.find(each => each.version === n)?.record
  const deployed = deployedFrom(latest.record, latest.inputsLabel, recordOf)
  const comparable = sameValues(config, latest.draft.config) ? deployed : undefined
  const again = await render(deployed.releaseState, comparable).catch(() => undefined)
  if (again && (!again.extras.digest || sameContents(again, latest.contents))) return again
  const next = await render(coming)
  if (!sameContents(next, latest.contents) && next.objects.some(({ object }) => isSecret(object)))
    warnOfRandomSecrets(next, await render(coming), given)
  return next
}

/** As with helm, an upgrade generates new values. For a password that is seldom what was meant. */
function warnOfRandomSecrets(first: Contents, second: Contents, { ctx }: Pick<Source, 'ctx'>): void {
  const regenerated = first.objects.filter(
    ({ object }, n) => isSecret(object) && canonicalJson(object) !== canonicalJson(second.objects[n]?.object),
  )
  for (const secret of regenerated)
    ctx.warn(`${titleOf(secret)} has random content, which this upgrade draws anew. To keep it, give it in 'values'.`)
}
