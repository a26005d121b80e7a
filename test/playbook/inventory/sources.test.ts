import fs from 'node:fs'
import fc from 'fast-check'
import t from 'tap'
import { Secrets } from '../../../src/module/secrets/secrets.js'
import { Inventory } from '../../../src/playbook/inventory/inventory.js'
import { readTomlInventory } from '../../../src/playbook/inventory/toml.js'
import { Sources } from '../../../src/playbook/sources.js'
import { InputError } from '../../../src/values/input-error.js'
import { contains, lacks, matches } from '../../support/assertions.js'
import { trueup } from '../../support/command.js'
import { playOn, project, show } from '../../support/project.js'

const script = (list, host = '') =>
  `#!/bin/sh\nif [ "$1" = --list ]; then echo '${JSON.stringify(list)}'; else echo '${host}'; fi\n`

/** Reads the files as the inventory, in order, and gives the expression's value on the last host. */
function reading(files, expression, env = {}, inventory = Object.keys(files)) {
  const plays = [{ ...playOn('all[-1]', show(expression)), vars: { later: 'from the play' } }]
  return project({ ...files, 'play.yml': plays }).run(env, { inventory })
}
const giving = (value, warnings = []) => ({ status: 0, errors: [], warnings, shown: [value] })

t.test('TOML keeps types, renders templates and takes children as a list', async t => {
  const toml = `
[prod]
children = ["eu"]
vars = { count = 2, ratio = 1.0, since = 2020-01-02, note = "{{ later }}" }
[eu.hosts]
"eu[1:2]:2222" = {}`
  const expression = '[groups.prod, [count, ratio, since.year, ansible_port] | string, note]'
  for (const text of [toml, `\ufeff${toml.replaceAll('\n', '\r\n')}`])
    t.strictSame(
      await reading({ 'a.toml': text }, expression),
      giving([['eu1', 'eu2'], '[2, 1.0, 2020, 2222]', 'from the play']),
    )
  matches(t, await reading({ 'a.toml': '[eu]\nvars = canary' }, '0'), {
    status: 1,
    errors: [/^a\.toml:2:8: (?![^]*canary)/],
  })
})

t.test('any TOML is read or refused', async t => {
  const pieces = [
    '[a]\n',
    '[a.hosts]\n',
    '[[a]]\n',
    'hosts',
    'vars',
    'children',
    'a',
    '=',
    '.',
    '[',
    ']',
    '{',
    '}',
    '"a"',
    '1',
    '\n',
  ]
  const isHandled = parts => {
    try {
      readTomlInventory(parts.join(''), 'a.toml', new Inventory(), new Sources([], new Secrets()))
      return true
    } catch (error) {
      return error instanceof InputError
    }
  }
  const texts = fc.array(fc.constantFrom(...pieces), { maxLength: 7, size: 'max' })
  t.doesNotThrow(() => fc.assert(fc.property(texts, isHandled), { seed: 1, numRuns: 3000 }))
})

t.test('INI reads sets as lists, and comments in any encoding', async t => {
  const hosts = Buffer.from("# caf\xe9\n[all:vars]\nv=[{1, 2}, set(), ..., 2j]\nw={1, 'a': 2}\n[g]\na", 'latin1')
  t.strictSame(await reading({ hosts }, '[v, w]'), giving([[[1, 2], [], '...', '2j'], "{1, 'a': 2}"]))
})

t.test('YAML passes over what is no part of a group', async t => {
  const yaml = 'version: 2\nall:\n  description: ours\n  hosts: {a: }\n  children: []'
  const warnings = [/^a\.yml:1:1: Skipping 'version'/, /^a\.yml:3:3: Skipping 'description'/]
  matches(t, await reading({ 'a.yml': yaml }, 'groups'), giving({ all: ['a'], ungrouped: ['a'] }, warnings))
})

t.test('a file with no extension is told for YAML by its first line', async t => {
  for (const hosts of ['all: {hosts: {a: }}', '# ours\n"all":\n  hosts: a', 'a:22'])
    t.strictSame(await reading({ hosts }, 'groups.all'), giving(['a']))
})

t.test('what JSON marks as unsafe is never rendered or evaluated', async t => {
  const unsafe = { __ansible_unsafe: '{{ 6 * 7 }}' }
  const vars = { marked: [unsafe], plain: '{{ 6 * 7 }}' }
  const expected = giving([['{{ 6 * 7 }}'], 42])
  for (const files of [
    { list: script({ g: ['a'], _meta: { hostvars: { a: vars } } }) },
    { each: script({ g: ['a'], _meta: {} }, JSON.stringify(vars)) },
    { 'a.json': { g: { hosts: { a: vars } } } },
  ])
    t.strictSame(await reading(files, '[marked, plain]'), expected)
  const yaml = { 'a.yml': 'g: {hosts: {a: {v: {__ansible_unsafe: x}}}}' }
  t.strictSame(await reading(yaml, 'v'), giving({ __ansible_unsafe: 'x' }))
  const { run } = project({
    'group_vars/all.json': { condition: { __ansible_unsafe: '1 == 1' } },
    'play.yml': [playOn('all', { ...show('1'), when: '{{ condition }}' })],
  })
  matches(t, await run({}, { inventory: ['a,'] }), { status: 2, shown: [/never evaluated/] })
})

t.test("a script's lone variables make a host, and it speaks only for its own hosts", async t => {
  const lone = script({ prod: { region: '{{ later }}' }, _meta: { hostvars: { a: { v: 1 } } } })
  const expression = '[groups.prod, region, hostvars.a.v is defined]'
  t.strictSame(await reading({ hosts: 'a', lone }, expression), giving([['prod'], '{{ later }}', false]))
  t.strictSame(await reading({ hosts: 'a', more: script({ g: ['a'] }, '{"v": 1}') }, 'v'), giving(1))
  const noisy = { noisy: `${script({ g: ['a'] })}echo stale >&2` }
  matches(t, await reading(noisy, '0'), giving(0, [/noisy says: stale/]))
  t.strictSame(await reading(noisy, '0', { ANSIBLE_INVENTORY_PLUGIN_SCRIPT_STDERR: 'no' }), giving(0))
})

t.test('hash_behaviour reaches across sources', async t => {
  const source = name => ({ all: { vars: { g: { [name]: 1 } }, hosts: { a: { h: { [name]: 1 } } } } })
  const files = { 'one.yml': source('x'), 'two.yml': source('y'), hosts: `a h="{'z': 1}"\n[all:vars]\ng={'z': 1}` }
  const merged = { x: 1, y: 1, z: 1 }
  t.strictSame(await reading(files, '[g, h]'), giving([{ z: 1 }, { z: 1 }]))
  t.strictSame(await reading(files, '[g, h]', { ANSIBLE_HASH_BEHAVIOUR: 'merge' }), giving([merged, merged]))
})

t.test('ansible_group_priority orders groups, and is no variable', async t => {
  const hosts = '[x]\na\n[y]\na\n[x:vars]\nv=x\nansible_group_priority=5\n[y:vars]\nv=y'
  t.strictSame(await reading({ hosts }, '[v, ansible_group_priority is defined]'), giving(['x', false]))
})

t.test('force_valid_group_names', async t => {
  const hosts = '[1-eu]\na\n[top:children]\n1-eu\n[1-eu:vars]\nv=1'
  for (const [value, name, warnings] of [
    ['never', '1-eu', [/not valid/]],
    ['ignore', '1-eu', []],
    ['always', '__eu', [/not valid/]],
    ['silently', '__eu', []],
  ]) {
    const outcome = await reading({ hosts }, '[group_names, v]', { ANSIBLE_TRANSFORM_INVALID_GROUP_CHARS: value })
    matches(t, outcome, giving([[name, 'top'], 1], warnings))
  }
})

t.test('settings choose which sources are read, and what one that is not comes to', async t => {
  const files = {
    'in/live': 'a',
    'in/old.off': 'b',
    'in/retired': 'c',
    'in/script': script({ g: ['d'] }),
    'in/more.yml.off': 'all:\n  hosts: {e: }',
    broken: 'f\ng h',
    'inventory_plugins/sheet.py': '',
    'hosts.csv': 'a,b',
  }
  const hosts = (env, ...inventory) => reading(files, 'groups.all', env, inventory)
  matches(t, await hosts({}, 'in'), giving(['a', 'b', 'c', 'd'], [/more\.yml\.off is not read/]))
  const narrow = { ANSIBLE_INVENTORY_IGNORE: '.off', ANSIBLE_INVENTORY_IGNORE_REGEX: '^ret' }
  t.strictSame(await hosts(narrow, 'in'), giving(['a', 'd']))
  const enabled = { ...narrow, ANSIBLE_INVENTORY_ENABLED: 'amazon.aws.aws_ec2,ansible.builtin.ini' }
  matches(t, await hosts(enabled, 'in', 'x,'), giving(['a'], [/lacks 'script'/, /lacks 'host_list'/]))

  const [any, all] = ['ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED', 'ANSIBLE_INVENTORY_UNPARSED_FAILED']
  matches(t, await hosts({ [all]: '1' }, 'missing', 'a,'), giving(['a'], [/no inventory missing/]))
  matches(t, await hosts({ [any]: '0' }, 'broken'), giving(['f'], [/^broken:2:1/]))
  for (const [env, inventory, error] of [
    [{ [all]: '1' }, ['missing'], new RegExp(all)],
    [{ [any]: '1' }, ['missing', 'a,'], new RegExp(any)],
    [{}, ['broken'], /^broken:2:1/],
    [{ ANSIBLE_INVENTORY_ENABLED: 'sheet,ini' }, ['hosts.csv'], /meant for 'sheet'/],
  ])
    matches(t, await hosts(env, ...inventory), { status: 1, errors: [error], shown: [] })
  matches(t, await reading({ 'aws.yml': 'plugin: amazon.aws.aws_ec2' }, '0'), { errors: [/'amazon.aws.aws_ec2' is a/] })
})

t.test('constructed makes variables and groups', async t => {
  const hosts = { all: { hosts: { 'a.eu': { size: 2, labels: { tier: 'gold', spot: '' }, apps: ['web-1', null] } } } }
  const options = {
    plugin: 'ansible.builtin.constructed',
    compose: { twice: 'size * 2', unknown: 'missing + 1' },
    groups: { 'big-ones': 'twice > 3', small: 'twice < 3', from_file: 'filed' },
    keyed_groups: [
      { key: 'labels', prefix: 'l', trailing_separator: false, parent_group: 'of_{{ inventory_hostname_short }}' },
      { key: 'apps', default_value: 'none' },
      { key: 'missing' },
    ],
  }
  const outcome = more =>
    reading(
      { 'hosts.yml': hosts, 'made.yml': { ...options, ...more }, 'host_vars/a.eu': { filed: true } },
      '[twice, unknown is defined, group_names | join(" ")]',
      {},
      ['hosts.yml', 'made.yml'],
    )
  t.strictSame(await outcome({}), giving([4, false, '_none _web_1 big_ones l_spot l_tier_gold of_a']))
  t.strictSame(
    await outcome({ leading_separator: false, use_vars_plugins: true }),
    giving([4, false, 'big_ones from_file l_spot l_tier_gold none of_a web_1']),
  )
  matches(t, await outcome({ strict: true }), {
    status: 1,
    errors: [/^made\.yml:.*host a\.eu.*'missing' is undefined/],
  })
})

t.test('generator makes a host for each combination', async t => {
  const parent = {
    name: '{{ tier }}',
    vars: { now: '{{ tier }}', afterwards: ['{{ later }}'] },
    parents: [{ name: 'made' }],
  }
  const options = {
    plugin: 'generator',
    hosts: { name: '{{ tier }}_{{ zone }}', parents: [parent] },
    layers: { tier: ['dev', 'prod'], zone: [1, 2] },
  }
  t.strictSame(
    await reading({ 'made.yml': options }, '[groups.made, now, afterwards]'),
    giving([['dev_1', 'dev_2', 'prod_1', 'prod_2'], 'prod', ['from the play']]),
  )
})

t.test('add_host splits off a port, expands no range and merges as the setting says', async t => {
  const add = (name, more) => ({ add_host: { name, groups: 'a-b, a-b', ...more }, register: 'added' })
  const { run } = project({
    'play.yml': [
      playOn(
        'localhost',
        add('w[1:2]'),
        add('[::2]:22'),
        add('edge:2222', { m: { x: 1 } }),
        add('edge', { m: { y: 1 } }),
        add('edge', { m: { x: 1 } }),
        show(
          '[groups.a_b, added.changed, hostvars.edge.ansible_ssh_port, hostvars.edge.m, hostvars.edge.inventory_file]',
        ),
      ),
    ],
  })
  const env = { ANSIBLE_HASH_BEHAVIOUR: 'merge', ANSIBLE_TRANSFORM_INVALID_GROUP_CHARS: 'silently' }
  t.strictSame(await run(env), giving([['w[1:2]', '::2', 'edge'], false, 2222, { x: 1, y: 1 }, null]))
})

t.test("an error never quotes a script's answer, and says why a script was not run", async t => {
  const { folder, at } = project({ list: script({ _meta: 'canary' }), 'play.yml': [playOn('all')] })
  const errors = async () => (await trueup(['play', '-i', 'list', 'play.yml'], { cwd: folder })).stderr
  const stderr = await errors()
  contains(t, stderr, "'_meta' must be a mapping")
  lacks(t, stderr, 'canary')
  fs.chmodSync(at('list'), 0o644)
  contains(t, await errors(), 'make it executable')
})
