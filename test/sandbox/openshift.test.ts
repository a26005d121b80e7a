import t from 'tap'
import { contains, matches } from '../support/assertions.js'
import { api, call, converges, newNamespace } from '../support/cluster.js'

const apiVersion = 'route.openshift.io/v1'
const route = (metadata, spec = {}) => ({ apiVersion, kind: 'Route', metadata, spec: { to: { name: 's' }, ...spec } })
const setting = async (kind, name = 'cluster') =>
  (await call('k8s_info', { api_version: 'config.openshift.io/v1', kind, name })).resources[0]

t.test("a Route in a would-be namespace is forecast with that namespace's host", async t => {
  const namespace = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'not-yet' } }
  const definition = [namespace, route({ name: 'a', namespace: 'not-yet' })]
  const { result } = await call('k8s', { definition }, { check: 'forecast' })
  matches(t, result.results[1].result.spec.host, /^a-not-yet\./)
})

t.test('a Route has its host at once, and keeps it', async t => {
  const ns = await newNamespace()
  const host = `a-b-${ns.name}.${(await setting('Ingress')).spec.domain}`
  const url = `/apis/${apiVersion}/namespaces/${ns.name}/routes`
  t.equal((await api('POST', `${url}?dryRun=All`, route({ name: 'a.b' }))).spec.host, host, 'in a dry run')
  const { result } = await converges(t, 'k8s', { namespace: ns.name, definition: route({ name: 'a.b' }, { host: '' }) })
  t.strictSame([result.spec.host, result.metadata.annotations], [host, { 'openshift.io/host.generated': 'true' }])
  const { resourceVersion } = result.metadata
  t.equal((await api('PUT', `${url}/a.b`, route({ name: 'a.b', resourceVersion }, { path: '/x' }))).spec.host, host)
  t.equal((await ns.patch('routes', 'a.b', { spec: { host: 'own.example' } })).spec.host, 'own.example')
  t.equal((await ns.patch('routes', 'a.b', { spec: { host: null } })).spec.host, 'own.example')

  const given = await ns.create('routes', route({ name: 'given' }, { host: 'given.example' }))
  t.strictSame([given.spec.host, given.metadata.annotations], ['given.example', undefined])
  const drawn = await ns.create('routes', route({ generateName: 'web-' }))
  matches(t, drawn.spec.host, new RegExp(`^${drawn.metadata.name}-${ns.name}\\.`))
  t.equal((await ns.create('routes', route({ name: 'sub' }, { subdomain: 'a' }))).spec.host, undefined)
})

t.test("OpenShift's settings can be read", async t => {
  matches(t, (await setting('ClusterVersion', 'version')).status.desired.version, /^4\.\d+\.\d+$/)
  matches(t, (await setting('Infrastructure')).status, { platform: 'None', apiServerURL: /^https:\/\/127.0.0.1:/ })
  contains(t, (await setting('Console')).status.consoleURL, (await setting('DNS')).spec.baseDomain)
  for (const kind of ['Proxy', 'OAuth', 'APIServer', 'Network', 'Authentication', 'Image'])
    t.equal((await setting(kind)).kind, kind)
  for (const url of ['security.openshift.io/v1/securitycontextconstraints', 'oauth.openshift.io/v1/oauthclients'])
    t.type((await api('GET', `/apis/${url}`)).items, Array, `${url} are served`)
})
