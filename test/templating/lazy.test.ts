import t from 'tap'
import { render, renders } from '../support/templating.js'

const VARIABLES = {
  defaults: { name: 'web', secret: "{{ lookup('count') }}", db: { secret: "{{ lookup('count') }}" } },
  app: '{{ defaults }}',
  twin: '{{ defaults }}',
  chosen: '{% if true %}{{ app }}{% endif %}',
  apps: ['{{ app }}', { name: 'api', secret: "{{ lookup('count') }}" }],
  nested: { name: 'top', db: '{{ defaults.db }}' },
}

t.test('a member that nothing uses is never rendered', async t => {
  const rows = [
    ['{{ app.name }}', 'web'],
    ['{{ chosen.name }}', 'web'],
    ['{{ (app | default({})).name }}', 'web'],
    ['{{ (nope | default(app) | mandatory).name }}', 'web'],
    ['{{ (true | ternary(app, twin)).name }}', 'web'],
    ['{{ (app if app else twin).name }}', 'web'],
    ['{{ (app or twin).name }}', 'web'],
    ['{{ [app is mapping, app is defined, app | length, app | type_debug] }}', [true, true, 3, 'dict']],
    ["{{ ['name' in app, app.get('name'), app.keys() | list] }}", [true, 'web', ['name', 'secret', 'db']]],
    ["{{ apps | map(attribute='name') }}", ['web', 'api']],
    ["{{ (apps + [app]) | selectattr('name', 'eq', 'web') | length }}", 2],
    ['{{ [(apps | first).name, (apps | last).name, apps[1:][0].name] }}', ['web', 'api', 'api']],
    ["{{ [0, 1] | map('extract', apps, 'name') }}", ['web', 'api']],
    ["{{ (nested | combine({'a': 1})).name }}", 'top'],
    ["{{ nested | dict2items | map(attribute='key') }}", ['name', 'db']],
    ["{{ (nested | combine({'z': {'port': 1}}, recursive=true)).name }}", 'top'],
    ["{{ ([nested, {'a': 1}] | combine(recursive=true)).name }}", 'top'],
    ["{{ apps | sort(attribute='name') | unique(attribute='name') | join(',', attribute='name') }}", 'api,web'],
    ["{{ apps | groupby('name') | map(attribute='grouper') }}", ['api', 'web']],
    ["{{ [apps, [app]] | flatten | zip([1, 2]) | map('first') | map(attribute='name') }}", ['web', 'api']],
    [
      "{{ [app | sort, ['name', 'x'] | select('in', app), app is truthy] }}",
      [['db', 'name', 'secret'], ['name'], true],
    ],
    ['{% for each in apps %}{{ each.name }} {% endfor %}', 'web api '],
    ['{% for key, value in nested.items() %}{{ key }} {% endfor %}', 'name db '],
    ['{% set own = app %}{% macro m(a) %}{{ a.name }}{% endmacro %}{{ m(own) }}', 'web'],
    ['{% set names = [] %}{{ names.append(app.name) }}{{ names }}', ['web']],
  ]
  for (const [text, expected] of rows) {
    let lookups = 0
    const got = await render(text, VARIABLES, { lookup: async () => [++lookups] })
    t.strictSame({ got, lookups }, { got: expected, lookups: 0 }, text)
  }
})

t.test('a member that is used is rendered, once for each variable that leads to it', t =>
  renders(
    t,
    [
      ['{{ app }}', { name: 'web', secret: 1, db: { secret: 2 } }],
      ['{{ [app.secret, app.secret, app.get("secret"), twin.secret] }}', [1, 1, 1, 2]],
      ['{{ [app.db, twin.db] }}', [{ secret: 1 }, { secret: 2 }]],
      ['{{ app.db.secret }} {{ app.db }}', "1 {'secret': 1}"],
      ['{{ app.db.items() | list | string }}', "[('secret', 1)]"],
      ["{{ apps | map(attribute='secret') | sum }}", 3],
      ["{{ apps | map('to_json') | last }}", '{"name": "api", "secret": 3}'],
      [
        "{{ {'n': {'db': {'a': 0}}} | combine({'n': nested}, recursive=true) }}",
        { n: { db: { a: 0, secret: 1 }, name: 'top' } },
      ],
      ["{{ apps | sort(attribute='secret', reverse=true) | map(attribute='secret') }}", [2, 1]],
      ["{{ apps[1:] | groupby('name') | map('attr', 'list') }}", [[{ name: 'api', secret: 1 }]]],
      ["{{ apps | items2dict(key_name='name', value_name='secret') }}", { web: 1, api: 2 }],
      ['{{ 1 in app.db.values() }}', true],
      ['{% for key, value in app.db.items() %}{{ value + 1 }}{% endfor %}', 2],
      ['{% set ns = namespace() %}{% set ns.db = app.db %}{{ [ns] | join(attribute="db.secret") }}', '1'],
      ["{{ app.db.update({'a': 2}) }}{{ app.db.a }} {{ app.db.secret }} {{ twin.db.a is defined }}", '2 2 False'],
    ],
    VARIABLES,
  ),
)

t.test('a mapping may read its own members through another variable, but cannot hold itself', t =>
  renders(
    t,
    [
      ['{{ site }}', { host: 'a', url: 'https://a' }],
      ['{{ loop }}', /Recursive loop/],
      ['{{ loop.inner.inner }}', /Recursive loop/],
      ['{{ port }}', 80],
    ],
    {
      site: { host: 'a', url: 'https://{{ alias.host }}' },
      alias: '{{ site }}',
      loop: { inner: '{{ loop }}' },
      given: 80,
      port: '{{ given | default(port) }}',
    },
  ),
)

t.test('an error counts only if its value is used, and no default hides it', async t => {
  const variables = { broken: '{{ 1 / 0 }}', holder: { a: '{{ broken }}' } }
  await renders(
    t,
    [
      ['{{ 1 | default(broken) }}', 1],
      ['{{ true | ternary(1, nope | mandatory) }}', 1],
      ["{{ 1 | default('{' | from_json) }}", 1],
      ['{{ broken | default(1) }}', /^vars\.yml:1:\d+: Division by zero/],
      ['{{ broken is defined }}', /Division by zero/],
      ['{{ broken | type_debug }}', /Division by zero/],
      ["{{ [holder] | map(attribute='a', default=1) }}", /Division by zero/],
      ["{{ '{' | from_json | default(1) }}", /Invalid JSON/],
      ["{{ ['{'] | map('from_json') | length }}", /Invalid JSON/],
    ],
    variables,
  )
  await renders(t, [['{{ 1 | default(broken) }}', /Division by zero/]], variables, { legacy: true })
})
