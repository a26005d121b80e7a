import t from 'tap'
import { matches } from '../../../support/assertions.js'
import { api, call, converges, storedBy, uniqueName } from '../../../support/cluster.js'
import { eventually } from '../../../support/command.js'
import { configMap, crd, deployment, job, secret, service, template } from '../../../support/objects.js'
import { asHook, newRelease, podHook, stepsOf } from '../../../support/release.js'

const ADMISSION = 'admissionregistration.k8s.io/v1'
const RBAC = 'rbac.authorization.k8s.io/v1'
const object = (apiVersion, kind, name, rest) => ({ apiVersion, kind, metadata: { name }, ...rest })
const labelled = (each, labels) => ({ ...each, metadata: { ...each.metadata, labels } })
const pod = (name, container) => object('v1', 'Pod', name, { spec: job(name, container).spec.template.spec })

async function isStopped(t, action, msg) {
  const { result, writes } = await storedBy(action)
  t.strictSame([result.failed, writes], [true, []])
  matches(t, result.msg, msg)
}

/** It judges only the ConfigMaps that `judged` has labelled. */
function policyOf(name, expression, { policy, binding } = {}) {
  const resourceRules = [
    { apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE', 'UPDATE'], resources: ['configmaps'] },
  ]
  const matchConstraints = { objectSelector: { matchLabels: { judge: name } }, resourceRules }
  return [
    object(ADMISSION, 'ValidatingAdmissionPolicy', name, {
      spec: { matchConstraints, validations: [{ expression }], ...policy },
    }),
    object(ADMISSION, 'ValidatingAdmissionPolicyBinding', name, {
      spec: { policyName: name, validationActions: ['Deny'], ...binding },
    }),
  ]
}
const judged = (name, data) => labelled(configMap('judged', data), { judge: name })
const untilRefused = (namespace, definition) =>
  eventually(async () => (await call('k8s', { namespace, definition }, { check: true })).failed)
const namespace = (name, labels) => labelled(object('v1', 'Namespace', name), labels)

t.test('a policy against the default namespace says nothing of a new one', async t => {
  const { args } = await newRelease()
  const name = uniqueName()
  await call('k8s', { definition: policyOf(name, "request.namespace != 'default'") })
  await untilRefused('default', judged(name))
  const fresh = { namespace: `${name}-a`, create_namespace: true }
  await isStopped(t, () => call('release', args([judged(name, { 'no key': '' })], fresh)), /Invalid value/)
  await converges(t, 'release', args([judged(name)], fresh))
  const content = JSON.stringify(template([namespace(`${name}-b`), judged(name)]))
  await converges(t, 'oc_process', { namespace: `${name}-b`, content })
})

t.test('a policy stops the run, unless an earlier write changes it or its parameters', async t => {
  const { ns, deploy } = await newRelease()
  const policy = { paramKind: { apiVersion: 'v1', kind: 'Secret' } }
  const binding = { paramRef: { name: 'rules', namespace: ns.name, parameterNotFoundAction: 'Allow' } }
  const rules = open => secret('rules', { [open ? 'open' : 'shut']: 'x' })
  const judge = expression => policyOf(ns.name, expression, { policy, binding })
  await call('k8s', { definition: judge("'open' in params.data") })
  await deploy([rules(false)])
  await untilRefused(ns.name, judged(ns.name))
  const account = object('v1', 'ServiceAccount', 'first')
  await isStopped(t, () => deploy([account, rules(false), judged(ns.name)]), /Nothing was changed.*denied request/)
  t.equal((await deploy([rules(true), judged(ns.name)], {}, { check: true })).status, 'deployed')

  const content = JSON.stringify(template([judge('true')[0], judged(ns.name)]))
  await converges(t, 'oc_process', { namespace: ns.name, content })
})

t.test('a webhook that is down stops the run, unless an earlier write removes it', async t => {
  const { ns } = await newRelease()
  const hook = {
    name: 'down.example.com',
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    clientConfig: { service: { namespace: ns.name, name: 'missing' } },
    objectSelector: { matchLabels: { judge: ns.name } },
    rules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['configmaps'] }],
  }
  const config = failurePolicy =>
    object(ADMISSION, 'ValidatingWebhookConfiguration', ns.name, { webhooks: [{ ...hook, failurePolicy }] })
  const process = objects => ({ namespace: ns.name, content: JSON.stringify(template(objects)) })
  await call('oc_process', process([config('Fail')]))
  await isStopped(t, () => call('oc_process', process([config('Fail'), judged(ns.name)])), /failed calling webhook/)
  await converges(t, 'oc_process', process([config('Ignore'), judged(ns.name)]))
  await api('DELETE', `/apis/${ADMISSION}/validatingwebhookconfigurations/${ns.name}`)
})

t.test("an object is not judged or pruned by its CRD's old schema", async t => {
  const { ns, args, deploy } = await newRelease()
  const group = `${uniqueName()}.example.com`
  const version = (properties, fields, labels) => {
    const definition = labelled(crd(group), labels)
    definition.spec.versions[0].schema.openAPIV3Schema = { type: 'object', properties }
    return [definition, object(`${group}/v1`, 'Kettle', 'k', fields)]
  }
  const modes = (...all) => ({ mode: { type: 'string', enum: all } })
  await deploy(version(modes('a'), { mode: 'a' }))
  await isStopped(t, () => deploy(version(modes('a'), { mode: 'b' }, { only: 'label' })), /Unsupported value/)
  await converges(t, 'release', args(version(modes('a', 'b'), { mode: 'b' })))
  const wider = version({ ...modes('a', 'b'), size: { type: 'integer' } }, { mode: 'b', size: 2 })
  t.equal(stepsOf(await deploy(wider, {}, { check: true })).at(-1), 'update Kettle k')
  await deploy(wider)
  t.equal((await api('GET', `/apis/${group}/v1/namespaces/${ns.name}/kettles/k`)).size, 2)
  await api('DELETE', `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/kettles.${group}`)
})

t.test('a quota or a LimitRange stops the run, unless it is raised', async t => {
  const { args, deploy } = await newRelease()
  const quota = services => object('v1', 'ResourceQuota', 'q', { spec: { hard: { services } } })
  const range = cpu => object('v1', 'LimitRange', 'r', { spec: { limits: [{ type: 'Container', max: { cpu } }] } })
  const big = pod('big', { resources: { limits: { cpu: '2' } } })
  await deploy([quota('0'), range('1')])
  await isStopped(t, () => deploy([quota('0'), range('3'), configMap('a'), service('s')]), /quota/)
  await isStopped(t, () => deploy([quota('1'), range('1'), big]), /maximum cpu usage/)
  await isStopped(t, () => deploy([quota('1'), range('3'), service('s', { type: 'Odd' })]), /Unsupported value/)
  await converges(t, 'release', args([quota('1'), range('3'), service('s'), big]))
})

t.test("a namespace's labels stop the run, unless they change", async t => {
  const { ns, args, deploy } = await newRelease()
  const home = level => namespace(ns.name, { 'pod-security.kubernetes.io/enforce': level })
  await deploy([home('restricted')], { take_ownership: true })
  await isStopped(t, () => deploy([home('restricted'), configMap('a'), pod('p')]), /violates PodSecurity/)
  await converges(t, 'release', args([home('baseline'), pod('p')]))
})

t.test('a node port passes from one Service to the next', async t => {
  const { ns, deploy } = await newRelease()
  const open = (name, nodePort) => service(name, { type: 'NodePort', ports: [{ port: 80, nodePort }] })
  await deploy([open('a'), service('b')])
  const { nodePort } = (await ns.get('services', 'a')).spec.ports[0]
  await isStopped(t, () => deploy([open('a'), open('b', nodePort)]), /already allocated/)
  t.strictSame(stepsOf(await deploy([service('a'), open('b', nodePort)])), ['update Service a', 'update Service b'])
})

t.test('a missing right stops the run, unless an earlier binding may give it', async t => {
  const { ns, deploy } = await newRelease()
  const role = (name, ...rules) => object(RBAC, 'Role', name, { rules })
  const all = (group, ...resources) => ({ apiGroups: [group], resources, verbs: ['*'] })
  const binding = (name, user) =>
    object(RBAC, 'RoleBinding', name, { roleRef: { kind: 'Role', name }, subjects: [{ kind: 'User', name: user }] })
  const start = role('start', all('', 'secrets'), all('rbac.authorization.k8s.io', 'roles', 'rolebindings'))
  await call('k8s', {
    namespace: ns.name,
    definition: [start, binding('start', ns.name), role('more', all('', 'services'))],
  })
  const as = user => deploy([binding('more', user), service('s')], { impersonate_user: ns.name })
  await isStopped(t, () => as('another'), /cannot get resource "services"/)
  t.strictSame(stepsOf(await as(ns.name)), ['create RoleBinding more', 'create Service s'])
})

t.test('a hook may make way for a change, and cannot mend a bad manifest', async t => {
  const { ns, deploy } = await newRelease()
  const selecting = app => ({ ...deployment(app), metadata: { name: 'web' } })
  const hook = podHook('clear', 'pre-upgrade', { outcome: 'Running' })
  await deploy([selecting('old')])
  await isStopped(t, () => deploy([selecting('new')]), /immutable/)
  for (const name of ['web', 'other'])
    await isStopped(t, () => deploy([hook, deployment(name, {}, { replicas: -1 })]), /greater than or equal to 0/)
  t.equal((await deploy([hook, selecting('new')], {}, { check: true })).forecast, 'unknown')

  const upgrade = deploy([hook, selecting('new')])
  await eventually(async () => (await ns.get('pods', 'clear'))?.status.phase === 'Running')
  await ns.delete('deployments', 'web')
  await ns.patch('pods', 'clear/status', { status: { phase: 'Succeeded' } })
  t.strictSame(stepsOf(await upgrade), ['pre-upgrade Pod clear', 'create Deployment web'])
})

t.test("a later hook's CRD need not be there yet", async t => {
  const { deploy } = await newRelease()
  const later = (apiVersion, kind) => [configMap('a'), asHook(object(apiVersion, kind, 'probe'), 'test')]
  await isStopped(t, () => deploy(later('batch/v9', 'Job')), /Did you mean batch\/v1/)
  t.equal((await deploy(later('later.example.com/v1', 'Sounding'))).status, 'deployed')
})
