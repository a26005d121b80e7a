import { once } from 'node:events'
import fs from 'node:fs'
import http from 'node:http'
import { gunzipSync, gzipSync } from 'node:zlib'
import t from 'tap'
import { matches } from '../../support/assertions.js'
import { api, call, converges, isUnchanged, newNamespace, uniqueName } from '../../support/cluster.js'
import { eventually, folderWith } from '../../support/command.js'
import { chartFiles, configMap, helm, helmBinary, newHelmHome } from '../../support/helm.js'
import { crd } from '../../support/objects.js'

const PASSWORD = configMap('drawn', 'password: x{{ randAlphaNum 12 }}')

async function setUp(templates, files = {}) {
  const ns = await newNamespace()
  const cwd = folderWith({ ...chartFiles(templates), ...files })
  const options = { cwd, env: newHelmHome() }
  const args = { name: 'paint', namespace: ns.name, chart_ref: 'chart', binary_path: helmBinary }
  return {
    ns,
    cwd,
    options,
    args,
    run: (more = {}) => call('helm', { ...args, ...more }, options),
    plain: (verb, ...flags) => helm([verb, 'paint', 'chart', `--namespace=${ns.name}`, ...flags], { cwd }),
  }
}
const outcome = ({ failed, msg, changed, drift }) => ({ failure: failed && msg, changed, drift })
const unchanged = (...drift) => ({ failure: undefined, changed: false, drift })

t.test('an edit of a field that cannot be put back is drift', async t => {
  const { ns, run } = await setUp({ 'a.yaml': configMap('a', 'colour: red') })
  await run()
  await ns.patch('configmaps', 'a', { data: { colour: 'blue' }, immutable: true })
  t.strictSame(outcome(await run()), unchanged(`ConfigMap ${ns.name}/a`))
})

t.test('an object that a finalizer holds is drift, and is restored once it has gone', async t => {
  const { ns, run } = await setUp({ 'a.yaml': configMap('a', 'colour: red') })
  await run()
  await ns.patch('configmaps', 'a', { metadata: { finalizers: ['example.com/hold'] } })
  await ns.delete('configmaps', 'a')
  t.strictSame(outcome(await run()), unchanged(`ConfigMap ${ns.name}/a`))
  await ns.patch('configmaps', 'a', { metadata: { finalizers: null } })
  t.equal((await run()).changed, true)
})

t.test('an object that the server will not take back is drift, and the others are restored', async t => {
  const other = await newNamespace()
  const { ns, run } = await setUp({
    'a.yaml': configMap(`a\n  namespace: ${other.name}`, 'colour: red'),
    'b.yaml': configMap('b', 'colour: red'),
  })
  await run()
  await Promise.all([other.delete('configmaps', 'a'), ns.delete('configmaps', 'b')])
  await api('DELETE', `/api/v1/namespaces/${other.name}`)
  const drift = [`ConfigMap ${ns.name}/b`, `ConfigMap ${other.name}/a`]
  t.strictSame(outcome(await run()), { failure: undefined, changed: true, drift })
})

t.test('a webhook that gets its certificate from a hook is not restored without it', async t => {
  const name = uniqueName()
  const webhook = {
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: 'ValidatingWebhookConfiguration',
    metadata: { name },
    // With no rules, it is never called.
    webhooks: [
      {
        name: 'paint.example.com',
        admissionReviewVersions: ['v1'],
        sideEffects: 'None',
        clientConfig: { service: { name, namespace: name } },
      },
    ],
  }
  const { run, args, options } = await setUp({
    'webhook.yaml': JSON.stringify(webhook),
    'hook.yaml': configMap('patch\n  annotations: {helm.sh/hook: post-install}', 'a: b'),
  })
  await run()
  const url = `/apis/${webhook.apiVersion}/validatingwebhookconfigurations/${name}`
  await api('DELETE', url)
  t.strictSame(outcome(await run()), unchanged(`ValidatingWebhookConfiguration ${name}`))
  const byRelease = { name: args.name, namespace: args.namespace, src: args.chart_ref, engine: 'helm' }
  matches(t, await call('release', byRelease, options), { changed: false, warnings: [/is not restored/] })
  t.equal(await api('GET', url), undefined)
})

t.test('a CRD and its objects come back in one run', async t => {
  const group = `${uniqueName()}.example.com`
  const kettle = `{{ if .Values.on }}{apiVersion: ${group}/v1, kind: Kettle, metadata: {name: a}}{{ end }}`
  const { ns, run, args, options } = await setUp({ 'crd.yaml': JSON.stringify(crd(group)), 'kettle.yaml': kettle })
  await run({ wait: true })
  const values = { on: true }
  t.equal((await run({ values })).failed, undefined)
  const url = `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/kettles.${group}`
  t.teardown(() => api('DELETE', url))
  await api('DELETE', url)
  await eventually(async () => !(await api('GET', url)))
  await converges(t, 'helm', { ...args, values }, options)
  t.ok(await api('GET', `/apis/${group}/v1/namespaces/${ns.name}/kettles/a`))
})

t.test('a file that only a value reads is an input', async t => {
  const { ns, cwd, run } = await setUp(
    { 'a.yaml': configMap('a', 'colour: {{ tpl .Values.colour . }}') },
    { 'chart/colour.txt': 'red' },
  )
  const values = { colour: '{{ .Files.Get "colour.txt" }}' }
  await run({ values })
  fs.writeFileSync(`${cwd}/chart/colour.txt`, 'blue')
  await run({ values })
  t.equal((await ns.get('configmaps', 'a')).data.colour, 'blue')
})

t.test('a file that the post-renderer reads is an input', async t => {
  const { ns, cwd, run } = await setUp({ 'a.yaml': configMap('a', 'colour: COLOUR'), 'drawn.yaml': PASSWORD })
  fs.writeFileSync(`${cwd}/post`, `#!/bin/sh\nsed "s/COLOUR/$(cat '${cwd}/colour')/"\n`, { mode: 0o755 })
  const more = { post_renderer: `${cwd}/post` }
  fs.writeFileSync(`${cwd}/colour`, 'red')
  await run(more)
  t.strictSame(outcome(await run(more)), unchanged())
  fs.writeFileSync(`${cwd}/colour`, 'blue')
  await run(more)
  t.equal((await ns.get('configmaps', 'a')).data.colour, 'blue')
})

t.test('a release that helm upgraded with --reuse-values is unchanged', async t => {
  const { run, plain } = await setUp({ 'drawn.yaml': PASSWORD }, { 'chart/values.yaml': 'colour: red\nsize: small\n' })
  await plain('install', '--set=colour=blue')
  await plain('upgrade', '--reuse-values', '--set=size=big')
  t.strictSame(outcome(await run({ values: { colour: 'blue', size: 'big' } })), unchanged())
})

t.test("a record with 0.1.0's digest is unchanged to helm", async t => {
  const { ns, options, run } = await setUp({ 'drawn.yaml': PASSWORD })
  await call('release', { name: 'paint', namespace: ns.name, src: 'chart', engine: 'helm' }, options)
  const name = 'sh.helm.release.v1.paint.v1'
  const { data } = await ns.get('secrets', name)
  const record = JSON.parse(gunzipSync(Buffer.from(atob(data.release), 'base64')).toString())
  record.trueup.digest = 'a'.repeat(64)
  await ns.patch('secrets', name, {
    metadata: { labels: { 'trueup.inputs': null } },
    stringData: { release: gzipSync(JSON.stringify(record)).toString('base64') },
  })
  t.strictSame(outcome(await run()), unchanged())
})

t.test('an API that helm knows and the cluster does not serve is no reason to upgrade', async t => {
  const key = version =>
    `  {{ if .Capabilities.APIVersions.Has "${version}" }}${version.replace(/\W/g, '')}: a{{ end }}\n`
  const rules = configMap('a', 'a: b') + key('policy/v1beta1') + key('apps/v1/Deployment')
  const { ns, args, options, run } = await setUp({ 'a.yaml': rules, 'drawn.yaml': PASSWORD })
  await run()
  await isUnchanged(t, 'helm', args, options)
  await isUnchanged(t, 'release', { name: 'paint', namespace: ns.name, src: 'chart', engine: 'helm' }, options)
})

t.test('a chart that could not be fetched for the comparison is not upgraded', async t => {
  const { cwd, ns, run } = await setUp({ 'drawn.yaml': PASSWORD })
  await helm(['package', 'chart'], { cwd })
  let refusals = 0
  const server = http.createServer((_, response) =>
    refusals-- > 0 ? response.writeHead(503).end() : response.end(fs.readFileSync(`${cwd}/paint-1.0.0.tgz`)),
  )
  await once(server.listen(0, '127.0.0.1'), 'listening')
  t.teardown(() => server.close())
  const more = { chart_ref: `http://127.0.0.1:${(server.address() as { port: number }).port}/paint-1.0.0.tgz` }
  await run(more)
  const { data } = await ns.get('configmaps', 'drawn')
  refusals = 1
  matches(t, await run(more), { failed: true, msg: /503/ })
  t.strictSame((await ns.get('configmaps', 'drawn')).data, data)
})
