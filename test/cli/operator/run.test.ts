import https from 'node:https'
import { text } from 'node:stream/consumers'
import { execa } from 'execa'
import t from 'tap'
import { contains, lacks, matches } from '../../support/assertions.js'
import { api, kubeconfig, newNamespace, uniqueName } from '../../support/cluster.js'
import { cleanEnv, eventually, folderWith, processesNaming } from '../../support/command.js'
import { link, startOperator } from './process.js'

const SELECTED = '- {version: v1, kind: ConfigMap, role: app, selector: {matchLabels: {watched: "yes"}}}'

/** A namespace with one watched ConfigMap, and a role with these tasks that only the flag leads to. */
async function project(tasks) {
  const space = await newNamespace()
  await space.create('configmaps', { metadata: { name: 'one', labels: { watched: 'yes' } } })
  const cwd = folderWith({ 'watches.yaml': SELECTED, 'elsewhere/app/tasks/main.yml': tasks })
  const env = { KUBECONFIG: kubeconfig, WATCH_NAMESPACE: space.name, ANSIBLE_GATHERING: 'explicit' }
  const start = (t, args, more = {}) =>
    startOperator(t, ['--ansible-roles-path', `${cwd}/elsewhere`, ...args], { cwd, env: { ...env, ...more } })
  return { space, start }
}

const MAKE = '- {name: Make, k8s: {kind: Secret, namespace: "{{ ansible_operator_meta.namespace }}", name: made}}'

t.test('ansible-operator version', async t => {
  const { stdout } = await execa(process.execPath, [link, 'version'], { env: cleanEnv, extendEnv: false })
  matches(t, stdout, /^ansible-operator version: "v\d+\.\d+\.\d+" \(trueup\)$/)
})

t.test('--once takes the flags, opens no port and holds no Lease', async t => {
  const { space, start } = await project(`${MAKE}
- {name: Say, debug: {msg: "{{ who }} {{ ansible_verbosity }} {{ ansible_connection }}"}}
- {name: Left out, fail: {}, tags: slow}
- {name: Again, operator_sdk.util.requeue_after: {time: 1h}}
- {name: Count, operator_sdk.util.osdk_metric: {name: runs, description: Runs, counter: {}}}`)
  const flags = '--once --leader-elect --inject-owner-ref=false --ansible-log-events=tasks --zap-time-encoding=millis'
  const operator = start(t, [...flags.split(' '), '--ansible-args', `--skip-tags slow -v -e 'who="a b"'`], {
    ANSIBLE_DEBUG_LOGS: 'True',
    ANSIBLE_VERBOSITY_CONFIGMAP_: '0',
  })
  t.equal((await operator.child).exitCode, 0)
  t.strictSame(
    operator.lines().map(({ msg, task, status }) => (task ? `${task} ${status}` : msg)),
    ['app : Make changed', 'app : Say ok', 'app : Again ok', 'app : Count ok', 'output', 'reconciled'],
  )
  matches(t, operator.lines('output')[0].text, /TASK \[app : Say\][^]*"a b 1 local"[^]*PLAY RECAP/)
  t.equal(typeof operator.lines()[0].ts, 'number')
  t.equal((await space.get('secrets', 'made')).metadata.ownerReferences, undefined)
})

t.test("a role's metrics are served over HTTPS to those with the right, and a lost Lease ends its run", async t => {
  const program = `sleep 600.${process.pid}`
  const { space, start } = await project(`
- osdk_metric: "{{ item | combine({'description': 'Of the role'}) }}"
  no_log: true
  loop:
    - {name: rises, counter: {increment: true}}
    - {name: rises, counter: {add: 2.5}}
    - {name: moves, gauge: {set: 7}}
    - {name: moves, gauge: {subtract: 2}}
    - {name: emptied, gauge: {increment: true}}
    - {name: emptied, gauge: {set: 0}}
    - {name: spread, histogram: {observe: 2}}
    - {name: summed, summary: {observe: 3}}
- {osdk_metric: {name: rises, description: x, gauge: {}}, register: clash, failed_when: "'is a counter' not in clash.msg"}
- {command: ${program}, ignore_errors: true}
${MAKE}`)
  const flags = '--enable-leader-election --shard=0/1 --metrics-secure --metrics-require-rbac'.split(' ')
  const operator = start(t, [...flags, `--leader-election-namespace=${space.name}`], { OPERATOR_NAME: 'lock' })

  const tokenOf = async name => {
    await space.create('serviceaccounts', { metadata: { name } })
    return (await space.create(`serviceaccounts/${name}/token`, { spec: {} })).status.token
  }
  const [reader, other, name] = [await tokenOf('reader'), await tokenOf('other'), uniqueName()]
  const rbac = '/apis/rbac.authorization.k8s.io/v1'
  const rules = [{ nonResourceURLs: ['/metrics'], verbs: ['get'] }]
  await api('POST', `${rbac}/clusterroles`, { metadata: { name }, rules })
  const subjects = [{ kind: 'ServiceAccount', name: 'reader', namespace: space.name }]
  await api('POST', `${rbac}/clusterrolebindings`, {
    metadata: { name },
    roleRef: { kind: 'ClusterRole', name },
    subjects,
  })
  const url = `https://127.0.0.1:${await operator.portOf('metrics')}/metrics`
  const scrape = async token => {
    const options = { rejectUnauthorized: false, headers: token ? { authorization: `Bearer ${token}` } : {} }
    const response = await new Promise((resolve, reject) => https.get(url, options, resolve).on('error', reject))
    return [response.statusCode, await text(response)]
  }
  await eventually(async () => (await processesNaming(program)).length)
  t.strictSame(
    [await scrape(undefined), await scrape('wrong'), await scrape(other)].map(([status]) => status),
    [401, 401, 403],
  )
  const [, metrics] = await scrape(reader)
  t.strictSame(metrics.match(/^(rises|moves|emptied|spread_sum|summed_sum) .*/gm), [
    'rises 3.5',
    'moves 5',
    'emptied 0',
    'spread_sum 2',
    'summed_sum 3',
  ])
  contains(t, metrics, 'controller_runtime_active_workers{controller="configmap-v1-controller"} 1')

  const leaseUrl = `/apis/coordination.k8s.io/v1/namespaces/${space.name}/leases/lock`
  await api('PATCH', leaseUrl, { spec: { holderIdentity: 'rival' } })
  const { exitCode, all } = await operator.child
  t.equal(exitCode, 1)
  await operator.logged(`The Lease ${space.name}/lock was lost: rival holds it now.`)
  lacks(t, all, reader)
  t.equal(await space.get('secrets', 'made'), undefined, 'the next task never ran')
  t.equal((await api('GET', leaseUrl)).spec.holderIdentity, 'rival')
  await eventually(async () => (await processesNaming(program)).length === 0)
})
