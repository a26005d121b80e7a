import t from 'tap'
import { api, call, relay, storedBy, uniqueName } from '../../support/cluster.js'
import { onLocalhost, play } from '../../support/command.js'
import { KEEP_OFF } from '../../support/workloads/nodes.js'
import { crd, deployment, podTemplate } from '../../support/objects.js'

const verdicts = output => output.match(/^(ok|changed|fatal)(?=:)/gm)
const twice = task => [task, task]
const holds = (query, that) => [{ k8s_info: query, register: 'found' }, { assert: { that } }]

async function isForecast(t, tasks) {
  const playbook = onLocalhost(tasks.map(task => `- ${JSON.stringify(task)}`).join('\n'))
  const run = args => play(playbook, { args, env: { KUBECONFIG: relay.kubeconfig } })
  const { result: check, writes } = await storedBy(() => run(['--check']))
  t.strictSame(writes, [])
  const real = await run([])
  t.equal(real.status, 0, real.output)
  t.strictSame(verdicts(check.output), verdicts(real.output), check.output)
}

t.test('would-be objects are scaled, patched, tainted and drained', async t => {
  const [namespace, node] = [uniqueName(), uniqueName()]
  t.teardown(() => api('DELETE', `/api/v1/nodes/${node}`))
  const web = { kind: 'Deployment', namespace, name: 'web' }
  const patch = (...operations) => ({ k8s_json_patch: { ...web, patch: operations } })
  const pod = { kind: 'Pod', metadata: { name: 'p', namespace }, spec: podTemplate('p', {}, { nodeName: node }).spec }
  await isForecast(t, [
    { k8s: { kind: 'Namespace', name: namespace } },
    { k8s: { namespace, definition: deployment('web'), wait: true } },
    { k8s_rollback: web },
    ...twice({ k8s_scale: { ...web, replicas: 2, wait: false } }),
    { k8s_scale: { ...web, replicas: -1 }, ignore_errors: true },
    ...twice(patch({ op: 'add', path: '/spec/template/spec/containers/0/resources', value: { limits: { cpu: 0.5 } } })),
    { ...patch({ op: 'remove', path: '/spec/nothing' }), ignore_errors: true },
    { ...patch({ op: 'replace', path: '/spec/template/spec/containers', value: [] }), ignore_errors: true },
    ...holds(web, [
      'found.resources[0].spec.replicas == 2',
      "found.resources[0].spec.template.spec.containers[0].resources.limits.cpu == '500m'",
    ]),
    ...twice({ k8s_service: { namespace, name: 'web', ports: [{ port: 80 }] } }),
    { k8s_service: { namespace, name: 'web', selector: { app: 'web' } } },
    { k8s: { definition: { kind: 'Node', metadata: { name: node }, spec: { taints: [KEEP_OFF] } } } },
    ...twice({ k8s_taint: { name: node, taints: [{ key: 'gpu', effect: 'NoSchedule' }] } }),
    ...twice({ k8s_taint: { name: node, taints: [{ key: 'gpu' }], state: 'absent' } }),
    { k8s: { definition: pod } },
    { k8s_drain: { name: node }, ignore_errors: true },
    ...twice({
      k8s_drain: { name: node, delete_options: { force: true, terminate_grace_period: 0, wait_timeout: 9 } },
    }),
    ...holds({ kind: 'Pod', namespace, name: 'p' }, 'found.resources == []'),
    ...twice({ k8s_drain: { name: node, state: 'uncordon' } }),
  ])
})

t.test('a would-be update of a live workload is rolled back', async t => {
  const namespace = uniqueName()
  const web = { kind: 'Deployment', namespace, name: 'web' }
  await call('k8s', { kind: 'Namespace', name: namespace })
  await call('k8s', { namespace, definition: deployment('web'), wait: true })
  await isForecast(t, [
    { k8s: { namespace, definition: deployment('web', { image: 'app:2' }) } },
    { k8s_scale: { ...web, replicas: 1, wait: false } },
    { k8s_rollback: web },
    ...holds(web, [
      "found.resources[0].spec.template.spec.containers[0].image == 'app:1'",
      'found.resources[0].spec.replicas == 1',
    ]),
  ])
})

t.test('an object of a would-be CRD is scaled, though only a default gives it a count', async t => {
  const [namespace, group] = [uniqueName(), `${uniqueName()}.example`]
  t.teardown(() => api('DELETE', `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/kettles.${group}`))
  const definition = crd(group)
  const spec = { type: 'object', properties: { cups: { type: 'integer', default: 1 } } }
  Object.assign(definition.spec.versions[0], {
    schema: { openAPIV3Schema: { type: 'object', properties: { spec } } },
    subresources: { scale: { specReplicasPath: '.spec.cups', statusReplicasPath: '.status.cups' } },
  })
  const kettle = { apiVersion: `${group}/v1`, kind: 'Kettle', metadata: { name: 'tea', namespace }, spec: {} }
  await isForecast(t, [
    { k8s: { kind: 'Namespace', name: namespace } },
    { k8s: { definition: [definition, kettle] } },
    ...twice({ k8s_scale: { definition: kettle, replicas: 3, current_replicas: 1, wait: false } }),
  ])
})
