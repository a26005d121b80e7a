import fs from 'node:fs'
import { load } from 'js-yaml'
import t from 'tap'
import { matches } from '../support/assertions.js'
import { api, kubeconfig } from '../support/cluster.js'
import { eventually } from '../support/command.js'
import { deployment, job, service } from '../support/objects.js'
import { jobHook, yamlOf } from '../support/release.js'
import { TASKS, newSampleApp, undisturbed } from '../support/workloads/sample-app.js'
import { kubeconfigFor } from '../support/servers/relay.js'

const { cluster } = load(fs.readFileSync(kubeconfig, 'utf8')).clusters[0]
const task = (module, args) => `${module}: ${JSON.stringify({ namespace: '{{ ns }}', ...args })}`
const image = { image: 'app:{{ v }}' }

const WRITES = {
  ...TASKS,
  waited: task('k8s', { definition: deployment('web', image, { replicas: 1 }), apply: true, wait: true }),
  recreated: task('k8s', { definition: job('once', image, { suspend: true }), recreate: true }),
  exposed: task('pod_host', {
    name: 'door',
    container: { name: 'web', ...image, ports: [{ port: 80, scope: 'cloud' }] },
  }),
  hooked: task('release', {
    name: 'hooked',
    src: 'hooked',
    engine: 'jinja',
    values: { v: '{{ v }}' },
    atomic: true,
    create_namespace: true,
  }),
  charted: task('release', { name: 'charted', src: 'other', engine: 'helm', values: { v: '{{ v }}' } }),
}
const READS = {
  list: task('k8s_info', { kind: 'Deployment', wait: true }),
  short: task('k8s_info', { kind: 'deploy', name: 'web' }),
  lookup: `assert: {that: "query('k8s', kind='Service', namespace=ns) | length > 0"}`,
  history: task('release', { state: 'list' }),
}
const REMOVALS = {
  k8s: task('k8s', { kind: 'Deployment', name: 'web', state: 'absent', wait: true }),
  release: task('release', { name: 'hooked', state: 'absent', wait: true }),
  helm: task('helm', { name: 'paint', state: 'absent' }),
  pod_host: task('pod_host', { name: 'door', state: 'absent' }),
  oc_process: task('oc_process', { src: 'template.yml', state: 'absent' }),
}
const files = {
  'hooked/all.yml': yamlOf([
    service('hooked', { selector: { v: '{{ v }}' } }),
    jobHook('migrate', 'pre-install,pre-upgrade'),
  ]),
  'other/Chart.yaml': 'apiVersion: v2\nname: other\nversion: 1.0.0',
  'other/templates/all.yaml': yamlOf([service('other', { selector: { v: '{{ .Values.v }}' } })]),
}

/** The kubeconfig of a real ServiceAccount, whose only rights are these, in this namespace. */
async function loginWith(ns, rules) {
  const metadata = { name: 'tenant' }
  await ns.create('serviceaccounts', { metadata })
  await ns.create('roles', { metadata, rules })
  const subjects = [{ kind: 'ServiceAccount', name: 'tenant', namespace: ns.name }]
  await ns.create('rolebindings', { metadata, subjects, roleRef: { kind: 'Role', name: 'tenant' } })
  const { status } = await api('POST', `/api/v1/namespaces/${ns.name}/serviceaccounts/tenant/token`, { spec: {} })
  const resourceAttributes = { namespace: ns.name, verb: 'get', resource: 'configmaps' }
  const review = { spec: { user: `system:serviceaccount:${ns.name}:tenant`, resourceAttributes } }
  await eventually(
    async () => (await api('POST', '/apis/authorization.k8s.io/v1/subjectaccessreviews', review)).status.allowed,
  )
  return kubeconfigFor(cluster, { token: status.token })
}

const ruleFor = verbs => ({
  apiGroups: ['', 'apps', 'batch'],
  resources: ['configmaps', 'secrets', 'services', 'deployments', 'replicasets', 'jobs', 'pods'],
  verbs,
})

async function plays(t, app, login, steps) {
  for (const [v, flags, recap] of steps) {
    const run = await app.play(login, v, ...flags)
    t.strictSame(run.recap, recap, `${v} ${flags.join(' ')}`, { output: run.output })
  }
}

t.jobs = 3

t.test('a tenant checks, installs, upgrades, waits, reads and removes', async t => {
  const tasks = { ...WRITES, ...READS }
  const app = await newSampleApp(Object.keys(tasks), { tasks, files })
  const login = await loginWith(app.ns, [ruleFor(['get', 'list', 'watch', 'create', 'update', 'patch', 'delete'])])
  const [ok, changed] = [Object.keys(tasks).length, Object.keys(WRITES).length]
  await plays(t, app, login, [
    ['one', ['--check', '--diff'], { ok, changed }],
    ['one', [], { ok, changed }],
    ['two', ['--check', '--diff'], { ok, changed }],
    ['two', [], { ok, changed }],
    ['two', [], { ok }],
  ])
  app.rewrite(REMOVALS)
  const all = Object.keys(REMOVALS).length
  await plays(t, app, login, [
    ['two', ['--check'], { ok: all, changed: all }],
    ['two', [], { ok: all, changed: all }],
    ['two', [], { ok: all }],
  ])
})

t.test('with no right to list or watch, objects are still written and waited for', async t => {
  const names = ['k8s', 'many', 'oc_process', 'oc_secret', 'waited']
  const app = await newSampleApp(names, { tasks: WRITES })
  const login = await loginWith(app.ns, [ruleFor(['get', 'create', 'update', 'patch'])])
  const all = { ok: names.length, changed: names.length }
  await plays(t, app, login, [
    ['one', ['--check'], all],
    ['one', [], all],
    ['two', [], all],
    ['two', [], { ok: names.length }],
  ])
  matches(t, (await app.contents()).slice(0, -1), await undisturbed(names.slice(0, -1), ['two']))
})

t.test('what lies beyond those rights is refused by name, in check mode too', async t => {
  const tasks = { beyond: task('k8s', { namespace: 'default', definition: service('beyond') }) }
  const app = await newSampleApp(['beyond'], { tasks })
  const login = await loginWith(app.ns, [ruleFor(['*'])])
  for (const flags of [['--check'], []])
    matches(t, await app.play(login, 'one', ...flags), {
      status: 2,
      output: /tenant.* cannot get .*services.* namespace .*default/,
    })
})
