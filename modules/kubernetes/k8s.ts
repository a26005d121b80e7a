import { defineModule } from '../../src/module/define.js'
import { K8S_SIGNATURE } from '../../src/module/k8s-arguments.js'
import { runK8sTask } from '../../src/module/k8s-task.js'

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
})
