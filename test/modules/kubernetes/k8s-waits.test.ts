import t from 'tap'
import { matches } from '../../support/assertions.js'
import { call, newNamespace, relay } from '../../support/cluster.js'
import { eventually } from '../../support/command.js'
import { configMap, deployment, job, podTemplate } from '../../support/objects.js'

const ns = await newNamespace()
const put = (definition, rest, options) => call('k8s', { namespace: ns.name, definition, wait: true, ...rest }, options)
const stuck = name =>
  deployment(name, {}, { replicas: 1, template: podTemplate(name, {}, { nodeSelector: { no: 'where' } }) })
const isWatch = ({ url }) => url.includes('watch=true')
const NEVER = new Promise(() => undefined)
const held = name => ({ ...configMap(), metadata: { name, finalizers: ['example.com/hold'] } })

t.test('a wait returns the object as it became, and is itself no change', async t => {
  const web = deployment('web', {}, { replicas: 2 })
  await put(web, { wait: false })
  matches(t, await put(web), { failed: undefined, changed: false, result: { status: { availableReplicas: 2 } } })
})

t.test(
  'a time-out keeps the change, and quotes the last state and the events; it watched and did not poll',
  async t => {
    const involvedObject = { kind: 'Pod', name: 'stuck-abc', namespace: ns.name }
    await ns.create('events', {
      metadata: { name: 'e' },
      involvedObject,
      type: 'Warning',
      reason: 'NoRoom',
      message: 'full',
    })
    const result = await put(stuck('stuck'), { wait_timeout: 1, wait_sleep: 600 })
    matches(t, result, { failed: true, changed: true, msg: /Timed out.*0 of 1 pods are.*Pod stuck-abc: NoRoom: full/s })
    // The watch, and the one last read.
    t.equal(
      relay.requests.slice(relay.requests.findIndex(isWatch)).filter(({ url }) => url.includes('/deployments')).length,
      2,
    )
  },
)

t.test('the deadline holds when the server stops answering', async t => {
  relay.intercept = request => (isWatch(request) ? NEVER : undefined)
  matches(t, await put(stuck('silent'), { wait_timeout: 1 }), { failed: true, msg: /Timed out/ })
})

t.test('a Job that has failed ends the wait', async t => {
  const doomed = job('doomed', {}, { backoffLimit: 0 })
  doomed.spec.template.metadata.annotations = { 'sandbox.trueup/outcome': 'Failed' }
  const result = await put(doomed, { wait_condition: { type: 'Complete' }, wait_timeout: 3600 })
  matches(t, result, { failed: true, changed: true, msg: /Stopped waiting.*BackoffLimitExceeded/ })
})

t.test('a wait for deletion names what holds the object', async t => {
  await put(held('held'))
  matches(t, await put(held('held'), { state: 'absent', wait_timeout: 0 }), {
    failed: true,
    changed: true,
    msg: /example\.com\/hold/,
  })
})

t.test('a watch that is cut or refused misses nothing', async t => {
  for (const [name, fault] of Object.entries({ cut: 'drop', expired: { status: 410 }, forbidden: { status: 403 } })) {
    await put(held(name))
    relay.intercept = async request => {
      if (!isWatch(request)) return undefined
      relay.intercept = undefined
      await ns.patch('configmaps', name, { metadata: { finalizers: null } })
      return fault
    }
    matches(t, await put(held(name), { state: 'absent' }), { failed: undefined, changed: true }, name)
  }
})

t.test('check mode does not wait, and says that it cannot know', async t => {
  matches(t, await put(stuck('never'), { wait_timeout: 3600 }, { check: true }), {
    failed: undefined,
    changed: true,
    forecast: 'unknown',
  })
})

t.test('a stall from before the wait does not end it', async t => {
  const template = podTemplate('cured', {}, { serviceAccountName: 'cured' })
  const web = deployment('cured', {}, { replicas: 1, progressDeadlineSeconds: 1, template })
  matches(t, (await put(web)).msg, /Stopped waiting.*stalled/)
  matches(t, (await put(web, { wait_timeout: 1 })).msg, /Timed out/)
})

t.test('a stall that follows the write ends the wait, however late its first read is', async t => {
  const template = podTemplate('late', {}, { serviceAccountName: 'late' })
  const web = deployment('late', {}, { replicas: 1, progressDeadlineSeconds: 1, template })
  const stands = async () => JSON.stringify((await ns.get('deployments', 'late')) ?? 'Missing')
  relay.intercept = async ({ url }) => {
    if (url.endsWith('/deployments/late')) await eventually(async () => /Missing|DeadlineExceeded/.test(await stands()))
  }
  matches(t, (await put(web, { wait_timeout: 5 })).msg, /Stopped waiting.*stalled/)
})

for (const [name, timeout] of Object.entries({ 'when its time is up': 1, 'while its watch is silent': 3600 }))
  t.test(`a wait reads again ${name}`, async t => {
    const object = held(`silent-${timeout}`)
    await put(object)
    relay.intercept = request =>
      isWatch(request)
        ? ns.patch('configmaps', object.metadata.name, { metadata: { finalizers: null } }).then(() => NEVER)
        : undefined
    t.equal((await put(object, { state: 'absent', wait_timeout: timeout })).failed, undefined)
  })

t.test('a wait judges the object that it names, whatever the server lists', async t => {
  await put([configMap('aaa'), held('named')])
  relay.intercept = async ({ url }) =>
    /configmaps\?.*fieldSelector/.test(url) && !isWatch({ url }) && { status: 200, body: await ns.get('configmaps') }
  matches(t, (await put(held('named'), { state: 'absent', wait_timeout: 1 })).msg, /still there/)
})

t.test('a terminating pod meets no wait, and holds up none once it is replaced', async t => {
  const pod = (name, finalizers) => ({
    kind: 'Pod',
    metadata: { name, finalizers, labels: { app: 'db' } },
    spec: podTemplate('db').spec,
  })
  await put(pod('db-old', ['example.com/hold']))
  await ns.delete('pods', 'db-old')
  const question = { kind: 'Pod', namespace: ns.name, label_selectors: ['app=db'], wait: true }
  matches(t, (await call('k8s_info', { ...question, wait_timeout: 0 })).msg, /it is being deleted/)
  await put(pod('db-new'), { wait: false })
  const { resources } = await call('k8s_info', question)
  t.strictSame(
    resources.map(each => each.metadata.name),
    ['db-new'],
  )
})
