import type { Cluster } from '../../kube/cluster.js'
import { isBuiltInGroup } from '../../kube/forecast/refusals.js'
import { groupOf, isCrd } from '../../kube/object/resource.js'
import type { ModuleContext } from '../../module/define.js'
import { InputError } from '../../values/input-error.js'
import type { JsonObject } from '../../values/json.js'
import { templatesMention, type ChartContent } from './content.js'
import { NONDETERMINISTIC, deterministicTemplates } from './deterministic-templates.js'

const UNSERVED_KIND = /no matches for kind "[^"]*" in version "([^"]*)"/g
const TEMPLATE_FAILED = /execution error at|error calling|nil pointer/
/** A chart's own error about an API that it needs. */
const ASKS_FOR_API = /execution error at \(.*?\):.*(\bCRDs?\b|CustomResourceDefinition|\w\.\w+\/v\d)/is
const RUNS_PODS = /^(Pod|(Cron)?Job|Deployment(Config)?|(Stateful|Daemon|Replica)Set|ReplicationController)$/

/** In check mode, a chart that asks for the cluster's APIs sees would-be CRDs. */
export function gradeApis(cluster: Cluster, content: ChartContent, values: JsonObject): void {
  const differ = cluster.wouldBeKinds.length > 0 || cluster.overlay?.all().some(({ target }) => isCrd(target.resource))
  if (differ && templatesMention(content, values, 'APIVersions')) cluster.estimate()
}

/** In check mode, the real run generates other random values and reads a later time. `sources` are the rendered files. */
export function gradeRandomness(cluster: Cluster, content: ChartContent, values: JsonObject, sources: string[]): void {
  if (cluster.dryRun && !sources.every(deterministicTemplates(content, values, NONDETERMINISTIC))) cluster.estimate()
}

/** Whether a would-be pod, or the operator of a would-be custom resource, may have created objects in the real run. */
const mayHaveRunPrograms = ({ overlay }: Cluster): boolean =>
  (overlay?.all() ?? []).some(
    ({ target: { resource } }) => RUNS_PODS.test(resource.kind) || !isBuiltInGroup(resource.group),
  )

/** Whether helm failed on something that such a program may create. `hasMissed` says that it asked for a missing object. */
export function mayRenderLater(cluster: Cluster, stderr: string, hasMissed: boolean): boolean {
  const unserved = Array.from(stderr.matchAll(UNSERVED_KIND), ([, apiVersion = '']) => groupOf(apiVersion))
  const mayComeYet = unserved.length
    ? !unserved.some(isBuiltInGroup)
    : (hasMissed && TEMPLATE_FAILED.test(stderr)) || ASKS_FOR_API.test(stderr)
  return mayComeYet && mayHaveRunPrograms(cluster)
}

/** A failure to render that may not happen in the real run. */
export class NotYetRenderable extends InputError {}

/** Later tasks may then miss what the chart would create. */
export function goOnWithoutChart(cluster: Cluster, { files }: ModuleContext, reason: string): void {
  cluster.warn(`Helm may fail, unless a pod or an operator creates what is missing. ${reason.trim()}`)
  cluster.cannotForecast()
  if (files.forecast) files.forecast.isClusterInDoubt = true
}
