// No OpenShift controller runs here, so each test makes the edit that one would.
import t from 'tap'
import { matches } from '../../support/assertions.js'
import { call, converges, isUnchanged, kubeconfig, newNamespace, uniqueName } from '../../support/cluster.js'
import { onLocalhost, play } from '../../support/command.js'
import { deployment, podTemplate } from '../../support/objects.js'

const K8S = 'community.okd.k8s'
const IMAGE = '/spec/template/spec/containers/0/image'
const add = (path, value) => ({ op: 'add', path, value })
const object = (group, kind, spec) => ({
  apiVersion: `${group}.openshift.io/v1`,
  kind,
  metadata: { name: 'app' },
  spec,
})

for (const method of [{}, { apply: true }, { force: true }]) {
  const ns = await newNamespace()
  const argsFor = definition => ({ namespace: ns.name, definition, ...method })

  t.test(`a DeploymentConfig keeps what its trigger set, with ${JSON.stringify(method)}`, async t => {
    const trigger = {
      type: 'ImageChange',
      imageChangeParams: { containerNames: ['app'], from: { name: 'app:latest' } },
    }
    const config = replicas =>
      argsFor(
        object('apps', 'DeploymentConfig', {
          replicas,
          triggers: [trigger],
          template: podTemplate('app', { image: ' ' }),
        }),
      )
    await converges(t, K8S, config(1))
    await ns.patch('deploymentconfigs', 'app', [
      add(IMAGE, 'app@sha256:1'),
      add('/spec/triggers/0/imageChangeParams/lastTriggeredImage', 'app@sha256:1'),
      add('/spec/triggers/0/imageChangeParams/from/namespace', ns.name),
    ])
    await isUnchanged(t, K8S, config(1))
    const { result } = await converges(t, K8S, config(2))
    matches(t, result.spec, { replicas: 2, template: { spec: { containers: [{ image: 'app@sha256:1' }] } } })
    t.equal((await call('k8s', config(2))).changed, true, "kubernetes.core's k8s writes the placeholder back")
  })

  t.test(`a ServiceAccount keeps its registry secret, with ${JSON.stringify(method)}`, async t => {
    const account = name =>
      argsFor({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'app' }, imagePullSecrets: [{ name }] })
    await call(K8S, account('old'))
    await ns.patch('serviceaccounts', 'app', [add('/imagePullSecrets/-', { name: 'app-dockercfg-x' })])
    await isUnchanged(t, K8S, account('old'))
    const { result } = await converges(t, K8S, account('new'))
    t.strictSame(result.imagePullSecrets, [{ name: 'app-dockercfg-x' }, { name: 'new' }])
  })
}

const ns = await newNamespace()

t.test("a Deployment's image is the trigger's once the live object is annotated", async t => {
  const args = { namespace: ns.name, definition: deployment('web') }
  await call(K8S, args)
  await ns.patch('deployments', 'web', [add(IMAGE, 'app:9')])
  await converges(t, K8S, args)
  const triggers = JSON.stringify([{ fieldPath: 'spec.template.spec.containers[?(@.name=="app")].image' }])
  await ns.patch('deployments', 'web', { metadata: { annotations: { 'image.openshift.io/triggers': triggers } } })
  await ns.patch('deployments', 'web', [add(IMAGE, 'app:9')])
  await isUnchanged(t, K8S, args)
})

t.test("an ImageStream keeps others' tags, unless the list is to be replaced", async t => {
  const stream = (image, rest = {}) => ({
    namespace: ns.name,
    definition: object('image', 'ImageStream', { tags: [{ name: 'b', from: { name: image } }] }),
    ...rest,
  })
  await converges(t, K8S, stream('one'))
  const live = image => [{ name: 'a' }, { name: 'b', from: { name: image }, generation: 2, importPolicy: {} }]
  await ns.patch('imagestreams', 'app', { spec: { tags: live('one') } })
  await isUnchanged(t, K8S, stream('one'))
  t.strictSame((await converges(t, K8S, stream('two'))).result.spec.tags, live('two'))
  const { result } = await converges(t, K8S, stream('two', { merge_type: 'merge' }))
  t.strictSame(result.spec.tags, [{ name: 'b', from: { name: 'two' }, generation: 2 }])
})

t.test('on plain Kubernetes a Project is a Namespace, and a legacy binding can be created and patched', async t => {
  const name = uniqueName()
  matches(t, await converges(t, K8S, { kind: 'Project', name }), { result: { kind: 'Namespace' } })
  const binding = definition => ({ api_version: 'v1', kind: 'RoleBinding', name: 'b', namespace: name, definition })
  await converges(t, K8S, binding({ roleRef: { name: 'view' }, userNames: ['ann'] }))
  matches(t, await converges(t, K8S, binding({ metadata: { labels: { a: 'b' } } })), {
    result: { roleRef: { kind: 'ClusterRole', name: 'view' }, subjects: [{ kind: 'User', name: 'ann' }] },
  })
})

t.test('a play reaches it by every name, with group defaults and templates', async t => {
  const tasks = `
- k8s: {template: c.yml.j2}
- redhat.openshift.k8s: {template: c.yml.j2}`
  const header = `
collections: [community.okd]
module_defaults: {group/community.okd.okd: {kubeconfig: ${kubeconfig}, namespace: ${ns.name}}}`
  const files = { 'c.yml.j2': '{apiVersion: v1, kind: ConfigMap, metadata: {name: c{{ 1 + 1 }} } }' }
  const { recap, output } = await play(onLocalhost(tasks, header), { files })
  t.strictSame(recap, { localhost: { ok: 2, changed: 1 } }, output)
})

t.test("an empty list of tags removes none of an ImageStream's", async t => {
  const ns = await newNamespace()
  const args = tags => ({ namespace: ns.name, definition: object('image', 'ImageStream', { tags }) })
  await converges(t, K8S, args([{ name: 'latest' }]))
  await isUnchanged(t, K8S, args([]))
})
