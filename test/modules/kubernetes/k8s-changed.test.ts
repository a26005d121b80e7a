import t from 'tap'
import { lacks, matches } from '../../support/assertions.js'
import { api, call, converges, isUnchanged, kubeconfig, newNamespace, uniqueName } from '../../support/cluster.js'
import { eventually, onLocalhost, play } from '../../support/command.js'
import { configMap, deployment, job, secret, service } from '../../support/objects.js'

const ns = await newNamespace()
const args = (definition, rest) => ({ namespace: ns.name, definition, ...rest })
const put = (definition, rest, options) => call('k8s', args(definition, rest), options)
const METHODS = {
  merge: {},
  apply: { apply: true },
  force: { force: true },
  server: { apply: true, server_side_apply: { field_manager: 'test' } },
}

for (const [name, method] of Object.entries(METHODS)) {
  t.test(`${name}: state is honoured`, async t => {
    await isUnchanged(t, 'k8s', args(configMap(name), { ...method, state: 'patched' }))
    t.equal(await ns.get('configmaps', name), undefined)
    await converges(t, 'k8s', args(configMap(name), method))
    await converges(t, 'k8s', args(configMap(name, { colour: 'blue' }), { ...method, state: 'patched' }))
    await converges(t, 'k8s', args(configMap(name), { ...method, state: 'absent' }))
    t.equal(await ns.get('configmaps', name), undefined)
  })

  t.test(`${name}: the order of a list counts, and an empty list is a value`, async t => {
    const env = ['A', 'B'].map(each => ({ name: each, value: '1' }))
    await put(deployment(name, { env, args: ['a'] }), method)
    await converges(t, 'k8s', args(deployment(name, { env: env.toReversed(), args: ['a'] }), method))
    await converges(t, 'k8s', args(deployment(name, { env: env.toReversed(), args: [] }), method))
    const [container] = (await ns.get('deployments', name)).spec.template.spec.containers
    t.strictSame([container.env, container.args], [env.toReversed(), undefined])
  })

  t.test(`${name}: one port number may serve TCP and UDP`, async t => {
    const ports = ['TCP', 'UDP'].map(protocol => ({ name: protocol.toLowerCase(), port: 53, protocol }))
    await put(service(name, { ports: ports.slice(0, 1) }), method)
    await converges(t, 'k8s', args(service(name, { ports }), method))
    matches(t, (await ns.get('services', name)).spec.ports, ports)
  })

  t.test(`${name}: what the control plane fills in is no change`, async t => {
    const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1024Mi' } } }
    const role = {
      apiVersion: 'rbac.authorization.k8s.io/v1',
      kind: 'ClusterRole',
      metadata: { name: uniqueName() },
      aggregationRule: {
        clusterRoleSelectors: [{ matchLabels: { 'rbac.authorization.k8s.io/aggregate-to-view': 'true' } }],
      },
      rules: [],
    }
    const objects = [
      job(name, {}, { suspend: true }),
      { kind: 'PersistentVolumeClaim', metadata: { name }, spec },
      service(`${name}-open`, { type: 'NodePort' }),
      { ...deployment(`${name}-status`), status: { replicas: 7 } },
      secret(name, { key: 'value' }),
      role,
    ]
    matches(t, await put(objects, method), { changed: true, failed: undefined })
    await eventually(
      async () => (await api('GET', `/apis/${role.apiVersion}/clusterroles/${role.metadata.name}`)).rules?.length,
    )
    await isUnchanged(t, 'k8s', args(objects, method))
  })

  t.test(`${name}: ignore_paths leaves a field to others`, async t => {
    const sized = (size, colour) =>
      args(configMap(`${name}-shared`, { size, colour }), { ...method, ignore_paths: ['data.size'] })
    await call('k8s', sized('1', 'red'))
    await ns.patch('configmaps', `${name}-shared`, { data: { size: '5' } })
    matches(t, await call('k8s', sized('2', 'red')), { failed: undefined, changed: false })
    await converges(t, 'k8s', sized('2', 'blue'))
    t.strictSame((await ns.get('configmaps', `${name}-shared`)).data, { size: '5', colour: 'blue' })
  })

  t.test(`${name}: and a field of a list's item too`, async t => {
    const web = args(deployment(`${name}-image`), {
      ...method,
      ignore_paths: ['spec.template.spec.containers[0].image'],
    })
    await call('k8s', web)
    await ns.patch('deployments', `${name}-image`, [
      { op: 'add', path: '/spec/template/spec/containers/0/image', value: 'app:2' },
    ])
    await isUnchanged(t, 'k8s', web)
    t.equal((await ns.get('deployments', `${name}-image`)).spec.template.spec.containers[0].image, 'app:2')
  })

  t.test(`${name}: recreate is opt-in, and only for a valid replacement`, async t => {
    const frozen = data => ({ ...configMap(`${name}-frozen`, data), immutable: true })
    const { uid } = (await put(frozen({ a: '1' }), method)).result.metadata
    matches(t, await put(frozen({ a: '2' }), method), { failed: true, changed: false, msg: /recreate: \[ConfigMap\]/ })
    matches(t, await put(frozen({ 'a b': '2' }), { ...method, recreate: true }), { failed: true, changed: false })
    t.equal((await ns.get('configmaps', `${name}-frozen`)).metadata.uid, uid)
    const run = await converges(t, 'k8s', args(frozen({ a: '2' }), { ...method, recreate: true }))
    matches(t, run, { warnings: [/is recreated/], result: { data: { a: '2' } } })
  })
}

t.test('a null means absent from the first run on', async t => {
  for (const apply of [false, true]) {
    const { result } = await converges(t, 'k8s', args(configMap(`null-${apply}`, { a: null, b: '' }), { apply }))
    t.strictSame(result.data, { b: '' })
  }
})

t.test("a bare annotations key does not fight the controller's own", async t => {
  for (const [method, rest] of Object.entries(METHODS)) {
    const name = `bare-${method}`
    const bare = { ...deployment(name), metadata: { name, annotations: null } }
    await put(bare, { ...rest, wait: true })
    await isUnchanged(t, 'k8s', args(bare, rest))
  }
})

t.test('a deletion that is under way is no change, and a patch to such an object warns', async t => {
  const held = { ...configMap(), metadata: { name: 'held', finalizers: ['example.com/hold'] } }
  await put(held)
  await converges(t, 'k8s', args(held, { state: 'absent' }))
  matches(t, await call('k8s', args(configMap('held'), { state: 'patched' })), {
    changed: false,
    warnings: [/is being deleted/],
  })
  await converges(
    t,
    'k8s',
    args({ ...held, metadata: { name: 'held', finalizers: [] } }, { state: 'patched', merge_type: 'merge' }),
  )
  t.equal(await ns.get('configmaps', 'held'), undefined)
})

t.test('a change only inside hidden_fields reports ok, and warns', async t => {
  await put(configMap('shy', { shown: '1', note: '1' }))
  const result = await put(configMap('shy', { shown: '1', note: '2' }), { hidden_fields: ['data.note'] })
  matches(t, result, { changed: false, warnings: [/only inside hidden_fields/] })
  t.strictSame([result.result.data, (await ns.get('configmaps', 'shy')).data.note], [{ shown: '1' }, '2'])
})

t.test('each object has a diff under its name, with no volatile key, for creates and deletes too', async t => {
  const objects = [configMap('shown'), deployment('shown')]
  for (const [state, side] of [
    ['present', 'after'],
    ['absent', 'before'],
  ]) {
    const { diff } = await put(objects, { state, apply: true })
    t.strictSame(
      diff.map(each => each.after_header),
      [`ConfigMap ${ns.name}/shown`, `Deployment ${ns.name}/shown`],
    )
    t.strictSame(diff[0][side].data, { colour: 'red' })
    lacks(t, JSON.stringify(diff), /resourceVersion|managedFields|"uid"|"generation"|"status"|last-applied/)
  }
})

t.test("a Secret's values are never printed, and stay whole in a registered result", async t => {
  const login = (password, rest) => ({ k8s: args(secret('login', { password }), { apply: true, ...rest }) })
  const tasks = [
    login('old-walrus'),
    { ...login('new-heron'), register: 'written' },
    { k8s: args('{{ item }}', { apply: true }), loop: [secret('looped', { password: 'new-heron' })] },
    { k8s: args([configMap('beside'), secret('login', { password: 'new-heron' })]) },
    { k8s: args({ ...secret('login', { password: 'bad-otter' }), type: 5 }), ignore_errors: true },
    { k8s_info: { kind: 'Secret', namespace: ns.name, name: 'login' }, register: 'read' },
    {
      assert: {
        that: [
          'written.result.data == read.resources[0].data',
          'written.result.data.password | b64decode | length == 9',
        ],
      },
    },
    login('new-heron', { state: 'absent' }),
  ]
  const { status, output } = await play(onLocalhost(tasks.map(task => `- ${JSON.stringify(task)}`).join('\n')), {
    args: ['--diff', '-vvv'],
    env: { KUBECONFIG: kubeconfig },
  })
  t.equal(status, 0, output)
  for (const value of ['old-walrus', 'new-heron', 'bad-otter'].flatMap(each => [each, btoa(each)]))
    lacks(t, output, value)
})
