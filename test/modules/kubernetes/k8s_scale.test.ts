import t from 'tap'
import { matches } from '../../support/assertions.js'
import { api, call, converges, newNamespace, relay, storedBy, uniqueName } from '../../support/cluster.js'
import { folderWith } from '../../support/command.js'
import { configMap, crd, deployment, job } from '../../support/objects.js'

async function withDeployments(...names) {
  const ns = await newNamespace()
  for (const name of names)
    await ns.create('deployments', { ...deployment(name), metadata: { name, labels: { tier: name[0] } } })
  return { ns, args: { kind: 'Deployment', namespace: ns.name } }
}

t.test('scales through the subresource, and waits until the pods are ready', async t => {
  const { ns, args } = await withDeployments('web')
  const up = await converges(t, 'k8s_scale', { ...args, name: 'web', replicas: 2, wait_timeout: 60 })
  matches(t, up, { duration: Number, result: { kind: 'Deployment', status: { availableReplicas: 2 } } })
  matches(t, up.diff, { before: { spec: { replicas: 0 } }, after: { spec: { replicas: 2 } } })
  t.ok(relay.requests.filter(request => request.stores).every(({ url }) => url.includes('/web/scale?')))

  const down = { ...args, name: 'web', replicas: 0, wait: false }
  matches(t, await call('k8s_scale', down, { check: true }), {
    forecast: 'verified',
    result: { spec: { replicas: 0 } },
  })
  t.notOk('duration' in (await converges(t, 'k8s_scale', down)))
  t.equal((await ns.get('deployments', 'web')).spec.replicas, 0)
})

t.test('selectors, preconditions and definitions pick what is scaled', async t => {
  const { ns, args } = await withDeployments('web', 'worker', 'db')
  const several = { ...args, label_selectors: ['tier=w'], replicas: 1, wait: false }
  for (const unmet of [{ current_replicas: 4 }, { resource_version: 0 }]) {
    const { result, writes } = await storedBy(() => call('k8s_scale', { ...several, ...unmet }))
    matches(t, result, { changed: false, warnings: [/does not match with actual/, /Deployment .*\/worker/] })
    t.strictSame(writes, [])
  }
  const run = await converges(t, 'k8s_scale', { ...several, current_replicas: 0 })
  t.strictSame(
    run.results.map(({ changed, result }) => [changed, result.metadata.name]),
    [
      [true, 'web'],
      [true, 'worker'],
    ],
  )
  matches(t, await call('k8s_scale', { ...several, name: 'db' }), { changed: false, failed: undefined })
  t.equal((await ns.get('deployments', 'db')).spec.replicas, 0)

  const text = `\uFEFF---\r\n${JSON.stringify(deployment('db'))}\r\n---\r\n${JSON.stringify(configMap('c'))}\r\n`
  const src = `${folderWith({ 'db.yml': text })}/db.yml`
  const fromFile = await converges(t, 'k8s_scale', { src, namespace: ns.name, replicas: 1, wait: false })
  matches(t, fromFile.warnings, [/only the first/])
})

t.test('a failure keeps what had changed', async t => {
  const { args } = await withDeployments('a', 'b', 'c')
  relay.intercept = ({ url }) => url.includes('/b/scale') && { status: 403, body: { message: 'not yours' } }
  const all = { ...args, replicas: 1, wait: false }
  matches(t, await call('k8s_scale', all), {
    failed: true,
    changed: true,
    msg: /\/b: not yours/,
    diff: { after_header: /\/a$/ },
  })
  matches(t, await call('k8s_scale', { ...all, continue_on_error: true }), {
    failed: undefined,
    changed: true,
    results: [{ changed: false }, { changed: true }],
    errors: [{ failed: true, error: /not yours/ }],
  })
})

t.test('a wait that runs out says why, and the change stands', async t => {
  const ns = await newNamespace()
  const stuck = deployment('web')
  stuck.spec.template.spec.nodeSelector = { no: 'where' }
  await ns.create('deployments', stuck)
  const result = await call('k8s_scale', { definition: stuck, namespace: ns.name, replicas: 1, wait_timeout: 1 })
  matches(t, result, {
    failed: true,
    changed: true,
    msg: /^Resource scaling timed out/,
    result: { spec: { replicas: 1 } },
  })
})

t.test('each kind that has replicas is scaled, and a lost answer still counts as a change', async t => {
  const ns = await newNamespace()
  for (const [api_version, kind, spec] of [
    ['apps/v1', 'StatefulSet', {}],
    ['apps/v1', 'ReplicaSet', {}],
    ['apps.openshift.io/v1', 'DeploymentConfig', { selector: { app: 'deploymentconfig' } }],
  ]) {
    const name = kind.toLowerCase()
    await ns.create(`${name}s`, { ...deployment(name, {}, spec), apiVersion: api_version, kind })
    const args = { api_version, kind, namespace: ns.name, name, wait: false }
    await converges(t, 'k8s_scale', { ...args, replicas: 1 })
    relay.intercept = async ({ method }, forward) => {
      if (method !== 'PATCH') return undefined
      relay.intercept = undefined
      ;(await forward()).resume()
      return { status: 504 }
    }
    const down = await call('k8s_scale', { ...args, replicas: 0, current_replicas: 1 })
    matches(t, down, { changed: true, failed: undefined, warnings: undefined })
    t.equal((await ns.get(`${name}s`, name)).spec.replicas, 0)
  }
})

t.test('a Job has its parallelism set, and a custom resource the field that its CRD names', async t => {
  const ns = await newNamespace()
  await ns.create('jobs', job('once', {}, { suspend: true }))
  const run = await converges(t, 'k8s_scale', { kind: 'Job', namespace: ns.name, name: 'once', replicas: 3 })
  t.equal(run.result.spec.parallelism, 3)

  const group = `${uniqueName()}.example.com`
  const definition = crd(group)
  definition.spec.versions[0].subresources = {
    scale: { specReplicasPath: '.spec.cups', statusReplicasPath: '.status.cups' },
  }
  const kettle = {
    apiVersion: `${group}/v1`,
    kind: 'Kettle',
    metadata: { name: 'k', namespace: ns.name },
    spec: { cups: 1 },
  }
  await call('k8s', { definition: [definition, kettle] })
  t.teardown(() => api('DELETE', `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/kettles.${group}`))
  t.strictSame((await converges(t, 'k8s_scale', { definition: kettle, replicas: 4 })).result.spec, { cups: 4 })
})

t.test('what cannot be scaled is refused, in check mode too', async t => {
  const { ns, args } = await withDeployments('web')
  await ns.create('configmaps', configMap('c'))
  const cases = [
    [{ name: 'web', replicas: -1 }, /greater than or equal to 0/],
    [{ name: 'nope' }, /Failed to retrieve requested object/],
    [{ name: 'web', namespace: null }, /Namespace is required/],
    [{ kind: 'ConfigMap', name: 'c' }, /Failed to retrieve the available count/],
    [{ kind: null }, /Set the 'kind'/],
  ]
  for (const [given, msg] of cases)
    for (const check of [true, false])
      matches(t, await call('k8s_scale', { ...args, replicas: 1, ...given }, { check }), {
        failed: true,
        changed: false,
        msg,
      })
})
