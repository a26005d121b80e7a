import { once } from 'node:events'
import net from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import t from 'tap'
import { TimeOuts } from '../../src/kube/client/timeouts.js'
import { api, newNamespace, ownRelay } from '../support/cluster.js'
import { eventually, onLocalhost, play } from '../support/command.js'
import { refusal } from '../support/servers/relay.js'

t.jobs = 3
const WEBHOOKS = '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations'
const run = (relay, ns, tasks) =>
  play(onLocalhost(tasks), { args: ['-e', `ns=${ns.name}`], env: { KUBECONFIG: relay.kubeconfig } })

/** A webhook that never answers, for the Secrets of one namespace. */
async function hangSecretsOf(t, ns) {
  const server = net.createServer(socket => socket.on('error', () => undefined).unref()).listen(0, '127.0.0.1')
  await once(server.unref(), 'listening')
  const webhook = {
    name: 'hung.example.com',
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    timeoutSeconds: 1,
    clientConfig: { url: `https://127.0.0.1:${server.address().port}` },
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': ns.name } },
    rules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['secrets'] }],
  }
  await api('POST', WEBHOOKS, { metadata: { name: ns.name }, webhooks: [webhook] })
  t.teardown(() => api('DELETE', `${WEBHOOKS}/${ns.name}`))
  await eventually(() =>
    ns.create('secrets', { metadata: { generateName: 'probe-' } }).then(
      () => false,
      () => true,
    ),
  )
}

t.test('a hung webhook costs a task one time-out, and spares what it does not judge', async t => {
  const [relay, ns] = [await ownRelay(t), await newNamespace()]
  await hangSecretsOf(t, ns)
  const sent = () => relay.requests.splice(0).filter(({ stores, url }) => stores && url.includes('/secrets')).length
  const { output } = await run(
    relay,
    ns,
    `- k8s: {kind: "{{ item[0] }}", name: "{{ item[1] }}", namespace: "{{ ns }}"}
  loop: [[Secret, a], [Secret, b], [ConfigMap, c], [Secret, d]]`,
  )
  t.equal(output.match(/^failed: .*failed calling webhook/gm).length, 3, { output })
  t.equal(sent(), 1)
  t.ok(await ns.get('configmaps', 'c'))

  const retried = `- {k8s: {kind: Secret, name: a, namespace: "{{ ns }}"}, retries: 1, delay: 0, ignore_errors: true}
- {k8s: {kind: Secret, name: a, namespace: "{{ ns }}"}}`
  await run(relay, ns, retried)
  t.equal(sent(), 3, "a task's own retries, and the next task, do try again")
})

t.test('a server that hangs before it fails is asked once', async t => {
  const [relay, ns] = [await ownRelay(t), await newNamespace()]
  const isHung = ({ url }) => url.includes('/secrets')
  relay.intercept = request => isHung(request) && sleep(9100, refusal(504))
  const { output } = await run(relay, ns, '- {k8s: {kind: Secret, name: "{{ item }}", namespace: x}, loop: [a, b, c]}')
  t.equal(output.match(/^failed: .*Injected 504/gm).length, 3, { output })
  t.equal(relay.requests.filter(isHung).length, 1)
})

t.test("the lookups of a loop's items share their time-outs", async t => {
  const [relay, ns] = [await ownRelay(t), await newNamespace()]
  const isHung = ({ url }) => url.includes('/secrets')
  relay.intercept = request => isHung(request) && sleep(9100, refusal(504))
  const lookup = "query('k8s', kind='Secret', resource_name=item, namespace=ns)"
  const { output } = await run(relay, ns, `- {debug: {msg: "{{ ${lookup} }}"}, loop: [a, b, c]}`)
  t.equal(output.match(/^failed: .*Injected 504/gm).length, 3, { output })
  t.equal(relay.requests.filter(isHung).length, 1)
})

t.test('a kind that hangs in one namespace after another gets little time in the rest', async t => {
  const create = (namespace, plural = 'secrets') => ({
    method: 'POST',
    path: `/api/v1/namespaces/${namespace}/${plural}`,
  })
  const timeOuts = new TimeOuts()
  const limits = ['a', 'b', 'c', 'd'].map(namespace => {
    const limit = timeOuts.limitFor(create(namespace))
    timeOuts.note(create(namespace), new Error('Timed out'))
    return limit
  })
  t.strictSame(limits, [75_000, 3000, 500, 500])
  t.equal(timeOuts.limitFor(create('e', 'configmaps')), 3000)
})
