import type { Cluster } from '../kube/cluster.js'
import { isBuiltInGroup } from '../kube/refusals.js'
import { groupOf } from '../kube/resource.js'
import { mayHaveRunPrograms } from '../release/charts/grades.js'
import { objectAt, parseJson, type JsonObject } from '../values/json.js'
import type { Commands } from './commands.js'

const UNSERVED_KIND = /no matches for kind "[^"]*" in version "([^"]*)"/g
const TEMPLATE_FAILED = /execution error at|error calling|nil pointer/
/** How a chart's own refusal speaks of an API that it needs. */
const ASKS_FOR_API = /execution error at \(.*?\):.*(\bCRDs?\b|CustomResourceDefinition|\w\.\w+\/v\d)/is

/**
 * The revision that helm would store, by its own dry run. Undefined, in check mode, if helm misses something that an
 * earlier task's pods or operators may make.
 */
export async function planRevision(
  { helm, dryRun }: Commands,
  cluster: Cluster,
  values: JsonObject,
): Promise<JsonObject | undefined> {
  let hasMissed = false
  const output = await helm.attempt(dryRun, { values, readOnly: true, onNotFound: () => void (hasMissed = true) })
  if (output.rc === 0) return objectAt(parseJson(output.stdout))

  const { stderr } = output
  const unserved = Array.from(stderr.matchAll(UNSERVED_KIND), ([, apiVersion = '']) => groupOf(apiVersion))
  const mayComeYet = unserved.length
    ? !unserved.some(isBuiltInGroup)
    : (hasMissed && TEMPLATE_FAILED.test(stderr)) || ASKS_FOR_API.test(stderr)
  if (!mayComeYet || !mayHaveRunPrograms(cluster)) throw helm.failure(output)
  cluster.warn(`Helm may fail, unless a pod or an operator makes what it misses. ${stderr.trim()}`)
  cluster.cannotForecast()
  return undefined
}
