import t from 'tap'
import { matches } from '../../support/assertions.js'
import { call, converges, newNamespace } from '../../support/cluster.js'
import { configMap, service } from '../../support/objects.js'

const ns = await newNamespace()
const web = { namespace: ns.name, name: 'web' }
const http = { name: 'http', port: 80 }

t.test('creates, updates and deletes', async t => {
  const created = await converges(t, 'k8s_service', {
    ...web,
    ports: [http],
    selector: { app: 'web' },
    type: 'NodePort',
  })
  matches(t, created, { method: 'create', result: { spec: { type: 'NodePort' } } })

  const https = { name: 'https', port: 443 }
  const { result } = await converges(t, 'k8s_service', { ...web, ports: [https] })
  matches(
    t,
    result.spec,
    { type: 'NodePort', selector: { app: 'web' }, ports: { length: 2 } },
    'what is not given stays',
  )
  const merged = await call('k8s_service', { ...web, ports: [https], type: 'ClusterIP', merge_type: ['merge'] })
  matches(t, merged, { changed: true, result: { spec: { ports: { length: 1 } } } })

  await converges(t, 'k8s_service', { ...web, state: 'absent' })
  t.equal(await ns.get('services', 'web'), undefined)
})

t.test('arguments win over a definition, and apply drops what is no longer given', async t => {
  const definition = service('other', { selector: { app: 'old', tier: 'front' }, sessionAffinity: 'ClientIP' })
  const args = { ...web, name: 'applied', apply: true, ports: [{ port: 81 }], selector: { app: 'new' } }
  const { result } = await converges(t, 'k8s_service', { ...args, definition })
  matches(t, result, { metadata: { name: 'applied' }, spec: { sessionAffinity: 'ClientIP', ports: [{ port: 81 }] } })
  t.strictSame(result.spec.selector, { app: 'new', tier: 'front' })
  t.strictSame((await converges(t, 'k8s_service', args)).result.spec.selector, { app: 'new' })
})

t.test('refuses what is no Service', async t => {
  matches(t, await call('k8s_service', { ...web, definition: configMap('c') }), {
    failed: true,
    msg: /a ConfigMap, not a Service/,
  })
  matches(t, await call('k8s_service', { ...web, merge_type: ['json'] }), { failed: true, msg: /k8s_json_patch/ })
  matches(t, await call('k8s_service', { ...web, ports: [] }, { check: true }), {
    failed: true,
    msg: /spec.ports: Required/,
  })
})
