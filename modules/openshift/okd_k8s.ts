import { K8S_SIGNATURE } from '../../src/families/kubernetes/arguments/k8s.js'
import { runOkdTask } from '../../src/families/openshift/okd-task.js'
import { defineModule } from '../../src/module/define.js'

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

  run: (args, ctx) => runOkdTask(args, ctx),
})
