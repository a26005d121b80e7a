import t from 'tap'
import { lacks, matches } from '../../support/assertions.js'
import { newNamespace, relay, uniqueName } from '../../support/cluster.js'
import { onLocalhost, play } from '../../support/command.js'

const CANARY = 'canary-4f9a1c'
const check = tasks =>
  play(onLocalhost(tasks.map(task => `- ${JSON.stringify(task)}`).join('\n')), {
    args: ['--check', '--diff', '-v'],
    env: { KUBECONFIG: relay.kubeconfig },
  })

t.test('stringData that is patched into a would-be Secret is masked, even if no dry run folds it', async t => {
  const secret = { kind: 'Secret', namespace: uniqueName(), name: 'db' }
  relay.intercept = ({ url }) => url.includes('/namespaces/default/') && { status: 403, body: { message: 'not yours' } }
  const patch = { k8s_json_patch: { ...secret, patch: [{ op: 'add', path: '/stringData', value: { key: CANARY } }] } }
  const run = await check([{ k8s: { kind: 'Namespace', name: secret.namespace } }, { k8s: secret }, patch])
  t.strictSame(run.recap, { localhost: { ok: 3, changed: 3 } })
  lacks(t, run.output, CANARY)
  matches(t, run.output, /key: \(hidden\)/)
})

t.test("the token that OpenShift repeats in a pull secret's annotation is masked", async t => {
  const ns = await newNamespace()
  await ns.create('secrets', { metadata: { name: 'pull', annotations: { 'openshift.io/token-secret.value': CANARY } } })
  const secret = { kind: 'Secret', namespace: ns.name, name: 'pull' }
  const run = await check([{ k8s_info: secret }, { k8s: { ...secret, state: 'absent' } }])
  t.strictSame(run.recap, { localhost: { ok: 2, changed: 1 } })
  lacks(t, run.output, CANARY)
})
