import fc from 'fast-check'
import t from 'tap'
import { withEdits } from '../../../../src/families/openshift/oc/path-edits.js'

const object = { a: { list: [{ name: 'x', port: 1 }, 'y'], text: 'z' } }
const [x] = object.a.list

t.test('each action', async t => {
  for (const [edit, a] of [
    [{ key: 'a.list[-1]', value: 2 }, { list: [x, 2] }],
    [{ key: 'a.new.deep', value: 2 }, { new: { deep: 2 } }],
    [{ key: 'a.list', action: 'append', value: 'w' }, { list: [x, 'y', 'w'] }],
    [{ key: 'a.list', action: 'append', value: { name: 'x' } }, {}],
    [{ key: 'a.new', action: 'append', value: 1 }, { new: [1] }],
    [{ key: 'a', action: 'update', value: { text: 'w' } }, { text: 'w' }],
    [{ key: 'a.labels', action: 'update', value: { k: 'v' } }, { labels: { k: 'v' } }],
    [{ key: 'a.list', action: 'update', value: 'w', index: 0 }, { list: ['w', 'y'] }],
    [{ key: 'a.list', action: 'update', value: 'w', current: 'y' }, { list: [x, 'w'] }],
    [{ key: 'a.list', action: 'update', value: 'w', current: 'gone' }, {}],
  ])
    t.strictSame(withEdits(object, [edit], '.'), { a: { ...object.a, ...a } }, JSON.stringify(edit))
})

t.test('a path that does not fit is refused', async t => {
  for (const [edit, message] of [
    [{ key: 'a.list[2]' }, /a.list has no item \[2\]/],
    [{ key: 'a.list.name' }, /a.list is a list/],
    [{ key: 'a.text.deep' }, /a.text is not a mapping/],
    [{ key: 'a.text', action: 'append' }, /needs a list/],
    [{ key: 'a.list', action: 'update', index: 5 }, /no item \[5\]/],
  ])
    t.throws(() => withEdits(object, [{ ...edit, value: 1 }], '.'), message)
})

t.test('an edit made twice alters nothing more', async t => {
  const edits = fc.record({
    key: fc.constantFrom('a.list', 'a.new', 'b.c.labels'),
    action: fc.constantFrom('put', 'append'),
    value: fc.jsonValue({ maxDepth: 2 }),
  })
  const isIdempotent = edit => {
    const once = withEdits(object, [edit], '.')
    return JSON.stringify(withEdits(once, [edit], '.')) === JSON.stringify(once)
  }
  t.equal(fc.check(fc.property(edits, isIdempotent), { seed: 1 }).counterexample, null)
})
