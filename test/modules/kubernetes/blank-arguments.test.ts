import t from 'tap'
import { call, newNamespace, uniqueName } from '../../support/cluster.js'
import { deployment } from '../../support/objects.js'

const ns = await newNamespace()
const mark = uniqueName()
await ns.create('deployments', { ...deployment('web'), metadata: { name: 'web', labels: { mark } } })
const all = { api_version: 'apps/v1', kind: 'Deployment', namespace: ns.name }
const marked = { ...all, label_selectors: [`mark=${mark}`] }

// In check mode, since other tests' objects are what a widened task would reach.
const check = (name, args) => call(name, args, { check: true })

t.test('an argument that came out blank does not widen what a task selects', async t => {
  const refuses = async (name, args, blank) =>
    t.match(await check(name, args), { failed: true, changed: false, msg: `'${blank}' is blank` }, `${name} ${blank}`)
  await refuses('k8s', { ...marked, state: 'absent', name: '' }, 'name')
  await refuses('k8s', { ...marked, state: 'absent', namespace: '' }, 'namespace')
  await refuses('k8s', { ...marked, state: 'absent', definition: { metadata: { name: '' } } }, 'name')
  await refuses('k8s', { ...all, state: 'absent', delete_all: true, label_selectors: [' '] }, 'label_selectors')
  await refuses('k8s', { ...all, state: 'absent', delete_all: true, label_selectors: '' }, 'label_selectors')
  await refuses('k8s_scale', { ...all, replicas: 1, name: '' }, 'name')
  await refuses('k8s_scale', { ...all, replicas: 1, definition: { metadata: { name: '' } } }, 'name')
  await refuses('k8s_scale', { ...all, replicas: 1, src: '' }, 'src')
  await refuses('k8s_scale', { ...all, replicas: 1, label_selectors: [''] }, 'label_selectors')
  await refuses('k8s_scale', { ...marked, replicas: 1, namespace: '' }, 'namespace')
  await refuses('k8s_rollback', { ...marked, name: '' }, 'name')
  await refuses('k8s_drain', { name: 'nowhere', pod_selectors: [''] }, 'pod_selectors')
})

t.test('one that widens nothing is let through', async t => {
  const named = { ...all, name: 'web', label_selectors: [''] }
  t.match(await check('k8s', { ...named, state: 'absent' }), { changed: true })
  t.match(await check('k8s_scale', { ...named, replicas: 1 }), { changed: true })
  const unscoped = { kind: 'Namespace', namespace: '', label_selectors: [`kubernetes.io/metadata.name=${ns.name}`] }
  t.match(await check('k8s', { ...unscoped, state: 'absent' }), { changed: true })
})
