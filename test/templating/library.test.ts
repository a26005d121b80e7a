import fc from 'fast-check'
import t from 'tap'
import { FILTERS } from '../../src/templating/filters/index.js'
import { Templar } from '../../src/templating/templar.js'
import { TESTS } from '../../src/templating/tests/index.js'
import { InputError } from '../../src/values/input-error.js'
import { toJson } from '../../src/values/json.js'
import { Template } from '../../src/values/value.js'
import { readPlaybookYaml } from '../../src/yaml/playbook.js'
import { render, renders, templarFor } from '../support/templating.js'

t.test('no filter or method leads to anything of JavaScript', async t => {
  const routes = [
    'it | attr(name)',
    'name | extract(it)',
    '[it] | map(attribute=name) | first',
    '("{0." ~ name ~ "}").format(it)',
    '("{0[" ~ name ~ "]}").format(it)',
  ]
  const objects = ['{}', '[]', '"a"', '1', 'now()', '"a".encode()', 'range', 'now() - now()']
  for (const name of ['constructor', '__proto__', 'toString', 'valueOf', 'typeName']) {
    const checks = objects.flatMap(it => routes.map(route => `(${route.replace(/\bit\b/, `(${it})`)}) is defined`))
    t.equal(await render(`{{ [${checks.join()}] is any }}`, { name }), false, name)
    await renders(
      t,
      [
        ['{{ [{}, []] | map("json_query", name) }}', [null, null]],
        ['{{ {} | json_query(name ~ "(@)") }}', /no function/],
        ['{{ {"a": 1} | json_query("{" ~ name ~ ": a}") | list }}', [name]],
        ['{{ "a" | comment(name) }}', /style must be one of/],
        ['{{ "a" | urlsplit(name) }}', /must be one of/],
        ['{{ name is filter }}', false],
      ],
      { name },
    )
  }
})

t.test('a filter refuses to make more than the limits allow', t =>
  renders(
    t,
    [
      'range(30) | permutations',
      'range(2000) | product(repeat=3)',
      '[1] | batch(10 ** 9, 0)',
      '"a" | center(10 ** 9)',
      '"{:>999999999}".format(1)',
      'range(10 ** 4) | join("x" * 10 ** 5)',
      '"a" | comment(prefix_count=10 ** 9)',
    ].map(expression => [`{{ ${expression} }}`, /would make more than/]),
  ),
)

t.test("wrong arguments fail in the filter's own words", async t => {
  const value = fc.constantFrom('none', '0', '-1', '2', '1.5', '""', '"a"', '[]', '[1, "a"]', '[[]]', '{}', '{"a": {}}')
  const calls = [
    ...Object.keys(FILTERS).map(name => `| ${name}`),
    ...Object.keys(TESTS).map(name => `is ${name}`),
  ].filter(call => /\w$/.test(call) && !call.endsWith('password_hash'))
  const property = fc.asyncProperty(
    fc.constantFrom(...calls),
    value,
    fc.array(value, { maxLength: 2 }),
    (call, it, args) =>
      render(`{{ (${it}) ${call}(${args.join()}) }}`).then(
        () => true,
        error =>
          error instanceof InputError &&
          !/Cannot read prop|is not a function|not iterable|Invalid array|BigInt/.test(error.message),
      ),
  )
  await t.resolves(fc.assert(property, { seed: 1, numRuns: 2500 }))
})

t.test('bcrypt agrees with Python, and a salt is random unless given', t =>
  renders(t, [
    [
      '{{ "pässword" | password_hash("bcrypt", "123456789012345678901u", rounds=4) }}',
      '$2b$04$123456789012345678901uO31VPXQT.g6a0unge2oU9qR9CFi.9IK',
    ],
    ['{{ "a" | password_hash("blowfish", rounds=4, ident="2y") is match("[$]2y[$]04[$].{53}$") }}', true],
    ['{{ "a" | password_hash("bcrypt", "short") }}', /22 characters/],
    ['{{ "a" | password_hash("md5") == "a" | password_hash("md5") }}', false],
  ]),
)

t.test('set filters keep the order of texts', t =>
  renders(t, [
    ['{{ ["b", "a", "b"] | union(["c", "a"]) }}', ['b', 'a', 'c']],
    ['{{ ["b", "a", "c"] | symmetric_difference(["d", "a"]) }}', ['b', 'c', 'd']],
  ]),
)

t.test('strftime follows the local time zone', async t => {
  process.env.TZ = 'Europe/Berlin'
  await renders(t, [
    ['{{ "%F %T %z %Z %s" | strftime(1720000000) }}', '2024-07-03 11:46:40 +0200 CEST 1720000000'],
    ['{{ ("2024-07-03 11:46:40" | to_datetime).timestamp() }}', 1720000000],
  ])
})

t.test('vault_encrypted tells a !vault value from text', async t => {
  const trust = { authored: new Set(), decrypt: () => 'clear' }
  const variables = readPlaybookYaml('{a: !vault x, b: clear, c: {d: !vault x}}', 'vars.yml', trust)
  const templar = new Templar({ get: name => variables.get(name), names: () => variables.keys() }, templarFor().host)
  const template = new Template('{{ [a is vault_encrypted, b is vault_encrypted, c.d is vault_encrypted] }}')
  t.strictSame(toJson(await templar.resolve(template)), [true, false, true])
  await renders(t, [['{{ ["a"] | select("vault_encrypted") }}', []]])
})

t.test('the JSON filters take a profile', t =>
  renders(
    t,
    [
      ["{{ text | from_json(profile='inventory_legacy') }}", { a: ['x'] }],
      ["{{ text | from_json(profile='tagless') }}", { a: [{ __ansible_unsafe: 'x' }] }],
      ["{{ text | from_json(profile='nope') }}", /profile must be one of/],
      [`{{ '{"__ansible_vault": "x"}' | from_json(profile='legacy') }}`, /give that key to 'unvault'/],
      [`{{ ('{"a": {"__ansible_vault": "x"}, "b": 1}' | from_json(profile='legacy')).b }}`, 1],
      ["{{ [1] | to_json(profile='tagless') }}", '[1]'],
      ["{{ [1] | to_json(profile='legacy') }}", /the only profile/],
      ['{{ 1 | default(boolean=true, boolean=true) }}', /keyword argument repeated/],
    ],
    { text: '{"a": [{"__ansible_unsafe": "x"}]}' },
  ),
)

t.test('unique refuses to ignore case in mappings, where it cannot', t =>
  renders(t, [["{{ [{'a': 'X'}, {'a': 'x'}] | unique(case_sensitive=false) }}", /Give an attribute/]]),
)
