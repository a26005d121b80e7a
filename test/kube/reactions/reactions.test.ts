import t from 'tap'
import { hasWrittenToCluster } from '../../../src/kube/reactions/programs.js'
import { programFolder } from '../../../src/sandbox/folders.js'
import { matches } from '../../support/assertions.js'
import { api, call, kubeconfig, newNamespace, relay, uniqueName } from '../../support/cluster.js'
import { eventually, folderWith, onLocalhost, play } from '../../support/command.js'
import { configMap, crd, deployment, job, podTemplate, service } from '../../support/objects.js'
import { refusal } from '../../support/servers/relay.js'

const RBAC = 'rbac.authorization.k8s.io/v1'
const ADMISSION = 'admissionregistration.k8s.io/v1'

async function put(definition, rest = {}) {
  const result = await call('k8s', { definition, ...rest })
  if (result.failed) throw new Error(result.msg)
  return result
}
const read = async (kind, namespace, rest = {}) => (await call('k8s_info', { kind, namespace, ...rest })).resources
const namespaceObject = (name, labels) => ({ kind: 'Namespace', metadata: { name, labels } })
const pod = (name, spec) => ({ kind: 'Pod', metadata: { name }, spec: podTemplate(name, {}, spec).spec })
const tokenFor = account => ({
  kind: 'Secret',
  type: 'kubernetes.io/service-account-token',
  metadata: { name: account, annotations: { 'kubernetes.io/service-account.name': account } },
})
const quota = hard => ({ kind: 'ResourceQuota', metadata: { name: 'quota' }, spec: { hard } })

/** A race is lost only now and then, so each is run several times, in a namespace of its own. */
const race = (name, run, rounds = 4) =>
  t.test(name, async t => {
    for (let round = 0; round < rounds; round++) await run(t, (await newNamespace()).name)
  })

race('a new namespace has its account and its root CA', async t => {
  for (const [kind, name] of Object.entries({ ServiceAccount: 'default', ConfigMap: 'kube-root-ca.crt' })) {
    const namespace = uniqueName()
    await put(namespaceObject(namespace))
    t.equal((await read(kind, namespace, { name })).length, 1, name)
  }
})

race('a token Secret has its token, and goes with its account', async (t, namespace) => {
  const account = { kind: 'ServiceAccount', metadata: { name: 'robot' } }
  await put([account, tokenFor('robot')], { namespace })
  t.type((await read('Secret', namespace))[0].data.token, 'string')
  await put(account, { namespace, state: 'absent' })
  t.strictSame(await read('Secret', namespace), [])
})

race("a workload has its pods, and a deleted one's are terminating", async (t, namespace) => {
  const web = deployment('web', {}, { replicas: 2 })
  const pods = app => read('Pod', namespace, { label_selectors: [`app=${app}`] })
  await put(web, { namespace })
  t.equal((await pods('web')).length, 2)
  await put(job('migrate'), { namespace })
  t.equal((await pods('migrate')).length, 1)
  await put(web, { namespace, state: 'absent' })
  t.strictSame(
    (await pods('web')).filter(each => !each.metadata.deletionTimestamp),
    [],
  )
})

race(
  'a default account and a root CA that are deleted are there again',
  async (t, namespace) => {
    for (const [kind, name] of Object.entries({ ServiceAccount: 'default', ConfigMap: 'kube-root-ca.crt' })) {
      await eventually(async () => (await read(kind, namespace, { name }))[0])
      await put({ kind, metadata: { name } }, { namespace, state: 'absent' })
      t.equal((await read(kind, namespace, { name })).length, 1, name)
    }
  },
  2,
)

race(
  'a Deployment whose pod is deleted has noticed',
  async (t, namespace) => {
    await put(deployment('web', {}, { replicas: 1 }), { namespace, wait: true })
    // No other pod can be made, so the loss stays in sight.
    await put(quota({ pods: '0' }), { namespace })
    await call('k8s', { kind: 'Pod', namespace, state: 'absent', delete_all: true })
    t.equal((await read('Deployment', namespace, { name: 'web' }))[0].status.readyReplicas, undefined)
  },
  2,
)

race(
  'a Service has its endpoints',
  async (t, namespace) => {
    await put(service('web', { selector: { app: 'web' } }), { namespace })
    t.equal((await read('EndpointSlice', namespace)).length, 1)
  },
  2,
)

race('an object that only a built-in finalizer held has gone', async (t, namespace) => {
  const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } }
  for (const object of [job('migrate'), { kind: 'PersistentVolumeClaim', metadata: { name: 'data' }, spec }]) {
    await put(object, { namespace })
    await put(object, { namespace, state: 'absent' })
    t.strictSame(await read(object.kind, namespace), [])
  }
})

race('a quota is counted, lets writes through, and is given back', async (t, namespace) => {
  await put(quota({ secrets: '1' }), { namespace })
  t.strictSame((await read('ResourceQuota', namespace))[0].status.used, { secrets: '0' })
  const [one, two] = ['one', 'two'].map(name => ({ kind: 'Secret', metadata: { name } }))
  await put(one, { namespace })
  await put(one, { namespace, state: 'absent' })
  t.equal((await put(two, { namespace })).changed, true)
})

race('an aggregated role has the rules of its parts', async (t, name) => {
  const rules = [{ apiGroups: [''], resources: ['pods'], verbs: ['get'] }]
  const role = (suffix, rest, labels) => ({
    apiVersion: RBAC,
    kind: 'ClusterRole',
    metadata: { name: `${name}-${suffix}`, labels },
    ...rest,
  })
  await put(role('all', { aggregationRule: { clusterRoleSelectors: [{ matchLabels: { into: name } }] } }))
  await put(role('part', { rules }, { into: name }))
  t.strictSame((await read('ClusterRole', undefined, { name: `${name}-all` }))[0].rules, rules)
})

const binding = user => ({
  apiVersion: RBAC,
  kind: 'RoleBinding',
  metadata: { name: user },
  roleRef: { kind: 'ClusterRole', name: 'edit' },
  subjects: [{ kind: 'User', name: user }],
})

t.test('a grant holds for the user who got it, even where the authoriser lags', async t => {
  const { name: namespace } = await newNamespace()
  await put(binding('alex'), { namespace })
  let refusals = 2
  const forbidden = { status: 403, body: { kind: 'Status', message: 'configmaps is forbidden' } }
  relay.intercept = ({ headers, url }) =>
    headers['impersonate-user'] && url.includes('configmaps') && refusals-- > 0 ? forbidden : undefined
  t.equal((await put(configMap('theirs'), { namespace, impersonate_user: 'alex' })).changed, true)
  const other = await call('k8s', { definition: configMap('not'), namespace, impersonate_user: 'sam' })
  t.equal(other.status, 403, 'a refusal that lasts is still one')
})

race(
  "a CRD's new field is stored, not pruned",
  async (t, namespace) => {
    const group = `${namespace}.example.com`
    const withFields = (...names) => {
      const definition = crd(group)
      const properties = Object.fromEntries(names.map(name => [name, { type: 'string' }]))
      definition.spec.versions[0].schema = { openAPIV3Schema: { type: 'object', properties } }
      return definition
    }
    const kettle = { apiVersion: `${group}/v1`, kind: 'Kettle', metadata: { name: 'k' }, colour: 'red' }
    await put([withFields('colour'), kettle], { namespace })
    const { result } = await put([withFields('colour', 'size'), { ...kettle, size: 'big' }], { namespace })
    t.equal(result.results[1].result.size, 'big')
    await put(withFields(), { state: 'absent' })
    t.equal((await call('k8s_info', { api_version: `${group}/v1`, kind: 'Kettle' })).api_found, false)
  },
  2,
)

t.test('an admission policy holds from the next write on, and ends with its binding', async t => {
  const { name } = await newNamespace()
  const matchConstraints = {
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': name } },
    resourceRules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['secrets'] }],
  }
  const [policy, policyBinding] = Object.entries({
    ValidatingAdmissionPolicy: { matchConstraints, validations: [{ expression: 'false' }] },
    ValidatingAdmissionPolicyBinding: { policyName: name, validationActions: ['Deny'] },
  }).map(([kind, spec]) => ({ apiVersion: ADMISSION, kind, metadata: { name }, spec }))
  const create = () => call('k8s', { kind: 'Secret', name: 's', namespace: name })
  await put([policy, policyBinding])
  matches(t, (await create()).msg, /denied request/)
  await put([policyBinding, policy], { state: 'absent' })
  t.equal((await create()).changed, true)
})

t.test("a namespace's new Pod Security level and a new LimitRange hold for the next pod", async t => {
  const namespace = uniqueName()
  const level = enforce => put(namespaceObject(namespace, { 'pod-security.kubernetes.io/enforce': enforce }))
  await level('restricted')
  matches(t, (await call('k8s', { definition: pod('one'), namespace })).msg, /PodSecurity/)
  await level('privileged')
  const limits = [{ type: 'Container', default: { memory: '64Mi' } }]
  await put({ kind: 'LimitRange', metadata: { name: 'limits' }, spec: { limits } }, { namespace })
  t.strictSame((await put(pod('one'), { namespace })).result.spec.containers[0].resources.limits, { memory: '64Mi' })
})

t.test('where accounts are given Secrets, a new one has its own', async t => {
  const ns = await newNamespace()
  const model = { metadata: { name: 'default' }, imagePullSecrets: [{ name: 'default-dockercfg-abcde' }] }
  let looks = 0
  relay.intercept = async ({ url }) => {
    if (url !== '/api/v1/namespaces/default/serviceaccounts/default') return undefined
    if (++looks === 2) await ns.patch('serviceaccounts', 'robot', { secrets: [{ name: 'robot-dockercfg-fghij' }] })
    return { status: 200, body: model }
  }
  await put({ kind: 'ServiceAccount', metadata: { name: 'robot' } }, { namespace: ns.name })
  const [account] = await read('ServiceAccount', ns.name, { name: 'robot' })
  t.strictSame(account.secrets, [{ name: 'robot-dockercfg-fghij' }])
})

const probesOf = namespace => relay.requests.filter(({ url }) => url.includes(`${namespace}/serviceaccounts/default`))

t.test('nothing is asked where nothing would look, nor after a write that changed nothing', async t => {
  const namespace = uniqueName()
  await put(namespaceObject(namespace))
  await put(configMap('settings'), { namespace })
  await read('ConfigMap', namespace, { name: 'settings' })
  t.strictSame(probesOf(namespace), [])

  const { name: old } = await newNamespace()
  await put(namespaceObject(old))
  await call('command', { cmd: 'true' })
  t.strictSame(probesOf(old), [])
})

t.test('a command waits as a read does', async t => {
  const namespace = uniqueName()
  await put(namespaceObject(namespace))
  await call('command', { cmd: 'true' })
  t.not(probesOf(namespace).length, 0)
  t.ok(await api('GET', `/api/v1/namespaces/${namespace}/serviceaccounts/default`))
})

for (const [name, answer] of Object.entries({
  'never acts': () => ({ status: 404, body: { kind: 'Status', details: { name: 'default' } } }),
  'may not be looked at': () => refusal(403),
  'cannot be asked': () => new Promise(() => undefined),
}))
  t.test(`a controller that ${name} fails no task`, async t => {
    const namespace = uniqueName()
    await put(namespaceObject(namespace))
    relay.intercept = ({ url }) => (url.endsWith('/serviceaccounts/default') ? answer() : undefined)
    const result = await call('k8s_info', { kind: 'ServiceAccount', namespace })
    t.strictSame([result.failed, result.warnings], [undefined, undefined])
    t.not(probesOf(namespace).length, 0)
  })

t.test('the last of a burst of writes has time for the controller to reach it', async t => {
  const { name: namespace } = await newNamespace()
  const names = Array.from({ length: 20 }, (_, n) => `web${n}`)
  await put(
    names.map(name => deployment(name, {}, { replicas: 0 })),
    { namespace },
  )
  // Some 3 s of looks, which is more than a lone write gets.
  let looks = 0
  const unseen = { status: 200, body: { metadata: { generation: 1 } } }
  relay.intercept = ({ url }) => (url.endsWith('/deployments/web19') && ++looks < 32 ? unseen : undefined)
  const [last] = await read('Deployment', namespace, { name: 'web19' })
  t.equal(last.status?.observedGeneration, 1)
})

t.test('lookups wait too, and so do reads after kubectl has written', async t => {
  const tasks = `
- k8s: {kind: Namespace, name: "{{ ns }}"}
- k8s: {definition: ${JSON.stringify(deployment('web', {}, { replicas: 1 }))}, namespace: "{{ ns }}"}
- assert: {that: "lookup('pipe', 'kubectl get pods -o name -n ' + ns) is match('pod/web-')"}
- command: kubectl create deployment api --image=api -n {{ ns }}
- assert: {that: "query('k8s', kind='Pod', namespace=ns) | length == 2"}`
  const env = { KUBECONFIG: kubeconfig, PATH: `${process.env.PATH}:${programFolder(process.env)}`, HOME: folderWith() }
  const { status, output } = await play(onLocalhost(tasks), { args: ['-e', `ns=${uniqueName()}`], env })
  t.equal(status, 0, { output })
})

t.test('only a program that reports a write is taken to have written', async t => {
  for (const [command, stdout, expected] of [
    ['kubectl apply -f .', 'configmap/a unchanged\ndeployment.apps/web configured\n', true],
    ['./clean.sh', 'job.batch "migrate" deleted from shop namespace\n', true],
    ['/usr/bin/helm upgrade -i web ./chart', '', true],
    ['kubectl apply --server-side -f .', 'configmap/a serverside-applied\n', true],
    ['kubectl cordon one', 'node/one cordoned\n', true],
    ['oc adm policy add-role-to-user edit al', 'clusterrole.rbac.authorization.k8s.io/edit added: "al"\n', true],
    ['kubectl -n shop create -f job.yml -o name', 'job.batch/migrate\n', true],
    ['sh -c kubectl create ns shop >/dev/null', '', true],
    ['sh -c kubectl delete ns shop --ignore-not-found 2>/dev/null', '', false],
    ['sh -c kubectl create ns shop --dry-run=client -o yaml | kubectl apply -f -', 'namespace/shop unchanged\n', false],
    ['kubectl get pods -o name', 'pod/run\n', false],
    ['kubectl apply -f .', 'configmap/a unchanged\n', false],
    ['kubectl apply --dry-run=server -f .', 'configmap/a created (server dry run)\n', false],
    ['helm status web', 'STATUS: deployed\n', false],
  ])
    t.equal(hasWrittenToCluster(command.split(' '), stdout), expected, command)
})
