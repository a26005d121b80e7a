import type { Cluster } from '../../kube/cluster.js'
import type { ModuleContext, ModuleResult } from '../../module/define.js'
import { without } from '../../values/json-edit.js'
import type { JsonObject } from '../../values/json.js'
import type { K8sArguments } from '../kubernetes/arguments/k8s.js'
import { runK8sTask } from '../kubernetes/k8s-task.js'
import { toServedApi } from './equivalents.js'
import { adoptInjectedFields } from './injected-fields.js'
import type { Guard } from './template/stable-values.js'

/** community.okd's k8s. */
export const runOkdTask = (args: K8sArguments, ctx: ModuleContext, guard?: Guard): Promise<ModuleResult> =>
  runK8sTask(args, ctx, {
    translate,
    adopt(placed, live, options) {
      guard?.(live)
      return adoptInjectedFields(placed, live, options)
    },
  })

/** A definition may be a patch, so what it leaves out of a binding must stay out. */
async function translate(cluster: Cluster, given: JsonObject, namespace: string): Promise<JsonObject> {
  const served = await toServedApi(cluster, given, namespace)
  if (served.apiVersion === given.apiVersion) return served
  const hasSubjects = given.subjects ?? given.userNames ?? given.groupNames
  return without(served, [...(hasSubjects ? [] : [['subjects']]), ...(given.roleRef ? [] : [['roleRef']])])
}
