import { once } from 'node:events'
import fs from 'node:fs'
import http from 'node:http'
import path from 'node:path'
import t from 'tap'
import { lacks, matches } from '../../../support/assertions.js'
import { api, call, converges, isUnchanged, uniqueName } from '../../../support/cluster.js'
import { folderWith } from '../../../support/command.js'
import { helm, helmBinary, newHelmHome } from '../../../support/helm.js'
import { configMap, crd, secret, template } from '../../../support/objects.js'
import { asHook, mapHook, newRelease, stepsOf, yamlOf } from '../../../support/release.js'

const passwordIn = async (ns, name = 'login') => atob((await ns.get('secrets', name)).data.password)
const env = { ...newHelmHome(), PATH: `${path.dirname(helmBinary)}:${process.env.PATH}` }
const chartWith = files =>
  folderWith({ 'Chart.yaml': 'apiVersion: v2\nname: shop\nversion: 1.2.3\nappVersion: "4"\n', ...files })
const mapText = (name, data) => `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: ${name}}\ndata: ${data}\n`

t.test('plain reads a folder, less partials, hidden and empty files', async t => {
  const { args } = await newRelease()
  const src = folderWith({
    'a.YAML': `\ufeff---\r\n---\r\n${mapText('a', '{}').replaceAll('\n', '\r\n')}`,
    'deep/b.json': JSON.stringify({ apiVersion: 'v1', kind: 'List', items: [configMap('b')] }),
    '_partial.yaml': '{{ no',
    '.git/c.yaml': '{{ no',
    'empty.yml': '# nothing\n',
    'README.md': 'words',
    'NOTES.txt': 'Welcome',
  })
  const result = await converges(t, 'release', args(undefined, { src }))
  t.strictSame([stepsOf(result), result.notes], [['create ConfigMap a', 'create ConfigMap b'], 'Welcome'])
})

t.test('jinja sees merged values, the release and partials', async t => {
  const { ns, args, to } = await newRelease()
  const src = folderWith({
    '_names.j2': '{% macro full(part) %}{{ release.name }}-{{ part }}{% endmacro %}',
    'map.yml.j2': `{% from '_names.j2' import full with context %}${mapText('{{ full("map") }}', '{a: "{{ db.host }}:{{ values.db.port }}", r: "{{ 999999999 | random }}"}')}`,
    'off.yml': '{% if false %}kind: X{% endif %}',
    'NOTES.txt': 'In {{ release.namespace }}',
  })
  const values_files = [path.join(folderWith({ 'v.yml': 'db: {host: h, port: 1}' }), 'v.yml')]
  const more = { src, engine: 'jinja', values_files, values: { db: { port: '{{ 2 }}' } } }
  matches(t, await converges(t, 'release', args(undefined, more)), { notes: `In ${ns.name}` })
  t.equal((await ns.get('configmaps', 'app-map')).data.a, 'h:{{ 2 }}')
  matches(t, await to('present', { src, engine: 'jinja' }), {
    failed: true,
    msg: /map.yml.j2:4:\d+: .*'db' is undefined/,
  })
  matches(t, await to('present', { src: folderWith({ 'a.yml': '{# b #}\na: {{ "b: c" }}' }), engine: 'jinja' }), {
    msg: /^a.yml, at line 1 of the rendered text: Invalid YAML.*\n> 1 \| a: b: c$/,
  })
})

t.test('kustomize prunes a generated name that has changed', async t => {
  const { args, names } = await newRelease()
  for (const v of '12') {
    const src = folderWith({ 'kustomization.yaml': `configMapGenerator: [{name: c, literals: [v=${v}]}]` })
    await converges(t, 'release', args(undefined, { src, engine: 'kustomize' }))
  }
  matches(t, await names('configmaps'), { length: 1, 0: /^c-\w{10}$/ })
})

t.test("openshift keeps generated parameters, even oc_process's, and shows none", async t => {
  const { ns, args, to } = await newRelease()
  const parameters = [
    { name: 'PASSWORD', generate: 'expression', from: '[a-z]{16}' },
    { name: 'SIZE', required: true },
  ]
  const objects = [secret('login', { password: '${PASSWORD}' }), configMap('a', { url: 'db://${PASSWORD}@db/${SIZE}' })]
  const src = path.join(
    folderWith({ 't.json': JSON.stringify(template(objects, parameters, { message: 'Size ${SIZE}' })) }),
    't.json',
  )
  const sized = SIZE => ({ src, engine: 'openshift', values: { SIZE } })
  matches(t, await to('present', { src, engine: 'openshift' }), {
    failed: true,
    msg: /SIZE is required. Give it in 'values'/,
  })
  await call('oc_process', { namespace: ns.name, src, params: { SIZE: 1 } })
  const password = await passwordIn(ns)

  await converges(t, 'release', args(undefined, { ...sized(1), take_ownership: true }))
  await ns.delete('secrets', 'login')
  await ns.delete('configmaps', 'a')
  const upgrade = await converges(t, 'release', args(undefined, sized(2)))
  t.strictSame([await passwordIn(ns), upgrade.notes], [password, 'Size 2'])
  lacks(t, JSON.stringify(upgrade), password)
})

t.test('helm: crds, notes, lookup and capabilities, from a folder or an archive', async t => {
  const [namespace, group] = [uniqueName(), `${uniqueName()}.example.com`]
  const facts = `{found: "{{ (lookup "v1" "Namespace" "" "default").kind }}", own: "{{ .Capabilities.APIVersions.Has "${group}/v1" }}", up: "{{ .Release.IsUpgrade }}", v: "{{ .Values.v }}"}`
  const src = chartWith({
    'values.yaml': 'v: 1',
    'crds/kettle.yaml': yamlOf([crd(group)]),
    'templates/kettle.yaml': yamlOf([
      { apiVersion: `${group}/v1`, kind: 'Kettle', metadata: { name: 'k' } },
      mapHook('odd', 'crd-install'),
    ]),
    'templates/facts.yaml': mapText('facts', facts),
    'templates/NOTES.txt': 'Hello {{ .Release.Name }}',
  })
  const args = { name: 'app', namespace, src, engine: 'helm', create_namespace: true }
  const stored = async () => (await api('GET', `/api/v1/namespaces/${namespace}/configmaps/facts`)).data
  const install = await converges(t, 'release', args, { env })
  matches(t, install, { notes: 'Hello app', warnings: [/unknown event: crd-install/] })
  t.strictSame(await stored(), { found: 'Namespace', own: 'true', up: 'false', v: '1' })
  matches(t, await call('release', { namespace, state: 'list' }), {
    releases: [{ chart: 'shop-1.2.3', app_version: '4' }],
  })

  const newer = crd(group)
  newer.spec.names.shortNames = [uniqueName()]
  fs.writeFileSync(path.join(src, 'crds/kettle.yaml'), yamlOf([newer]))
  const archives = folderWith()
  await helm(['package', src, '-d', archives])
  const next = { ...args, src: path.join(archives, 'shop-1.2.3.tgz'), values: { v: 2 } }
  matches(t, (await call('release', next, { env })).warnings.join(), /differs from shop\/crds\/kettle.yaml/)
  matches(t, await stored(), { up: 'true', v: '2' })
  t.strictSame(stepsOf(await call('release', { ...next, crds: 'update' }, { env })), [
    `update CustomResourceDefinition kettles.${group}`,
  ])
  await call('release', { ...args, state: 'absent' })
  t.ok(await api('DELETE', `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/kettles.${group}`), 'the CRD stays')
})

t.test('helm: random values and time stamps are no reason for a revision, but an edit beside them is', async t => {
  const { ns, args, to, statuses } = await newRelease()
  const chart = prefix =>
    chartWith({
      'templates/all.yaml': yamlOf([
        secret('login', { password: `${prefix}{{ randAlphaNum 16 }}`, at: '{{ now | unixEpoch }}' }),
        asHook(configMap('h-{{ randNumeric 8 }}'), 'pre-install,pre-upgrade'),
      ]),
    })
  const more = { src: chart('a'), engine: 'helm' }
  await to('present', more, { env })
  const password = await passwordIn(ns)
  await isUnchanged(t, 'release', args(undefined, more), { env })
  await ns.delete('secrets', 'login')
  t.strictSame(stepsOf(await to('present', more, { env })), ['create Secret login'])
  t.strictSame([await passwordIn(ns), await statuses()], [password, ['1 deployed']])

  matches(t, await to('present', { ...more, src: chart('b') }, { env }), {
    revision: 2,
    warnings: [/Secret login has random content/],
  })
  matches(t, await passwordIn(ns), /^b/)
})

t.test('helm: .Release.Revision is the number of the revision, and no reason for another', async t => {
  const { ns, args, to, names } = await newRelease()
  const src = chartWith({
    'templates/a.yaml': mapText('a', '{v: "{{ .Values.v }}", up: "{{ .Release.IsUpgrade }}"}'),
    'charts/sub/Chart.yaml': 'apiVersion: v2\nname: sub\nversion: 1.0.0\n',
    'charts/sub/templates/job.yaml': mapText('"run-{{ .Release.Revision }}"', '{}'),
  })
  const given = v => ({ src, engine: 'helm', values: { v } })
  for (const v of [1, 2]) await to('present', given(v), { env })
  t.strictSame([await names('configmaps'), (await ns.get('configmaps', 'a')).data.up], [['a', 'run-2'], 'true'])
  await isUnchanged(t, 'release', args(undefined, given(2)), { env })
  await helm(['rollback', 'app', '1', '-n', ns.name])
  matches(t, await to('present', given(1), { env }), { changed: false, revision: 3 })
  await to('rolled_back', { revision: 2 })
  matches(t, await to('present', given(2), { env }), { changed: false, revision: 4 })
  await to('present', given(3), { env })
  t.strictSame(await names('configmaps'), ['a', 'run-5'])
})

t.test('helm: values stay out of argv, and a broken template is named', async t => {
  const { to } = await newRelease()
  const spy = folderWith({ helm: `#!/bin/sh\necho "$@" >> "$0.log"\nexec ${helmBinary} "$@"\n` })
  const src = chartWith({ 'templates/a.yaml': '{{ required "b is needed" .Values.b }}' })
  const result = await to(
    'present',
    { src, engine: 'helm', values: { a: 'hush-hush' } },
    { env: { ...env, PATH: `${spy}:${env.PATH}` } },
  )
  matches(t, result, { failed: true, msg: /shop\/templates\/a.yaml:1.*b is needed/ })
  const log = fs.readFileSync(path.join(spy, 'helm.log'), 'utf8')
  t.strictSame([log.includes('template'), log.includes('hush-hush')], [true, false])
})

t.test('helm: a chart comes from a repository, in the version asked for', async t => {
  const { to } = await newRelease()
  const folder = folderWith()
  const chart = chartWith({ 'templates/a.yaml': mapText('a', '{}'), 'templates/NOTES.txt': '{{ .Chart.Version }}' })
  for (const version of ['1.0.0', '2.0.0']) await helm(['package', chart, '--version', version, '-d', folder])
  await helm(['repo', 'index', folder])
  const server = http.createServer(({ url }, response) => response.end(fs.readFileSync(path.join(folder, url))))
  await once(server.listen(0, '127.0.0.1'), 'listening')
  t.teardown(() => server.close())
  const more = { src: 'shop', engine: 'helm', chart_repo_url: `http://127.0.0.1:${server.address().port}` }
  matches(t, await to('present', { ...more, chart_version: '1.0.0' }, { env }), { status: 'deployed', notes: '1.0.0' })
  matches(t, await to('present', { ...more, chart_version: '3' }, { env }), { failed: true, msg: /could not fetch it/ })
})
