import t from 'tap'
import { History } from '../../src/operator/history.js'

const MOVED = { failures: [], changes: [{ object: 'ConfigMap a', action: 'updated', fields: ['data.now'] }] }
const USUAL = { generation: 1, isCheck: false, isRepair: false, began: 0, ended: 0 }
const times = (count, each) => Array.from({ length: count }, (_, n) => each(n))

t.test('failures back off up to a limit, and only a new one is news', async t => {
  const history = new History()
  const fail = message => [history.add({ failures: [message], changes: [] }, USUAL).isNews, history.backoffMs]
  t.strictSame(['a', 'a', 'b'].map(fail).flat(), [true, 500, false, 1000, true, 2000])
  t.strictSame(times(2000, () => fail('b')).at(-1), [false, 1_000_000])
  history.add({ failures: [], changes: [] }, USUAL)
  t.strictSame(fail('b'), [true, 500])
})

t.test('a field that every run changes is reported, and a tug of war slows down', async t => {
  const history = new History()
  const results = times(4, () => history.add(MOVED, { ...USUAL, isRepair: true }))
  t.strictSame(results.slice(1), [
    { unsettled: [], isNews: true },
    { unsettled: ['ConfigMap a data.now'], isNews: true },
    { unsettled: ['ConfigMap a data.now'], isNews: false },
  ])
  t.equal(history.pauseMs, 0)
  times(30, () => history.add(MOVED, { ...USUAL, isRepair: true }))
  t.equal(history.pauseMs, 30_000)
})

t.test('edits of the spec, checks, and repairs that lie far apart are no sign of that', async t => {
  const hourly = n => ({ isRepair: true, began: n * 3_600_000, ended: n * 3_600_000 })
  for (const circumstances of [n => ({ generation: n }), () => ({ isCheck: true }), hourly]) {
    const history = new History()
    const last = times(20, n => history.add(MOVED, { ...USUAL, ...circumstances(n) })).at(-1)
    t.strictSame([last, history.pauseMs], [{ unsettled: [], isNews: true }, 0])
  }
})
