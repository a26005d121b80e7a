import assert from 'node:assert/strict'
import { setTimeout as sleep } from 'node:timers/promises'
import fc from 'fast-check'
import t from 'tap'
import { matches } from '../../support/assertions.js'
import { call, newNamespace, relay } from '../../support/cluster.js'
import { configMap, deployment, secret, service, template } from '../../support/objects.js'
import { refusal } from '../../support/servers/relay.js'

const map = n => configMap(`map-${n}`)
const maps = count => Array.from({ length: count }, (_, n) => map(n))
const apply = (ns, objects) => call('oc_process', { namespace: ns.name, content: template(objects) })
const k8s = (ns, definition) => call('k8s', { namespace: ns.name, definition, apply: true })

/** The numbers of those that exist. */
async function existing(ns, plural, count) {
  const found = await Promise.all(maps(count).map(each => ns.get(plural, each.metadata.name)))
  return found.flatMap((each, n) => (each ? [n] : []))
}

/** What was stored, in the sets that were under way together. */
async function wavesOf(work) {
  const waves = []
  let quiet
  relay.intercept = async ({ stores, body }) => {
    if (!stores) return
    if (!quiet) waves.push([])
    waves.at(-1).push(JSON.parse(body).metadata.name)
    await (quiet ??= sleep(250).then(() => (quiet = undefined)))
  }
  const result = await work()
  return { result, waves: waves.map(wave => wave.sort().join(' ')) }
}

t.test('neighbours whose order cannot matter go together, and nothing overtakes another stage', async t => {
  const ns = await newNamespace()
  const token = {
    apiVersion: 'v1',
    kind: 'Secret',
    type: 'kubernetes.io/service-account-token',
    metadata: { name: 'token', annotations: { 'kubernetes.io/service-account.name': 'robot' } },
  }
  const account = { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'robot' } }
  const [settings, workloads] = [[map(0), map(1), service('plain'), account], ['a', 'b'].map(name => deployment(name))]
  const objects = [...settings, ...workloads, map(2), token, service('open', { type: 'NodePort' })]
  const { result, waves } = await wavesOf(() => k8s(ns, objects))
  t.strictSame(waves, ['map-0 map-1 plain robot', 'a b', 'map-2', 'token', 'open'])
  t.strictSame(
    result.result.results.map(each => each.result.metadata.name),
    objects.map(each => each.metadata.name),
  )
})

for (const [name, write] of [
  ['oc_process', apply],
  ['k8s', k8s],
]) {
  t.test(`${name} gives the last of a quota to the objects that come first`, async t => {
    const ns = await newNamespace()
    const metadata = { name: 'few' }
    await k8s(ns, [{ apiVersion: 'v1', kind: 'ResourceQuota', metadata, spec: { hard: { secrets: '2' } } }])
    const secrets = maps(6).map(({ metadata }) => ({ apiVersion: 'v1', kind: 'Secret', metadata }))
    const result = await write(ns, secrets)
    matches(t, result, { failed: true, changed: true, msg: /map-2.*exceeded quota/ })
    t.strictSame(await existing(ns, 'secrets', 6), [0, 1])
  })

  t.test(`${name} reports what went with a write that failed after its dry run, and begins no more`, async t => {
    const ns = await newNamespace()
    relay.intercept = ({ stores, body }) => (stores && body.includes('map-0') ? refusal(403) : undefined)
    const result = await write(ns, [...maps(5), deployment('web')])
    matches(t, result, { failed: true, changed: true, msg: /map-0: Injected 403/ })
    t.strictSame([await existing(ns, 'configmaps', 5), await ns.get('deployments', 'web')], [[1, 2, 3, 4], undefined])
  })
}

t.test('together, objects end as they would one by one', async t => {
  const makers = {
    configmaps: (name, value) => configMap(name, { [value]: 'x' }),
    secrets: (name, value) => secret(name, { [value]: 'x' }),
    deployments: (name, value) => deployment(name, { name: value }),
  }
  const plural = fc.constantFrom('configmaps', 'configmaps', 'secrets', 'secrets', 'deployments')
  const value = fc.oneof({ weight: 12, arbitrary: fc.constantFrom('a', 'b') }, fc.constant('not valid'))
  const entries = length => fc.array(fc.tuple(plural, fc.nat(15), value), { minLength: length, maxLength: length })
  const objectsOf = list => list.map(([kind, n, each]) => makers[kind](`o${n}`, each))
  const contents = (ns, list) =>
    Promise.all(list.map(([kind, n]) => ns.get(kind, `o${n}`).then(live => live?.data ?? live?.spec.template)))

  const property = fc.asyncProperty(entries(4), entries(10), async (before, list) => {
    const [together, alone] = [await newNamespace(), await newNamespace()]
    for (const ns of [together, alone]) await k8s(ns, objectsOf(before))
    const whole = await k8s(together, objectsOf(list))
    const each = []
    for (const object of objectsOf(list)) if (!each.at(-1)?.failed) each.push(await k8s(alone, object))
    const flags = results => results?.map(({ changed }) => changed)
    const expected = [each.some(one => one.changed), each.at(-1).failed, each.at(-1).failed ? undefined : flags(each)]
    assert.deepEqual([whole.changed, whole.failed, flags(whole.result.results)], expected)
    assert.deepEqual(await contents(together, list), await contents(alone, list))
  })
  await t.resolves(fc.assert(property, { seed: 22, numRuns: 4 }))
})
