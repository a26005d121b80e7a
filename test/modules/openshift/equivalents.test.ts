import t from 'tap'
import { matches } from '../../support/assertions.js'
import { api, call, converges, isUnchanged, newNamespace, uniqueName } from '../../support/cluster.js'
import { configMap, template } from '../../support/objects.js'

const apiGroup = 'rbac.authorization.k8s.io'
const legacy = (kind, name, rest) => ({ apiVersion: 'v1', kind, metadata: { name }, ...rest })

t.test('legacy roles and bindings are RBAC ones', async t => {
  const ns = await newNamespace()
  const robot = { kind: 'ServiceAccount', name: 'robot', namespace: ns.name }
  const withUsers = (...users) => ({
    namespace: ns.name,
    content: template([
      legacy('Role', 'reader', { rules: [{ resources: ['pods'], verbs: ['get'], attributeRestrictions: null }] }),
      legacy('RoleBinding', 'names', {
        roleRef: { name: 'view' },
        userNames: [...users, `system:serviceaccount:${ns.name}:robot`],
        groupNames: ['staff'],
        subjects: [{ kind: 'User', name: 'unheeded' }],
      }),
      legacy('RoleBinding', 'subjects', {
        apiVersion: 'authorization.openshift.io/v1',
        roleRef: { name: 'reader', namespace: ns.name },
        groupNames: null,
        subjects: [
          { kind: 'ServiceAccount', name: 'robot' },
          { kind: 'SystemGroup', name: 'system:authenticated' },
        ],
      }),
    ]),
  })
  await converges(t, 'oc_process', withUsers('ann'))
  t.strictSame((await ns.get('roles', 'reader')).rules, [{ apiGroups: [''], resources: ['pods'], verbs: ['get'] }])
  matches(t, await ns.get('rolebindings', 'names'), {
    roleRef: { kind: 'ClusterRole', name: 'view' },
    subjects: [{ kind: 'User', name: 'ann' }, robot, { kind: 'Group', name: 'staff' }],
  })
  matches(t, await ns.get('rolebindings', 'subjects'), {
    roleRef: { kind: 'Role', name: 'reader' },
    subjects: [robot, { kind: 'Group', name: 'system:authenticated' }],
  })

  const value = { apiGroup, kind: 'User', name: 'guest' }
  await ns.patch('rolebindings', 'names', [{ op: 'add', path: '/subjects/-', value }])
  await isUnchanged(t, 'oc_process', withUsers('ann'))
  await converges(t, 'oc_process', withUsers('bob'))
  const { subjects } = await ns.get('rolebindings', 'names')
  t.strictSame(
    subjects.map(({ name }) => name),
    ['robot', 'staff', 'guest', 'bob'],
    "only the template's own subject is revoked",
  )
  await converges(t, 'oc_process', { ...withUsers('bob'), state: 'absent' })
})

t.test("a binding to another namespace's Role is refused", async t => {
  const binding = legacy('RoleBinding', 'far', { roleRef: { name: 'reader', namespace: 'elsewhere' } })
  matches(t, await call('oc_process', { content: template([binding]) }), {
    failed: true,
    msg: /cannot bind a Role of elsewhere/,
  })
})

for (const [kind, rest] of Object.entries({
  ProjectRequest: name => ({ metadata: { name }, displayName: 'Shop' }),
  Project: name => ({
    metadata: { name, annotations: { 'openshift.io/display-name': 'Shop' } },
    spec: { finalizers: ['openshift.io/origin'] },
  }),
})) {
  t.test(`a ${kind} is a Namespace`, async t => {
    const name = uniqueName()
    await converges(t, 'oc_process', {
      namespace: name,
      content: template([configMap('inside'), legacy(kind, name, rest(name))]),
    })
    const { metadata, spec } = await api('GET', `/api/v1/namespaces/${name}`)
    t.strictSame([metadata.annotations['openshift.io/display-name'], spec.finalizers], ['Shop', ['kubernetes']])
  })
}
