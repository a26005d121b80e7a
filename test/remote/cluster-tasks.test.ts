import { once } from 'node:events'
import fs from 'node:fs'
import http from 'node:http'
import path from 'node:path'
import { buffer } from 'node:stream/consumers'
import { load } from 'js-yaml'
import t from 'tap'
import { findCli } from '../../src/kube/login/proxy.js'
import { programFolder } from '../../src/sandbox/folders.js'
import { ansibleBin, ansibleEnv, skip as skipAnsible } from '../support/ansible.js'
import { matches } from '../support/assertions.js'
import { api, kubeconfig, newNamespace, ownRelay, uniqueName } from '../support/cluster.js'
import { cleanEnv, eventually, folderWith, processesNaming } from '../support/command.js'
import { runHere } from '../support/project.js'
import { kubeconfigFor } from '../support/servers/relay.js'
import { skip, skipSudo, startSshd } from './sshd.js'

const sshd = !skip && (await startSshd())
t.teardown(() => sshd && sshd.stop())

/** This machine's kubeconfig leads here. */
const own = await ownRelay(t)
const far = await ownRelay(t)
t.beforeEach(() => {
  far.intercept = undefined
  own.requests.length = far.requests.length = 0
})

const tools = folderWith()
fs.chmodSync(tools, 0o755)
const cli = findCli([cleanEnv.PATH, programFolder(process.env)].join(path.delimiter))
fs.symlinkSync(cli, path.join(tools, path.basename(cli)))

const onHost = (name, text) => {
  const file = path.join(sshd.homeOf(), name)
  fs.mkdirSync(path.dirname(file), { recursive: true })
  fs.writeFileSync(file, text)
  return file
}
if (sshd) onHost('.kube/config', fs.readFileSync(far.kubeconfig))

const configMap = (name, namespace, data = {}) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, namespace },
  data,
})

async function run(tasks, { hosts = { far: {} }, environment = {}, files = {}, env = {}, ...options } = {}) {
  const temp = folderWith()
  const play = { hosts: 'all', gather_facts: false, environment: { PATH: tools, TMPDIR: temp, ...environment }, tasks }
  const inventory = path.join(folderWith({ 'hosts.json': sshd.inventory(hosts) }), 'hosts.json')
  const done = await runHere(JSON.stringify([play]), {
    files,
    inventory: [inventory],
    env: { KUBECONFIG: own.kubeconfig, K8S_AUTH_HOST: own.url, ...env },
    ...options,
  })
  const results = done.results.map(({ result }) => result)
  return { ...done, temp, results, statuses: done.results.map(({ status }) => status) }
}

t.test("a first install is forecast, made and left alone, with the host's login and files", { skip }, async t => {
  const name = uniqueName()
  onHost('manifests/a.yml', JSON.stringify(configMap('a', name, { from: 'there' })))
  const server = http.createServer((_, answer) => answer.end(JSON.stringify(configMap('fetched', name))))
  await once(server.listen(0, '127.0.0.1'), 'listening')
  t.teardown(() => server.close())
  const files = { 'manifests/a.yml': JSON.stringify(configMap('a', name, { from: 'here' })) }
  files['t.j2'] = JSON.stringify(configMap('t', name, { host: '{{ inventory_hostname }}', big: "{{ 'x' * 900000 }}" }))
  const tasks = [
    { k8s: { kind: 'Namespace', name } },
    { k8s: { src: 'manifests' } },
    { k8s: { template: 't.j2' } },
    { k8s: { src: `http://127.0.0.1:${server.address().port}/a.yml` } },
    { k8s_info: { kind: 'ConfigMap', namespace: name, name: 'a' } },
  ]
  const check = await run(tasks, { files, check: true })
  t.strictSame(check.statuses, ['changed', 'changed', 'changed', 'changed', 'ok'], 'check', { output: check.output })
  t.strictSame(check.results[4].resources[0].data, { from: 'there' })
  t.equal(check.results[0].forecast, 'verified')
  t.equal(await api('GET', `/api/v1/namespaces/${name}`), undefined)

  const first = await run(tasks, { files })
  t.strictSame(first.statuses, check.statuses)
  const { data } = await api('GET', `/api/v1/namespaces/${name}/configmaps/t`)
  t.strictSame([data.host, data.big.length], ['far', 900000])
  const again = await run(tasks, { files })
  t.strictSame(again.statuses, ['ok', 'ok', 'ok', 'ok', 'ok'])
  t.strictSame([own.requests, again.warnings], [[], []])
  t.strictSame(fs.readdirSync(again.temp), [], 'nothing is left there')
  t.strictSame(await processesNaming(again.temp), [], 'the proxy has ended')
})

t.test("each way to log in is the host's, and only the lookup uses this machine's", { skip }, async t => {
  const { clusters, users } = load(fs.readFileSync(kubeconfig, 'utf8'))
  const { server, 'certificate-authority-data': ca } = clusters[0].cluster
  const { token } = users[0].user
  const account = path.dirname(onHost('account/token', token))
  onHost('account/ca.crt', atob(ca))
  const credential = { apiVersion: 'client.authentication.k8s.io/v1beta1', kind: 'ExecCredential', status: { token } }
  const script = `#!/bin/sh\n[ "$SSH_CONNECTION" ] && echo '${JSON.stringify(credential)}'\n`
  fs.chmodSync(onHost('account/login', script), 0o755)
  const exec = { apiVersion: credential.apiVersion, command: './login' }
  onHost('account/config', fs.readFileSync(kubeconfigFor({ server, 'certificate-authority': 'ca.crt' }, { exec })))
  const read = (args, environment = {}) => ({
    k8s_info: { kind: 'Namespace', name: 'default', ...args },
    environment,
    ignore_errors: true,
  })
  const { hostname, port } = new URL(server)
  const inPod = {
    KUBERNETES_SERVICE_HOST: hostname,
    KUBERNETES_SERVICE_PORT: port,
    TRUEUP_SERVICE_ACCOUNT_DIR: account,
  }
  const { results, output } = await run(
    [
      read({ kubeconfig: '~/account/config' }),
      read({}, { KUBECONFIG: 'none:account/config' }),
      read({}, { K8S_AUTH_KUBECONFIG: '~/account/config' }),
      read({ host: server, api_key: token }, { K8S_AUTH_SSL_CA_CERT: 'account/ca.crt' }),
      read({}, { KUBECONFIG: 'none', ...inPod }),
      read({}, { KUBECONFIG: 'none' }),
      read({ kubeconfig: 'config' }),
      { 'trueup.modules.release': { name: 'a', src: 'chart' }, ignore_errors: true },
    ],
    { files: { config: fs.readFileSync(own.kubeconfig, 'utf8') } },
  )
  const found = results.slice(0, 5).map(({ resources }) => resources?.length)
  t.strictSame(found, [1, 1, 1, 1, 1], 'logins', { output })
  matches(t, results[5].msg, /^No kubeconfig was found at none/)
  matches(t, results[6].msg, /^Could not find or access 'config' on far/)
  matches(t, results[7].msg, /^The module 'release' cannot run on another host/)
  t.strictSame([own.requests, far.requests], [[], []])

  const lookup = await run([
    { debug: { msg: "{{ query('k8s', kind='Namespace', resource_name='default') | length }}" } },
  ])
  t.strictSame([lookup.results[0].msg, own.requests.length > 0, far.requests], [1, true, []])
})

t.test('hosts that name one loopback address have a forecast each', { skip }, async t => {
  const name = uniqueName()
  const tasks = [
    { k8s: { kind: 'Namespace', name }, when: "inventory_hostname == 'a'" },
    { k8s_info: { kind: 'Namespace', name }, register: 'seen' },
    { assert: { that: "seen.resources | length == (1 if inventory_hostname == 'a' else 0)" } },
  ]
  const { status, output } = await run(tasks, { hosts: { a: {}, b: {} }, check: true })
  t.equal(status, 0, 'each saw its own', { output })
})

t.test('a wait follows a watch, and oc_* modules read and remove files there', { skip }, async t => {
  const space = await newNamespace()
  const file = onHost('password', 'open-sesame')
  far.intercept = ({ url }) => {
    if (url.includes('watch=true')) setTimeout(() => void space.create('configmaps', configMap('late')), 50)
  }
  const { statuses, results, output } = await run([
    { k8s_info: { kind: 'ConfigMap', namespace: space.name, name: 'late', wait: true, wait_timeout: 60 } },
    { oc_secret: { name: 's', namespace: space.name, files: [{ name: 'p', path: '~/password' }], delete_after: true } },
    { oc_version: {} },
  ])
  t.strictSame(statuses, ['ok', 'changed', 'ok'], 'statuses', { output })
  t.equal(results[0].resources[0].metadata.name, 'late')
  t.equal(far.requests.filter(({ url }) => url.includes('watch=true')).length, 1)
  t.strictSame([(await space.get('secrets', 's')).data, fs.existsSync(file)], [{ p: btoa('open-sesame') }, false])
})

t.test('a pipe that breaks during a write is unreachable, and the write is not repeated', { skip }, async t => {
  const space = await newNamespace()
  far.intercept = async ({ stores }, forward) => {
    if (!stores) return undefined
    await buffer(await forward())
    sshd.signal('KILL')
    return 'drop'
  }
  const { statuses, results, temp } = await run([{ k8s: { definition: configMap('once', space.name) } }])
  t.strictSame(statuses, ['unreachable'])
  matches(t, results[0].msg, /broke during the task, which may have run/)
  t.equal(far.requests.filter(({ stores }) => stores).length, 1)
  await eventually(async () => !fs.readdirSync(temp).length && !(await processesNaming(temp)).length)
})

t.test('the proxy ends with its agent, and the next task starts another', { skip }, async t => {
  const read = { k8s_info: { kind: 'Namespace', name: 'default' } }
  const before = sshd.logins()
  const { status, output } = await run([read, read, { meta: 'reset_connection' }, read])
  t.strictSame([status, sshd.logins() - before], [0, 2], 'two logins', { output })
})

t.test("with become, the login is that user's", { skip: skipSudo }, async t => {
  const folder = path.join(sshd.homeOf('eve'), '.kube')
  fs.mkdirSync(folder)
  fs.copyFileSync(kubeconfig, path.join(folder, 'config'))
  fs.chmodSync(path.join(folder, 'config'), 0o644)
  // The sandbox's own copy may be in a folder that she cannot enter.
  const hers = path.join(sshd.homeOf('eve'), 'kubectl')
  fs.copyFileSync(cli, hers)
  const task = { k8s_info: { kind: 'Namespace', name: 'default' }, become: true, become_user: 'eve' }
  const { statuses, output } = await run([task], { environment: { PATH: sshd.homeOf('eve') } })
  t.strictSame([statuses, far.requests, own.requests], [['ok'], [], []], 'hers alone', { output })
})

t.test('a manifest that a checked task would have put there is unknown', { skip: skip || skipAnsible }, async t => {
  const dest = path.join(sshd.homeOf(), 'new.yml')
  const tasks = [{ copy: { content: '{}', dest } }, { k8s: { src: dest } }, { k8s: { src: 'typo.yml' } }]
  const { statuses, results } = await run(tasks, { check: true, env: ansibleEnv })
  t.strictSame([statuses, results[1].forecast], [['changed', 'changed', 'failed'], 'unknown'])
})

t.test("with too old a kubectl the module is Ansible's, and says so once", { skip: skip || skipAnsible }, async t => {
  const old = folderWith({ kubectl: '#!/bin/sh\necho "Usage: kubectl proxy [--port=PORT]"\n' })
  fs.chmodSync(path.join(old, 'kubectl'), 0o755)
  const space = await newNamespace()
  const tasks = [
    { 'kubernetes.core.k8s': { definition: configMap('a', space.name) } },
    { 'kubernetes.core.k8s_info': { kind: 'ConfigMap', namespace: space.name, name: 'a' } },
  ]
  const { statuses, results, warnings, output } = await run(tasks, {
    check: true,
    env: ansibleEnv,
    environment: { PATH: old },
    hosts: { far: { ansible_python_interpreter: path.join(ansibleBin, 'python3') } },
  })
  t.strictSame(statuses, ['changed', 'ok'], 'statuses', { output })
  t.strictSame([results[0].forecast, results[1].forecast], ['estimated', 'unknown'])
  t.equal(warnings.filter(each => each.startsWith('far has neither kubectl')).length, 1)
  t.strictSame([own.requests, far.requests.length > 0], [[], true])
})
