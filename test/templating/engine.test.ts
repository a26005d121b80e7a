import fc from 'fast-check'
import t from 'tap'
import { InputError } from '../../src/values/input-error.js'
import { render, renders } from '../support/templating.js'

t.test('a lone value keeps its type, and anything more is text', t =>
  renders(
    t,
    [
      ['{{ n }}', 3],
      ['{{ n }} ', '3 '],
      ['{% if n %}{{ [n] }}{% endif %}\n', [3]],
      ['[{{ n }}, 2]', '[3, 2]'],
      ['{{ 1024 / 2 }}Mi {{ none }}{{ (1, true) }}', '512.0Mi [1, True]'],
      ['{{ 2 ** 64 + 1 }}', 18446744073709551617n],
      ['{{ [-7 // 2, -7 % 3, "%05.1f|%-3s|" % (2.25, n)] }}', [-4, 2, '002.2|3  |']],
      ['{{ {10: 1, 2: 2, "2": 3} | list }}', [10, 2, '2']],
      ['{{ "a\\nb" | length }}{% set s = "a\\nb" %}{{ s | length }}', '43'],
    ],
    { n: 3 },
  ),
)

t.test('variables are rendered only as far as they are used', t =>
  renders(
    t,
    [
      ['{{ half.good }}', 1],
      ['{{ half | length }}', 4],
      ['{{ half.own }}', 2],
      ['{{ half.bad | default("d") }}', 'd'],
      ['{{ half.broken | default("d") }}', /Division by zero/],
      ['{{ half }}', /vars.yml:1:\d+: 'missing' is undefined/],
      ['{{ ping }}', /Recursive loop/],
      ['{{ [counted, also] }}', [1, 2]],
      ['{{ hlaf }}', /'hlaf' is undefined. Did you mean 'half'/],
      ['{% set _ = list.append(2) %}{{ [list, alias] }}', [[1, 2], [1]]],
    ],
    {
      half: { good: 1, bad: '{{ missing }}', broken: '{{ 1 / 0 }}', own: '{{ half.get("good") + 1 }}' },
      ping: '{{ pong }}',
      pong: '{{ ping }}',
      counted: '{{ lookup("count") }}',
      also: '{{ lookup("count") }}',
      list: [1],
      alias: '{{ list }}',
    },
  ),
)

t.test('statements', t =>
  renders(
    t,
    [
      ['{% for k, v in {"a": 1, "b": 2}.items() if v %}{{ k }}{{ "," if not loop.last }}{% endfor %}', 'a,b'],
      ['{% set s = namespace(n=0) %}{% for i in range(4) %}{% set s.n = s.n + i %}{% endfor %}{{ s.n }}', 6],
      ['{% for x in [[1, [2]]] recursive %}{{ loop(x) if x is iterable else x * loop.depth }}.{% endfor %}', '2.6...'],
      ['{% macro m(a, b=2) %}{{ a }}{{ b }}{{ caller() }}{% endmacro %}{% call m(1) %}!{% endcall %}', '12!'],
      ['a {%- raw -%} {{ x }} {%- endraw %}\nb{# c #}', 'a{{ x }}b'],
      ['{% set who = "me" %}{% include "part" %}{% include "none" ignore missing %}', 'for me'],
      ['{% from "macros" import twice as t %}{% import "macros" as m %}{{ t(2) + m.twice(3) }}', 10],
      ['{% extends "base" %}{% block b %}{{ super() }}child{% endblock %}', '<base child>'],
      ['{% include "bad" %}', /^bad:2:1: 'nope' is undefined/],
    ],
    {},
    {
      files: {
        part: 'for {{ who }}',
        macros: '{% macro twice(n) %}{{ n * 2 }}{% endmacro %}',
        base: '<{% block b %}base {% endblock %}>',
        bad: 'a\n{{ nope }}',
      },
    },
  ),
)

t.test('a template reaches nothing of JavaScript', t =>
  renders(
    t,
    [
      [
        '{{ [d.constructor, d["__proto__"], "a".length, [].push, range.call, d.items.name] | select("defined") | list }}',
        [],
      ],
      ['{{ d | constructor }}', /No filter named 'constructor'/],
      ['{{ "{{ 1 }}" }}', '{{ 1 }}'],
    ],
    { d: {} },
  ),
)

t.test('no template runs for ever or fills the memory', t =>
  renders(t, [
    ['{{ range(10 ** 9) | list }}', /more than 2000000 items/],
    ['{{ "x" * 10 ** 9 }}', /characters/],
    ['{{ 9 ** (9 ** 9) }}', /too large.*100000 bits/],
    ['{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}', /nest more than/],
    [`{{ ${'('.repeat(5000)} }}`, /nests more than/],
  ]),
)

t.test('any text gives a value or a clean error', async t => {
  const pieces =
    '{{ }} {% %} {# #} if for in else endif endfor set is not ( ) [ ] { } , : . | ~ - + * / % == = "a" \' 1 2.5 x d default map length'.split(
      ' ',
    )
  const property = fc.asyncProperty(fc.array(fc.constantFrom(...pieces), { maxLength: 12 }), words =>
    render(`{{ ${words.join(' ')} }}`, { x: [1], d: { a: 1 } }).then(
      () => true,
      error => error instanceof InputError,
    ),
  )
  await t.resolves(fc.assert(property, { seed: 1, numRuns: 3000 }))
})
