import fs from 'node:fs'
import { load } from 'js-yaml'
import t from 'tap'
import { matches } from '../../../support/assertions.js'
import { call, kubeconfig, relay } from '../../../support/cluster.js'
import { onLocalhost, play } from '../../../support/command.js'
import { newHelmHome } from '../../../support/helm.js'

const READ = { kind: 'Namespace', name: 'default' }
const RELEASE = { name: 'a', namespace: 'default' }

t.test('a blank argument does not come to mean the current cluster', async t => {
  for (const [module, args, env, msg] of [
    ['k8s_info', { ...READ, context: '' }, {}, /context is blank/],
    ['k8s_info', { ...READ, context: '' }, { K8S_AUTH_CONTEXT: 'test' }, /context is blank/],
    ['k8s_info', { ...READ, context: '', kubeconfig: relay.kubeconfig }, {}, /context is blank/],
    ['k8s', { ...READ, name: 'none', state: 'absent' }, { K8S_AUTH_CONTEXT: '' }, /context is blank/],
    ['helm_info', { ...RELEASE, kube_context: '' }, {}, /context is blank/],
    ['helm', { ...RELEASE, state: 'absent' }, { K8S_AUTH_CONTEXT: '' }, /context is blank/],
    ['k8s_info', { ...READ, host: '' }, {}, /host is blank/],
    ['k8s_info', READ, { K8S_AUTH_HOST: '', K8S_AUTH_API_KEY: 'for-another', KUBECONFIG: kubeconfig }, /host is blank/],
    ['k8s_info', { ...READ, kubeconfig: [''] }, {}, /'kubeconfig' is blank/],
  ])
    matches(
      t,
      await call(module, args, { env: { ...newHelmHome(), ...env } }),
      { failed: true, msg },
      JSON.stringify([args, env]),
    )
  const lookup = onLocalhost(`- debug: {msg: "{{ query('k8s', kind='Namespace', context='') }}"}`)
  matches(t, await play(lookup, { env: { KUBECONFIG: relay.kubeconfig } }), { status: 2, output: /context is blank/ })
  t.strictSame(relay.requests, [])
})

t.test('the blanks that kubernetes.core passes over still work', async t => {
  const { clusters, users } = load(fs.readFileSync(kubeconfig, 'utf8'))
  const direct = { host: clusters[0].cluster.server, api_key: users[0].user.token, validate_certs: false }
  for (const [args, env] of [
    [{ context: null }],
    [{ context: 'trueup-sandbox' }, { K8S_AUTH_CONTEXT: '' }],
    [{ context: '', ...direct }],
    [{ kubeconfig: '', host: '', api_key: '' }],
  ]) {
    const { resources, msg } = await call('k8s_info', { ...READ, ...args }, { env: { KUBECONFIG: kubeconfig, ...env } })
    t.equal(resources?.length, 1, Object.keys(args).join(), { msg })
  }
  const offline = await call('helm_repository', { name: 'a', state: 'absent', context: '' }, { env: newHelmHome() })
  t.notOk(offline.failed, 'a task that needs no cluster')
})
