import { once } from 'node:events'
import http from 'node:http'
import { json } from 'node:stream/consumers'
import t from 'tap'
import { matches } from '../../support/assertions.js'
import { callModule } from '../../support/modules.js'

const metric = args => callModule('osdk_metric', { name: 'runs', description: 'Runs', ...args })

t.test('outside an operator, osdk_metric only checks its arguments', async t => {
  t.strictSame(await metric({ counter: { increment: true } }), { changed: false })
  matches(t, await metric({ counter: { add: -1 } }), { failed: true, msg: /cannot decrease/ })
  matches(t, await metric({ name: 'a-b', gauge: {} }), { failed: true, msg: /cannot name a metric/ })
  for (const types of [{}, { counter: {}, gauge: {} }]) matches(t, await metric(types), { failed: true, msg: /gauge/ })
})

t.test('another address gets the metric as JSON', async t => {
  const bodies = []
  const server = http.createServer(
    (request, response) => void json(request).then(body => (bodies.push(body), response.end())),
  )
  await once(server.listen(0, '127.0.0.1'), 'listening')
  t.teardown(() => server.close().closeAllConnections())
  t.strictSame(await metric({ gauge: { set: 2 }, address: `http://127.0.0.1:${server.address().port}` }), {
    changed: true,
  })
  t.strictSame(bodies, [{ name: 'runs', description: 'Runs', gauge: { set: 2 } }])
})

t.test('requeue_after gives its time back', async t => {
  t.strictSame(await callModule('requeue_after', { time: '1h30m' }, { check: true }), {
    period: '1h30m',
    changed: false,
  })
  for (const time of ['5', '1d', ''])
    matches(t, await callModule('requeue_after', { time }), { failed: true, msg: /invalid time/ })
})
