import fs from 'node:fs'
import t from 'tap'
import { including, lacks, matches } from '../../support/assertions.js'
import {
  api,
  call,
  converges,
  isUnchanged,
  kubeconfig,
  newNamespace,
  storedBy,
  uniqueName,
} from '../../support/cluster.js'
import { folderWith, onLocalhost, play } from '../../support/command.js'
import { chartFiles, configMap, helm, newHelmHome, watchedHelm } from '../../support/helm.js'

const env = newHelmHome()
const PAINT = configMap('paint', 'colour: {{ .Values.colour | default "white" | quote }}')
const SECRET = 'apiVersion: v1\nkind: Secret\nmetadata: {name: key}\nstringData: {key: {{ .Values.key | quote }}}\n'

async function releaseOf(files, more = {}) {
  const [space, cwd] = [await newNamespace(), folderWith(files)]
  const args = { name: 'paint', namespace: space.name, chart_ref: './chart', ...more }
  const run = (changes, options) => call('helm', { ...args, ...changes }, { cwd, env, ...options })
  const edit = (file, text) => fs.writeFileSync(`${cwd}/${file}`, text)
  return { space, args, options: { cwd, env }, run, edit }
}

t.test('install, edit and uninstall', async t => {
  const { binary_path, argv } = watchedHelm()
  const { space, args, options, run, edit } = await releaseOf(
    {
      ...chartFiles({ 'paint.yaml': PAINT, 'key.yaml': SECRET, 'NOTES.txt': 'Wet' }),
      'site.yml': '\ufeffcolour: red\r\nsizes: [1, 2]\r\n',
      'chart/values.yaml': 'brush: wide',
    },
    {
      binary_path,
      values_files: ['site.yml'],
      values: { colour: 'green\u0085' },
      set_values: [{ value: 'key=hunter22,sizes[1]=3' }],
    },
  )
  const installed = await converges(t, 'kubernetes.core.helm', args, options)
  const values = { colour: 'green\u0085', key: 'hunter22', sizes: [1, 3] }
  const [listed] = JSON.parse((await helm(['list', '-n', space.name, '-o', 'json'], { env: { TZ: 'UTC' } })).stdout)
  t.strictSame({ ...installed.status, updated: '' }, { ...listed, updated: '', values, release_values: values })
  t.equal(installed.status.updated.slice(0, 35), listed.updated.slice(0, 35))

  const { status } = await call('helm_info', { name: 'paint', namespace: space.name, get_all_values: true }, options)
  matches(t, status, {
    values: { brush: 'wide', ...values },
    notes: 'NOTES:\nWet\n',
    manifest: [{ kind: 'Secret' }, { kind: 'ConfigMap' }],
  })

  const rotated = await run({ set_values: [{ value: 'key=swordfish,sizes[1]=3' }] }, { check: true })
  matches(t, rotated.diff.prepared, /values that differ: key\n[^]*\+ {3}key: .\(hidden: new\)/)
  lacks(
    t,
    installed.diff.prepared + rotated.diff.prepared + argv(),
    new RegExp(['hunter22', 'swordfish'].flatMap(text => [text, btoa(text)]).join('|')),
  )

  edit('chart/templates/paint.yaml', `# Only a comment\n${PAINT}`)
  matches(t, await run(), { changed: false }, 'an edit that renders the same is no change')
  edit('chart/templates/paint.yaml', `${PAINT}  finish: gloss\n`)
  matches(t, await run(), {
    changed: true,
    status: { revision: '2' },
    diff: { prepared: including('+   finish: gloss') },
  })
  t.equal((await space.get('configmaps', 'paint')).data.finish, 'gloss')

  await converges(t, 'helm', { ...args, state: 'absent', purge: false }, options)
  t.equal(await space.get('configmaps', 'paint'), undefined)
  const info = release_state => call('helm_info', { name: 'paint', namespace: space.name, release_state }, options)
  t.strictSame(await info([]), { changed: false })
  matches(t, await info(['uninstalled']), { status: { revision: '2' } })
  matches(t, await run({ replace: true }), { changed: true, status: { status: 'deployed', revision: '3' } })
})

t.test('what a chart generates afresh each time is no change', async t => {
  const drawn = [
    'token: {{ randAlphaNum 20 | quote }}',
    'time: {{ now | unixEpoch | quote }}',
    'revision: "{{ .Release.Revision }} {{ .Release.IsInstall }}"',
  ].join('\n  ')
  const hook = configMap('hook-{{ randAlpha 8 | lower }}\n  annotations: {helm.sh/hook: post-install}', 'a: b')
  const file = line => configMap('sub', `file: |\n    {{ randAlpha 20 }}\n    ${line}`)
  const { args, options, run, edit } = await releaseOf({
    ...chartFiles({ 'drawn.yaml': configMap('drawn', drawn), 'hook.yaml': hook }),
    ...chartFiles({ 'sub.yaml': file('one') }, { folder: 'chart/charts/sub', name: 'sub' }),
  })
  await run()
  matches(t, await call('helm', args, options), { changed: false, status: { revision: '1' } })
  lacks(t, (await run({ values: { a: 1 } }, { check: true })).diff.prepared, 'hook-', "a hook's name is no difference")
  edit('chart/charts/sub/templates/sub.yaml', file('two'))
  matches(t, await run({}, { check: true }), { changed: true }, "a subchart's line beside a random one is")
  edit('chart/charts/sub/templates/sub.yaml', file('one'))
  edit('chart/templates/drawn.yaml', configMap('drawn', drawn.replace('20', '30')))
  matches(t, await run({}, { check: true }), { changed: true }, 'and so is a new way to draw')
})

t.test('reused values, and fields that someone else has edited', async t => {
  const { space, args, options, run } = await releaseOf(chartFiles({ 'paint.yaml': PAINT }))
  await run({ values: { colour: 'red', coats: 2 } })
  const reusing = { reuse_values: true }
  matches(t, await run({ ...reusing, values: { coats: 2 } }), { changed: false })
  await space.patch('configmaps', 'paint', { data: { colour: 'black' } })
  matches(t, await run({ ...reusing, values: { coats: 3 } }), {
    changed: true,
    status: { values: { colour: 'red', coats: 3 } },
  })
  t.equal((await space.get('configmaps', 'paint')).data.colour, 'red')
  matches(t, await run({ force: true }), { changed: true, status: { revision: '3' } })
  await isUnchanged(t, 'helm', args, options)
})

t.test('a revision that failed is retried', async t => {
  const { space, run } = await releaseOf(chartFiles({ 'paint.yaml': PAINT }))
  await run()
  await space.patch('configmaps', 'paint', { immutable: true })
  const values = { colour: 'blue' }
  matches(t, await run({ values }, { check: true }), { changed: true, forecast: 'unknown', warnings: [/immutable/] })
  matches(t, await run({ values }), { failed: true, changed: true, stderr: /immutable/, status: { status: 'failed' } })
  await space.delete('configmaps', 'paint')
  matches(t, await run({ values }), { changed: true, status: { status: 'deployed' } })
})

t.test('a link to nothing fails the task, also where helm gets a copy of the chart', async t => {
  const { space, options, run } = await releaseOf(chartFiles({ 'paint.yaml': PAINT }), {
    set_values: [{ value: 'n=1' }],
  })
  await run()
  fs.rmSync(`${options.cwd}/chart/templates/paint.yaml`)
  fs.symlinkSync('nowhere', `${options.cwd}/chart/templates/paint.yaml`)
  matches(t, await run(), { failed: true, msg: /paint\.yaml/ })
  t.ok(await space.get('configmaps', 'paint'))
})

t.test('a post-renderer may be any program', async t => {
  const files = { ...chartFiles({ 'paint.yaml': PAINT }), 'my tint': '#!/bin/sh\nsed s/white/cream/' }
  const { space, run } = await releaseOf(files, { post_renderer: './my tint' })
  matches(t, [await run(), await run()], [{ changed: true }, { changed: false }])
  t.equal((await space.get('configmaps', 'paint')).data.colour, 'cream')
})

t.test('check mode refuses what the run would', async t => {
  const { run } = await releaseOf(chartFiles({ 'paint.yaml': configMap('{{ .Values.name }}', 'a: b') }))
  const refusal = async changes => (await storedBy(() => run(changes, { check: true }))).result.msg
  matches(t, await refusal({ values: { name: 'Not_Valid' } }), /Not_Valid/)
  matches(t, await refusal({ values: { name: 'fine' }, namespace: uniqueName() }), /namespaces .* not found/)
  matches(t, await refusal({ name: '--help' }), /cannot name a release/)
  matches(t, await refusal({ chart_ref: null }), /missing: chart_ref/)
  matches(t, await refusal({ binary_path: '/no/helm' }), /Install helm/)
})

t.test("check mode's warning does not quote what the server would refuse", async t => {
  const container = '{name: c, image: c, env: [{name: PASSWORD, value: {{ .Values.password }} }]}'
  const job = `apiVersion: batch/v1\nkind: Job\nmetadata: {name: once}
spec: {suspend: true, template: {spec: {restartPolicy: Never, containers: [${container}]}}}`
  const { run } = await releaseOf(chartFiles({ 'job.yaml': job }))
  await run({ values: { password: 'hunter21' } })
  const warnings = (await run({ values: { password: 'hunter22' } }, { check: true })).warnings.join()
  matches(t, warnings, /Helm may fail.* immutable/)
  lacks(t, warnings, /hunter/)
})

t.test('a first install is forecast for the tasks after it', async t => {
  const name = uniqueName()
  const tin = tinName => `{apiVersion: ${name}.example/v1, kind: Tin, metadata: {name: ${tinName}, namespace: ${name}}}`
  const crd = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: tins.${name}.example}
spec:
  group: ${name}.example
  scope: Namespaced
  names: {kind: Tin, plural: tins}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]`
  const files = { ...chartFiles({ 'paint.yaml': PAINT, 'tin.yaml': tin('first') }), 'chart/crds/tin.yaml': crd }
  const tasks = onLocalhost(`
- helm: {name: paint, namespace: ${name}, chart_ref: chart, create_namespace: true}
- helm: {name: paint, namespace: ${name}, chart_ref: chart, create_namespace: true}
- k8s: {definition: ${tin('second')}}
- {helm_info: {name: paint, namespace: ${name}}, register: info}
- {k8s_info: {kind: ConfigMap, name: paint, namespace: ${name}}, register: found}
- assert: {that: [info.status.chart == 'paint-1.0.0', "found.resources[0].data.colour == 'white'"]}`)
  const run = args => play(tasks, { files, args, env: { ...env, KUBECONFIG: kubeconfig } })
  const recap = { localhost: { ok: 6, changed: 2 } }
  matches(t, await run(['--check']), { recap })
  t.equal(await api('GET', `/api/v1/namespaces/${name}`), undefined)
  matches(t, await run([]), { recap })
})
