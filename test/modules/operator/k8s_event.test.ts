import t from 'tap'
import { matches } from '../../support/assertions.js'
import { call, newNamespace, relay, storedBy } from '../../support/cluster.js'
import { loseAnswer } from '../../support/servers/relay.js'

const space = await newNamespace()
const { metadata } = await space.create('configmaps', { metadata: { name: 'about' } })
const involvedObject = { apiVersion: 'v1', kind: 'ConfigMap', name: 'about', namespace: space.name }
const event = { namespace: space.name, name: 'one', reason: 'Done', message: 'It is done', involvedObject }
const record = (args, options) => call('operator_sdk.util.k8s_event', { ...event, ...args }, options)

t.test('check, run, and run again, which counts', async t => {
  const { result: check, writes } = await storedBy(() => record({ type: 'Warning' }, { check: true }))
  t.strictSame([writes, check.changed, check.result.count], [[], true, 1])
  const first = await record({ type: 'Warning' })
  matches(t, first, { changed: true, result: { count: 1, type: 'Warning', involvedObject: { uid: metadata.uid } } })
  t.equal((await record({}, { check: true })).result.count, 2)
  matches(t, await record({}), { changed: true, result: { count: 2, firstTimestamp: first.result.firstTimestamp } })

  relay.intercept = (request, forward) =>
    request.stores ? ((relay.intercept = undefined), loseAnswer(request, forward)) : undefined
  t.equal((await record({})).result.count, 3, 'a lost answer does not count twice')
  t.equal((await record({ reason: 'Other' })).result.count, 1)
})

t.test('appendTimestamp, and an object that is missing or not named', async t => {
  const stamped = await record({ appendTimestamp: true, involvedObject: { ...involvedObject, name: 'gone' } })
  matches(t, stamped.result, { metadata: { name: /^one\.\d{4}-\d\d-\d\d [\d:.]+\+00:00$/ }, count: 1 })
  t.strictSame(stamped.result.involvedObject, { ...involvedObject, name: 'gone' })
  matches(t, await record({ name: 'bare', involvedObject: null }), { changed: true, result: { count: 1 } })
})
