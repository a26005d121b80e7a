import fs from 'node:fs'
import t from 'tap'
import { contains, matches } from '../../support/assertions.js'
import { api, call, converges, isUnchanged, newNamespace, storedBy, uniqueName } from '../../support/cluster.js'
import { folderWith } from '../../support/command.js'
import { chartFiles, configMap, helm, newHelmHome } from '../../support/helm.js'

const env = newHelmHome()

const secret = (name, data) => `apiVersion: v1\nkind: Secret\nmetadata: {name: ${name}}\nstringData: ${data}\n`
const subchart = (name, templates) => chartFiles(templates, { folder: `chart/charts/${name}`, name })

/** Each of these renders otherwise, or not at all, once it is installed. */
const UNSTABLE = {
  'once.yaml': `{{ if not (lookup "v1" "Secret" .Release.Namespace "once") }}\n${secret('once', '{key: {{ randAlpha 20 }} }')}{{ end }}`,
  'coin.yaml': configMap('coin', 'toss: "{{ randInt 0 2 }} {{ now | date "2006-01-02" }} {{ .Values.colour }}"'),
  'guard.yaml': '{{ if and .Release.IsUpgrade (not .Values.password) }}{{ fail "Give the password" }}{{ end }}',
}

const crdOf = group => `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: tins.${group}}
spec:
  group: ${group}
  scope: Namespaced
  names: {kind: Tin, plural: tins}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]`

const MODULES = { helm: src => ({ chart_ref: src }), release: src => ({ src, engine: 'helm' }) }

for (const [module, argsFor] of Object.entries(MODULES)) {
  async function releaseOf(files, src = './chart') {
    const [space, cwd] = [await newNamespace(), folderWith(files)]
    const args = { name: 'paint', namespace: space.name, values: { colour: 'red' }, ...argsFor(src) }
    return {
      space,
      args,
      options: { cwd, env },
      run: (changes, check) => call(module, { ...args, ...changes }, { cwd, env, check }),
      edit: (file, text) => fs.writeFileSync(`${cwd}/${file}`, text),
      byHelm: (...words) => helm([...words, '-n', space.name], { cwd }),
    }
  }

  t.test(`${module}: the same chart and values touch nothing`, async t => {
    const { space, args, options, run, edit, byHelm } = await releaseOf({
      ...chartFiles({ 'guard.yaml': UNSTABLE['guard.yaml'] }),
      ...subchart('db', UNSTABLE),
    })
    await converges(t, module, args, options)
    const before = await space.get('secrets', 'once')
    edit('chart/README.md', 'Stir well')
    await byHelm('package', 'chart')
    const { result, writes } = await storedBy(() => run(argsFor('./paint-1.0.0.tgz')))
    t.strictSame([result.changed, writes], [false, []], 'nor does its archive, with a new README')
    t.strictSame(await space.get('secrets', 'once'), before)
    matches(t, await run({ values: { colour: 'blue' } }), { failed: true, msg: /Give the password/ })
  })

  t.test(`${module}: a release that helm installed`, async t => {
    const { args, options, run, edit, byHelm } = await releaseOf({
      ...chartFiles(UNSTABLE),
      ...subchart('db', { 'size.yaml': configMap('size', 'is: small') }),
    })
    await byHelm('install', 'paint', './chart', '--set=colour=red')
    await isUnchanged(t, module, args, options)
    edit('chart/templates/guard.yaml', '')
    await byHelm('upgrade', 'paint', './chart', '--set=colour=red')
    await isUnchanged(t, module, args, options)
    edit('chart/charts/db/templates/size.yaml', configMap('size', 'is: large'))
    matches(t, await run({}, true), { changed: true }, 'an edit to a subchart, which helm does not record, is seen')
  })

  t.test(`${module}: an upgrade by helm in between is seen`, async t => {
    const size = is => configMap('size', `is: ${is}`)
    const { space, args, options, run, edit, byHelm } = await releaseOf({
      ...chartFiles({}),
      ...subchart('db', { 'size.yaml': size('small') }),
    })
    await run()
    edit('chart/charts/db/templates/size.yaml', size('large'))
    await byHelm('upgrade', 'paint', './chart', '--set=colour=red')
    edit('chart/charts/db/templates/size.yaml', size('small'))
    await converges(t, module, args, options)
    t.strictSame((await space.get('configmaps', 'size')).data, { is: 'small' })
  })

  t.test(`${module}: a new API for which the chart renders more`, async t => {
    const group = `${uniqueName()}.example`
    const { space, args, options, run } = await releaseOf(
      chartFiles({
        'drawn.yaml': configMap('drawn', 'a: {{ randAlpha 20 }}'),
        'more.yaml': `{{ if .Capabilities.APIVersions.Has "${group}/v1/Tin" }}\n${configMap('more', 'a: b')}{{ end }}`,
      }),
    )
    await run()
    await isUnchanged(t, module, args, options)
    await call('k8s', { definition: crdOf(group) })
    await converges(t, module, args, options)
    t.ok(await space.get('configmaps', 'more'))
  })

  t.test(`${module}: a subchart named crds, in a packed chart with a .helmignore`, async t => {
    const group = `${uniqueName()}.example`
    const { space, args, options, run, byHelm } = await releaseOf(
      {
        ...chartFiles({}),
        ...chartFiles(
          { 'tin.yaml': crdOf(group), 'a.yaml': configMap('a', 'sql: {{ .Files.Get "scripts/a.sql" }}') },
          { folder: 'crds', name: 'crds' },
        ),
        'crds/scripts/a.sql': 'select',
        'chart/.helmignore': 'scripts/\n',
      },
      './paint-1.0.0.tgz',
    )
    await byHelm('package', 'crds', '--destination=chart/charts')
    await byHelm('package', 'chart')
    // An integer makes the helm module unpack the chart too.
    await converges(t, module, module === 'helm' ? { ...args, set_values: [{ value: 'n=1' }] } : args, options)
    t.strictSame((await space.get('configmaps', 'a')).data, { sql: 'select' })
    contains(t, (await byHelm('get', 'manifest', 'paint')).stdout, `tins.${group}`, 'its templates are in the release')
    await run({ state: 'absent', wait: true })
    t.equal(await api('GET', `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/tins.${group}`), undefined)
  })
}
