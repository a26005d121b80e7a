import type { Cluster } from '../../kube/cluster.js'
import type { ModuleContext } from '../../module/define.js'
import { objectAt, parseJson, type JsonObject } from '../../values/json.js'
import { goOnWithoutChart, mayRenderLater } from '../chart/grades.js'
import type { Commands } from './commands.js'

/**
 * The revision that helm would store, by its own dry run. Undefined, in check mode, if helm misses something that an
 * earlier task's pods or operators may create.
 */
export async function previewRevision(
  { helm, dryRun }: Commands,
  cluster: Cluster,
  values: JsonObject,
  ctx: ModuleContext,
): Promise<JsonObject | undefined> {
  let hasMissed = false
  const output = await helm.attempt(dryRun, { values, readOnly: true, onNotFound: () => void (hasMissed = true) })
  if (output.rc === 0) return objectAt(parseJson(output.stdout))

  if (!mayRenderLater(cluster, output.stderr, hasMissed)) throw helm.failure(output)
  goOnWithoutChart(cluster, ctx, output.stderr)
  return undefined
}
