import type { Cluster } from '../../kube/cluster.js'
import { isBuiltInGroup } from '../../kube/refusals.js'
import { isCrd } from '../../kube/resource.js'
import type { JsonObject } from '../../values/json.js'
import { templatesMention, type ChartContent } from './content.js'
import { DRAWN, steadyTemplates } from './steady-templates.js'

const RUNS_PODS = /^(Pod|(Cron)?Job|Deployment(Config)?|(Stateful|Daemon|Replica)Set|ReplicationController)$/

/** In check mode, a chart that asks for the cluster's APIs sees would-be CRDs. */
export function gradeApis(cluster: Cluster, content: ChartContent, values: JsonObject): void {
  const differ = cluster.wouldBeKinds.length > 0 || cluster.overlay?.all().some(({ target }) => isCrd(target.resource))
  if (differ && templatesMention(content, values, 'APIVersions')) cluster.estimate()
}

/** In check mode, the real run draws other random values and reads a later time. `sources` are the rendered files. */
export function gradeDrawn(cluster: Cluster, content: ChartContent, values: JsonObject, sources: string[]): void {
  if (cluster.dryRun && !sources.every(steadyTemplates(content, values, DRAWN))) cluster.estimate()
}

/** Whether a would-be pod, or the operator of a would-be custom resource, may have made objects in the real run. */
export const mayHaveRunPrograms = ({ overlay }: Cluster): boolean =>
  (overlay?.all() ?? []).some(
    ({ target: { resource } }) => RUNS_PODS.test(resource.kind) || !isBuiltInGroup(resource.group),
  )
