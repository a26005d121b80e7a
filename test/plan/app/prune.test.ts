import t from 'tap'
import { plainEvent } from '../../../src/report/json-lines.js'
import { contains, matches } from '../../support/assertions.js'
import { api, newNamespace, uniqueName } from '../../support/cluster.js'
import { trueup } from '../../support/command.js'
import { refusal } from '../../support/servers/relay.js'
import { configMap, newApp } from './apps.js'

t.jobs = 4

const claim = (name, metadata) => ({
  apiVersion: 'v1',
  kind: 'PersistentVolumeClaim',
  metadata: { name, ...metadata },
  spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Mi' } } },
})
const isGoing = object => !object || Boolean(object.metadata.deletionTimestamp)

t.test('what was created and is no longer declared is listed, and pruned last', async t => {
  const app = await newApp(t)
  const { k8s, ns } = app
  const many = k8s(['a', 'b', 'c', 'd'].map(name => configMap(name)))
  await ns.create('configmaps', configMap('patched'))
  const first = [
    many,
    k8s('old'),
    k8s('read'),
    k8s(configMap('listed', { labels: { tier: 'x' } })),
    k8s(configMap('patched', { labels: { a: 'b' } })),
  ]
  matches(t, await app.run(first, { check: true }), { status: 0, writes: [] }, 'a check stores nothing')
  await app.run(first)
  t.strictSame(await app.recorded(), ['a', 'b', 'c', 'd', 'listed', 'old', 'read'])
  const { metadata } = await ns.get('configmaps', 'old')
  t.strictSame([metadata.labels, metadata.annotations], [undefined, undefined], 'objects bear no mark')
  const again = await app.run(first, { detailedExitcode: true })
  t.strictSame(
    [again.status, again.writes.filter(each => each.includes('trueup-app') || each.startsWith('POST'))],
    [0, []],
  )
  t.equal(
    again.requests.filter(each => /trueup(-|%2F)app/.test(each.url)).length,
    1,
    'a converged run costs one request',
  )

  await ns.create('configmaps', configMap('copy', { labels: metadata.labels }))
  const second = [
    many,
    { debug: { msg: `{{ query('k8s', kind='ConfigMap', namespace='${ns.name}', resource_name='read') | length }}` } },
    { k8s_info: { kind: 'ConfigMap', namespace: ns.name, label_selectors: ['tier=x'] } },
  ]
  matches(t, await app.run(second, { detailedExitcode: true }), { status: 10, writes: [] })
  const check = await app.prune(second, { check: true })
  t.strictSame([check.listed, check.writes], [{ old: 'would_prune' }, []])
  const pruned = await app.prune([...second, k8s('new')])
  t.strictSame([pruned.status, pruned.listed], [0, { old: 'pruned' }])
  const deletion = pruned.requests.findIndex(each => each.method === 'DELETE')
  t.equal(JSON.parse(pruned.requests[deletion].body).preconditions.uid, metadata.uid)
  t.ok(deletion > pruned.requests.findLastIndex(each => each.method === 'POST'), 'after the new object is there')
  t.strictSame(await app.configMaps(), ['a', 'b', 'c', 'copy', 'd', 'listed', 'new', 'patched', 'read'])
  t.strictSame(await app.recorded(), ['a', 'b', 'c', 'd', 'listed', 'new', 'read'])
})

t.test('the command lists leftovers after the recap and in JSON, and refuses bad flags', async t => {
  const app = await newApp(t)
  await app.run([app.k8s('a'), app.k8s('old')])
  const { stdout } = await trueup(['play', '--app', app.title, '--check', '--prune', app.write([app.k8s('a')])], {
    env: app.env,
  })
  contains(t, stdout.split(/PLAY RECAP[^]*LEFTOVERS/)[1], `would prune: ConfigMap ${app.ns.name}/old\n`)
  const { leftovers } = JSON.parse(JSON.stringify(plainEvent((await app.prune([app.k8s('a')])).events.at(-1))))
  matches(t, leftovers, { app: app.title, objects: [{ kind: 'ConfigMap', name: 'old', status: 'pruned' }] })
  matches(t, leftovers.objects[0].cluster, /^https?:\S+$/)
  matches(t, await app.run([], { flags: { app: 'shop' } }), { status: /^--app takes NAMESPACE\/NAME/ })
  matches(t, await app.run([], { flags: { prune: 'Secret' } }), { status: /^--prune cannot name Secret/ })
})

t.test('a saved plan includes the pruning, and limits it', async t => {
  const app = await newApp(t, { files: { 'web/all.yaml': JSON.stringify(configMap('web')) } })
  const { k8s, ns } = app
  await app.run([k8s('a'), k8s('old'), { release: { name: 'web', namespace: ns.name, src: 'web' } }])
  const [file, playbooks] = [`${app.folder}/plan.json`, [app.write([k8s('a')])]]
  const save = () => app.prune([], { playbooks, check: true, flags: { 'save-plan': file } })
  const apply = () => app.prune([], { playbooks, flags: { plan: file } })
  await save()
  await app.run([k8s('unplanned')])
  t.not((await apply()).status, 0)
  t.ok(await ns.get('configmaps', 'unplanned'))
  await save()
  t.strictSame([(await apply()).status, await app.configMaps(), await app.recorded()], [0, ['a'], ['a']])
})

t.test('an object is ours by its uid', async t => {
  const app = await newApp(t)
  const { k8s, ns } = app
  const frozen = (name, key) => k8s({ ...configMap(name), immutable: true, data: { key } }, {}, { recreate: true })
  await ns.create('configmaps', { ...configMap('theirs'), immutable: true })
  const generated = k8s(configMap(undefined, { generateName: 'run-' }))
  await app.run([k8s('a'), k8s('remade'), k8s('gone'), k8s('stuck'), frozen('ours', '1'), generated])
  await app.run([k8s('a'), frozen('ours', '2'), frozen('theirs', '2')])
  await Promise.all(['remade', 'gone'].map(name => ns.delete('configmaps', name)))
  await ns.create('configmaps', configMap('remade'))

  app.relay.intercept = ({ method, url }) => (method === 'DELETE' && url.includes('stuck') ? refusal(400) : undefined)
  const [name] = (await app.configMaps()).filter(each => each.startsWith('run-'))
  const run = await app.prune([k8s('a'), generated])
  t.strictSame([run.status, run.listed], [2, { stuck: 'failed', ours: 'pruned', [name]: 'kept' }])
  app.relay.intercept = undefined
  t.strictSame(
    Object.values((await app.prune([k8s('a')])).listed),
    ['pruned', 'pruned', 'pruned'],
    'a failed delete stays recorded',
  )
  t.strictSame([await app.configMaps(), await app.recorded()], [['a', 'remade', 'theirs'], ['a']])
})

t.test('--adopt takes in what tasks declare, and nothing that they only patch, read or check', async t => {
  const app = await newApp(t)
  const { k8s, ns } = app
  const names = ['a', 'b', 'c', 'd', 'one', 'patched', 'read', 'checked', 'oc']
  const [{ metadata }] = await Promise.all(names.map(name => ns.create('configmaps', configMap(name))))
  await ns.create(
    'configmaps',
    configMap('child', {
      ownerReferences: [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'a', uid: metadata.uid, controller: true }],
    }),
  )
  const tasks = [
    k8s(names.slice(0, 4).map(name => configMap(name))),
    k8s('one'),
    k8s('child'),
    k8s('patched', {}, { state: 'patched' }),
    k8s('checked', { check_mode: true }),
    k8s({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'default' } }),
    { k8s_info: { kind: 'ConfigMap', namespace: ns.name, name: 'read' } },
    { oc_configmap: { name: 'oc', namespace: ns.name, from_literal: { key: 'value' } } },
  ]
  t.strictSame([(await app.run(tasks)).status, await app.record()], [0, undefined])
  matches(t, await app.run(tasks, { flags: { adopt: true } }), { adopted: 6 })
  t.strictSame(await app.recorded(), ['a', 'b', 'c', 'd', 'oc', 'one'])
})

t.test('marks, other apps, controllers, claims and contents keep a leftover', async t => {
  const [app, other, busy] = await Promise.all([newApp(t), newApp(t), newNamespace()])
  const { k8s, ns } = app
  const [empty, shared, group] = [uniqueName(), uniqueName(), `${uniqueName()}.example.com`]
  const namespace = name => k8s({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } })
  const version = (name, served = true) => ({
    name,
    served,
    storage: name === 'v2',
    schema: { openAPIV3Schema: { type: 'object' } },
  })
  const crd = kind => ({
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${kind.toLowerCase()}s.${group}` },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind, plural: `${kind.toLowerCase()}s` },
      versions: [version('v1'), version('v2')],
    },
  })
  const custom = (kind, name, apiVersion = 'v1') =>
    k8s({ apiVersion: `${group}/${apiVersion}`, kind, metadata: { name } })
  const marks = {
    'trueup/keep': 'true',
    'helm.sh/resource-policy': 'keep',
    'kustomize.toolkit.fluxcd.io/prune': 'disabled',
    'argocd.argoproj.io/sync-options': 'Replace=true,Prune=false',
    'kapp.k14s.io/delete-strategy': 'orphan',
  }
  const marked = Object.entries(marks).map(([key, value], n) =>
    configMap(`marked-${n}`, { annotations: { [key]: value } }),
  )
  const made = await app.run([
    k8s(['Held', 'Empty', 'Gone'].map(crd)),
    namespace(empty),
    namespace(shared),
    k8s([
      configMap('last', { namespace: empty }),
      configMap('moved'),
      configMap('taken'),
      configMap('a'),
      claim('data'),
      ...marked,
    ]),
    custom('Held', 'same'),
    custom('Held', 'retired'),
    custom('Empty', 'only'),
    custom('Gone', 'lost'),
  ])
  t.equal(made.status, 0)
  const crds = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions'
  const { metadata } = await ns.get('configmaps', 'a')
  await Promise.all([
    api('POST', `/api/v1/namespaces/${shared}/configmaps`, configMap('theirs')),
    api('DELETE', `${crds}/gones.${group}`),
    api('PATCH', `${crds}/helds.${group}`, { spec: { versions: [version('v1', false), version('v2')] } }),
    ns.patch('configmaps', 'taken', {
      metadata: {
        ownerReferences: [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'a', uid: metadata.uid, controller: true }],
      },
    }),
    busy.create('configmaps', configMap('last')),
    other.run([k8s('moved')], { flags: { adopt: true } }),
  ])

  const tasks = [k8s('a'), custom('Held', 'same', 'v2')]
  const check = await app.prune(tasks, { check: true })
  const run = await app.prune(tasks)
  const expected = gone => ({
    [`helds.${group}`]: 'held',
    [`emptys.${group}`]: gone,
    [empty]: gone,
    [shared]: 'held',
    last: gone,
    moved: 'kept',
    taken: 'kept',
    data: 'held',
    ...Object.fromEntries(marked.map(each => [each.metadata.name, 'kept'])),
    retired: gone,
    only: gone,
  })
  t.strictSame([check.listed, run.listed], [expected('would_prune'), expected('pruned')], { why: run.why })
  matches(t, run.why, {
    [shared]: `it holds ConfigMap ${shared}/theirs`,
    moved: `the app ${other.title} has recorded it`,
  })
  t.ok(await busy.get('configmaps', 'last'), 'another namespace is out of reach')
  t.notOk(isGoing(await ns.get('persistentvolumeclaims', 'data')))
  matches(t, (await app.prune(tasks, { flags: { prune: 'pvc' } })).listed, { data: 'pruned' })
  t.ok(isGoing(await ns.get('persistentvolumeclaims', 'data')))
  await api('DELETE', `${crds}/helds.${group}`)
})

t.test('a release is recorded and pruned as a whole', async t => {
  const chart = (name, ...objects) => ({
    [`${name}/Chart.yaml`]: `{apiVersion: v2, name: ${name}, version: 1.0.0}`,
    [`${name}/templates/all.yaml`]: objects.map(each => JSON.stringify(each)).join('\n---\n'),
  })
  const files = {
    ...chart('web', configMap('web')),
    ...chart('db', claim('db')),
    ...chart('split', configMap('split')),
    ...chart('theirs', configMap('theirs')),
  }
  const app = await newApp(t, { files })
  const { k8s, ns } = app
  const release = name => ({ release: { name, namespace: ns.name, src: `${name}/templates` } })
  const helm = values => ({
    helm: { name: 'web', namespace: ns.name, chart_ref: `${app.folder}/web`, values, history_max: 1 },
  })
  await app.run([release('theirs')], { flags: { app: undefined } })
  t.equal(await app.record(), undefined, 'nothing is recorded without the flag')
  await app.run([k8s('a'), helm({ n: 1 }), release('db'), release('split'), release('theirs')])
  t.strictSame(await app.recorded(), ['a', 'db', 'split', 'web'])
  t.strictSame((await app.prune([k8s('a'), helm({ n: 2 }), release('db'), release('split')])).listed, {})
  await app.run([release('theirs')], { flags: { adopt: true } })

  const run = await app.prune([k8s('a'), k8s('split')])
  t.strictSame(run.listed, { web: 'pruned', theirs: 'pruned', db: 'held', split: 'kept' }, { why: run.why })
  t.strictSame(await app.configMaps(), ['a', 'split'])
  const secrets = (await ns.get('secrets')).items.map(each => each.metadata.labels.name)
  t.strictSame(
    [secrets, await app.recorded()],
    [
      ['db', 'split'],
      ['a', 'db', 'split'],
    ],
  )
})
