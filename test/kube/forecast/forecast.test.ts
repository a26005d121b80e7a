import t from 'tap'
import { matches } from '../../support/assertions.js'
import { api, call, newNamespace, relay, storedBy, uniqueName } from '../../support/cluster.js'
import { onLocalhost, play } from '../../support/command.js'
import { configMap, crd, deployment, job, service } from '../../support/objects.js'

const verdicts = output => output.match(/^(ok|changed|fatal)(?=:)/gm)
const run = (tasks, args) =>
  play(onLocalhost(tasks.map(task => `- ${JSON.stringify(task)}`).join('\n')), {
    args,
    env: { KUBECONFIG: relay.kubeconfig },
  })

t.test('a whole first install is forecast task by task', async t => {
  const namespace = uniqueName()
  const group = `${namespace}.example.com`
  const put = (definition, rest) => ({ k8s: { namespace, definition, ...rest } })
  const count = (query, expected) => [
    { k8s_info: { namespace, ...query }, register: 'found' },
    { assert: { that: `found.resources | length == ${expected}` } },
  ]
  const pod = {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: 'p' },
    spec: { serviceAccountName: 'runner', containers: [{ name: 'a', image: 'a' }] },
  }
  const tasks = [
    { k8s: { kind: 'Namespace', name: namespace } },
    { k8s: { kind: 'Namespace', name: namespace } },
    put(deployment('web', { resources: { limits: { cpu: 0.5 } } })),
    put(deployment('web', { resources: { limits: { cpu: '500m' } } })),
    put(deployment('web', { image: 'app:2' }), { apply: true }),
    put(deployment('web', { image: 'app:2' }), { apply: true }),
    put(service('web', { type: 'NodePort' })),
    put(service('web', { type: 'NodePort', selector: { app: 'web' } })),
    put(service('web', { type: 'NodePort' })),
    put(service('web', { type: 'ClusterIP' })),
    ...[{ a: '1', b: '1' }, { a: '1', b: '1' }, { a: '1' }, { a: '1' }].map(data =>
      put(configMap('owned', data), { apply: true, server_side_apply: { field_manager: 'test' } }),
    ),
    put(job('once', {}, { suspend: true })),
    put(job('once', {}, { suspend: true, backoffLimit: 1 })),
    { k8s: { namespace, kind: 'ServiceAccount', name: 'runner' } },
    put(pod),
    put(crd(group)),
    put({ apiVersion: `${group}/v1`, kind: 'Kettle', metadata: { name: 'one', labels: { hot: 'yes' } } }),
    ...count({ api_version: `${group}/v1`, kind: 'Kettle', label_selectors: ['hot in (yes)'] }, 1),
    ...[1, 2].map(() =>
      put({
        apiVersion: `${group}/v1`,
        kind: 'Kettle',
        metadata: { name: 'two' },
        spec: { taps: [{ a: 1, b: null }] },
      }),
    ),
    put(configMap('brief')),
    put(configMap('brief'), { state: 'absent' }),
    put(configMap('brief'), { state: 'absent' }),
    ...count({ kind: 'ConfigMap', field_selectors: ['metadata.name=brief'] }, 0),
    { ...put(service('bad', { ports: [{ port: 70000 }] })), ignore_errors: true },
    { ...put(deployment('web', {}, { replicas: -1 })), ignore_errors: true },
    {
      ...put({ ...configMap('lost'), metadata: { name: 'lost', namespace: `${namespace}-typo` } }),
      ignore_errors: true,
    },
  ]
  const { result: check, writes } = await storedBy(() => run(tasks, ['--check']))
  t.strictSame(writes, [])
  t.equal(await api('GET', `/api/v1/namespaces/${namespace}`), undefined)
  const real = await run(tasks, [])
  t.equal(real.status, 0, real.output)
  t.strictSame(verdicts(check.output), verdicts(real.output), check.output)
  matches(t, check.output, /Forecast: \d+ verified by the server, \d+ estimated/)
})

t.test('a lone checked task sees would-be namespaces, and no other would-be object', async t => {
  const namespace = uniqueName()
  const checked = k8s => ({ k8s, check_mode: true })
  const put = checked({ namespace, definition: configMap('a') })
  const { output } = await run([checked({ kind: 'Namespace', name: namespace }), put, put], [])
  t.strictSame(verdicts(output), ['changed', 'changed', 'changed'])
})

t.test('--no-forecast judges each task against the live cluster', async t => {
  const { name: namespace } = await newNamespace()
  const put = { k8s: { namespace, definition: configMap('a') } }
  t.strictSame(verdicts((await run([put, put], ['--check', '--no-forecast'])).output), ['changed', 'changed'])
})

t.test('a lookup sees would-be objects, and the pods of a would-be Deployment are unknown', async t => {
  const { name: namespace } = await newNamespace()
  const { status, output } = await run(
    [
      { k8s: { namespace, definition: deployment('web', {}, { replicas: 1 }) } },
      {
        assert: {
          that: `query('kubernetes.core.k8s', api_version='apps/v1', kind='Deployment', namespace='${namespace}') | length == 1`,
        },
      },
      {
        k8s_info: { namespace, kind: 'Pod' },
        register: 'pods',
        until: 'pods.resources | length > 0',
        retries: 9,
        delay: 600,
      },
    ],
    ['--check'],
  )
  t.equal(status, 0, output)
  matches(t, output, /1 unknown/)
})

t.test('no dry run goes to a kind that OpenShift would really store', async t => {
  const resources = [{ name: 'projectrequests', kind: 'ProjectRequest', namespaced: false, verbs: ['create', 'list'] }]
  relay.intercept = ({ url }) =>
    url === '/apis/project.openshift.io/v1' ? { status: 200, body: { resources } } : undefined
  const result = await call(
    'k8s',
    { api_version: 'project.openshift.io/v1', kind: 'ProjectRequest', name: 'p' },
    { check: true },
  )
  matches(t, result, { changed: true, forecast: 'estimated' })
  t.strictSame(
    relay.requests.filter(request => request.method !== 'GET'),
    [],
  )
})
