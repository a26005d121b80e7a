import t from 'tap'
import { matches } from '../../support/assertions.js'
import { api, call, converges, isUnchanged, newNamespace, relay, storedBy } from '../../support/cluster.js'

const web = {
  name: 'Web',
  image: 'web:1',
  ports: [{ port: 80 }],
  volumes: { '/logs': { name: 'Logs', type: 'TempVolume' } },
}
const agent = { name: 'agent', image: 'agent:1', volumes: { '/in': { name: 'logs', type: 'TempVolume' } } }

async function newPod() {
  const ns = await newNamespace()
  const args = (container, more = {}) => ({ name: 'Shop', namespace: ns.name, container, ...more })
  return {
    ns,
    args,
    run: (container, more) => call('pod_host', args(container, more)),
    deployment: () => ns.get('deployments', 'shop'),
    spec: async () => (await ns.get('deployments', 'shop')).spec.template.spec,
    services: async () => Object.fromEntries((await ns.get('services')).items.map(each => [each.metadata.name, each])),
  }
}
const names = items => items?.map(each => each.name)

t.test('tasks add containers to one pod, and take them out', async t => {
  const { args, deployment, spec, services } = await newPod()
  await converges(t, 'pod_host', args(web, { replicas: 2, wait: true }))
  matches(t, await deployment(), { spec: { selector: { matchLabels: { id: 'shop' } } }, status: { readyReplicas: 2 } })
  const own = { '/etc/agent': { name: 'conf', type: 'hostdir', path: '/srv' } }
  await converges(t, 'pod_host', args({ ...agent, volumes: { ...agent.volumes, ...own } }))
  await converges(t, 'pod_host', args({ ...web, commands: ['-v'], env: { N: 1, EMPTY: '' } }))
  matches(t, await spec(), {
    containers: [{ name: 'web', args: ['-v'], env: [{ name: 'N', value: '1' }, { name: 'EMPTY' }] }, { name: 'agent' }],
    volumes: [
      { name: 'logs', emptyDir: {} },
      { name: 'conf', hostPath: { path: '/srv' } },
    ],
  })
  t.equal((await deployment()).spec.replicas, 2, 'a task with no replicas leaves the count')

  await converges(t, 'pod_host', args({ name: 'AGENT' }, { state: 'absent' }))
  t.strictSame([names((await spec()).containers), names((await spec()).volumes)], [['web'], ['logs']])
  t.strictSame(Object.keys(await services()), ['shop-web-internal'])
  await converges(t, 'pod_host', args({ name: 'web' }, { state: 'absent', wait: true }))
  t.strictSame([await deployment(), await services()], [undefined, {}])
})

t.test('each scope has its Service and its endpoints', async t => {
  const { ns, args, run, spec, services } = await newPod()
  const scopes = ['host', 'internal', 'cloud', 'public', 'node']
  const ports = [...scopes.map((scope, n) => ({ port: 8000 + n, scope })), { port: 8001, protocol: 'udp' }]
  const check = await call('pod_host', args({ ...web, ports }), { check: true })
  t.strictSame(
    check.endpoints.filter(each => each.scope === 'internal').map(each => each.address),
    [null, null, null, null],
  )
  await converges(t, 'pod_host', args({ ...web, ports }))
  await run(undefined, { wait: true })
  matches(t, await run({ ...web, ports }, { wait: true, wait_timeout: 1 }), {
    failed: true,
    msg: /"shop-web-public": Timed out .* no address/,
  })
  const made = await services()
  t.strictSame(
    Object.values(made).map(({ metadata, spec }) => [
      metadata.labels.id,
      spec.selector.id,
      spec.type,
      names(spec.ports),
    ]),
    [
      ['shop', 'shop', 'NodePort', ['tcp-8002']],
      ['shop', 'shop', 'ClusterIP', ['tcp-8001', 'udp-8001']],
      ['shop', 'shop', 'LoadBalancer', ['tcp-8003']],
    ],
  )
  t.strictSame((await spec()).containers[0].ports.slice(4), [
    { containerPort: 8004, hostPort: 8004, protocol: 'TCP' },
    { containerPort: 8001, protocol: 'UDP' },
  ])

  const status = { loadBalancer: { ingress: [{ ip: '192.0.2.7' }] } }
  await api('PATCH', `/api/v1/namespaces/${ns.name}/services/shop-web-public/status`, { status })
  // The sandbox's node has no address, so that the API server never dials it.
  const [pod] = (await ns.get('pods')).items
  await ns.patch('pods', `${pod.metadata.name}/status`, { status: { hostIP: '192.0.2.1' } })
  const items = [
    {
      status: {
        addresses: [
          { type: 'Hostname', address: 'one' },
          { type: 'InternalIP', address: '192.0.2.1' },
        ],
      },
    },
  ]
  relay.intercept = ({ url }) => (url.startsWith('/api/v1/nodes') ? { status: 200, body: { items } } : undefined)
  const { endpoints } = await run({ ...web, ports }, { wait: true })
  const reach = port => [...new Set(endpoints.filter(each => each.containerPort === port).map(each => each.scope))]
  t.strictSame([8000, 8001, 8002, 8003, 8004].map(reach), [
    ['host'],
    ['host', 'internal'],
    ['host', 'internal', 'cloud'],
    ['host', 'internal', 'cloud', 'public'],
    ['host', 'node'],
  ])
  t.strictSame(
    endpoints.find(each => each.scope === 'public'),
    {
      address: '192.0.2.7',
      port: 8003,
      scope: 'public',
      portScope: 'public',
      containerPort: 8003,
      protocol: 'TCP',
      applicationName: 'web',
      podId: 'shop',
      serviceName: 'shop-web-public',
    },
  )
  const { nodePort } = made['shop-web-cloud'].spec.ports[0]
  matches(
    t,
    endpoints.find(each => each.scope === 'cloud'),
    { address: '192.0.2.1', port: nodePort },
  )

  await converges(t, 'pod_host', args({ ...web, ports: [8003, 8002].map(port => ({ port, scope: 'cloud' })) }))
  const left = await services()
  t.strictSame(Object.keys(left), ['shop-web-cloud'])
  matches(t, left['shop-web-cloud'].spec, {
    clusterIP: made['shop-web-cloud'].spec.clusterIP,
    ports: [{ port: 8003 }, { nodePort }],
  })
})

t.test('labels follow their task, and tasks do not undo each other', async t => {
  const { ns, args, run, deployment } = await newPod()
  const labels = async () => (await deployment()).spec.template.metadata.labels
  const first = await run(web, { labels: ' Tier = Web; env=a,env=b, stray,id=other,' })
  matches(t, first.warnings, [/'stray' has no =/])
  await converges(t, 'pod_host', args(agent, { labels: { env: 'b', Logs: 1 } }))
  await isUnchanged(t, 'pod_host', args(web, { labels: 'tier=web,env=b' }))
  await ns.patch('deployments', 'shop', { spec: { template: { metadata: { labels: { theirs: 'x' } } } } })
  await converges(t, 'pod_host', args(web, { labels: '' }))
  t.strictSame(await labels(), { id: 'shop', env: 'b', Logs: '1', theirs: 'x' })
  await converges(t, 'pod_host', args(undefined, { labels: 'team=a', replicas: 0 }))
  matches(t, await deployment(), { metadata: { labels: { team: 'a' } }, spec: { replicas: 0 } })
})

t.test("drift is repaired, and what is not the task's stays", async t => {
  const { ns, args, run, spec, services } = await newPod()
  await run(web)
  const at = '/spec/template/spec'
  await ns.patch('deployments', 'shop', [
    { op: 'replace', path: `${at}/containers/0/image`, value: 'drifted:1' },
    { op: 'add', path: `${at}/containers/0/resources`, value: { limits: { cpu: '1' } } },
    { op: 'add', path: `${at}/volumes/-`, value: { name: 'spare', emptyDir: {} } },
  ])
  await ns.delete('services', 'shop-web-internal')
  await ns.create('services', { metadata: { name: 'theirs', labels: { id: 'shop' } }, spec: { ports: [{ port: 1 }] } })
  await converges(t, 'pod_host', args({ ...web, volumes: { '/logs': { name: 'logs', type: 'HostDir', path: '/l' } } }))
  matches(t, await spec(), { containers: [{ image: 'web:1', resources: { limits: { cpu: '1' } } }] })
  t.strictSame((await spec()).volumes, [
    { name: 'logs', hostPath: { path: '/l', type: '' } },
    { name: 'spare', emptyDir: {} },
  ])
  await converges(t, 'pod_host', args(undefined, { state: 'absent' }))
  t.strictSame(Object.keys(await services()), ['theirs'])
})

t.test('names that read alike, or are long, get Services of their own', async t => {
  const { args, services } = await newPod()
  const pairs = [
    ['a-b', 'c'],
    ['a', 'b-c'],
    ['1'.repeat(60), 'c'],
  ]
  for (const [name, container] of pairs) await converges(t, 'pod_host', args({ ...web, name: container }, { name }))
  t.strictSame(
    Object.values(await services()).map(each => each.spec.selector.id),
    pairs.map(([name]) => name),
  )
})

t.test('a container added while the last one is being removed survives', async t => {
  const { ns, run, spec } = await newPod()
  await run(web)
  relay.intercept = async ({ method, stores }) => {
    if (method !== 'DELETE' || !stores) return
    relay.intercept = undefined
    const value = { name: 'late', image: 'late:1' }
    await ns.patch('deployments', 'shop', [{ op: 'add', path: '/spec/template/spec/containers/-', value }])
  }
  matches(t, await run({ name: 'web' }, { state: 'absent' }), { changed: true })
  t.strictSame(names((await spec()).containers), ['late'])
})

t.test('bad input writes nothing', async t => {
  const { ns, run } = await newPod()
  for (const [name, labels] of Object.entries({ theirs: { app: 'x' }, alike: { id: 'alike', app: 'x' } })) {
    const template = { metadata: { labels }, spec: { containers: [{ name: 'x', image: 'x:1' }] } }
    const spec = { replicas: 0, selector: { matchLabels: labels }, template }
    await ns.create('deployments', { metadata: { name }, spec })
  }
  await ns.create('resourcequotas', { metadata: { name: 'q' }, spec: { hard: { 'services.loadbalancers': 0 } } })
  const volumes = volume => ({ ...web, volumes: { '/a': volume } })
  for (const [container, more, message] of [
    [{ ...web, name: 'my_app' }, {}, /'my_app' cannot name a container/],
    [{ name: 'web' }, {}, /has no image/],
    [{ ...web, ports: [{ port: 80, scope: 'private' }] }, {}, /'private' is not a scope. Use one of host/],
    [{ ...web, ports: [{ port: 70_000 }] }, {}, /between 1 and 65535/],
    [{ ...web, ports: [{ port: 80, scope: 'public' }] }, {}, /Service .*shop-web-public.* quota/],
    [volumes({ name: 'a', type: 'Nfs' }), {}, /'Nfs' is not a volume type/],
    [volumes({ name: 'a', type: 'HostDir' }), {}, /needs a path/],
    [volumes('a'), {}, /must be a mapping/],
    [web, { replicas: -1 }, /0 or more/],
    [web, { labels: ['a'] }, /must be a mapping, or text/],
    [web, { name: 'theirs' }, /not pod_host's/],
    [undefined, { name: 'theirs', state: 'absent' }, /not pod_host's/],
    [undefined, { name: 'alike', state: 'absent' }, /not pod_host's/],
  ]) {
    const { result, writes } = await storedBy(() => run(container, more))
    matches(t, result, { failed: true, changed: false, msg: message })
    t.strictSame(writes, [])
  }
})
