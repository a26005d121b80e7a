import fs from 'node:fs'
import { load } from 'js-yaml'
import t from 'tap'
import { matches } from '../../support/assertions.js'
import { call, kubeconfig, relay } from '../../support/cluster.js'
import { eventually, folderWith, onLocalhost, processesNaming, trueup } from '../../support/command.js'
import { kubeconfigFor, startRelay } from '../../support/servers/relay.js'

const { cluster } = load(fs.readFileSync(kubeconfig, 'utf8')).clusters[0]
const read = async env =>
  JSON.parse((await trueup(['module', 'k8s_info'], { input: '{"kind": "Namespace"}', env })).stdout)

for (const signal of ['SIGKILL', 'SIGTERM', 'SIGINT']) {
  t.test(`${signal} leaves no proxy, socket or credentials`, async t => {
    const TMPDIR = folderWith()
    relay.intercept = () => new Promise(() => undefined)
    const inline = JSON.parse(fs.readFileSync(relay.kubeconfig, 'utf8'))
    const run = trueup(['module', 'k8s_info'], {
      input: JSON.stringify({ kind: 'Namespace', kubeconfig: inline }),
      env: { TMPDIR },
    })
    await eventually(() => relay.requests.length)
    matches(t, (await processesNaming(TMPDIR)).join(), /proxy --unix-socket/)
    run.kill(signal)
    const { stdout } = await run
    if (signal !== 'SIGKILL') matches(t, JSON.parse(stdout), { failed: true, msg: `Interrupted by ${signal}.` })
    await t.resolves(
      eventually(async () => (await processesNaming(TMPDIR)).length === 0 && fs.readdirSync(TMPDIR).length === 0),
    )
  })
}

t.test('an interruption does not wait for a proxy that is slow to start', async t => {
  const cwd = folderWith({ kubectl: '#!/bin/sh\ntouch "$0.started"\nexec sleep 100' })
  const env = { KUBECONFIG: kubeconfig, PATH: `${cwd}:${process.env.PATH}` }
  const run = trueup(['module', 'k8s_info'], { input: '{"kind": "Namespace"}', env })
  await eventually(() => fs.existsSync(`${cwd}/kubectl.started`))
  run.kill('SIGTERM')
  matches(t, JSON.parse((await run).stdout), { failed: true, msg: 'Interrupted by SIGTERM.' })
})

t.test('each way of not getting in has one clear message', async t => {
  const closed = await startRelay()
  closed.close()
  const plugin = {
    exec: {
      apiVersion: 'client.authentication.k8s.io/v1',
      interactiveMode: 'Never',
      command: 'sh',
      args: ['-c', 'echo session ended >&2; exit 1'],
    },
  }
  for (const [env, message] of [
    [{}, /^No kubeconfig was found/],
    [{ KUBECONFIG: `${folderWith({ empty: '' })}/empty` }, /has no current context/],
    [
      { KUBECONFIG: kubeconfig, K8S_AUTH_CONTEXT: 'trueup-sandbux' },
      /no context 'trueup-sandbux'. Did you mean 'trueup-sandbox'/,
    ],
    [{ KUBECONFIG: kubeconfig, PATH: folderWith(), XDG_CACHE_HOME: folderWith() }, /^Neither kubectl nor oc/],
    [{ KUBECONFIG: closed.kubeconfig }, /^Cannot reach the cluster at http:\/\/127.0.0.1:\d+: .*refused/],
    [{ KUBECONFIG: kubeconfigFor(cluster, { token: 'wrong' }) }, /^The cluster refused the login/],
    [{ KUBECONFIG: kubeconfigFor(cluster) }, /no credentials/],
    [{ KUBECONFIG: kubeconfigFor(cluster, plugin) }, /^Cannot log in.*session ended/s],
  ]) {
    matches(t, await read(env), { failed: true, changed: false, msg: message })
  }
})

t.test('a login in mid-run is picked up', async t => {
  const env = { KUBECONFIG: kubeconfigFor(cluster, { token: 'wrong' }) }
  t.ok((await call('k8s_info', { kind: 'Namespace' }, { env })).failed)
  fs.copyFileSync(kubeconfig, env.KUBECONFIG)
  t.notOk((await call('k8s_info', { kind: 'Namespace' }, { env })).failed)
})

t.test('a proxy starts early only for a loaded task that uses the default cluster', async t => {
  for (const [task, isStarted] of [
    ['- {import_role: {name: reader}, when: false}', true],
    ['- {k8s_info: {kind: Pod, kubeconfig: other}, when: false}', false],
    ['- {k8s_info: {kind: Pod}, module_defaults: {group/k8s: {context: other}}, when: false}', false],
    ['- debug: {msg: "k8s: not a task"}', false],
  ]) {
    const wait = `- {wait_for: {path: kubectl.started, timeout: ${isStarted ? 60 : 1}}, ignore_errors: true}`
    const cwd = folderWith({
      kubectl: '#!/bin/sh\ntouch "$0.started"\nexec sleep 100',
      'roles/reader/tasks/main.yml': '- k8s_info: {kind: Pod}',
      'play.yml': onLocalhost(`${wait}\n${task}`),
    })
    const env = { KUBECONFIG: kubeconfig, PATH: `${cwd}:${process.env.PATH}` }
    const { exitCode } = await trueup(['play', 'play.yml'], { cwd, env })
    t.strictSame([exitCode, fs.existsSync(`${cwd}/kubectl.started`)], [0, isStarted], task)
  }
})

t.test('a kubectl that cannot be started is reported, and leaves nothing', async t => {
  const [folder, TMPDIR] = [folderWith({ kubectl: '#!/nonexistent/sh\n' }), folderWith()]
  const { msg } = await read({ KUBECONFIG: kubeconfig, PATH: `${folder}:${process.env.PATH}`, TMPDIR })
  matches(t, msg, /^kubectl proxy did not start\. .*ENOENT/)
  t.strictSame(fs.readdirSync(TMPDIR), [])
})
