import { Readable } from 'node:stream'
import t from 'tap'
import { generateValue } from '../../src/families/openshift/template/generate.js'
import { readParameterFile } from '../../src/families/openshift/template/parameter-file.js'
import { processTemplate } from '../../src/families/openshift/template/process.js'
import { readTextStream } from '../../src/machine/files/text-file.js'
import { wildcardPattern } from '../../src/machine/files/wildcards.js'
import { splitWords } from '../../src/playbook/load/key-value.js'
import { readJsonValue } from '../../src/values/json-reader.js'
import { readManifests } from '../../src/yaml/manifest.js'
import { readPlaybookYaml } from '../../src/yaml/playbook.js'
import { lacks, matches } from '../support/assertions.js'
import { onLocalhost, play } from '../support/command.js'
import { renders } from '../support/templating.js'

const MI = 2 ** 20
const lines = (count, write) => Array.from({ length: count }, (_, n) => write(n)).join('\n')
const repeated = (times, step) =>
  `{% set n = namespace(a='x') %}{% for _ in range(${times}) %}{% set n.a = ${step} %}{% endfor %}{{ n.a | length }}`

t.test('a value that would be too large to write out is refused', t =>
  renders(
    t,
    [
      [repeated(60, '[n.a, n.a]'), /10000000 items in one value/],
      [repeated(60, 'dict(a=n.a, b=n.a)'), /10000000 items in one value/],
      [repeated(501, '[n.a]'), /500 levels of nesting/],
      ['{{ [[0] * 10000] * 10000 }}', /10000000 items in one value/],
      ["{{ ['x' * 1000000] * 1000 }}", /134217728 characters in one value/],
      ["{{ range(1000) | map('center', 1000000) }}", /134217728 characters in one value/],
      [`{{ [1] | json_query('${'[@,@]|'.repeat(60)}@') }}`, /10000000 items in one value/],
      ['{{ v60 }}', /10000000 items in one value/],
      ['{% set a = [] %}{{ a.append([a]) }}', /cannot hold itself/],
      ['{% set a = {} %}{{ a.update(k=a) }}', /cannot hold itself/],
      ["{% set a = [] %}{% for _ in range(200) %}{{ a.append('x' * 1000000) }}{% endfor %}", /characters in one value/],
      [repeated(499, '[n.a]'), 1],
      ['{{ ([[0] * 3000] * 3000) | length }}', 3000],
    ],
    `v0: x\n${lines(60, n => `v${n + 1}: ["{{ v${n} }}", "{{ v${n} }}"]`)}`,
  ),
)

t.test('what a template takes out of a list or mapping no longer counts', t => {
  const changing = (start, change) =>
    `{% set a = ${start} %}{% for _ in range(200) %}{% set _ = ${change} %}{% endfor %}{{ a | length }}`
  return renders(t, [
    [changing('range(100) | list', "[a.append('x' * 1000000), a.pop()]"), 100],
    [changing('{}.fromkeys(range(100))', "a.update(k='x' * (1000000 + loop.index))"), 101],
  ])
})

t.test('text is bounded, and so are the pieces that it is cut into', t =>
  renders(t, [
    ["{{ '%(a)60000000s%(a)60000000s' % {'a': 1} }}", /67108864 characters/],
    ["{{ ('\t\n' * 1000).expandtabs(1000000) }}", /67108864 characters/],
    ['{{ range(1000) | list | to_nice_json(indent=1000000) }}', /67108864 characters/],
    ["{{ ('x' * 60000000) | b64encode | length }}", /67108864 characters/],
    ["{{ ('x' * 6000000) | list }}", /5000000 pieces/],
    ["{{ ('x' * 6000000).split('x') }}", /5000000 pieces/],
    ["{{ ('x' * 6000000) | trim | truncate(5) }}{{ ('y' * 6000000)[-2:] }}", 'xx...yy'],
    ['{{ 1e999 | human_readable }}', 'inf YB'],
    ["{{ '%s%s' % ((1,) * 2) }}", '11'],
  ]),
)

t.test("a template's syntax is bounded", t =>
  renders(t, [
    [`{{ 1${'+1'.repeat(1000)} }}`, 1001],
    ...['+1', '|int', '.a', ' or 1', ' and 1', ' if 1'].map(link => [
      `{{ a${link.repeat(1001)} }}`,
      /chains more than 1000/,
    ]),
    [`{% if 0 %}${'{% elif 0 %}'.repeat(30_000)}{% endif %}`, /nests too deeply/],
    ['a{##}'.repeat(1_000_001), /more than 1000000 tokens/],
    [`{{ ${'9'.repeat(4301)} }}`, /more than 4300 digits/],
  ]),
)

t.test('YAML and JSON are bounded', async t => {
  for (const read of [readPlaybookYaml, readManifests]) {
    const refuses = (text, message) => t.throws(() => read(text, 'a.yml'), { message, location: { file: 'a.yml' } })
    refuses(`a: [${'1,'.repeat(1_000_000)}]`, /more than 1000000 lines, keys and items/)
    refuses(`a0: &a0 [1]\n${lines(30, n => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]`)}`, /Aliases expand/)
    refuses(`a: &a ${'x'.repeat(MI)}\nb: [${'*a,'.repeat(200)}]`, /characters in one value/)
    refuses(
      `a0: &a0 1\n${lines(9, n => `a${n + 1}: &a${n + 1} ${'['.repeat(99)}*a${n}${']'.repeat(99)}`)}`,
      /500 levels/,
    )
    refuses('['.repeat(201), /200/)
    refuses(
      lines(501, n => `a${n}: "b"#c`),
      /500 such places/,
    )
  }
  t.throws(() => readPlaybookYaml(`a: ${'9'.repeat(4301)}`, 'a.yml'), {
    message: /4300 digits/,
    location: { offset: 3 },
  })
  t.throws(() => readJsonValue(`[${'"",'.repeat(2_000_000)}1]`, 'a.json'), /more than 2000000 values/)
  const stream = Readable.from(Array(65).fill(Buffer.alloc(MI)))
  await t.rejects(readTextStream(stream, 'standard input'), /standard input: it is over 64 MiB/)
})

t.test('OpenShift templates are bounded', async t => {
  const values = readParameterFile(`A="${'x'.repeat(10 * MI)}"`, 'a.env')
  t.equal(values.get('A').length, 10 * MI)
  t.throws(() => processTemplate({ objects: [{ a: Array(7).fill('${A}') }] }, values), /67108864 characters/)
  t.throws(() => generateValue({ name: 'A', generate: 'expression', from: '[a-z]{255}'.repeat(1001) }), /over 10000/)
})

t.test('input that invites backtracking is read', async t => {
  matches(t, splitWords(`${'{{a}}'.repeat(80)} {{a}}b=c`), [{ key: undefined }, { key: '{{a}}b', value: 'c' }])
  const pattern = wildcardPattern(`${'*a'.repeat(30)}1*.[b*]`)
  t.strictSame([pattern.test('a'.repeat(90)), pattern.test(`${'a'.repeat(90)}1x.*`)], [false, true])
})

const HELLO = onLocalhost('- debug: {msg: hello}')
const withInventory = hosts => ({ files: { hosts }, args: ['-i', 'hosts'] })
const imports = (count, write) =>
  Object.fromEntries(Array.from({ length: count + 1 }, (_, n) => [`${n}.yml`, n < count ? write(n + 1) : '[]']))
const doubling = lines(40, n => `  a${n + 1}: {default: {concat: [{get_input: a${n}}, {get_input: a${n}}]}}`)
const BLUEPRINT = `tosca_definitions_version: cloudify_dsl_1_3\ninputs:\n  a0: {default: ''}\n${doubling}\nnode_templates: {a: {type: cloudify.nodes.Root}}`

for (const [what, playbook, options, message] of [
  ['a file with no end', HELLO, { args: ['-e', '@/dev/zero'] }, /over 64 MiB/],
  ['hosts', HELLO, withInventory('a[1:60000]\nb[1:60000]'), /more than 100000 hosts.*\n.*hosts:2/],
  [
    'nested groups',
    HELLO,
    withInventory(`[g0]\n${lines(200, n => `[g${n + 1}:children]\ng${n}`)}`),
    /nest more than 200/,
  ],
  ['a host name', HELLO, withInventory(`a${'[1:1]'.repeat(9000)}`), /over 1024 characters/],
  ['a loop', onLocalhost('- {ping: {}, loop: "{{ range(100001) | list }}"}'), {}, /more than 100000 items/],
  [
    'nested imports',
    onLocalhost('- import_tasks: 0.yml'),
    { files: imports(300, n => `- import_tasks: ${n}.yml`) },
    /more than 300 deep/,
  ],
  [
    'imported tasks',
    onLocalhost('- import_tasks: 0.yml'),
    { files: imports(4, n => `- import_tasks: ${n}.yml\n`.repeat(n < 4 ? 9 : 0) || '- block: []\n'.repeat(99)) },
    /more than 50000 tasks/,
  ],
  [
    'backtracking',
    onLocalhost(`- debug: {msg: "{{ ('a' * 60 ~ 'b') | regex_replace('(a+)+$', '') }}"}`),
    {},
    /ran for more than 5 s/,
  ],
  [
    'a loop, which ends at the first item past a limit',
    onLocalhost(`- set_fact: {a: "{{ range(item) }}"}\n  loop: [1, 3000000, 4000000]`),
    {},
    /^(?![^]*item=4000000)[^]*item=3000000/,
  ],
  [
    "a blueprint's functions",
    onLocalhost('- blueprint: {src: b.yml, name: a}'),
    { files: { 'b.yml': BLUEPRINT } },
    /more than 100000 calls/,
  ],
]) {
  t.test(`the command refuses too much: ${what as string}`, async t => {
    const { status, output } = await play(playbook, { ...options, env: { NODE_OPTIONS: '--max-old-space-size=512' } })
    t.ok([1, 2].includes(status), `status ${status}`)
    matches(t, output, message)
    lacks(t, output, /^\s+at /m)
  })
}

t.test('groups that share their children, level upon level, are read', async t => {
  const level = n => ['a', 'b'].map(name => `[${name}${n + 1}:children]\na${n}\nb${n}`).join('\n')
  const hosts = `[a0]\nlocalhost ansible_connection=local\n[b0]\n${lines(60, level)}\n[a0:vars]\nv=inner\n[b60:vars]\nv=outer`
  matches(t, await play(onLocalhost('- debug: {var: v}'), withInventory(hosts)), { status: 0, stdout: /"inner"/ })
})
