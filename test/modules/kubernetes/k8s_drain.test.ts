import t from 'tap'
import { matches } from '../../support/assertions.js'
import { api, call, converges, relay, storedBy } from '../../support/cluster.js'
import { eventually } from '../../support/command.js'
import { newNode } from '../../support/workloads/nodes.js'
import { podTemplate } from '../../support/objects.js'

const isLeaving = async ({ namespace }, pod) => {
  const live = await namespace.get('pods', pod)
  return !live || Boolean(live.metadata.deletionTimestamp)
}
const drain = (node, options = {}, rest = {}) => ({ name: node.name, delete_options: options, ...rest })
const ownedBy = ({ apiVersion, kind, metadata: { name, uid } }) => ({
  ownerReferences: [{ apiVersion, kind, name, uid }],
})
/** Any owner that exists makes a pod a managed one. */
const anOwner = async node =>
  ownedBy(await node.namespace.create('configmaps', { metadata: { generateName: 'owner-' } }))

async function addBudget({ namespace }, minAvailable, healthy, name = 'web') {
  const url = `/apis/policy/v1/namespaces/${namespace.name}/poddisruptionbudgets`
  await api('POST', url, { metadata: { name }, spec: { minAvailable, selector: { matchLabels: { app: 'web' } } } })
  await eventually(async () => (await api('GET', `${url}/${name}`)).status.currentHealthy === healthy)
  return spec => api('PATCH', `${url}/${name}`, { spec })
}

async function isRefused(t, args, msg) {
  for (const check of [true, false]) {
    const { result, writes } = await storedBy(() => call('k8s_drain', args, { check }))
    matches(t, result, { failed: true, changed: false, msg })
    t.strictSame(writes, [], 'before anything is written')
  }
}

t.test('cordons and uncordons', async t => {
  const node = await newNode(t)
  const cordon = await converges(t, 'k8s_drain', { name: node.name, state: 'cordon' })
  t.strictSame(
    [cordon.result, (await node.get()).spec.unschedulable],
    [`node ${node.name} marked unschedulable.`, true],
  )
  await converges(t, 'k8s_drain', { name: node.name, state: 'uncordon' })
  t.equal((await node.get()).spec.unschedulable, undefined)
  await isRefused(t, { name: 'nope' }, 'Node nope not found.')
})

t.test('each kind of pod needs its own option', async t => {
  const node = await newNode(t)
  const template = podTemplate('agent', {}, { nodeSelector: { no: 'where' } })
  const daemonSet = await node.namespace.create('daemonsets', {
    metadata: { name: 'agent' },
    spec: { selector: { matchLabels: { app: 'agent' } }, template },
  })
  const spec = { volumes: [{ name: 'tmp', emptyDir: {} }] }
  await node.addPod('daemon', { metadata: ownedBy(daemonSet), spec })
  await node.addPod('managed', { metadata: await anOwner(node) })
  await node.addPod('bare', { spec })
  await node.addPod('done', { spec, phase: 'Succeeded' })
  await node.addPod('mirror', { metadata: { annotations: { 'kubernetes.io/config.mirror': 'x' } } })

  await isRefused(
    t,
    drain(node),
    /not managed by .*\/bare\. .*local storage .*\/bare\. .*DaemonSet-managed .*\/daemon\.$/,
  )
  const options = { ignore_daemonsets: true, delete_emptydir_data: true }
  await isRefused(t, drain(node, options), /use option force/)
  const run = await converges(t, 'k8s_drain', drain(node, { ...options, force: true }))
  matches(t, run, {
    result: `node ${node.name} marked unschedulable. 3 Pod(s) deleted from node.`,
    warnings: { length: 4 },
  })
  const pods = ['daemon', 'mirror', 'managed', 'bare', 'done']
  t.strictSame(await Promise.all(pods.map(pod => isLeaving(node, pod))), [false, false, true, true, true])
})

t.test("a checked eviction carries its dry run in the eviction's own options", async t => {
  const node = await newNode(t)
  await node.addPod('a')
  matches(t, await call('k8s_drain', drain(node, { force: true, terminate_grace_period: 0 }), { check: true }), {
    changed: true,
  })
  const { deleteOptions } = JSON.parse(relay.requests.findLast(({ url }) => url.includes('/eviction')).body)
  matches(t, deleteOptions, { dryRun: ['All'], gracePeriodSeconds: 0, preconditions: { uid: String } })
  t.notOk(await isLeaving(node, 'a'))
})

t.test('selectors, grace periods and the wait', async t => {
  const node = await newNode(t)
  await node.addPod('a')
  await node.addPod('kept', { metadata: { labels: { app: 'db' } } })
  const web = options => drain(node, { force: true, wait_timeout: 1, ...options }, { label_selectors: ['app=web'] })
  const slow = await call('k8s_drain', web())
  matches(t, slow, { changed: true, failed: undefined, warnings: [/not managed/, /timeout reached/, /\/a\.$/] })
  await converges(t, 'k8s_drain', web({ terminate_grace_period: 0, wait_timeout: 0 }))
  t.strictSame([await node.namespace.get('pods', 'a'), await isLeaving(node, 'kept')], [undefined, false])
})

t.test('a pod that is held back stops neither the cordon nor the other evictions', async t => {
  const node = await newNode(t)
  await node.addPod('a')
  await node.addPod('free', { metadata: { labels: {} } })
  await addBudget(node, 1, 1)
  const args = drain(node, { force: true, wait_timeout: 1 })
  const check = await storedBy(() => call('k8s_drain', args, { check: true }))
  t.strictSame([check.writes, check.result.failed, check.result.diff.length], [[], undefined, 3])
  matches(t, check.result, { forecast: 'unknown', warnings: [/not managed/, /budget web needs 1 .* keeps trying/] })

  matches(t, await call('k8s_drain', args), { failed: true, changed: true, msg: /\/a due to: .*budget web needs 1/ })
  t.strictSame(
    [(await node.get()).spec.unschedulable, await isLeaving(node, 'a'), await isLeaving(node, 'free')],
    [true, false, true],
  )
  await converges(t, 'k8s_drain', drain(node, { force: true, disable_eviction: true }))
})

t.test('a lasting refusal fails the drain, once the other pods are evicted', async t => {
  const node = await newNode(t)
  await node.addPod('a')
  await node.addPod('free', { metadata: { labels: {} } })
  for (const name of ['web', 'second']) await addBudget(node, 0, 1, name)
  for (const check of [true, false]) {
    const result = await call('k8s_drain', drain(node, { force: true }), { check })
    matches(t, result, { failed: true, changed: true, msg: /more than one PodDisruptionBudget/, diff: { length: 2 } })
  }
  t.strictSame([await isLeaving(node, 'a'), await isLeaving(node, 'free')], [false, true])
})

/** Calls `action` before the second eviction of a pod is passed on. */
function onRetry(pod, action) {
  let tries = 0
  relay.intercept = async ({ url, stores }) => {
    if (stores && url.includes(`/${pod}/eviction`) && ++tries === 2) await action()
  }
}

t.test('a budget that is lifted after the cordon and the other evictions lets the drain finish', async t => {
  const node = await newNode(t)
  await node.addPod('a')
  await node.addPod('user', { metadata: { labels: {} } })
  await addBudget(node, 1, 1)
  let seen
  onRetry('a', async () => {
    seen = [(await node.get()).spec.unschedulable, await isLeaving(node, 'user')]
    await api('DELETE', `/apis/policy/v1/namespaces/${node.namespace.name}/poddisruptionbudgets/web`)
  })
  const result = await call('k8s_drain', drain(node, { force: true, wait_sleep: 0 }))
  t.strictSame([result.msg, seen, await isLeaving(node, 'a')], [undefined, [true, true], true])
})

t.test('a pod that moves to another node under its old name is not pursued', async t => {
  const [node, other] = [await newNode(t), await newNode(t)]
  await node.addPod('a', { spec: { terminationGracePeriodSeconds: 0 } })
  await addBudget(node, 1, 1)
  onRetry('a', async () => {
    await node.namespace.delete('pods', 'a')
    await node.addPod('a', { spec: { nodeName: other.name } })
  })
  const result = await call('k8s_drain', drain(node, { force: true, wait_sleep: 0, wait_timeout: 30 }))
  t.strictSame([result.msg, result.warnings.length, await isLeaving(node, 'a')], [undefined, 1, false])
})

t.test("a webhook's 429 is retried for as long as a budget's", async t => {
  const node = await newNode(t)
  await node.addPod('vm')
  let denials = 0
  const message = 'admission webhook "migrate.example.com" denied the request: evacuation has begun'
  relay.intercept = ({ url }) =>
    url.includes('/eviction') && ++denials <= 8 ? { status: 429, body: { message } } : undefined
  const result = await call('k8s_drain', drain(node, { force: true, wait_sleep: 0 }))
  t.strictSame([result.msg, await isLeaving(node, 'vm')], [undefined, true])
})

t.test('check mode says when evictions together would overspend a budget', async t => {
  const node = await newNode(t)
  const metadata = await anOwner(node)
  for (const pod of ['a', 'b']) await node.addPod(pod, { metadata })
  await addBudget(node, 1, 2)
  matches(t, await call('k8s_drain', drain(node), { check: true }), {
    failed: undefined,
    forecast: 'unknown',
    warnings: [/budget web lets only 1 of these Pods go/],
  })
})

t.test('a budget that the drain spends is given time to recover', async t => {
  const node = await newNode(t)
  const metadata = await anOwner(node)
  for (const pod of ['a', 'b']) await node.addPod(pod, { metadata })
  const setBudget = await addBudget(node, 1, 2)
  let evictions = 0
  relay.intercept = async ({ url, stores }) => {
    if (stores && url.includes('/eviction') && ++evictions === 3) {
      const {
        metadata: { generation },
      } = await setBudget({ minAvailable: 0 })
      await eventually(async () => (await setBudget({})).status.observedGeneration === generation)
    }
  }
  matches(t, await call('k8s_drain', drain(node, { wait_sleep: 0 })), { failed: undefined, result: /2 Pod\(s\)/ })
  t.ok(evictions >= 3)
})

t.test('if it does not recover, what was done is reported', async t => {
  const node = await newNode(t)
  const metadata = await anOwner(node)
  for (const pod of ['a', 'b']) await node.addPod(pod, { metadata })
  await addBudget(node, 1, 2)
  const result = await call('k8s_drain', drain(node, { wait_timeout: 1 }))
  matches(t, result, { failed: true, changed: true, msg: /\/[ab] due to: .*stays cordoned/, diff: { length: 2 } })
  t.not(await isLeaving(node, 'a'), await isLeaving(node, 'b'))
})

t.test('a pod that arrives before the cordon and cannot go lifts the cordon again', async t => {
  const node = await newNode(t)
  relay.intercept = async ({ stores }) => {
    if (!stores) return
    relay.intercept = undefined
    await node.addPod('late')
  }
  matches(t, await call('k8s_drain', drain(node)), { failed: true, changed: false, msg: /\/late/ })
  t.equal((await node.get()).spec.unschedulable, undefined)
})

t.test('a pod that is already terminating is not held by its budget', async t => {
  const node = await newNode(t)
  await node.addPod('a')
  await addBudget(node, 1, 1)
  await node.namespace.delete('pods', 'a')
  t.equal((await converges(t, 'k8s_drain', drain(node))).result, `node ${node.name} marked unschedulable.`)
})

t.test('a pod in a namespace that is being deleted does not fail the drain', async t => {
  const node = await newNode(t)
  await node.addPod('a')
  await api('DELETE', `/api/v1/namespaces/${node.namespace.name}`)
  matches(t, await call('k8s_drain', drain(node, { force: true })), { failed: undefined, changed: true })
})
