import { inspect } from 'node:util'
import t, { Test } from 'tap'
import { contains, including, lacks, matches } from './assertions.js'

/** Runs an assertion as a test would, and gives its outcome without counting it. */
function passes(assertion, ...args) {
  const test = new Test({ name: 'probe', diagnostic: false })
  const outcome = assertion(test, ...args)
  test.end()
  return outcome
}

function judge(t, assertion, outcome, cases) {
  for (const pair of cases) t.equal(passes(assertion, ...pair), outcome, inspect(pair, { breakLength: Infinity }))
}

t.test('matches allows more keys, and a RegExp or a type as a leaf', async t => {
  judge(t, matches, true, [
    [{ a: 1, b: 2 }, { a: 1 }],
    [[{ a: { b: 1, c: 2 } }], [{ a: { b: 1 } }]],
    [{ msg: 'Timed out.' }, { msg: /out/g, failed: undefined }],
    [
      ['a', 1, { a: 1 }],
      [String, Number, Object],
    ],
    [['a', 'b'], { length: 2, 1: 'b' }],
    ['a (b)', including('(b')],
    [new Error('No.'), { message: 'No.' }],
  ])
})

t.test('matches is strict in all else', async t => {
  judge(t, matches, false, [
    ['recreate', 'create'],
    [{ action: 'recreate' }, { action: 'create' }],
    [[1], []],
    [[], [undefined]],
    [[1, 2], [1]],
    [
      [1, 2],
      [2, 1],
    ],
    [{ 0: 1 }, [1]],
    [{ a: 1 }, {}],
    [[], {}],
    [{ a: '1' }, { a: 1 }],
    [{ a: 0 }, { a: false }],
    [{ a: null }, { a: undefined }],
    [{}, { a: null }],
    [undefined, { a: undefined }],
    [undefined, /d/],
    [['a'], /a/],
    ['ab', including('.')],
    [1, String],
    [NaN, Number],
    [[], Object],
  ])
})

t.test('contains and lacks both fail on what is not a string', async t => {
  judge(t, contains, true, [['abc', 'b']])
  judge(t, contains, false, [
    ['abc', 'd'],
    [['b'], 'b'],
    [undefined, 'b'],
  ])
  judge(t, lacks, true, [
    ['abc', 'd'],
    ['abc', /d/],
  ])
  judge(t, lacks, false, [
    ['abc', 'b'],
    ['abc', /b/g],
    [['b'], 'd'],
    [undefined, 'b'],
    ['abc', undefined],
  ])
})
