import { mock } from 'node:test'
import { setImmediate as turn } from 'node:timers/promises'
import t from 'tap'
import { Queue } from '../../src/operator/queue.js'

/** A queue whose runs last until `end` is called. */
function newQueue(limit) {
  const [started, ends] = [[], new Map()]
  const queue = new Queue(limit, item => {
    started.push(item)
    return new Promise(resolve => ends.set(item, resolve))
  })
  const end = async item => {
    await turn()
    ends.get(item)()
    await turn()
  }
  return { queue, started, end }
}

/** Gives the function that moves the clock on. */
function stopClock(t) {
  mock.timers.enable({ apis: ['setTimeout'] })
  t.teardown(() => mock.timers.reset())
  return ms => {
    mock.timers.tick(ms)
    return turn()
  }
}

t.test('urgent items go first, and each runs once however often it was added', async t => {
  const { queue, started, end } = newQueue({ runs: 1 })
  for (const item of ['first', 'periodic', 'promoted', 'removed']) queue.add(item, false)
  for (const item of ['new', 'promoted', 'new']) queue.add(item, true)
  queue.add('new', false)
  queue.remove('removed')
  const order = ['first', 'new', 'promoted', 'periodic']
  for (const item of order) await end(item)
  t.strictSame([started, queue.depth, queue.active], [order, 0, 0])
})

t.test('what comes during a run merges into one more, which waits for it', async t => {
  const { queue, started, end } = newQueue({ runs: 4 })
  for (const item of ['a', 'a', 'a', 'b']) queue.add(item, true)
  await end('b')
  t.strictSame(started, ['a', 'b'])
  await end('a')
  await end('a')
  t.strictSame(started, ['a', 'b', 'a'])
})

t.test('a run that hangs lends its place, unless the user set the limit', async t => {
  const pass = stopClock(t)
  const both = [true, false].map(lendsPlaces => newQueue({ runs: 1, lendsPlaces }))
  for (const { queue } of both) for (const item of ['hangs', 'next']) queue.add(item, true)
  await pass(10_000)
  t.strictSame([both[0].started, both[1].started], [['hangs', 'next'], ['hangs']])
})

t.test('a stream of events cannot put a run off for ever, and a stopped queue starts nothing', async t => {
  const pass = stopClock(t)
  const { queue, started, end } = newQueue({ runs: 2 })
  for (const ms of [60_000, 1000, 2000]) queue.later('a', ms, () => undefined)
  queue.later('b', 5000, () => undefined)
  await pass(1000)
  t.strictSame(started, ['a'])
  const stopped = queue.stop()
  queue.add('c', true)
  await end('a')
  await stopped
  await pass(60_000)
  t.strictSame(started, ['a'])
})
