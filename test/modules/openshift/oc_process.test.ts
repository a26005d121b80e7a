import t from 'tap'
import { matches } from '../../support/assertions.js'
import {
  api,
  call,
  converges,
  isUnchanged,
  kubectl,
  newNamespace,
  relay,
  storedBy,
  uniqueName,
} from '../../support/cluster.js'
import { folderWith } from '../../support/command.js'
import { configMap, crd, deployment, job, service, template } from '../../support/objects.js'

const claim = size => ({
  apiVersion: 'v1',
  kind: 'PersistentVolumeClaim',
  metadata: { name: 'data' },
  spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: size } } },
})
const painted = template([configMap('paint', { colour: '${COLOUR}' })], [{ name: 'COLOUR', value: 'red' }])

t.test("a stored Template gives the original's result shapes", async t => {
  const ns = await newNamespace()
  const args = { namespace: ns.name, template_name: 'app' }
  matches(t, await call('oc_process', { ...args, state: 'list' }), {
    changed: false,
    state: 'list',
    results: { returncode: 0, exists: false, stderr: /not found/ },
  })
  const stored = await ns.create('templates', painted)
  matches(t, await call('oc_process', { ...args, template_name: 'apq' }), {
    failed: true,
    msg: /not found.*Did you mean 'app'/,
    results: { returncode: 1 },
  })
  t.strictSame((await call('oc_process', { ...args, state: 'list' })).module_results.results, [stored])
  matches(t, (await call('oc_process', { ...args, reconcile: false })).results, {
    returncode: 0,
    results: { kind: 'List', items: [{ data: { colour: 'red' } }] },
  })
  t.equal(await ns.get('configmaps', 'paint'), undefined, 'rendering creates nothing')

  const run = await converges(t, 'oc_process', args)
  matches(t, run, { state: 'present', results: [{ returncode: 0, kind: 'ConfigMap', cmd: String }] })
  t.strictSame(run.module_results, run.results)
  t.strictSame((await call('oc_process', args)).results.results, [stored])
})

t.test('a legacy template is read from a file as people save it, with a parameter file', async t => {
  const ns = await newNamespace()
  const legacy =
    '\ufeff---\napiVersion: v1\nkind: Template\nparameters: [{name: A}, {name: B}]\nobjects:\n- {apiVersion: v1, kind: Route, metadata: {name: r}, spec: {path: "/${A}${B}"}}\n---\n'
  const cwd = folderWith({ 'my template.yml': legacy.replaceAll('\n', '\r\n'), 'p.env': '\ufeffA=file\r\nB=file\r\n' })
  await converges(
    t,
    'oc_process',
    { namespace: ns.name, src: 'my template.yml', param_file: 'p.env', params: { B: 'given' } },
    { cwd },
  )
  t.equal((await ns.get('routes', 'r')).spec.path, '/filegiven')
})

t.test('fault 1: check mode stores nothing, and tells the truth, whatever the arguments', async t => {
  const ns = await newNamespace()
  const combinations = ['present', 'absent', 'list'].flatMap(state =>
    [true, false].flatMap(create =>
      [true, false].flatMap(reconcile => [true, false].map(recreate => ({ state, create, reconcile, recreate }))),
    ),
  )
  const content = colour => template([{ ...configMap('paint', { colour }), immutable: true }])
  for (const exists of [false, true]) {
    if (exists) await call('oc_process', { namespace: ns.name, content: content('red') })
    for (const combination of combinations) {
      const { state, create, reconcile, recreate } = combination
      const { result, writes } = await storedBy(() =>
        call('oc_process', { namespace: ns.name, content: content('blue'), ...combination }, { check: true }),
      )
      const present = exists ? reconcile && recreate : reconcile || create
      t.strictSame(
        [writes, result.changed],
        [[], state === 'present' ? present : state === 'absent' && exists],
        JSON.stringify({ exists, ...combination }),
      )
    }
  }
})

t.test('fault 2 stays: reconcile converges whatever create says; without it, create only creates', async t => {
  const ns = await newNamespace()
  const args = { namespace: ns.name, content: painted }
  await converges(t, 'oc_process', { ...args, reconcile: false, create: true })
  await isUnchanged(t, 'oc_process', { ...args, reconcile: false, create: true, params: { COLOUR: 'blue' } })
  await converges(t, 'oc_process', { ...args, create: false, params: { COLOUR: 'blue' } })
  t.equal((await ns.get('configmaps', 'paint')).data.colour, 'blue')
  t.notOk(
    relay.requests.some(request => request.url.includes('openapi')),
    'no list changed, so no schema was fetched',
  )
})

t.test('fault 3: a Service and a claim are updated in place', async t => {
  const ns = await newNamespace()
  const dns = (ports, labels) => ({
    namespace: ns.name,
    content: template([service('dns', { type: 'NodePort', ports }), claim('1024Mi')], [], { labels }),
  })
  const [tcp, udp] = [
    { name: 'tcp', port: 53 },
    { name: 'udp', port: 53, protocol: 'UDP' },
  ]
  await converges(t, 'oc_process', dns([tcp], { v: '1' }))
  const [before, bound] = [
    await ns.get('services', 'dns'),
    await ns.patch('persistentvolumeclaims', 'data', { spec: { volumeName: 'disk' } }),
  ]
  await converges(t, 'oc_process', dns([udp, tcp], { v: '2' }))
  const after = await ns.get('services', 'dns')
  matches(t, after, {
    metadata: { uid: before.metadata.uid },
    spec: { clusterIP: before.spec.clusterIP, ports: [udp, before.spec.ports[0]] },
  })
  matches(t, await ns.get('persistentvolumeclaims', 'data'), {
    metadata: { uid: bound.metadata.uid, labels: { v: '2' } },
  })
})

t.test('fault 5: one invalid object stops them all, and nothing is deleted', async t => {
  const ns = await newNamespace()
  const args = (colour, port) => ({
    namespace: ns.name,
    recreate: true,
    content: template([configMap('paint', { colour }), service('web', { ports: [{ port }] })]),
  })
  await call('oc_process', args('red', 80))
  const { result, writes } = await storedBy(() => call('oc_process', args('blue', 70000)))
  matches(t, result, { failed: true, changed: false, msg: /Nothing was changed. Service .*web: .*70000/ })
  t.strictSame(writes, [])
})

t.test('faults 6 and 7: values arrive as they were given, and content works', async t => {
  const content = JSON.stringify(
    template(
      [{ ...configMap('c'), data: { a: '${A}', b: '${B}', c: '${{C}}' } }],
      [{ name: 'A' }, { name: 'B' }, { name: 'C' }],
    ),
  )
  const { results } = await call('oc_process', {
    content,
    reconcile: false,
    params: { A: "it's", B: true, C: { k: ["it's", false] } },
  })
  t.strictSame(results.results.items[0].data, { a: "it's", b: 'true', c: { k: ["it's", false] } })
})

t.test('fault 9: objects are looked up by their own group and namespace, and an error is not absence', async t => {
  const [ns, other] = [await newNamespace(), await newNamespace()]
  const args = {
    namespace: ns.name,
    params: { NS: other.name },
    content: template([{ ...configMap('far'), metadata: { name: 'far', namespace: '${NS}' } }], [{ name: 'NS' }]),
  }
  await converges(t, 'oc_process', args)
  t.ok(await other.get('configmaps', 'far'))
  relay.intercept = ({ url }) =>
    url.endsWith('/far') ? { status: 403, body: { message: 'user not found' } } : undefined
  matches(t, await call('oc_process', args), { failed: true, changed: false, msg: /user not found/ })
})

t.test('fault 9: absent deletes what the template names, and nothing is pruned', async t => {
  const ns = await newNamespace()
  await call('oc_process', { namespace: ns.name, content: template([configMap('kept'), configMap('gone')]) })
  await isUnchanged(t, 'oc_process', { namespace: ns.name, content: template([configMap('gone')]) })
  const unserved = { apiVersion: 'none.example.com/v1', kind: 'Thing', metadata: { name: 'x' } }
  await converges(t, 'oc_process', {
    namespace: ns.name,
    state: 'absent',
    content: template([configMap('gone'), unserved], [{ name: 'UNUSED', required: true }]),
  })
  t.strictSame([Boolean(await ns.get('configmaps', 'kept')), await ns.get('configmaps', 'gone')], [true, undefined])
})

t.test("the original's missed changes are seen", async t => {
  const ns = await newNamespace()
  const step = (data, container, spec) =>
    converges(t, 'oc_process', {
      namespace: ns.name,
      content: template([configMap('c', data), deployment('web', container, spec)]),
    })
  await step(
    {},
    {
      env: [
        { name: 'A', value: '1' },
        { name: 'B', value: '1' },
      ],
    },
  )
  await step(
    { status: 'new' },
    { args: ['-v'], env: [{ name: 'B', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } }] },
    { strategy: { type: 'Recreate' } },
  )
  const { spec } = await ns.get('deployments', 'web')
  t.strictSame(
    [spec.strategy, spec.template.spec.containers[0].env.map(Object.keys)],
    [{ type: 'Recreate' }, [['name', 'valueFrom']]],
  )
})

t.test('kubectl apply and oc_process take over from each other', async t => {
  const ns = await newNamespace()
  const apply = data => kubectl(['apply', '-n', ns.name, '-f', '-'], JSON.stringify(configMap('c', data)))
  const args = data => ({ namespace: ns.name, content: template([configMap('c', data)]) })
  await apply({ a: '<1>', b: '1' })
  await isUnchanged(t, 'oc_process', args({ a: '<1>', b: '1' }))
  await converges(t, 'oc_process', args({ a: '1', c: '1' }))
  matches(t, (await apply({ a: '1', c: '1' })).stdout, /unchanged/)
  await apply({ a: '1' })
  t.strictSame((await ns.get('configmaps', 'c')).data, { a: '1' })
})

t.test('recreate is opt-in, and spares a claim that is not named', async t => {
  const ns = await newNamespace()
  const args = (object, recreate) => ({ namespace: ns.name, recreate, content: template([object]) })
  await call('oc_process', args(job('once', {}, { suspend: true })))
  await call('oc_process', args(claim('2Gi')))
  const changed = job('once', { image: 'app:2' }, { suspend: true })
  matches(t, await call('oc_process', args(changed)), { failed: true, msg: /immutable.*'recreate: \[Job\]'/s })
  matches(t, (await converges(t, 'oc_process', args(changed, true))).warnings, [/recreated. It runs again/])
  matches(t, await call('oc_process', args(claim('1Gi'), true)), { failed: true, changed: false })
  await converges(t, 'oc_process', args(claim('1Gi'), ['PersistentVolumeClaim']))
})

t.test('a template may bring its own namespace and CRD, in any order', async t => {
  const namespace = uniqueName()
  const kettle = { apiVersion: `${namespace}.example.com/v1`, kind: 'Kettle', metadata: { name: 'one' } }
  await converges(t, 'oc_process', {
    namespace,
    content: template([
      kettle,
      crd(`${namespace}.example.com`),
      { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } },
    ]),
  })
  t.ok(await api('GET', `/apis/${kettle.apiVersion}/namespaces/${namespace}/kettles/one`))
})

t.test('bad input is named, and nothing is sent', async t => {
  const required = template(
    [],
    [
      { name: 'ONE', required: true },
      { name: 'TWO', required: true },
    ],
  )
  for (const [args, msg] of [
    [{}, /template_name, content or src/],
    [{ content: 'a: [' }, /^content:\d+:\d+: Invalid YAML/],
    [{ src: 'nowhere.yml' }, /Could not find or access 'nowhere.yml'/],
    [{ content: required }, /ONE, TWO are required/],
    [{ content: painted, params: { COLOR: 'x' } }, /no parameter COLOR. Did you mean 'COLOUR'/],
    [{ content: painted, parms: {} }, /parms. Did you mean 'params'/],
  ]) {
    matches(t, await call('oc_process', args), { failed: true, changed: false, msg })
  }
  t.strictSame(relay.requests, [])
})
