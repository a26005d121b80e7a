import fc from 'fast-check'
import t from 'tap'
import { render, renders } from '../support/templating.js'

t.test("operators bind as Jinja's do", t =>
  renders(t, [
    ['{{ 2 + 3 * 4 ** 2 }}', 50],
    ['{{ 2 ** 3 ** 2 }}', 64],
    ['{{ 9 - 3 - 2 }}', 4],
    ['{{ 1 ~ 2 * 3 ~ 4 }}', '164'],
    ["{{ 'a' + 1 ~ 2 }}", 'a12'],
    ['{{ 3 > 2 > 1 }}', true],
    ['{{ (3 > 2) > 1 }}', false],
    ['{{ not 1 in [2] }}', true],
    ['{{ 1 not in [2] == [2] }}', true],
    ['{{ not 0 and 0 or 5 }}', 5],
    ['{{ 1 or 0 and 0 }}', 1],
    ['{{ -2 | abs + 1 }}', 3],
    ['{{ 1 == not 1 }}', /expected the end of the tag/],
    ['{{ 1 not 1 }}', /expected the end of the tag/],
  ]),
)

const { expression } = fc.letrec(tie => {
  const filled = (...forms) =>
    fc
      .tuple(fc.constantFrom(...forms), tie('expression'), tie('expression'), tie('expression'))
      .map(([form, ...parts]) => form.replace(/[ABC]/g, name => parts['ABC'.indexOf(name)]))
  return {
    expression: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom('zero', 'two', 'word', 'list', 'map', 'missing', '1', "lookup('count')"),
      filled('A + B', 'A * B', 'A ~ B ~ C', 'A and B', 'A or B', '(not A)', '-A', 'A < B <= C', 'A == B', 'A in B'),
      filled('[A, B]', '(A, B)', '{word: A, two: B}', '(A if B else C)', 'list[A]', 'list[A:B]', 'map.key', 'map[A]'),
      filled('A | default(B)', 'A | default(B, boolean=C)', 'A | default(*[B, C])', 'A is defined', 'map.get(A, B)'),
    ),
  }
})

t.test('an expression gives the same whether or not it has to wait for its variables', async t => {
  const plain = { zero: 0, two: 2, word: 'key', list: [1, 2, 3], map: { key: 4 } }
  const lazy = {
    zero: '{{ 0 }}',
    two: '{{ 2 }}',
    word: "{{ 'key' }}",
    list: '{{ [1, 2, 3] }}',
    map: { key: '{{ 4 }}' },
  }
  const property = fc.asyncProperty(expression, async text => {
    const outcome = variables => render(`{{ ${text} }}`, variables).catch(error => `failed: ${error.message}`)
    return JSON.stringify(await outcome(plain)) === JSON.stringify(await outcome(lazy))
  })
  await t.resolves(fc.assert(property, { seed: 1, numRuns: 1000 }))
})
