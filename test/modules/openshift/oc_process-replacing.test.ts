import t from 'tap'
import { lacks, matches } from '../../support/assertions.js'
import { call, converges, isUnchanged, newNamespace, relay, storedBy } from '../../support/cluster.js'
import { configMap, deployment, service, template } from '../../support/objects.js'

const frozen = colour => ({ ...configMap('frozen', { colour }), immutable: true })

async function withFrozen() {
  const ns = await newNamespace()
  await call('oc_process', { namespace: ns.name, content: template([frozen('red')]) })
  return { ns, args: { namespace: ns.name, content: template([frozen('blue')]), recreate: true } }
}

t.test('a recreation is called one, and only if it happens', async t => {
  const { args } = await withFrozen()
  matches(t, await call('oc_process', { ...args, recreate: ['ConfgMap'] }), { msg: /'recreate: \[ConfigMap\]'/ })
  const content = template([frozen('blue'), deployment('web', {}, { replicas: '1' })])
  const stopped = await call('oc_process', { ...args, content })
  matches(t, stopped.msg, /^Nothing was changed.*as \$\{\{NAME\}\}/)
  t.equal(stopped.warnings, undefined)
  matches(t, await call('oc_process', args, { check: true }), { msg: /Would recreate ConfigMap/ })
  matches(t, await converges(t, 'oc_process', args), {
    warnings: [/is recreated/],
    results: [{ cmd: /replace --force/ }],
  })
})

t.test("another writer's edit just before the deletion does not fail a recreation", async t => {
  const { ns, args } = await withFrozen()
  relay.intercept = async ({ method, stores }) => {
    if (method !== 'DELETE' || !stores) return
    relay.intercept = undefined
    await ns.patch('configmaps', 'frozen', { metadata: { labels: { touched: 'yes' } } })
  }
  const { result, writes } = await storedBy(() => call('oc_process', args))
  t.strictSame([result.changed, result.msg], [true, undefined])
  t.equal(writes.filter(write => write.startsWith('DELETE')).length, 2)
  t.equal((await ns.get('configmaps', 'frozen')).data.colour, 'blue')
})

t.test('an object that is being deleted is created again once it has gone', async t => {
  const ns = await newNamespace()
  const args = { namespace: ns.name, content: template([configMap('held')]) }
  await call('oc_process', args)
  await ns.patch('configmaps', 'held', { metadata: { finalizers: ['example.com/hold'] } })
  await call('oc_process', { ...args, state: 'absent' })
  const check = await storedBy(() => call('oc_process', args, { check: true }))
  matches(t, check.result, { changed: true, msg: /Would create/ })
  t.strictSame(check.writes, [])

  relay.intercept = async ({ url }) => {
    if (!url.includes('fieldSelector')) return
    relay.intercept = undefined
    await ns.patch('configmaps', 'held', { metadata: { finalizers: null } })
  }
  t.equal((await call('oc_process', args)).changed, true)
  t.equal((await ns.get('configmaps', 'held')).metadata.deletionTimestamp, undefined)
  await isUnchanged(t, 'oc_process', args)
})

t.test("a checked diff shows a Service's real addresses, and none that a dry run allocated", async t => {
  const ns = await newNamespace()
  const args = spec => ({ namespace: ns.name, content: template([service('web', spec)]) })
  const checked = async spec => (await call('oc_process', args(spec), { check: true })).diff[0].after.spec
  lacks(t, JSON.stringify(await checked({ type: 'NodePort', clusterIP: '' })), /"(clusterIPs?|nodePort)":/)
  matches(t, await checked({ clusterIP: 'None' }), { clusterIP: 'None', clusterIPs: ['None'] })

  const { clusterIP } = (await call('oc_process', args({}))).diff[0].after.spec
  matches(t, clusterIP, /^\d+\./)
  const opened = await checked({ type: 'NodePort' })
  t.strictSame([opened.clusterIPs, opened.ports[0].nodePort], [[clusterIP], undefined])
})
