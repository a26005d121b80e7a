import t from 'tap'
import { lacks, matches } from '../support/assertions.js'
import { call, newNamespace, relay } from '../support/cluster.js'
import { folderWith } from '../support/command.js'
import { startCompute } from '../support/compute/compute.js'
import { VM } from '../support/compute/modules.js'
import { chartFiles, configMap, newHelmHome, watchedHelm } from '../support/helm.js'
import { callModule } from '../support/modules.js'

/** Each would come to mean `name`, or a flag, if it were pasted into a URL, a selector or a command line. */
const disguises = name => [
  `${name}?a=b`,
  `${name}#a`,
  `${name}/`,
  `a/../${name}`,
  `%${name.charCodeAt(0).toString(16)}${name.slice(1)}`,
  `${name} a`,
  `${name},a!=b`,
  '..',
  '--help',
]

const TASKS = {
  k8s: { kind: 'ConfigMap', state: 'absent' },
  k8s_info: { kind: 'ConfigMap' },
  k8s_json_patch: { kind: 'ConfigMap', patch: [{ op: 'add', path: '/data/b', value: 'c' }] },
  k8s_scale: { kind: 'Deployment', api_version: 'apps/v1', replicas: 0, wait: false },
  k8s_rollback: { kind: 'Deployment', api_version: 'apps/v1' },
  k8s_log: {},
  k8s_status: { kind: 'Deployment', api_version: 'apps/v1', status: { replicas: 9 } },
  k8s_service: { state: 'absent' },
  oc_obj: { kind: 'configmap', state: 'absent' },
  oc_edit: { kind: 'configmap', content: { 'data.b': 'c' } },
  oc_label: { kind: 'configmap', state: 'add', labels: [{ key: 'a', value: 'b' }] },
  oc_configmap: { state: 'absent' },
  oc_secret: { state: 'absent' },
  oc_scale: { kind: 'deployment', replicas: 0 },
  oc_env: { kind: 'deployment', env_vars: { A: 'b' } },
  oc_service: { state: 'absent' },
  oc_route: { state: 'absent' },
  oc_serviceaccount: { state: 'absent' },
}

const ns = await newNamespace()
await ns.create('configmaps', { metadata: { name: 'web' }, data: { a: 'bystander' } })

/** Whether the URL has the usual shape, and does not name what the disguise stood for. */
function staysInPlace(url, meant) {
  const [path, query = ''] = url.split('?')
  const segments = path.split('/').slice(1).map(decodeURIComponent)
  const isClean = !url.includes('#') && !new URLSearchParams(query).has('a')
  return isClean && segments.every(each => !/^\.*$|\//.test(each) && each !== meant)
}

for (const [module, args] of Object.entries(TASKS)) {
  t.test(`${module}: a name or namespace never addresses another object`, async t => {
    await call(module, { ...args, name: 'missing', namespace: ns.name })
    t.ok(
      relay.requests.some(({ url }) => url.includes('missing')),
      'a plain name is sent',
    )
    const tries = [
      ...disguises('web').map(name => [{ name, namespace: ns.name }, 'web']),
      ...disguises(ns.name).map(namespace => [{ name: 'web', namespace }, ns.name]),
    ]
    const strayed = []
    for (const [where, meant] of tries) {
      relay.requests.length = 0
      const result = await call(module, { ...args, ...where })
      strayed.push(...relay.requests.map(({ url }) => url).filter(url => !staysInPlace(url, meant)))
      if (result.changed || JSON.stringify(result).includes('bystander')) strayed.push(where)
    }
    t.strictSame(strayed, [])
  })
}

t.test('a name that Kubernetes allows arrives as it was written', async t => {
  const name = '-a b?c#d'
  const definition = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'Role', metadata: { name } }
  matches(t, await call('k8s', { namespace: ns.name, definition }), { changed: true })
  t.equal((await ns.get('roles', encodeURIComponent(name))).metadata.name, name)
  matches(t, await call('k8s', { namespace: ns.name, definition, state: 'absent', wait: true }), { changed: true })
  t.strictSame((await ns.get('roles')).items, [])
})

t.test('k8s_exec and k8s_cp start nothing for a pod that is not there', async t => {
  for (const pod of disguises('web')) {
    const refusal = { failed: true, msg: /cannot be a name|not found/i }
    matches(t, await call('k8s_exec', { namespace: ns.name, pod, command: 'true' }), refusal, pod)
    matches(t, await call('k8s_cp', { namespace: ns.name, pod, content: 'a', remote_path: '/tmp/a' }), refusal, pod)
  }
})

t.test('the name of a release never reaches another release, nor helm as a flag', async t => {
  const { binary_path, argv } = watchedHelm()
  const options = { env: newHelmHome(), cwd: folderWith(chartFiles({ 'a.yaml': configMap('paint', 'a: b') })) }
  const deploy = { chart_ref: './chart', binary_path }
  matches(t, await call('helm', { name: 'web', namespace: ns.name, ...deploy }, options), { changed: true })
  const before = argv()
  const tries = [
    ...disguises('web').map(name => ({ name, namespace: ns.name })),
    ...disguises(ns.name).map(namespace => ({ name: 'web', namespace })),
  ]
  for (const where of tries) {
    const results = [
      await call('helm_info', where, options),
      await call('helm', { ...where, state: 'absent', binary_path }, options),
      await call('release', { ...where, state: 'absent' }, options),
    ]
    t.strictSame(
      results.filter(result => result.changed || result.status?.name),
      [],
      JSON.stringify(where),
    )
  }
  for (const [module, args] of [
    ['helm', { name: '--help', namespace: ns.name, ...deploy }],
    ['helm', { name: 'other', namespace: ns.name, ...deploy, chart_ref: '--help' }],
    ['helm_template', { name: '--help', ...deploy }],
    ['helm_repository', { name: '--help', url: 'http://127.0.0.1:1', binary_path }],
    ['helm_repository', { name: 'a', url: '--help', binary_path }],
  ])
    matches(t, await call(module, args, options), { failed: true, msg: /--help/ }, module)
  lacks(t, argv().slice(before.length), / --help|uninstall/)
  t.strictSame((await ns.get('configmaps', 'paint')).data, { a: 'b' })
})

t.test('Compute Engine is sent no name, place or project that could alter a URL', async t => {
  const compute = await startCompute(t)
  const tasks = [
    ...disguises('web').flatMap(name => ['network', 'firewall'].map(kind => [kind, { name, state: 'absent' }])),
    ...disguises('web').map(name => ['instance', { ...VM, name, state: 'absent' }]),
    ...disguises(compute.project).map(project => ['network_info', { project }]),
    // A zone or region may be given as a link, whose last part names it.
    ...['us-east1?a=b', 'us-east1#a', '%75s-east1', 'us-east1 a', '..', '--help'].flatMap(place => [
      ['instance_info', { zone: place }],
      ['subnetwork_info', { region: place }],
    ]),
  ]
  for (const [kind, args] of tasks) {
    const result = await callModule(`gcp_compute_${kind as string}`, { ...compute.login, ...args })
    matches(t, result, { failed: true, msg: /is not a (valid|project)/ }, JSON.stringify(args))
  }
  t.strictSame(
    compute.requests.filter(({ path }) => path !== '/token'),
    [],
  )
})
