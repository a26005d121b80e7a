import t from 'tap'
import { expressions, project } from '../support/lookup-context.js'
import { renders } from '../support/templating.js'

t.test('what JSON has no type for is text, as ansible-core 2.17 printed it', t =>
  renders(
    t,
    [
      ["{{ {'took': took} }}", { took: '1 day, 0:01:05' }],
      ['{{ end | to_datetime }}', '2025-01-02 00:01:05'],
      ['{{ (1, 2) }}', '(1, 2)'],
      ["{{ 'é'.encode() }}", 'é'],
      ['{{ numbers | type_debug }}', 'list'],
      ["{{ {'a': 1, 'b': left_out} }}", { a: 1 }],
    ],
    {
      start: '2025-01-01 00:00:00',
      end: '2025-01-02 00:01:05',
      took: '{{ (end | to_datetime) - (start | to_datetime) }}',
      numbers: '{{ range(3) }}',
      left_out: '{{ omit }}',
    },
    { legacy: true, printsValues: true },
  ),
)

t.test('a template file gives text, which the lookup reads back unless told not to', t => {
  const cases = [
    ['{% if false %}\nx\n{% endif %}\n', '\n', '\n'],
    ['{{ none }}', '', ''],
    ['{{ 1 + 1 }}\n', '2\n', '2\n'],
    ['{{ true }}\n', true, 'True\n'],
    ['{"a": {{ n }}}\n', { a: 3 }, '{"a": 3}\n'],
    ['{{ d }}\n', { a: 1 }, "{'a': 1}\n"],
    ['{{ d | to_json }}\n', '{"a": 1}\n', '{"a": 1}\n'],
    ['{"a": 1}\n', '{"a": 1}\n', '{"a": 1}\n'],
  ]
  const { host } = project(Object.fromEntries(cases.map(([text], n) => [`templates/${n}`, text])))
  const rows = cases.map(([, ...expected], n) => [
    `[lookup('template', '${n}'), lookup('template', '${n}', convert_data=false)]`,
    expected,
  ])
  rows.push(
    ["lookup('template', '0') | indent(width=12) | trim", ''],
    ["lookup('template', '4', convert_data=false)", '{"a": 3}\n'],
  )
  const legacy = { ...host, legacy: true, printsValues: true, textResults: new Set() }
  return renders(t, expressions(rows), { n: 3, d: { a: 1 } }, legacy)
})

t.test('nothing and numbers are text from a macro too, and keep the final newline', t =>
  renders(
    t,
    [
      ['{% macro m() %}{% endmacro %}{{ m() | length }}', '0'],
      ["{% macro m() %}{{ 1 + 1 }}{% endmacro %}{{ m() + 'Gi' }}", '2Gi'],
      ["{% set size %}{{ 1 + 1 }}{% endset %}{{ size + 'Gi' }}", '2Gi'],
      ['{% if false %}x{% endif %}\n', '\n'],
      ['{{ n + 1 }}\n', '4\n'],
      ['{{ n }}\n', 3],
    ],
    { n: 3 },
    { legacy: true, printsValues: true },
  ),
)

t.test('type tests answer for an undefined value, as in ansible-core 2.17', t =>
  renders(
    t,
    [
      ...'none boolean true false integer float number string mapping sequence'
        .split(' ')
        .map(name => [`{{ nope.a is ${name} }}`, false]),
      [
        '{{ [nope is sameas true, 1 is sameas nope, nope is callable, partly is mapping] }}',
        [false, false, true, false],
      ],
      ["{{ [{'a': 'x'}, {}] | selectattr('a', 'string') | list }}", [{ a: 'x' }]],
      ["{{ partly.values() | select('string') | list }}", []],
      ['{{ nope | type_debug }}', 'AnsibleUndefined'],
      ['{{ nope is iterable }}', /'nope' is undefined/],
      ['{{ nope is odd }}', /'nope' is undefined/],
      ['{{ broken.a is string }}', /Division by zero/],
    ],
    { partly: { a: '{{ nope }}' }, broken: { a: '{{ 1 / 0 }}' } },
    { legacy: true, printsValues: true },
  ),
)
