import fs from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import t from 'tap'
import { findCli } from '../../src/kube/login/proxy.js'
import { programFolder } from '../../src/sandbox/folders.js'
import { lacks, matches } from '../support/assertions.js'
import { api, call, kubeconfig, newNamespace, ownRelay } from '../support/cluster.js'
import { eventually, folderWith } from '../support/command.js'
import { deployment } from '../support/objects.js'
import { newSampleApp, undisturbed } from '../support/workloads/sample-app.js'
import { newCertificate } from '../support/servers/certificate.js'
import { kubeconfigFor, loseAnswer, refusal } from '../support/servers/relay.js'

const NAMES = ['k8s', 'many', 'oc_process', 'pod_host', 'blueprint', 'release']
const ALL_CHANGED = { ok: NAMES.length, changed: NAMES.length }
const expected = await undisturbed(NAMES, ['one'])

/** Lets each of these real writes land, counting from 1, and then does `fault` in place of answering it. */
function afterWrites(relay, numbers, fault) {
  let count = 0
  relay.intercept = (request, forward) =>
    request.stores && numbers.includes(++count)
      ? loseAnswer(request, forward)
          .then(fault)
          .then(() => 'drop')
      : undefined
}

async function converges(t, config, env) {
  const app = await newSampleApp(NAMES, { env })
  const { recap, output } = await app.play(config, 'one')
  t.strictSame(recap, ALL_CHANGED, { output })
  t.strictSame(await app.contents(), expected)
}

// The retries take a while, and no processor time.
t.jobs = 12

for (const [name, write] of Object.entries({ many: 4, oc_process: 1, pod_host: 1, blueprint: 1, release: 3 }))
  t.test(`an outage that lasts fails ${name} clearly, and the next run finishes the work`, async t => {
    const [relay, app] = [await ownRelay(t), await newSampleApp([name])]
    afterWrites(relay, [write], () => (relay.intercept = () => refusal(503)))
    // The next run must outwait the release's lock.
    const { status, output } = await app.play(relay.kubeconfig, 'one', '-e', 'expiry=3')
    matches(t, [status, output], [2, /Injected 503/])
    lacks(t, output, /\n\s+at /)
    relay.intercept = undefined
    const next = await app.play(relay.kubeconfig, 'one')
    t.equal(next.status, 0, { output: next.output })
    t.strictSame((await app.play(relay.kubeconfig, 'one')).recap, { ok: 1 })
    // The revision that was cut short stays in the history.
    const objects = contents => contents.filter(line => !line.startsWith('sh.helm.release'))
    t.strictSame(objects(await app.contents()), objects(await undisturbed([name], ['one'])))
  })

t.test('the server restarts in mid-write', async t => {
  const relay = await ownRelay(t)
  let restarts = 0
  afterWrites(relay, [1, 5, 12], async () => {
    relay.close()
    await sleep(500)
    await relay.reopen()
    restarts++
  })
  await converges(t, relay.kubeconfig)
  t.equal(restarts, 3)
})

t.test('the proxy dies in mid-write', async t => {
  const real = findCli(`${process.env.PATH}:${programFolder(process.env)}`)
  const bin = folderWith({ kubectl: `#!/bin/sh\necho $$ >>"$0.pids"\nexec '${real}' "$@"` })
  const pids = () => fs.readFileSync(`${bin}/kubectl.pids`, 'utf8').trim().split('\n').map(Number)
  const relay = await ownRelay(t)
  afterWrites(relay, [1, 5, 12], () => process.kill(pids().at(-1), 'SIGKILL'))
  await converges(t, relay.kubeconfig, { PATH: `${bin}:${process.env.PATH}` })
  t.equal(pids().length, 4)
})

/** A relay that takes only the token in a file, which it replaces after each fifth write. */
async function withExpiringTokens(t) {
  const { cert, tls } = await newCertificate()
  const relay = await ownRelay(t, { tls })
  const file = `${folderWith({ token: 'token-0' })}/token`
  let writes = 0
  relay.intercept = ({ headers, stores }) => {
    if (headers.authorization !== `Bearer ${fs.readFileSync(file, 'utf8')}`) return refusal(401)
    if (stores && ++writes % 5 === 0) fs.writeFileSync(file, `token-${writes}`)
    return undefined
  }
  return { file, configFor: user => kubeconfigFor({ server: relay.url, 'certificate-authority': cert }, user) }
}

t.test("a login plugin's token expires, and the plugin is asked again", async t => {
  const { file, configFor } = await withExpiringTokens(t)
  const apiVersion = 'client.authentication.k8s.io/v1'
  const answer = JSON.stringify({ apiVersion, kind: 'ExecCredential', status: { token: '%s' } })
  const args = ['-c', `printf '${answer}' "$(cat "$0")"`, file]
  await converges(t, configFor({ exec: { apiVersion, interactiveMode: 'Never', command: 'sh', args } }))
})

t.test('a token file is renewed, and is read again', async t => {
  const { file, configFor } = await withExpiringTokens(t)
  await converges(t, configFor({ tokenFile: file }))
})

t.test('a fixed token expires: the run says to log in, and the next finishes the work', async t => {
  const [{ configFor }, app] = [await withExpiringTokens(t), await newSampleApp(NAMES)]
  const first = await app.play(configFor({ token: 'token-0' }), 'one')
  matches(t, first, { status: 2, output: /Log in again, or renew the token/ })
  t.strictSame((await app.play(kubeconfig, 'one')).recap, { ...ALL_CHANGED, changed: NAMES.length - 1 })
  t.strictSame(await app.contents(), expected)
})

const WATCH_FAULTS = {
  'is cut': (request, forward) => forward().then(response => (response.destroy(), 'drop')),
  'ends at once': () => ({ status: 200, body: { type: 'BOOKMARK' } }),
  'is too old': () => ({ status: 200, body: { type: 'ERROR', object: refusal(410).body } }),
  'gets a 410': () => refusal(410),
  'gets a 429': () => refusal(429),
  'gets a 503': () => refusal(503),
}
for (const [name, fault] of Object.entries(WATCH_FAULTS))
  t.test(`a wait whose watch ${name} still sees what happened meanwhile`, async t => {
    const [relay, ns] = [await ownRelay(t), await newNamespace()]
    const { metadata } = await ns.create('deployments', deployment('web', {}, { paused: true }))
    let watches = 0
    relay.intercept = (request, forward) =>
      request.url.includes('watch=true') ? (watches++, fault(request, forward)) : undefined
    const wait = { wait: true, wait_condition: { type: 'Progressing', status: 'True' } }
    const args = { kind: 'Deployment', namespace: ns.name, name: metadata.name, ...wait }
    const waiting = call('k8s_info', args, { env: { KUBECONFIG: relay.kubeconfig } })
    await eventually(() => watches >= 2)
    await ns.patch('deployments', 'web', { spec: { paused: false } })
    matches(t, await waiting, { failed: undefined, resources: [{ spec: { paused: undefined } }] })
  })

t.test('a list token expires while a selection is deleted, and nothing is missed', async t => {
  const [relay, ns] = [await ownRelay(t), await newNamespace()]
  for (const name of 'abc') await ns.create('secrets', { metadata: { name } })
  relay.intercept = async ({ url }) => {
    if (url.includes('continue=')) return refusal(410)
    return url.includes('limit=') && { status: 200, body: await api('GET', url.replace(/limit=\d+/, 'limit=1')) }
  }
  const args = { kind: 'Secret', namespace: ns.name, state: 'absent', delete_all: true }
  t.equal((await call('k8s', args, { env: { KUBECONFIG: relay.kubeconfig } })).changed, true)
  t.ok(relay.requests.some(({ url }) => url.includes('continue=')))
  t.strictSame((await ns.get('secrets')).items, [])
})
