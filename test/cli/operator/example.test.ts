import fs from 'node:fs'
import path from 'node:path'
import { load } from 'js-yaml'
import t from 'tap'
import { contains, matches } from '../../support/assertions.js'
import { api, kubeconfig, kubectl, newNamespace } from '../../support/cluster.js'
import { eventually, folderWith, root } from '../../support/command.js'
import { read } from '../../support/docs.js'
import { startOperator } from './process.js'

const cwd = path.join(root, 'playbooks/operator')
const space = await newNamespace()
const apply = (...files) => kubectl(['apply', '-n', space.name, ...files.flatMap(file => ['-f', `${cwd}/${file}`])])
const siteUrl = `/apis/web.example.com/v1/namespaces/${space.name}/sites`
const leaseUrl = `/apis/coordination.k8s.io/v1/namespaces/${space.name}/leases/site-operator`

/** The Deployment's pod: its arguments, its variables, and its ServiceAccount's files. */
async function pod() {
  const { spec } = (await space.get('deployments', 'site-operator')).spec.template
  const tokenUrl = `/api/v1/namespaces/${space.name}/serviceaccounts/${spec.serviceAccountName}/token`
  const { token } = (await api('POST', tokenUrl, { spec: {} })).status
  const { cluster } = load(fs.readFileSync(kubeconfig, 'utf8')).clusters[0]
  const authority = Buffer.from(cluster['certificate-authority-data'], 'base64')
  const [{ args, env }] = spec.containers
  return {
    args,
    env: {
      ...Object.fromEntries(env.map(({ name, value }) => [name, value ?? space.name])),
      KUBECONFIG: undefined,
      HOME: folderWith(),
      XDG_CACHE_HOME: process.env.XDG_CACHE_HOME ?? path.join(process.env.HOME, '.cache'),
      KUBERNETES_SERVICE_HOST: new URL(cluster.server).hostname,
      KUBERNETES_SERVICE_PORT: new URL(cluster.server).port,
      TRUEUP_SERVICE_ACCOUNT_DIR: folderWith({ token, namespace: space.name, 'ca.crt': authority }),
    },
  }
}

t.test('the example runs under its own ServiceAccount, and a standby takes over', async t => {
  await apply('crd.yaml', 'rbac.yaml', 'deployment.yaml')
  await eventually(() => api('GET', siteUrl))
  await api('POST', siteUrl, load(read('playbooks/operator/site.yaml')))
  const { args, env } = await pod()
  const first = startOperator(t, args, { cwd, env })
  const { holder } = await first.logged('leading')
  const second = startOperator(t, args, { cwd, env })

  const { outcome, failures } = await first.logged('reconciled')
  t.strictSame([outcome, failures], ['changed', undefined])
  t.equal((await space.get('deployments', 'hello')).spec.replicas, 2)
  t.equal((await api('GET', `${siteUrl}/hello`)).status.url, `http://hello.${space.name}.svc`)
  await space.delete('configmaps', 'hello')
  t.strictSame((await eventually(() => space.get('configmaps', 'hello'))).data, { 'index.html': '<h1>Hello</h1>' })

  const { spec } = await api('GET', leaseUrl)
  t.strictSame([spec.holderIdentity, spec.leaseDurationSeconds], [holder, 15])
  matches(t, holder, /^[^_]+_[\da-f-]{36}$/)
  await second.logged('standing by')
  const get = async (operator, serves, at) =>
    (await fetch(`http://127.0.0.1:${await operator.portOf(serves)}${at}`)).text()
  t.strictSame([await get(second, 'probes', '/healthz'), await get(second, 'probes', '/readyz')], ['ok', 'ok'])
  contains(t, await get(second, 'metrics', '/metrics'), 'leader_election_master_status{name="site-operator"} 0')
  const metrics = await get(first, 'metrics', '/metrics')
  for (const line of [
    /^leader_election_master_status\{name="site-operator"\} 1$/m,
    /^controller_runtime_reconcile_total\{controller="site-v1-controller",result="success"\} [1-9]/m,
    /^controller_runtime_reconcile_errors_total\{controller="site-v1-controller"\} 0$/m,
    /^workqueue_adds_total\{controller="site-v1-controller",name="site-v1-controller"\} [1-9]/m,
    /^workqueue_queue_duration_seconds_count\{.*\} [1-9]/m,
    /^ansible_operator_reconcile_result\{GVK="web.example.com\/v1, Kind=Site",result="succeeded"\} [1-9]/m,
  ])
    matches(t, metrics, line)
  t.strictSame(second.lines('started'), [], 'a standby runs nothing')

  first.child.kill('SIGTERM')
  t.equal((await first.child).exitCode, 0)
  t.not((await api('GET', leaseUrl)).spec.holderIdentity, holder, 'the Lease is released')
  t.equal((await second.logged('reconciled')).outcome, 'converged')
  const complaints = [...first.lines(), ...second.lines()].filter(line => line.level !== 'info' || line.warnings)
  t.strictSame(complaints, [], 'the Role lacks no right')
})
