import { K8S_SIGNATURE } from '../../src/families/kubernetes/arguments/k8s.js'
import { readK8sAhead, runK8sTask } from '../../src/families/kubernetes/k8s-task.js'
import { defineModule } from '../../src/module/define.js'

export default defineModule({
  name: 'k8s',
  summary: 'Create, update or delete Kubernetes objects',
  notes: ['A field in a definition wins over the argument of the same name.'],
  ...K8S_SIGNATURE,
  examples: `
- k8s: {kind: Namespace, name: shop}

- k8s:
    namespace: shop
    apply: true
    template: shop.yml.j2
    wait: true`,

  run: runK8sTask,
  readAhead: readK8sAhead,
})
