import t from 'tap'
import { contains, matches } from '../../support/assertions.js'
import { call, newNamespace, relay, storedBy, uniqueName } from '../../support/cluster.js'
import { folderWith, onLocalhost, play } from '../../support/command.js'
import { chartFiles, configMap, newHelmHome } from '../../support/helm.js'
import { crd, deployment } from '../../support/objects.js'
import { jobHook, mapHook, yamlOf } from '../../support/release.js'

const env = newHelmHome()
const PAINT = configMap('paint', 'colour: {{ .Values.colour | default "white" }}')
const NEEDS_LOGIN = `{{ if not (lookup "v1" "ServiceAccount" .Release.Namespace "login") }}{{ fail "No login." }}{{ end }}\n${PAINT}`
const needsKettles = group => `
{{- if not (.Capabilities.APIVersions.Has "${group}/v1/Kettle") }}{{ fail "No kettles." }}{{ end }}
{apiVersion: ${group}/v1, kind: Kettle, metadata: {name: one}}`

const DEPLOYERS = {
  helm: (namespace, more) => ({ helm: { name: 'paint', namespace, chart_ref: 'chart', ...more } }),
  release: (namespace, more) => ({ release: { name: 'paint', namespace, src: 'chart', engine: 'helm', ...more } }),
}

/** Each task's result. */
async function resultsOf(tasks, files, flags) {
  const playbook = onLocalhost(tasks.map(task => `- ${JSON.stringify(task)}`).join('\n'))
  const options = { files, args: ['--output=json', ...flags], env: { ...env, KUBECONFIG: relay.kubeconfig } }
  const events = (await play(playbook, options)).stdout.split('\n').map(line => JSON.parse(line))
  return events.filter(({ event }) => event === 'result').map(({ status, result }) => ({ ...result, outcome: status }))
}

/** Checks the tasks and then runs them. Both must come out as `outcomes`. */
async function checkAndRun(t, tasks, files, outcomes) {
  const { result: check, writes } = await storedBy(() => resultsOf(tasks, files, ['--check']))
  t.strictSame(writes, [], 'check mode stores nothing')
  const run = await resultsOf(tasks, files, [])
  for (const results of [check, run])
    t.equal(results.map(each => each.outcome).join(' '), outcomes, 'the outcomes', { last: results.at(-1) })
  return { check, run }
}

for (const [name, deploy] of Object.entries(DEPLOYERS)) {
  t.test(`${name}: a chart sees would-be objects and APIs`, async t => {
    const [{ name: namespace }, group] = [await newNamespace(), `${uniqueName()}.example.com`]
    const tasks = [
      { k8s: { kind: 'ServiceAccount', name: 'login', namespace } },
      { k8s: { definition: crd(group) } },
      deploy(namespace),
    ]
    const files = chartFiles({ 'paint.yaml': NEEDS_LOGIN, 'kettle.yaml': needsKettles(group) })
    const { check } = await checkAndRun(t, tasks, files, 'changed changed changed')
    t.equal(check[2].forecast, 'estimated')
  })
}

const helm = DEPLOYERS.helm
const info = (namespace, kind, name, more) => ({ k8s_info: { namespace, kind, name, ...more } })

t.test('the grade says what the chart looked up and generated', async t => {
  const { name: namespace } = await newNamespace()
  const earlier = [
    { k8s: { kind: 'ServiceAccount', name: 'login', namespace } },
    { k8s: { definition: crd(`${uniqueName()}.example.com`) } },
  ]
  const gradeOf = async template =>
    (await resultsOf([...earlier, helm(namespace)], chartFiles({ 'a.yaml': template }), ['--check']))[2].forecast
  t.equal(await gradeOf(PAINT), 'verified')
  t.equal(await gradeOf(NEEDS_LOGIN), 'estimated')
  t.equal(await gradeOf(configMap('paint', 'apis: "{{ len .Capabilities.APIVersions }}"')), 'estimated')
  t.equal(await gradeOf(configMap('paint', 'key: {{ randAlpha 9 }}')), 'estimated')
})

t.test('helm adopts an object that would be marked for it, and no other', async t => {
  const space = await newNamespace()
  await space.create('configmaps', { metadata: { name: 'paint' } })
  const annotations = { 'meta.helm.sh/release-name': 'paint', 'meta.helm.sh/release-namespace': space.name }
  const metadata = { labels: { 'app.kubernetes.io/managed-by': 'Helm' }, annotations }
  const tasks = [
    { k8s: { kind: 'ConfigMap', name: 'paint', namespace: space.name, definition: { metadata } } },
    { k8s: { kind: 'ConfigMap', name: 'tin', namespace: space.name } },
    helm(space.name),
    helm(space.name, { values: { tin: true } }),
  ]
  const files = chartFiles({ 'a.yaml': PAINT, 'b.yaml': `{{ if .Values.tin }}\n${configMap('tin', 'a: b')}{{ end }}` })
  const { check } = await checkAndRun(t, tasks, files, 'changed changed changed failed')
  contains(t, check[3].msg, 'invalid ownership metadata')
})

t.test("helm sees a would-be revision, and the chart's own CRDs", async t => {
  const [namespace, group] = [uniqueName(), `${uniqueName()}.example.com`]
  const seen = 'seen: "{{ .Release.Revision }} {{ .Release.IsUpgrade }}"\n  {{ .Values.key }}: here'
  const files = {
    ...chartFiles({ 'a.yaml': configMap('paint', seen), 'kettle.yaml': needsKettles(group) }),
    'chart/crds/kettle.yaml': yamlOf([crd(group)]),
  }
  const tasks = [
    // Helm 4 waits for its CRDs only if asked to.
    helm(namespace, { create_namespace: true, wait: true, values: { key: 'old' } }),
    helm(namespace, { values: { key: 'new' } }),
    info(namespace, 'ConfigMap', 'paint'),
    helm(namespace, { state: 'absent', purge: false }),
    info(namespace, 'Secret', undefined, { label_selectors: ['owner=helm'] }),
  ]
  for (const results of Object.values(await checkAndRun(t, tasks, files, 'changed changed ok changed ok'))) {
    t.strictSame(results[2].resources[0].data, { seen: '2 true', new: 'here' })
    t.strictSame(
      results[4].resources.map(each => each.metadata.labels.status),
      ['superseded', 'uninstalled'],
    )
  }
})

t.test('objects are forecast as helm patches them', async t => {
  const [space, group] = [await newNamespace(), `${uniqueName()}.example.com`]
  const secret = '{apiVersion: v1, kind: Secret, metadata: {name: key}, stringData: { {{ .Values.key }}: x }}'
  const kettle = `{apiVersion: ${group}/v1, kind: Kettle, metadata: {name: one}, spec: {size: 1, {{ .Values.key }}: 1}}`
  const definition = crd(group)
  definition.spec.versions[0].schema = {
    openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
  }
  const files = chartFiles({ 'a.yaml': configMap('paint', '{{ .Values.key }}: x'), 'b.yaml': secret, 'c.yaml': kettle })
  const ofKettle = { api_version: `${group}/v1`, kind: 'Kettle', name: 'one', namespace: space.name }
  const edit = { k8s: { ...ofKettle, definition: { spec: { size: 2 } } } }
  await resultsOf([{ k8s: { definition } }, helm(space.name, { values: { key: 'old' } }), edit], files, [])

  const tasks = [
    helm(space.name, { values: { key: 'new' } }),
    info(space.name, 'ConfigMap', 'paint'),
    info(space.name, 'Secret', 'key'),
    { k8s_info: ofKettle },
  ]
  const { check, run } = await checkAndRun(t, tasks, files, 'changed ok ok ok')
  const contents = results =>
    results.slice(1).map(({ resources: [{ data, spec }] }) => spec ?? Object.keys(data).sort())
  t.strictSame(contents(check), contents(run))
  t.strictSame(contents(run), [['new'], ['new', 'old'], { new: 1, size: 2 }])
  t.equal(check[0].forecast, 'verified')
})

t.test("hooks' objects are judged, and what pods would do is unknown", async t => {
  const { name: namespace } = await newNamespace()
  const check = (objects, more) => {
    const cwd = folderWith(chartFiles({ 'all.yaml': yamlOf(objects) }))
    return call('helm', helm(namespace, more).helm, { cwd, env, check: true })
  }
  t.equal((await check([mapHook('note', 'pre-install'), jobHook('later', 'pre-upgrade')])).forecast, 'verified')
  t.equal((await check([jobHook('migrate', 'post-install')])).forecast, 'unknown')
  t.equal((await check([jobHook('migrate', 'post-install')], { disable_hook: true })).forecast, 'verified')
  t.equal((await check([deployment('web')], { wait: true })).forecast, 'unknown')
  matches(t, await check([mapHook('Not_Valid', 'pre-install')]), { failed: true, msg: /Not_Valid/ })
})

t.test('release: a chart that a would-be pod may let render is unknown, and so is what it would create', async t => {
  const { name: namespace } = await newNamespace()
  const release = DEPLOYERS.release(namespace)
  const operator = { k8s: { namespace, definition: deployment('operator') } }
  const tasks = [{ ...release, ignore_errors: true }, operator, release, { k8s_info: { namespace, kind: 'ConfigMap' } }]
  matches(t, await resultsOf(tasks, chartFiles({ 'a.yaml': NEEDS_LOGIN }), ['--check']), [
    { failed: true },
    { forecast: 'verified' },
    { outcome: 'changed', forecast: 'unknown', warnings: [/Helm may fail.*No login/s] },
    { forecast: 'estimated' },
  ])
  const broken = await resultsOf([operator, release], chartFiles({ 'a.yaml': '{{ fail "Never." }}' }), ['--check'])
  t.equal(broken[1].outcome, 'failed')
})

t.test('what a chart misses fails the check, unless a would-be pod may create it', async t => {
  const { name: namespace } = await newNamespace()
  const operator = { k8s: { namespace, definition: deployment('operator') } }
  for (const template of [NEEDS_LOGIN, '{apiVersion: none.example.com/v1, kind: Kettle, metadata: {name: one}}']) {
    const tasks = [{ ...helm(namespace), ignore_errors: true }, operator, helm(namespace)]
    const [alone, , after] = await resultsOf(tasks, chartFiles({ 'a.yaml': template }), ['--check'])
    matches(t, [alone, after], [{ failed: true }, { outcome: 'changed', forecast: 'unknown' }])
  }
})
