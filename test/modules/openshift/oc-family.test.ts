import t from 'tap'
import { matches } from '../../support/assertions.js'
import { api, call, converges, newNamespace, uniqueName } from '../../support/cluster.js'
import { folderWith } from '../../support/command.js'
import { configMap, podTemplate } from '../../support/objects.js'

const ns = await newNamespace()
const [namespace, unique] = [ns.name, uniqueName()]
const binary = Buffer.of(0xff, 0x00, 0x0d, 0x0a)
const cwd = folderWith({ 'app.conf': 'a\r\nb', 'app.bin': binary, 'tls.crt': 'CERT\n', 'tls.key': 'PRIVATE-KEY\n' })
const base64 = value => Buffer.from(value).toString('base64')
const RBAC = '/apis/rbac.authorization.k8s.io/v1'

const spec = { replicas: 0, template: podTemplate('web', { env: [{ name: 'KEPT', value: '1' }] }) }
await ns.create('deploymentconfigs', {
  apiVersion: 'apps.openshift.io/v1',
  kind: 'DeploymentConfig',
  metadata: { name: 'web' },
  spec,
})
await ns.create('replicationcontrollers', { metadata: { name: 'web' }, spec })
await ns.create('serviceaccounts', { metadata: { name: 'linked' }, secrets: [{ name: 'kept' }] })

const get = object => ({ returncode: 0, results: [object] })
const done = { returncode: 0, results: {} }
const named = name => ({ metadata: { name } })
const KEPT = { name: 'KEPT', value: '1' }

/**
 * Each step is checked, run and run again. It gives more arguments, then what the payload and the stored object have
 * after the run. `same` is the payload of the last step's rerun, `listed` that of state: list, and `missing` that of
 * state: list after state: absent.
 */
const CASES = {
  oc_obj: {
    args: { namespace, kind: 'CM', name: 'obj' },
    read: () => ns.get('configmaps', 'obj'),
    steps: [
      [
        { content: { path: '/x', data: configMap('obj', { a: '1', b: '2' }) } },
        get(named('obj')),
        { data: { b: '2' } },
      ],
      [
        { content: { path: '/x', data: configMap('obj', { a: '3' }) } },
        get({ data: { a: '3' } }),
        { data: { b: undefined } },
      ],
    ],
    same: { kind: 'ConfigMap', data: { a: '3' } },
    listed: get(named('obj')),
    missing: { returncode: 0, results: [{}], stderr: 'Error from server (NotFound): configmaps "obj" not found\n' },
  },
  oc_configmap: {
    args: { namespace, name: 'settings' },
    read: () => ns.get('configmaps', 'settings'),
    steps: [
      [
        { from_file: { conf: 'app.conf', bin: 'app.bin' }, from_literal: { n: 1 } },
        get(named('settings')),
        { data: { conf: 'a\r\nb', n: '1' }, binaryData: { bin: base64(binary) } },
      ],
      [{ from_literal: { n: 2 } }, get({ data: { n: '2' } }), { data: { conf: undefined }, binaryData: undefined }],
    ],
    same: get(named('settings')),
    listed: get(named('settings')),
    missing: { returncode: 0, results: [{}] },
  },
  oc_secret: {
    args: { namespace, name: 'login', decode: true },
    read: () => ns.get('secrets', 'login'),
    steps: [
      [{ files: [{ name: 'store', path: 'app.bin' }] }, done, { type: 'Opaque', data: { store: base64(binary) } }],
      [
        { contents: [{ path: '/tmp/password', data: "it's" }], annotations: { a: 'b' } },
        done,
        { metadata: { annotations: { a: 'b' } }, data: { password: base64("it's"), store: undefined } },
      ],
    ],
    same: { kind: 'Secret', data: { password: base64("it's") } },
    listed: { ...get(named('login')), exists: true, decoded: { password: "it's" } },
    missing: { returncode: 0, results: [{}], exists: false, decoded: {} },
  },
  oc_service: {
    args: { namespace, name: 'web' },
    read: () => ns.get('services', 'web'),
    steps: [
      [
        { ports: [{ port: '80', targetPort: 'http' }], selector: { a: 'b' }, service_type: 'NodePort' },
        get(named('web')),
        { spec: { type: 'NodePort', ports: [{ port: 80, targetPort: 'http' }] } },
      ],
      [
        { ports: [{ port: 81 }], selector: { c: 'd' }, labels: { app: 'web' }, session_affinity: 'ClientIP' },
        get({ metadata: { labels: { app: 'web' } } }),
        { spec: { type: 'ClusterIP', selector: { a: undefined, c: 'd' }, sessionAffinity: 'ClientIP' } },
      ],
    ],
    same: get(named('web')),
    listed: get(named('web')),
    missing: { returncode: 0, results: [{}], clusterip: '' },
  },
  oc_route: {
    args: { namespace, name: 'web', service_name: 'web' },
    read: () => ns.get('routes', 'web'),
    steps: [
      [
        { tls_termination: 'Edge', cert_path: 'tls.crt', key_path: 'tls.key', port: 8080 },
        get(named('web')),
        {
          spec: {
            to: { kind: 'Service', name: 'web', weight: 100 },
            port: { targetPort: 8080 },
            wildcardPolicy: 'None',
            tls: { termination: 'edge', certificate: 'CERT\n', key: 'PRIVATE-KEY\n' },
          },
        },
      ],
      [
        { tls_termination: 'passthrough', host: 'shop.example.com' },
        get({ spec: { host: 'shop.example.com' } }),
        { spec: { port: undefined, tls: { termination: 'passthrough', key: undefined } } },
      ],
    ],
    same: get(named('web')),
    listed: [named('web')],
    missing: [{}],
  },
  oc_serviceaccount: {
    args: { namespace, name: 'robot' },
    read: () => ns.get('serviceaccounts', 'robot'),
    steps: [
      [{ secrets: ['a'] }, get(named('robot')), { secrets: [{ name: 'a' }] }],
      [
        { secrets: ['b'], image_pull_secrets: ['c'] },
        get({ imagePullSecrets: [{ name: 'c' }] }),
        { secrets: [{ name: 'a' }, { name: 'b' }] },
      ],
    ],
    same: get(named('robot')),
    listed: [named('robot')],
    missing: [{}],
  },
  oc_serviceaccount_secret: {
    args: { namespace, service_account: 'linked', secret: 'new' },
    read: () => ns.get('serviceaccounts', 'linked'),
    steps: [[{}, { results: [{ name: 'kept' }, { name: 'new' }] }, { secrets: [{ name: 'kept' }, { name: 'new' }] }]],
    same: { returncode: 0, results: [{ name: 'kept' }, { name: 'new' }] },
    listed: [{ name: 'kept' }, { name: 'new' }],
    missing: [{ name: 'kept' }],
  },
  oc_clusterrole: {
    args: { name: unique },
    read: () => api('GET', `${RBAC}/clusterroles/${unique}`),
    steps: [
      [{}, { results: named(unique) }, { kind: 'ClusterRole' }],
      [
        { rules: [{ resources: ['pods'], verbs: ['get'] }] },
        { results: named(unique) },
        { rules: [{ apiGroups: [''] }] },
      ],
    ],
    same: { returncode: 0, results: named(unique) },
    listed: { returncode: 0, results: named(unique) },
    missing: { returncode: 0, results: [{}] },
  },
  oc_project: {
    args: { name: unique },
    read: () => api('GET', `/api/v1/namespaces/${unique}`),
    steps: [
      [
        { display_name: 'Shop', node_selector: [''], admin: 'ann' },
        { results: named(unique) },
        { metadata: { annotations: { 'openshift.io/node-selector': '' } } },
      ],
      [
        { node_selector: ['a=b', 'c=d'] },
        { results: named(unique) },
        { metadata: { annotations: { 'openshift.io/display-name': 'Shop', 'openshift.io/node-selector': 'a=b,c=d' } } },
      ],
    ],
    same: { returncode: 0, results: named(unique) },
    listed: named(unique),
    removable: true,
  },
  oc_scale: {
    args: { namespace, name: 'web' },
    read: () => ns.get('deploymentconfigs', 'web'),
    steps: [[{ replicas: 2 }, [2], { spec: { replicas: 2 } }]],
    same: [2],
    listed: [2],
  },
  oc_env: {
    args: { namespace, name: 'web', env_vars: { N: 1, BLANK: '' } },
    read: async () => (await ns.get('replicationcontrollers', 'web')).spec.template.spec.containers[0].env,
    steps: [[{}, [KEPT, { name: 'N', value: '1' }], [KEPT, { name: 'N', value: '1' }, { name: 'BLANK' }]]],
    same: [KEPT, { name: 'N' }],
    listed: [KEPT, { name: 'N' }],
    missing: [KEPT],
  },
  oc_label: {
    args: { kind: 'namespace', name: namespace, labels: [{ key: 'b', value: 2 }] },
    read: async () => (await api('GET', `/api/v1/namespaces/${namespace}`)).metadata.labels,
    steps: [
      [{ state: 'add', labels: [{ key: 'a', value: 'x' }] }, done, { a: 'x' }],
      [{ state: 'add' }, done, { a: 'x', b: '2' }],
      [{}, { results: { labels: [{ b: '2' }], item_count: 1 } }, { a: undefined, b: '2' }],
    ],
    same: { returncode: 0, results: { item_count: 1 } },
    listed: { labels: [{ b: '2' }], item_count: 1 },
    missing: { labels: [{ 'kubernetes.io/metadata.name': namespace }] },
  },
  oc_edit: {
    args: { namespace, kind: 'ReplicationController', name: 'web' },
    read: () => ns.get('replicationcontrollers', 'web'),
    steps: [
      [
        {
          separator: '#',
          content: { 'metadata#annotations#example.com/a.b': 'c', 'spec#template#spec#containers[0]#image': 'app:2' },
        },
        get({ metadata: { annotations: { 'example.com/a.b': 'c' } } }),
        { spec: { template: { spec: { containers: [{ image: 'app:2' }] } } } },
      ],
      [
        {
          edits: [
            { key: 'spec.template.spec.containers', action: 'append', value: '{name: side, image: "side:1"}' },
            { key: 'metadata.labels.version', value: '1.10', value_type: 'str' },
            { key: 'spec.minReadySeconds', value: '5' },
          ],
        },
        get({ metadata: { labels: { version: '1.10' } }, spec: { minReadySeconds: 5 } }),
        { spec: { template: { spec: { containers: [{ name: 'app' }, { name: 'side' }] } } } },
      ],
    ],
    same: { returncode: 0, updated: false },
  },
  oc_adm_policy_user: {
    args: { namespace, user: `system:serviceaccount:${namespace}:robot`, resource_kind: 'role', resource_name: 'view' },
    read: () => ns.get('rolebindings', 'view'),
    steps: [
      [
        {},
        done,
        { roleRef: { kind: 'ClusterRole' }, subjects: [{ kind: 'ServiceAccount', name: 'robot', namespace }] },
      ],
    ],
    removable: true,
  },
  oc_adm_policy_group: {
    args: { group: 'staff', resource_kind: 'scc', resource_name: unique },
    read: () => api('GET', `${RBAC}/clusterrolebindings/system:openshift:scc:${unique}`),
    steps: [
      [{}, done, { roleRef: { name: `system:openshift:scc:${unique}` }, subjects: [{ kind: 'Group', name: 'staff' }] }],
    ],
    removable: true,
  },
}

/** The parts of `actual` that `expected` speaks of. */
const partOf = (actual, expected) => {
  if (!actual || !expected || typeof expected !== 'object' || Object.keys(expected).length === 0) return actual
  if (Array.isArray(expected)) return expected.map((item, n) => partOf(actual[n], item))
  return Object.fromEntries(Object.entries(expected).map(([key, item]) => [key, partOf(actual[key], item)]))
}

for (const [name, { args, read, steps, same, listed, missing, removable }] of Object.entries(CASES)) {
  t.test(name, async t => {
    const has = (actual, expected, what) => t.strictSame(partOf(actual, expected), expected, what)
    const payloadOf = async more => (await call(name, { ...args, ...more }, { cwd })).module_results
    for (const [more, payload, stored] of steps) {
      const run = await converges(t, name, { ...args, ...more }, { cwd })
      has(run, { state: more.state ?? 'present', results: payload, module_results: payload }, 'the result')
      has(await read(), stored, 'what is stored')
    }
    has(await payloadOf(steps.at(-1)[0]), same, 'the payload when nothing changes')
    if (listed) has(await payloadOf({ state: 'list' }), listed, 'list')
    if (!missing && !removable) return

    await converges(t, name, { ...args, state: 'absent' })
    t.strictSame(await call(name, { ...args, state: 'absent' }), { changed: false, state: 'absent' })
    if (!missing) return
    const left = await payloadOf({ state: 'list' })
    has(left, missing, 'list after absent')
    if (Array.isArray(missing)) t.equal(left.length, missing.length)
  })
}

t.test('oc_version', async t => {
  const { gitVersion } = await api('GET', '/version')
  const PATH = `${folderWith({ oc: '#!/bin/sh\necho "Client Version: 4.20.2"' })}:${process.env.PATH}`
  const { changed, results } = await call('oc_version', {}, { check: true, env: { PATH } })
  t.equal(changed, false)
  matches(t, results, { returncode: 0, oc: 'v4.20.2', oc_numeric: '4.20.2', oc_short: '4.20', kubernetes: gitVersion })
  t.equal(results.kubernetes_short, /\d+\.\d+/.exec(gitVersion)[0])
})
