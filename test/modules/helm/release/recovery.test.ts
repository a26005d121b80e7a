import t from 'tap'
import { including, matches } from '../../../support/assertions.js'
import { relay } from '../../../support/cluster.js'
import { eventually, trueup } from '../../../support/command.js'
import { configMap } from '../../../support/objects.js'
import { jobHook, mapHook, newRelease, podHook, stepsOf } from '../../../support/release.js'

const LOCK = 'trueup.lock.app'
const start = args =>
  trueup(['module', 'release'], { input: JSON.stringify(args), env: { KUBECONFIG: relay.kubeconfig } })
const isRenewal = ({ method, url }) => method === 'PUT' && url.includes(LOCK)

const hooks = [mapHook('before', 'pre-install,pre-upgrade,pre-delete', { policy: 'hook-succeeded' })]
const first = [configMap('a', { v: '1' }), configMap('old')]
const second = [configMap('a', { v: '2' }), ...hooks]

/** Kills a run just after each of its writes in turn has landed, each time in a namespace of its own. */
async function killAtEachWrite(t, { before, objects, more, verify }) {
  const fresh = async () => {
    const release = await newRelease()
    for (const each of before) await release.deploy(each)
    return release
  }
  const writesTo = ({ ns }) =>
    relay.requests.filter(each => each.stores && each.url.includes(ns.name) && !isRenewal(each))
  const whole = await fresh()
  relay.requests.length = 0
  await whole.deploy(objects, more)
  const total = writesTo(whole).length
  t.ok(total >= 5, `there are ${total} writes`)

  const recoveries = []
  for (let step = 1; step <= total; step++) {
    const release = await fresh()
    const earlier = writesTo(release).length
    const run = start(release.args(objects, { ...more, lock_expiry: 600 }))
    relay.intercept = async (request, forward) => {
      if (request !== writesTo(release)[earlier + step - 1]) return undefined
      ;(await forward()).resume()
      run.kill('SIGKILL')
      await run
      return 'drop'
    }
    t.equal((await run).signal, 'SIGKILL', `killed at write ${step}`)
    const recover = async () => {
      // Shortened only now: a slow run would have lost so brief a lock before it was killed.
      if (await release.ns.get('secrets', LOCK))
        await release.ns.patch('secrets', LOCK, { metadata: { annotations: { 'trueup/expiry-seconds': '1.5' } } })
      const { failed, msg } = await release.deploy(objects, { ...more, timeout: 1 })
      t.strictSame(
        [failed, msg, await release.ns.get('secrets', LOCK)],
        [undefined, undefined, undefined],
        `recovered from write ${step}`,
      )
      await verify(release)
    }
    recoveries.push(recover())
  }
  await Promise.all(recoveries)
}

async function isAtSecond(t, { ns, names, statuses }) {
  const history = (await statuses()).join()
  matches(t, history, /^(\d (superseded|failed),)*\d deployed$/)
  t.strictSame([await names('configmaps'), (await ns.get('configmaps', 'a')).data], [['a'], { v: '2' }])
}

t.test('kill -9 at each step of an install', t =>
  killAtEachWrite(t, { before: [], objects: second.slice(0, 1), verify: release => isAtSecond(t, release) }),
)

t.test('kill -9 at each step of an upgrade', t =>
  killAtEachWrite(t, { before: [first], objects: second, verify: release => isAtSecond(t, release) }),
)

t.test('kill -9 at each step of an uninstall', t =>
  killAtEachWrite(t, {
    before: [second],
    more: { state: 'absent' },
    verify: async ({ names }) => t.strictSame([await names('configmaps'), await names('secrets')], [[], []]),
  }),
)

const finish = (ns, pod) =>
  ns.patch('pods', pod, { metadata: { annotations: { 'sandbox.trueup/outcome': 'Succeeded' } } })

t.test('SIGTERM marks the revision failed, and the next run lets its migration finish', async t => {
  const { ns, args, deploy, statuses, names } = await newRelease()
  const objects = [configMap('a'), jobHook('migrate', 'pre-install', { outcome: 'Running' })]
  const run = start(args(objects))
  const pod = await eventually(async () => (await names('pods'))[0])
  const { uid } = (await ns.get('jobs', 'migrate')).metadata
  run.kill('SIGTERM')
  matches(t, JSON.parse((await run).stdout), { failed: true, status: 'failed', msg: /Interrupted by SIGTERM/ })
  t.strictSame([await statuses(), await ns.get('secrets', LOCK)], [['1 failed'], undefined])

  relay.requests.length = 0
  const retry = deploy(objects)
  await eventually(() => relay.requests.some(({ url }) => /jobs\?.*watch/.test(url)))
  await finish(ns, pod)
  matches(t, await retry, { revision: 2, status: 'deployed' })
  t.equal((await ns.get('jobs', 'migrate')).metadata.uid, uid)
})

t.test('of two runs at once, one proceeds and the other finds it done', async t => {
  const { deploy, statuses } = await newRelease()
  const objects = [configMap('a'), podHook('migrate', 'pre-install')]
  const results = await Promise.all([deploy(objects), deploy(objects)])
  t.strictSame(results.map(result => result.msg ?? stepsOf(result).length).sort(), [0, 2])
  t.strictSame(await statuses(), ['1 deployed'])
})

t.test('a lock is renewed past its expiry, and a run that loses it stops', async t => {
  const { ns, deploy, names } = await newRelease()
  const objects = [configMap('a'), podHook('migrate', 'pre-install', { outcome: 'Running' })]
  const slow = deploy(objects, { lock_expiry: 8 })
  await eventually(() => ns.get('pods', 'migrate'))
  matches(t, await deploy(objects, { timeout: 8.5 }), {
    failed: true,
    changed: false,
    msg: including(`locked by process ${process.pid}`),
  })

  await ns.patch('secrets', LOCK, { metadata: { annotations: { 'trueup/holder': 'another' } } })
  matches(t, await slow, { failed: true, msg: /the lock of app was taken away/ })
  t.strictSame([await names('configmaps'), Boolean(await ns.get('secrets', LOCK))], [[], true])
})
