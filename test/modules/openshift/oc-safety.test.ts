import fs from 'node:fs'
import t from 'tap'
import { lacks, matches } from '../../support/assertions.js'
import { call, converges, isUnchanged, newNamespace, relay, storedBy } from '../../support/cluster.js'
import { folderWith } from '../../support/command.js'
import { configMap, deployment, podTemplate, secret, service } from '../../support/objects.js'

const ns = await newNamespace()
const namespace = ns.name
const objArgs = (data, more) => ({
  namespace,
  kind: data.kind,
  name: data.metadata.name,
  content: { path: '/x', data },
  ...more,
})
const namesIn = list => list.map(({ name }) => name)

t.test('bad input fails clearly and writes nothing', async t => {
  await ns.create('configmaps', configMap('there'))
  const cwd = folderWith({ 'good.yml': JSON.stringify(configMap('good')), empty: '' })
  const route = { name: 'r', service_name: 's', tls_termination: 'edge' }
  const edit = { kind: 'cm', name: 'there' }
  const role = { user: 'ann', resource_kind: 'role', resource_name: 'view' }
  for (const [name, args, msg] of [
    ['oc_obj', { kind: 'confgmap', name: 'a', state: 'list' }, /does not serve it.*ConfigMap/],
    ['oc_obj', { kind: 'cm,nonesuch', name: 'there', state: 'absent' }, /nonesuch: the cluster does not serve it/],
    ['oc_obj', { kind: 'cm', name: 'good', files: ['good.yml', 'gone.yml'] }, /Could not find or access 'gone.yml'/],
    ['oc_obj', { kind: 'cm', name: 'a', files: ['empty'] }, /no object to apply/],
    ['oc_obj', { kind: 'cm', name: 'a', files: ['good.yml'], content: {} }, /mutually exclusive/],
    ['oc_obj', { kind: 'cm', files: ['good.yml'] }, /specify a name/],
    ['oc_obj', { kind: 'cm', state: 'absent', selector: ' ' }, /say what to delete/],
    ['oc_obj', { ...edit, content: { data: { data: { a: 'b' } } } }, /needs kind and metadata.name/],
    ['oc_obj', objArgs({ ...configMap('a'), metadata: { name: 'a', namespace: 'other' } }), /Make them agree/],
    ['oc_secret', { name: 's', files: [{ name: 'k', path: 'gone' }] }, /Could not find or access 'gone'/],
    ['oc_secret', { name: 's', files: [], contents: [] }, /mutually exclusive/],
    ['oc_secret', { name: 's', contents: ['a/k', 'b/k'].map(path => ({ path, data: 'v' })) }, /'k' is given twice/],
    ['oc_configmap', { name: 'c', from_file: { k: 'empty' }, from_literal: { k: 'v' } }, /'k' is in both/],
    ['oc_route', { ...route, cert_content: 'CERT' }, /Give key_path or key_content/],
    ['oc_route', { ...route, cert_content: 'CERT', key_path: 'empty' }, /empty is empty/],
    ['oc_route', { ...route, cert_content: 'CERT', cert_path: 'empty' }, /mutually exclusive/],
    ['oc_route', { ...route, tls_termination: 'egde' }, /edge, passthrough or reencrypt/],
    ['oc_route', { name: 'r' }, /needs service_name/],
    ['oc_edit', { ...edit, name: 'gone', content: { 'data.a': 'b' } }, /"gone" not found/],
    ['oc_edit', { ...edit, content: { 'data.a': 'b', 'data.colour[0]': 'b' } }, /data.colour has no item \[0\]/],
    ['oc_env', { ...edit, env_vars: { A: 'b' } }, /has no containers/],
    ['oc_label', { labels: [{ key: 'a', value: 'b' }], selector: '' }, /'name' or 'selector' is required/],
    ['oc_label', { kind: 'cm', labels: [{ key: 'a' }], selector: ' ' }, /'name' or 'selector' is required/],
    ['oc_label', edit, /'labels' is required/],
    ['oc_scale', { name: 'gone', replicas: 1 }, /"gone" not found/],
    ['oc_serviceaccount_secret', { service_account: 'gone', secret: 's' }, /"gone" not found/],
    ['oc_adm_policy_user', { ...role, role_namespace: 'other' }, /must be the same as namespace/],
    ['oc_adm_policy_user', { ...role, user: '' }, /may be empty/],
  ]) {
    const { result, writes } = await storedBy(() => call(name, { namespace, ...args }, { cwd }))
    matches(t, result, { failed: true, changed: false, msg }, `${name}: ${msg}`)
    t.strictSame(writes, [])
  }
})

t.test('force recreates only what cannot be updated, and only if the new one is valid', async t => {
  const uid = async () => (await ns.get('deployments', 'app')).metadata.uid
  await call('oc_obj', objArgs(deployment('app')))
  const first = await uid()
  await converges(t, 'oc_obj', objArgs(deployment('app', { image: 'app:2' }), { force: true }))
  const moved = container =>
    deployment('app', {}, { selector: { matchLabels: { app: 'b' } }, template: podTemplate('b', container) })
  matches(t, await call('oc_obj', objArgs(moved())), { failed: true, msg: /immutable/, results: { returncode: 1 } })
  matches(t, await call('oc_obj', objArgs(moved({ name: 'Not Valid' }), { force: true })), { failed: true })
  t.equal(await uid(), first)
  await converges(t, 'oc_obj', objArgs(moved(), { force: true }))
  t.not(await uid(), first)

  const typed = (type, force) => ({ namespace, name: 'typed', contents: [{ path: 'k', data: 'v' }], type, force })
  await call('oc_secret', typed())
  matches(t, await call('oc_secret', typed('example.com/other')), { failed: true, msg: /immutable/ })
  matches(t, await call('oc_secret', typed('kubernetes.io/tls', true)), { failed: true, msg: /tls.crt/ })
  t.equal((await ns.get('secrets', 'typed')).type, 'Opaque')
  await converges(t, 'oc_secret', typed('example.com/other', true))
})

t.test('delete_after deletes only once a real run has succeeded', async t => {
  for (const [name, args] of [
    ['oc_obj', { kind: 'cm', files: ['file'] }],
    ['oc_secret', { files: [{ name: 'k', path: 'file' }] }],
  ]) {
    const cwd = folderWith({ file: JSON.stringify(configMap('after')) })
    const left = async (more, check) => {
      await call(name, { namespace, name: 'after', delete_after: true, ...args, ...more }, { cwd, check })
      return fs.existsSync(`${cwd}/file`)
    }
    t.strictSame(
      [await left({}, true), await left({ namespace: 'no-such-place' }), await left({})],
      [true, true, false],
    )
  }
})

t.test("a binding's other subjects stay", async t => {
  const grant = (user, more) => ({ namespace, user, resource_kind: 'role', resource_name: 'edit', ...more })
  const subjects = async name => namesIn((await ns.get('rolebindings', name)).subjects)
  for (const user of ['ann', 'bob']) await converges(t, 'oc_adm_policy_user', grant(user, { rolebinding_name: 'edit' }))
  matches(t, await call('oc_adm_policy_user', grant('bob')), { changed: false, present: 'present' })
  await converges(t, 'oc_adm_policy_user', grant('cy'))
  await converges(t, 'oc_adm_policy_user', grant('ann', { role_namespace: namespace }))
  await converges(t, 'oc_adm_policy_user', grant('ann', { state: 'absent' }))
  t.strictSame(await Promise.all(['edit', 'edit-0', 'edit-1'].map(subjects)), [['bob'], ['cy'], ['ann']])
  matches(t, await call('oc_adm_policy_user', grant('ann', { resource_name: 'view', rolebinding_name: 'edit' })), {
    failed: true,
    msg: /binds the ClusterRole edit/,
  })

  relay.intercept = async ({ method }) => {
    if (method !== 'DELETE') return
    await ns.patch('rolebindings', 'edit-0', [
      { op: 'add', path: '/subjects/-', value: { kind: 'User', name: 'late' } },
    ])
  }
  await call('oc_adm_policy_user', grant('cy', { state: 'absent' }))
  t.strictSame(await subjects('edit-0'), ['late'], 'even one that comes just as the binding is to go')
})

t.test("what OpenShift's controllers set stays", async t => {
  const account = { namespace, name: 'builder', image_pull_secrets: ['mine'] }
  await call('oc_serviceaccount', account)
  await ns.patch('serviceaccounts', 'builder', {
    imagePullSecrets: [{ name: 'builder-dockercfg-x' }, { name: 'mine' }],
  })
  await isUnchanged(t, 'oc_serviceaccount', account)
  await call(
    'oc_obj',
    objArgs({
      apiVersion: 'v1',
      kind: 'ServiceAccount',
      metadata: { name: 'builder' },
      imagePullSecrets: [{ name: 'more' }],
    }),
  )
  t.strictSame(namesIn((await ns.get('serviceaccounts', 'builder')).imagePullSecrets), [
    'builder-dockercfg-x',
    'mine',
    'more',
  ])

  const route = { namespace, name: 'web', service_name: 'web', tls_termination: 'edge' }
  await call('oc_route', route)
  const theirs = { host: 'web.apps.example.com', tls: { certificate: 'ISSUED', key: 'ISSUED' } }
  await ns.patch('routes', 'web', { spec: theirs })
  await isUnchanged(t, 'oc_route', route)
  await converges(t, 'oc_route', { ...route, weight: 0 })
  matches(t, (await ns.get('routes', 'web')).spec, { ...theirs, to: { weight: 0 } })

  const exposed = targetPort => ({
    namespace,
    name: 'web',
    service_type: 'NodePort',
    ports: [{ name: `p${targetPort}`, port: 80, targetPort }],
  })
  const { clusterip, results } = (await call('oc_service', exposed(1))).results
  await converges(t, 'oc_service', exposed(2))
  matches(t, (await ns.get('services', 'web')).spec, {
    clusterIP: clusterip,
    ports: [{ nodePort: results[0].spec.ports[0].nodePort }],
  })

  const triggers = [
    { type: 'ImageChange', imageChangeParams: { containerNames: ['app'], from: { name: 'app:latest' } } },
  ]
  const config = replicas =>
    objArgs(
      {
        apiVersion: 'v1',
        kind: 'DeploymentConfig',
        metadata: { name: 'web' },
        spec: { replicas, triggers, template: podTemplate('web', { image: ' ' }) },
      },
      { kind: 'dc' },
    )
  await call('oc_obj', config(1))
  await ns.patch('deploymentconfigs', 'web', { spec: { template: podTemplate('web', { image: 'app@sha256:1' }) } })
  await isUnchanged(t, 'oc_obj', config(1))
  await converges(t, 'oc_obj', config(2))
  await converges(t, 'oc_env', { namespace, kind: 'dc', name: 'web', env_vars: { A: 'b' } })
  t.equal((await ns.get('deploymentconfigs', 'web')).spec.template.spec.containers[0].image, 'app@sha256:1')
})

t.test('a Secret keeps its keys when the task gives none', async t => {
  await ns.create('secrets', secret('theirs', { k: 'v' }))
  await isUnchanged(t, 'oc_secret', { namespace, name: 'theirs' })
})

t.test('a null is an empty value', async t => {
  await converges(t, 'oc_secret', { namespace, name: 'blank', contents: [{ path: 'user', data: null }] })
  t.strictSame((await ns.get('secrets', 'blank')).data, { user: '' })
})

t.test('selectors pick what is listed and deleted', async t => {
  const labelled = object => ({ ...object, metadata: { ...object.metadata, labels: { doomed: 'yes' } } })
  await Promise.all(['a', 'b'].map(name => ns.create('configmaps', labelled(configMap(name)))))
  await ns.create('services', labelled(service('c')))
  const selection = { namespace, kind: 'ConfigMaps,all', selector: 'doomed=yes' }
  const listed = async () => {
    const [{ kind, items }] = (await call('oc_obj', { ...selection, state: 'list' })).results.results
    return [kind, ...items.map(item => item.metadata.name)]
  }
  t.strictSame(await listed(), ['List', 'a', 'b', 'c'])
  await converges(t, 'oc_obj', { ...selection, state: 'absent', field_selector: 'metadata.name!=b' })
  t.strictSame(await listed(), ['List', 'b'])
})

t.test('secrets stay out of diffs, messages and cmd', async t => {
  for (const [name, argsWith] of [
    ['oc_secret', word => ({ contents: [{ path: 'k', data: word }] })],
    ['oc_edit', word => ({ kind: 'secret', content: { 'stringData.k': word } })],
    ['oc_obj', word => objArgs(secret('hush', { k: word }))],
    ['oc_route', word => ({ service_name: 's', tls_termination: 'edge', cert_content: 'CERT', key_content: word })],
  ]) {
    for (const word of [`${name}-first`, `${name}-second`]) {
      const { changed, diff, msg, results } = await call(name, { namespace, name: 'hush', ...argsWith(word) })
      t.ok(changed && diff)
      lacks(t, JSON.stringify([diff, msg, results.cmd]), /-first|-second|b2Nf/)
    }
  }
})

t.test('a blank argument strips nothing', async t => {
  const name = `${namespace}-blank`
  const web = { ports: [{ port: 80 }], selector: { app: 'web' }, external_ips: ['192.0.2.1'] }
  const role = { rules: [{ resources: ['pods'], verbs: ['get'] }] }
  for (const [module, full, blanks, fails] of [
    [
      'oc_configmap',
      { namespace, from_literal: { a: 'b' } },
      [{ from_literal: {} }, { from_literal: null, from_file: {} }],
    ],
    ['oc_secret', { namespace, contents: [{ path: 'a', data: 'b' }] }, [{ contents: [] }]],
    ['oc_project', { node_selector: ['zone=east'] }, [{ node_selector: [] }]],
    ['oc_label', { namespace, kind: 'cm', labels: [{ key: 'a', value: 'b' }] }, [{ labels: [] }], true],
    ['oc_clusterrole', role, [{ rules: [] }], true],
    [
      'oc_service',
      { namespace, ...web },
      [{ selector: {} }, { selector: null }, { external_ips: [] }, { ports: [] }],
      true,
    ],
    ['oc_route', { namespace, service_name: 'web', tls_termination: 'edge' }, [{ tls_termination: '' }], true],
  ]) {
    matches(t, await call(module, { name, ...full }), { changed: true, failed: undefined })
    for (const blank of blanks) {
      const { result, writes } = await storedBy(() => call(module, { name, ...full, ...blank }))
      t.strictSame([result.changed, result.failed, writes], [false, fails, []], JSON.stringify([module, blank]))
      if (fails) matches(t, result.msg, /is (blank|empty)/)
    }
  }
  await converges(t, 'oc_service', { namespace, name: 'unselected', ports: web.ports, selector: {}, external_ips: [] })
})
