import { isDeepStrictEqual } from 'node:util'
import fc from 'fast-check'
import t from 'tap'
import { sameObject } from '../../../../src/kube/object/compare.js'
import { threeWayMerge } from '../../../../src/kube/object/merge/three-way.js'
import { applyMergePatch, mergePatchBetween } from '../../../../src/values/json-edit.js'

const RULES = {
  'spec.items': { keys: [['name', undefined]] },
  'spec.ports': {
    keys: [
      ['port', undefined],
      ['protocol', 'TCP'],
    ],
  },
  'spec.union': { retainKeys: true },
  'spec.atomic': {},
}
const rules = path => RULES[path.join('.')]
const merge = (last, desired, live) =>
  threeWayMerge({ last: { spec: last }, desired: { spec: desired }, live: { spec: live } }, rules).spec
const named = (...names) => ({ items: names.map(name => ({ name })) })

for (const [title, last, desired, live, expected] of [
  ['ours is pruned and theirs stays', { a: 1, b: 1 }, { a: 2 }, { a: 1, b: 1, c: 1 }, { a: 2, c: 1 }],
  ['nothing is pruned without a record', {}, { a: 2 }, { a: 1, b: 1 }, { a: 2, b: 1 }],
  [
    'our order wins, and their item keeps its place',
    named('a', 'b'),
    named('b', 'a'),
    named('x', 'a', 'y', 'b'),
    named('x', 'b', 'a', 'y'),
  ],
  ['a dropped list leaves their items', named('a'), {}, named('a', 'x'), named('x')],
  [
    'a port is port plus protocol',
    {},
    { ports: [{ port: 53 }, { port: 53, protocol: 'UDP' }] },
    { ports: [{ port: 53, protocol: 'TCP', nodePort: 1 }] },
    {
      ports: [
        { port: 53, protocol: 'TCP', nodePort: 1 },
        { port: 53, protocol: 'UDP' },
      ],
    },
  ],
  ['a repeated key stays repeated', {}, named('a', 'a'), named('a'), named('a', 'a')],
  [
    'a union keeps only what is asked for',
    {},
    { union: { type: 'B' } },
    { union: { type: 'A', a: 1 } },
    { union: { type: 'B' } },
  ],
  [
    'an atomic list is ours alone',
    { atomic: [{ a: 1 }] },
    { atomic: [{ a: 1 }] },
    { atomic: [{ a: 1, b: 1 }] },
    { atomic: [{ a: 1 }] },
  ],
  [
    'defaults in a list with no schema stay',
    { other: [{ a: 1 }] },
    { other: [{ a: 1 }] },
    { other: [{ a: 1, b: 1 }] },
    { other: [{ a: 1, b: 1 }] },
  ],
  ['an empty list is a value', {}, { atomic: [] }, { atomic: [1] }, { atomic: [] }],
  [
    'dropping all labels leaves theirs',
    { labels: { a: '1' } },
    {},
    { labels: { a: '1', b: '1' } },
    { labels: { b: '1' } },
  ],
]) {
  t.strictSame(merge(last, desired, live), expected, title)
}

const small = fc.dictionary(fc.constantFrom('a', 'b', '__proto__'), fc.nat(2), { noNullPrototype: true })
const items = fc.array(
  fc.tuple(fc.constantFrom('a', 'b', 'c', 'd'), small).map(([name, rest]) => ({ ...rest, name })),
  { maxLength: 4 },
)
const spec = fc.record(
  {
    items,
    atomic: fc.array(small, { maxLength: 2 }),
    other: fc.array(small, { maxLength: 2 }),
    map: small,
    union: small,
  },
  { requiredKeys: [], noNullPrototype: true },
)
const holds = predicate => fc.assert(fc.property(spec, spec, spec, predicate), { seed: 1, numRuns: 1000 })

t.doesNotThrow(
  () =>
    holds((last, desired, live) => {
      const once = merge(last, desired, live)
      return isDeepStrictEqual(merge(desired, desired, once), once)
    }),
  'a second merge changes nothing',
)
t.doesNotThrow(
  () => holds((last, desired) => isDeepStrictEqual(merge(last, desired, last), desired)),
  'with no other writer, the result is what was desired',
)
t.doesNotThrow(
  () => holds((a, b) => isDeepStrictEqual(applyMergePatch(a, mergePatchBetween(a, b)), b)),
  'a merge patch leads from one object to the other',
)

t.test('comparison skips volatile keys by path, and is strict', async t => {
  t.ok(
    await sameObject(
      { metadata: { resourceVersion: '1' }, a: [{ x: 1, y: 2 }] },
      { metadata: { generation: 2 }, a: [{ y: 2, x: 1 }] },
      [],
    ),
  )
  t.notOk(await sameObject({ data: { status: 'a' } }, { data: { status: 'b' } }, [['status']]))
  t.notOk(await sameObject({ a: '1' }, { a: 1 }, []))
  t.notOk(await sameObject({ a: [1, 2] }, { a: [2, 1] }, []))
})
