import { once } from 'node:events'
import fs from 'node:fs'
import { execa } from 'execa'
import { load } from 'js-yaml'
import t from 'tap'
import { contains, lacks, matches } from '../../support/assertions.js'
import { kubeconfig, newNamespace } from '../../support/cluster.js'
import { bin, cleanEnv, eventually, folderWith, onLocalhost, processesNaming, trueup } from '../../support/command.js'
import { chartFiles, configMap, newHelmHome } from '../../support/helm.js'
import { kubeconfigFor } from '../../support/servers/relay.js'

const { clusters, users } = load(fs.readFileSync(kubeconfig, 'utf8'))
const GROUP = 'client.authentication.k8s.io'
const READ = '- k8s_info: {kind: Namespace, name: default}'

/** A folder with a play, and a login plugin that runs `script` before it prints a token that works. */
function site(script, tasks, exec = {}) {
  const { apiVersion = `${GROUP}/v1beta1` } = exec
  const credential = JSON.stringify({ apiVersion, kind: 'ExecCredential', status: { token: users[0].user.token } })
  const cwd = folderWith({
    plugin: `#!/bin/sh\n${script}\necho '${credential}'\n`,
    'play.yml': onLocalhost(tasks),
    ...chartFiles({ 'a.yaml': configMap('a', 'a: b') }),
  })
  const KUBECONFIG = kubeconfigFor(clusters[0].cluster, { exec: { apiVersion, command: `${cwd}/plugin`, ...exec } })
  return { cwd, env: { KUBECONFIG, ...newHelmHome() } }
}

const helmTask = async () => `- helm: {name: a, namespace: ${(await newNamespace()).name}, chart_ref: ./chart}`

/** Runs a command on a terminal of its own, and types 1234 at each prompt. */
async function onTerminal(command, { cwd, env }) {
  const terminal = 'import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))'
  const options = { cwd, env: { ...cleanEnv, ...env }, extendEnv: false, reject: false }
  const run = execa('python3', ['-c', terminal, 'sh', '-c', `'${process.execPath}' '${bin}' ${command}`], options)
  let [shown, prompts] = ['', 0]
  run.stdout.on('data', chunk => {
    for (shown += chunk; prompts < shown.split('Code: ').length - 1; prompts++) run.stdin.write('1234\n')
  })
  return { status: (await run).exitCode, prompts, shown }
}

t.test('a device code is shown while the plugin waits', async t => {
  const script = 'echo "Enter the code WXYZ" >&2; until rm "$0.done" 2>/dev/null; do sleep 0.05; done'
  for (const task of [READ, await helmTask()]) {
    const options = site(script, task)
    const run = trueup(['play', 'play.yml', '--output', 'json'], options)
    run.stderr.on('data', chunk => String(chunk).includes('WXYZ') && fs.writeFileSync(`${options.cwd}/plugin.done`, ''))
    const { exitCode, stdout, stderr } = await run
    t.equal(exitCode, 0, task, { stdout })
    contains(t, stderr, 'WXYZ')
    lacks(t, stdout, 'WXYZ')
  }
})

const ON_STDIN = `case $KUBERNETES_EXEC_INFO in *'"interactive":true'*) ;; *) exit 3 ;; esac
printf 'Code: ' >&2; read -r code; [ "$code" = 1234 ] || exit 4`
const ON_TTY = `printf 'Code: ' >/dev/tty; read -r code </dev/tty; [ "$code" = 1234 ] || exit 4`

t.test('a prompt is answered at the terminal, once for all the requests of a run', async t => {
  const always = { apiVersion: `${GROUP}/v1`, interactiveMode: 'Always' }
  matches(t, await onTerminal('play play.yml', site(ON_STDIN, `${READ}\n${READ}`, always)), { status: 0, prompts: 1 })
  matches(t, await onTerminal('play play.yml >log 2>&1 </dev/null', site(ON_TTY, READ)), { status: 0, prompts: 1 })
})

t.test('a task that starts helm several times asks once more at most', async t => {
  const { status, prompts, shown } = await onTerminal('play play.yml', site(ON_STDIN, await helmTask()))
  t.equal(status, 0, 'it installs', { shown })
  t.ok([1, 2].includes(prompts), `${prompts} prompts`)
})

t.test("kubectl exec's plugin prompts at the terminal too", async t => {
  const ns = await newNamespace()
  await eventually(() => ns.get('serviceaccounts', 'default'))
  await ns.create('pods', { metadata: { name: 'a' }, spec: { containers: [{ name: 'a', image: 'a' }] } })
  await eventually(async () => (await ns.get('pods', 'a')).status.phase === 'Running')
  const task = `- k8s_exec: {namespace: ${ns.name}, pod: a, command: date}`
  const { prompts, shown } = await onTerminal('play play.yml', site(ON_STDIN, task))
  t.equal(prompts, 2, 'for the proxy, and for kubectl exec')
  // The simulated node runs nothing, so the server's refusal is the proof of a login.
  matches(t, shown, /Error from server/)
})

t.test('plugins take turns at the terminal', async t => {
  const script = `mkdir "$0.lock" || exit 5\n${ON_STDIN}\nsleep 0.3; rmdir "$0.lock"`
  const options = site(script, READ)
  const task = `${READ}\n  environment: {WHO: "{{ inventory_hostname }}"}`
  fs.writeFileSync(`${options.cwd}/play.yml`, onLocalhost(task).replace('localhost', 'all'))
  matches(t, await onTerminal('play play.yml -i a,b,c -c local', options), { status: 0, prompts: 3 })
})

t.test('a plugin is run as kubernetes.core would run it', async t => {
  const script = 'printf "%s\\n" "$1" "$OWN" "$KUBECONFIG" "$KUBERNETES_EXEC_INFO" >"$0.saw"'
  for (const version of ['v1', 'v1alpha1']) {
    const apiVersion = `${GROUP}/${version}`
    const exec = { apiVersion, args: ['a b'], env: [{ name: 'OWN', value: 'c' }], provideClusterInfo: true }
    const options = site(script, READ, exec)
    t.equal((await trueup(['play', 'play.yml'], options)).exitCode, 0, `${version}, with no interactiveMode`)
    const [argument, own, file, info] = fs.readFileSync(`${options.cwd}/plugin.saw`, 'utf8').split('\n')
    t.strictSame([argument, own, file], ['a b', 'c', options.env.KUBECONFIG])
    const spec = { interactive: false, cluster: { server: clusters[0].cluster.server } }
    matches(t, JSON.parse(info), { apiVersion, kind: 'ExecCredential', spec })
  }
})

t.test('a plugin that gives nothing is named, and its output is not quoted', async t => {
  for (const [script, exec, message] of [
    ['echo expired >&2; exit 7', {}, /login plugin \S+plugin failed with exit status 7. expired/],
    ['echo a-bare-token; exit', {}, /did not print an ExecCredential/],
    ['', { command: 'no-such-plugin', installHint: 'Ask Ann.' }, /no-such-plugin was not found. Ask Ann./],
  ]) {
    const { exitCode, stdout, all } = await trueup(['play', 'play.yml'], site(script, READ, exec))
    matches(t, { exitCode, stdout }, { exitCode: 2, stdout: message })
    lacks(t, all, 'a-bare-token')
  }
})

for (const signal of ['SIGTERM', 'SIGKILL'])
  t.test(`${signal} ends a plugin that is waiting`, async t => {
    const options = site('echo waiting >&2; while :; do sleep 0.1; done', READ)
    const run = trueup(['play', 'play.yml'], options)
    await once(run.stderr, 'data')
    run.kill(signal)
    await run
    await t.resolves(eventually(async () => (await processesNaming(`${options.cwd}/plugin`)).length === 0))
  })
