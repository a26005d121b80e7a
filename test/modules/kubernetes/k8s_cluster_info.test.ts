import t from 'tap'
import { matches } from '../../support/assertions.js'
import { api, call, relay } from '../../support/cluster.js'

t.test('it describes the server and each kind', async t => {
  const info = await call('kubernetes.core.k8s_cluster_info', {}, { check: true })
  t.strictSame(info.version.server, { kubernetes: await api('GET', '/version') })
  matches(t, info, { changed: false, connection: { host: relay.url, verify_ssl: true, password: null } })
  t.strictSame(info.apis['apps/v1'].Deployment, {
    categories: ['all'],
    name: 'deployments',
    namespaced: true,
    preferred: true,
    short_names: ['deploy'],
    singular_name: 'deployment',
  })
  t.equal(info.apis['autoscaling/v1'].HorizontalPodAutoscaler.preferred, false)
  t.notOk(info.apis['apps/v1'].Scale, 'a subresource is no kind')
})

t.test('an API that is down is left out, with a warning', async t => {
  relay.intercept = ({ url }) => (url === '/apis/batch/v1' ? { status: 503 } : undefined)
  const { apis, warnings } = await call('k8s_cluster_info', {})
  t.strictSame(['batch/v1' in apis, 'apps/v1' in apis], [false, true])
  matches(t, warnings.join(), /batch\/v1 is registered but does not answer/)
})
