import type { Cluster } from '../../src/kube/cluster.js'
import { without } from '../../src/kube/edit.js'
import { defineModule } from '../../src/module/define.js'
import { K8S_SIGNATURE } from '../../src/module/k8s-arguments.js'
import { runK8sTask } from '../../src/module/k8s-task.js'
import { inServedTerms } from '../../src/openshift/equivalents.js'
import { adoptInjectedFields } from '../../src/openshift/injected-fields.js'
import type { JsonObject } from '../../src/values/json.js'

export default defineModule({
  name: 'okd_k8s',
  summary: "Create, update or delete objects, and keep what OpenShift's controllers set in them",
  notes: [
    "This is community.okd's k8s. It takes all that k8s takes.",
    "An update keeps images that a trigger set, an ImageStream's other tags, a generated host and injected pull secrets.",
  ],
  ...K8S_SIGNATURE,
  examples: `
- okd_k8s:
    namespace: shop
    src: deployment-config.yml`,

  run: (args, ctx) => runK8sTask(args, ctx, { translate, adopt: adoptInjectedFields }),
})

/** A definition may be a patch, so what it leaves out of a binding must stay out. */
async function translate(cluster: Cluster, given: JsonObject, namespace: string): Promise<JsonObject> {
  const served = await inServedTerms(cluster, given, namespace)
  if (served.apiVersion === given.apiVersion) return served
  const hasSubjects = given.subjects ?? given.userNames ?? given.groupNames
  return without(served, [...(hasSubjects ? [] : [['subjects']]), ...(given.roleRef ? [] : [['roleRef']])])
}
