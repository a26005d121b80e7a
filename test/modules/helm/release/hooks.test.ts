import t from 'tap'
import { matches } from '../../../support/assertions.js'
import { api, relay, storedBy, uniqueName } from '../../../support/cluster.js'
import { configMap, crd } from '../../../support/objects.js'
import { asHook, jobHook, mapHook, newRelease, podHook, stepsOf } from '../../../support/release.js'

t.test('each event runs its own hooks, around the objects', async t => {
  const { deploy, to } = await newRelease()
  const events = ['install', 'upgrade', 'rollback', 'delete'].flatMap(phase => [`pre-${phase}`, `post-${phase}`])
  const hooks = [...events, 'test', 'test-success'].map(event => mapHook(event, event))
  const refusal = podHook('refusal', 'test-failure', { outcome: 'Failed' })
  const around = (phase, action) => [
    `pre-${phase} ConfigMap pre-${phase}`,
    `${action} ConfigMap a`,
    `post-${phase} ConfigMap post-${phase}`,
  ]
  const version = v => [configMap('a', { v }), ...hooks, refusal]

  t.strictSame(stepsOf(await deploy(version('1'))), around('install', 'create'))
  const written = relay.requests.filter(each => each.stores && each.url.includes('/configmaps'))
  t.strictSame(
    written.map(each => JSON.parse(each.body).metadata.name),
    ['pre-install', 'a', 'post-install'],
  )
  t.strictSame(stepsOf(await deploy(version('2'))), around('upgrade', 'update'))
  t.strictSame(stepsOf(await to('rolled_back')), around('rollback', 'update'))
  const tested = await to('tested')
  t.strictSame(
    [tested.failed, ...stepsOf(tested)],
    [undefined, 'test-failure Pod refusal', 'test ConfigMap test', 'test ConfigMap test-success'],
  )
  t.strictSame(stepsOf(await to('absent')), around('delete', 'delete').toSpliced(2, 0, 'delete Pod refusal'))
})

t.test('a test fails the task when it ends the wrong way, and the record says so', async t => {
  for (const [event, outcome, msg] of [
    ['test', 'Failed', /The test hook Pod .*probe failed/],
    ['test-failure', 'Succeeded', /was meant to fail/],
  ]) {
    const { deploy, to, records } = await newRelease()
    await deploy([configMap('a'), podHook('probe', event, { outcome })])
    matches(t, await storedBy(() => to('tested', {}, { check: true })), { result: { forecast: 'unknown' }, writes: [] })
    matches(t, await to('tested'), { failed: true, msg, forecast: undefined })
    matches(t, await records(), [{ info: { status: 'deployed' }, hooks: [{ last_run: { phase: 'Failed' } }] }])
  }
})

t.test('unknown events and policies are skipped with a warning', async t => {
  const { deploy, names } = await newRelease()
  const result = await deploy([
    mapHook('typo', 'pre-install, post-instal'),
    mapHook('odd', ' PRE-Install ', { policy: 'never' }),
  ])
  t.strictSame(await names('configmaps'), ['odd'])
  matches(t, result.warnings, [
    /typo is skipped: 'post-instal'.*Did you mean 'post-install'/,
    /unknown .*policy 'never'/,
  ])
})

t.test('delete policies', async t => {
  const { ns, deploy, names } = await newRelease()
  const uids = async () =>
    Object.fromEntries((await ns.get('configmaps')).items.map(({ metadata }) => [metadata.name, metadata.uid]))
  const always = 'pre-install,pre-upgrade'
  const hooks = [
    mapHook('default', always),
    ...['before-hook-creation', 'hook-succeeded', 'hook-failed'].map(policy => mapHook(policy, always, { policy })),
  ]
  await deploy(hooks)
  t.strictSame(await names('configmaps'), ['before-hook-creation', 'default', 'hook-failed'])
  const before = await uids()

  const failing = policy => podHook('last', 'pre-upgrade', { outcome: 'Failed', weight: 1, policy })
  matches(t, await deploy([...hooks, failing('hook-succeeded')]), { failed: true })
  const after = await uids()
  t.strictSame(
    Object.keys(after).filter(name => after[name] !== before[name] && !name.startsWith('kube')),
    ['before-hook-creation', 'default'],
  )
  t.strictSame(await names('pods'), ['last'], 'a failed hook stays to be looked at')
  matches(t, await deploy([...hooks, failing('hook-failed')]), { failed: true })
  t.strictSame(await names('pods'), [])
})

t.test(
  'a failed first install is retried as an install, and its stale Job does not answer for the new one',
  async t => {
    const { deploy, statuses, names } = await newRelease()
    const attempt = outcome =>
      deploy([configMap('a'), jobHook('migrate', 'pre-install', { outcome, policy: 'hook-succeeded' })])
    matches(t, await attempt('Failed'), {
      failed: true,
      changed: true,
      msg: /pre-install hook Job .*migrate failed.*BackoffLimitExceeded/,
    })
    t.strictSame([await names('configmaps'), await names('jobs')], [[], ['migrate']])
    t.strictSame(stepsOf(await attempt('Succeeded')), ['pre-install Job migrate', 'create ConfigMap a'])
    t.strictSame([await statuses(), await names('jobs')], [['1 failed', '2 deployed'], []])
  },
)

t.test('a hook that never ends times out, and run_hooks gets past it', async t => {
  const { deploy, to, statuses } = await newRelease()
  await deploy([configMap('a'), podHook('farewell', 'pre-delete', { outcome: 'Running' })])
  matches(t, await to('absent', { timeout: '0.3s' }), { failed: true, msg: /pre-delete hook .*Timed out/ })
  t.strictSame(await statuses(), ['1 deployed'])
  t.strictSame(stepsOf(await to('absent', { run_hooks: false })), ['delete ConfigMap a'])
})

t.test('a CRD that is a hook serves the release, and is never deleted', async t => {
  const { deploy } = await newRelease()
  const group = `${uniqueName()}.example.com`
  const url = `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/kettles.${group}`
  const hook = asHook(crd(group), 'pre-install', { policy: 'hook-succeeded' })
  const result = await deploy([hook, { apiVersion: `${group}/v1`, kind: 'Kettle', metadata: { name: 'k' } }])
  t.strictSame(stepsOf(result), [`pre-install CustomResourceDefinition kettles.${group}`, 'create Kettle k'])
  t.notOk((await api('GET', url)).metadata.deletionTimestamp)
  await api('DELETE', url)
})
