import t from 'tap'
import { contains, matches } from '../../support/assertions.js'
import { api, call, converges, newNamespace } from '../../support/cluster.js'
import { eventually, folderWith } from '../../support/command.js'
import { chartFiles, configMap, helm, isHelmFour, newHelmHome } from '../../support/helm.js'

const env = newHelmHome()
const onlyFour = { skip: !isHelmFour && 'needs helm 4' }
const WEB = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 0
  {{- with .Values.strategy }}
  strategy: {type: {{ . }}}
  {{- end }}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: web
          image: web:1
          env: [{name: LEVEL, value: info}{{ with .Values.level }}, {name: LEVEL, value: {{ . }}}{{ end }}]
`

async function releaseOf(templates, space?) {
  space ??= await newNamespace()
  const options = { cwd: folderWith(chartFiles(templates)), env }
  const args = { name: 'web', namespace: space.name, chart_ref: './chart' }
  return { space, args, options, run: changes => call('helm', { ...args, ...changes }, options) }
}

t.test('a chart may list a variable twice', async t => {
  const { space, args, options } = await releaseOf({ 'web.yaml': WEB })
  await converges(t, 'helm', { ...args, values: { level: 'debug' } }, options)
  t.equal((await space.get('deployments', 'web')).spec.template.spec.containers[0].env.at(-1).value, 'debug')
})

t.test('an upgrade drops the defaults that it rules out, also after plain helm installed the release', async t => {
  const { space, options, run } = await releaseOf({ 'web.yaml': WEB })
  await helm(['install', 'web', './chart', '-n', space.name], options)
  matches(t, await run({ values: { strategy: 'Recreate' } }), { changed: true, status: { status: 'deployed' } })
  t.strictSame((await space.get('deployments', 'web')).spec.strategy, { type: 'Recreate' })
  await t.resolves(helm(['upgrade', 'web', './chart', '-n', space.name, '--reset-values'], options))
})

t.test('wait and atomic do not judge custom resources, and a failed upgrade is undone', async t => {
  const space = await newNamespace()
  const group = `${space.name}.example.com`
  const status = {
    type: 'object',
    'x-kubernetes-preserve-unknown-fields': true,
    default: { conditions: [{ type: 'Ready', status: 'False' }] },
  }
  const schema = { openAPIV3Schema: { type: 'object', properties: { status } } }
  await api('POST', '/apis/apiextensions.k8s.io/v1/customresourcedefinitions', {
    metadata: { name: `certs.${group}` },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind: 'Cert', plural: 'certs' },
      versions: [{ name: 'v1', served: true, storage: true, schema }],
    },
  })
  await eventually(async () => (await api('GET', `/apis/${group}/v1`).catch(() => ({}))).resources)
  const cert = `apiVersion: ${group}/v1\nkind: Cert\nmetadata: {name: site}\n`
  const { run, options } = await releaseOf({ 'cert.yaml': cert, 'web.yaml': WEB }, space)
  const deployed = { changed: true, status: { status: 'deployed' } }
  matches(t, await run({ atomic: true, timeout: '30s' }), deployed)
  matches(t, await run({ wait: true, timeout: '30s', values: { level: 'debug' } }), deployed)
  matches(t, await run({ atomic: true, timeout: '30s', values: { strategy: 'Unheard' } }), {
    failed: true,
    msg: /has been rolled back/,
    status: { status: 'deployed' },
  })
  const info = await call('helm_info', { name: 'web', namespace: space.name }, options)
  t.strictSame(info.status.values, { level: 'debug' })
  matches(t, await run({ state: 'absent', wait: true }), {
    changed: true,
    command: isHelmFour ? /--wait=legacy$/ : /--wait$/,
  })
  t.notOk(await space.get('deployments', 'web'))
})

t.test('a task can ask for server-side apply', onlyFour, async t => {
  const { space, run } = await releaseOf({ 'paint.yaml': configMap('paint', 'colour: {{ .Values.colour }}') })
  const paint = () => api('GET', `/api/v1/namespaces/${space.name}/configmaps/paint`)
  matches(t, await run({ server_side: 'auto', replace: true, values: { colour: 'red' } }), { changed: true })
  matches(t, (await paint()).metadata.managedFields, [{ manager: 'helm', operation: 'Apply' }])
  await space.patch('configmaps', 'paint', { data: { colour: 'pink' } })
  matches(t, await run({ server_side: true, values: { colour: 'blue' } }), { failed: true, msg: /conflict/ })
  matches(t, await run({ force_conflicts: true, values: { colour: 'blue' } }), { status: { status: 'deployed' } })
  t.equal((await paint()).data.colour, 'blue')
  await space.patch('configmaps', 'paint', { data: { colour: 'pink' } })
  matches(
    t,
    await run({ values: { colour: 'green' } }),
    { status: { status: 'deployed' } },
    'unasked, there is no conflict',
  )
  t.equal((await paint()).data.colour, 'green')
  matches(t, await run({ server_side: false, force_conflicts: true }), { failed: true, msg: /needs server-side/ })
  matches(t, await run({ server_side: true, force: true }), { failed: true, msg: /Choose one/ })
})

t.test('helm 3 cannot apply on the server', async t => {
  const binary_path = `${folderWith({ helm: '#!/bin/sh\necho v3.19.0\n' })}/helm`
  const { run } = await releaseOf({})
  matches(t, await run({ binary_path, server_side: true }), { failed: true, msg: /server_side requires helm >= 4/ })
})

t.test("with no namespace, helm_template takes that of the kubeconfig's context", async t => {
  const kubeconfig = JSON.stringify({
    'current-context': 'second',
    clusters: [{ name: 'none', cluster: { server: 'https://127.0.0.1:1' } }],
    contexts: ['first', 'second'].map(name => ({ name, context: { cluster: 'none', namespace: `${name}-floor` } })),
  })
  const cwd = folderWith({ kubeconfig, ...chartFiles({ 'c.yaml': configMap('c', 'at: {{ .Release.Namespace }}') }) })
  const options = { cwd, env: { ...env, KUBECONFIG: `${cwd}/kubeconfig` } }
  const render = async args => (await call('helm_template', { chart_ref: 'chart', ...args }, options)).stdout
  contains(t, await render({}), 'at: second-floor')
  contains(t, await render({ release_namespace: 'attic' }), 'at: attic')
})
