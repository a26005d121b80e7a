import t from 'tap'
import { newNamespace, relay, uniqueName } from '../../support/cluster.js'
import { onLocalhost, play } from '../../support/command.js'
import { configMap, deployment } from '../../support/objects.js'
import { resultsOf, tasksOf } from '../../support/results.js'

const { name: namespace } = await newNamespace()
const put = (definition, more) => ({ k8s: { namespace, definition }, ...more })
const store = (name, expression) => put(configMap(name, { value: `{{ (${expression}) | string }}` }))

async function verdictsOf(tasks) {
  const options = { args: ['--check', '--output', 'json'], env: { KUBECONFIG: relay.kubeconfig } }
  const results = resultsOf(await play(onLocalhost(tasksOf(tasks)), options))
  return results.map(({ status, result }) => [status, result.forecast].join(' ').trim())
}

t.test("a task's grade is no higher than that of the results and lookups that it reads", async t => {
  const verdicts = await verdictsOf([
    put(deployment('web')),
    { k8s_info: { namespace, kind: 'Pod' }, register: 'pods' },
    store('count', 'pods.resources | length'),
    store('looked-up', `query('k8s', kind='Pod', namespace='${namespace}') | length`),
    { debug: { msg: '{{ pods.resources[0].metadata.name }}' } },
    { k8s_info: { namespace, kind: 'Deployment', name: 'web' }, register: 'web' },
    { debug: { msg: '{{ web.resources[0].status.observedGeneration }}' } },
    { assert: { that: "web.resources[0].metadata.name == 'other'" } },
  ])
  t.strictSame(verdicts, [
    'changed verified',
    'ok unknown',
    'changed unknown',
    'changed unknown',
    'skipped unknown',
    'ok estimated',
    'skipped unknown',
    'failed',
  ])
})

t.test('only a task that uses a server-allocated value is estimated for it', async t => {
  const service = { apiVersion: 'v1', kind: 'Service', metadata: { name: 'web' }, spec: { ports: [{ port: 80 }] } }
  const verdicts = await verdictsOf([
    put(service, { register: 'made' }),
    store('address', 'made.result.spec.clusterIP'),
    store('name', 'made.result.metadata.name'),
  ])
  t.strictSame(verdicts, ['changed verified', 'changed estimated', 'changed verified'])
})

t.test("a skipped command's result fails no task", async t => {
  const verdicts = await verdictsOf([{ command: 'echo 7', register: 'said' }, store('n', 'said.stdout | from_json')])
  t.strictSame(verdicts, ['skipped', 'changed unknown'])
})

t.test("a would-be namespace's default account can be patched", async t => {
  const [name, patch] = [uniqueName(), [{ op: 'add', path: '/automountServiceAccountToken', value: false }]]
  const edit = account => ({ k8s_json_patch: { namespace: name, kind: 'ServiceAccount', name: account, patch } })
  const create = { k8s: { kind: 'Namespace', name } }
  t.strictSame(await verdictsOf([create, edit('default')]), ['changed verified', 'changed unknown'])
  t.strictSame(await verdictsOf([create, edit('other')]), ['changed verified', 'failed'])
})
