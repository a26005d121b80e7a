// No OpenShift controller runs here, so each test makes the edit that one would.
import t from 'tap'
import { matches } from '../../support/assertions.js'
import { call, converges, isUnchanged, newNamespace } from '../../support/cluster.js'
import { deployment, podTemplate, template } from '../../support/objects.js'

const ns = await newNamespace()
const argsFor = (...objects) => ({ namespace: ns.name, content: template(objects) })
const legacy = (kind, spec) => ({ apiVersion: 'v1', kind, metadata: { name: 'app' }, spec, status: {} })
const add = (path, value) => ({ op: 'add', path, value })
const IMAGE = '/spec/template/spec/containers/0/image'

t.test("a DeploymentConfig keeps its trigger's image and note", async t => {
  const trigger = { type: 'ImageChange', imageChangeParams: { containerNames: ['app'], from: { name: 'app:latest' } } }
  const config = (env, triggers) =>
    argsFor(legacy('DeploymentConfig', { triggers, template: podTemplate('app', { image: ' ', env }) }))
  await converges(t, 'oc_process', config([], [trigger]))
  await ns.patch('deploymentconfigs', 'app', [
    add(IMAGE, 'app@sha256:1'),
    add('/spec/triggers/0/imageChangeParams/lastTriggeredImage', 'app@sha256:1'),
    add('/spec/triggers/0/imageChangeParams/from/namespace', ns.name),
  ])
  await isUnchanged(t, 'oc_process', config([], [trigger]))
  await converges(t, 'oc_process', config([{ name: 'A', value: '1' }], [{ type: 'ConfigChange' }, trigger]))
  matches(t, (await ns.get('deploymentconfigs', 'app')).spec, {
    template: { spec: { containers: [{ image: 'app@sha256:1', env: [{ name: 'A' }] }] } },
    triggers: [{ type: 'ConfigChange' }, { imageChangeParams: { lastTriggeredImage: 'app@sha256:1' } }],
  })
})

t.test("a Deployment's image is the trigger's only if it is annotated", async t => {
  const annotations = {
    'image.openshift.io/triggers': JSON.stringify([
      { fieldPath: 'spec.template.spec.containers[?(@.name=="app")].image' },
    ]),
  }
  const [triggered, plain] = [
    argsFor({ ...deployment('a'), metadata: { name: 'a', annotations } }),
    argsFor(deployment('b')),
  ]
  for (const args of [triggered, plain]) await call('oc_process', args)
  for (const name of ['a', 'b']) await ns.patch('deployments', name, [add(IMAGE, 'app:9')])
  await isUnchanged(t, 'oc_process', triggered)
  await converges(t, 'oc_process', plain)
})

t.test("replicas are the autoscaler's only if there is one", async t => {
  const args = replicas => argsFor(deployment('scaled', {}, { replicas, paused: true }))
  await call('oc_process', args(1))
  await ns.patch('deployments', 'scaled', { spec: { replicas: 3 } })
  await converges(t, 'oc_process', args(1))

  await ns.patch('deployments', 'scaled', { spec: { replicas: 3 } })
  await ns.create('horizontalpodautoscalers', {
    metadata: { name: 'h' },
    spec: { maxReplicas: 5, scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'scaled' } },
  })
  await isUnchanged(t, 'oc_process', args(1))
  await call('oc_process', args(undefined))
  t.equal((await ns.get('deployments', 'scaled')).spec.replicas, 3)
})

t.test('a ServiceAccount keeps its injected secrets', async t => {
  const account = (...names) =>
    argsFor({
      apiVersion: 'v1',
      kind: 'ServiceAccount',
      metadata: { name: 'app' },
      imagePullSecrets: names.map(name => ({ name })),
    })
  await call('oc_process', account('old'))
  await ns.patch('serviceaccounts', 'app', [
    add('/imagePullSecrets/-', { name: 'app-dockercfg-x' }),
    add('/secrets', [{ name: 'app-dockercfg-x' }]),
  ])
  await isUnchanged(t, 'oc_process', account('old'))
  await converges(t, 'oc_process', account('new'))
  const { imagePullSecrets, secrets } = await ns.get('serviceaccounts', 'app')
  t.strictSame(
    [imagePullSecrets, secrets],
    [[{ name: 'app-dockercfg-x' }, { name: 'new' }], [{ name: 'app-dockercfg-x' }]],
  )
})

t.test('a Route keeps its generated host until it is given one', async t => {
  const route = host => argsFor(legacy('Route', { host, to: { name: 'app' } }))
  await call('oc_process', route(''))
  await ns.patch('routes', 'app', { spec: { host: 'app.apps.example.com', to: { weight: 100 } } })
  await isUnchanged(t, 'oc_process', route(''))
  await converges(t, 'oc_process', route('shop.example.com'))
})

t.test("an ImageStream's and a BuildConfig's bookkeeping stays", async t => {
  const args = argsFor(
    legacy('ImageStream', { tags: [{ name: 'b', generation: 1 }, { name: 'a' }] }),
    legacy('BuildConfig', { triggers: [{ type: 'ImageChange', imageChange: {} }] }),
  )
  await call('oc_process', args)
  await ns.patch('imagestreams', 'app', {
    spec: {
      tags: [
        { name: 'a', generation: 2, importPolicy: {} },
        { name: 'b', generation: 2 },
      ],
    },
  })
  await ns.patch('buildconfigs', 'app', [add('/spec/triggers/0/imageChange/lastTriggeredImageID', 'base@sha256:1')])
  await isUnchanged(t, 'oc_process', args)
})

const imageOf = async (plural, name) => (await ns.get(plural, name)).spec.template.spec.containers[0].image

t.test('a paused trigger yields to the template', async t => {
  const args = (image, paused) => {
    const trigger = { from: { name: 'app:latest' }, fieldPath: 'spec.template.spec.containers[0].image', paused }
    const annotations = { 'image.openshift.io/triggers': JSON.stringify([trigger]) }
    return argsFor({ ...deployment('paused', { image }), metadata: { name: 'paused', annotations } })
  }
  await call('oc_process', args('app:latest', false))
  await ns.patch('deployments', 'paused', [add(IMAGE, 'app@sha256:1')])
  await converges(t, 'oc_process', args('app:latest', true))
  t.equal(await imageOf('deployments', 'paused'), 'app@sha256:1', "the trigger's own source pins nothing")
  await converges(t, 'oc_process', args('app:good', true))
  t.equal(await imageOf('deployments', 'paused'), 'app:good')
})

t.test('a trigger that is not automatic yields to the template, and keeps a rollout by hand', async t => {
  const args = (image, automatic) => {
    const imageChangeParams = { automatic, containerNames: ['app'], from: { name: 'app:latest' } }
    const spec = { triggers: [{ type: 'ImageChange', imageChangeParams }], template: podTemplate('app', { image }) }
    return argsFor({ ...legacy('DeploymentConfig', spec), metadata: { name: 'manual' } })
  }
  const fire = image =>
    ns.patch('deploymentconfigs', 'manual', [
      add(IMAGE, image),
      add('/spec/triggers/0/imageChangeParams/lastTriggeredImage', image),
    ])
  await call('oc_process', args('app:good', true))
  await fire('app@sha256:1')
  await isUnchanged(t, 'oc_process', args('app:good', true))
  await converges(t, 'oc_process', args('app:good', false))
  t.equal(await imageOf('deploymentconfigs', 'manual'), 'app:good')
  await fire('app@sha256:2')
  await isUnchanged(t, 'oc_process', args('app:good', false))
  await converges(t, 'oc_process', args('app:better', false))
  t.equal(await imageOf('deploymentconfigs', 'manual'), 'app:better')
})
