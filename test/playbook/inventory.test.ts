import fc from 'fast-check'
import t from 'tap'
import { Secrets } from '../../src/module/secrets/secrets.js'
import { readIniInventory } from '../../src/playbook/inventory/ini.js'
import { Inventory } from '../../src/playbook/inventory/inventory.js'
import { matchHosts } from '../../src/playbook/inventory/patterns.js'
import { readYamlInventory } from '../../src/playbook/inventory/yaml.js'
import { Sources } from '../../src/playbook/sources.js'
import { InputError, lineAndColumn } from '../../src/values/input-error.js'
import { toJson } from '../../src/values/json.js'
import { matches } from '../support/assertions.js'
import { play } from '../support/command.js'

const sources = new Sources([], new Secrets())
function ini(text) {
  const inventory = new Inventory()
  readIniInventory(text, 'hosts', inventory, sources)
  return inventory
}
const names = (inventory, pattern) => matchHosts(inventory, [pattern], () => {}).map(host => host.name)
const summary = inventory => ({
  groups: Object.fromEntries([...inventory.groups.keys()].map(name => [name, names(inventory, name)])),
  vars: Object.fromEntries(Array.from(inventory.hosts, ([name, host]) => [name, { ...toJson(host.vars) }])),
})

const FLEET = `
bastion:2222
[eu]
eu-[08:10] size=3
[us]
us-[a:c] note="two # words" mode=0644 on=True # a comment
[prod:children]
us
[prod]
eu-10
`

t.test('INI and YAML describe the same inventory, with CRLF too', async t => {
  const expected = summary(ini(FLEET))
  t.strictSame(expected.groups.prod, ['eu-10', 'us-a', 'us-b', 'us-c'])
  t.strictSame(expected.vars.bastion, { ansible_port: 2222 })
  t.strictSame(expected.vars['us-b'], { note: 'two # words', mode: '0644', on: true })
  t.strictSame(summary(ini(FLEET.replaceAll('\n', ' \r\n'))), expected)

  const inventory = new Inventory()
  const yaml = `
ungrouped: {hosts: {"bastion:2222": }}
eu: {hosts: {"eu-[08:10]": {size: 3}}}
prod:
  hosts: eu-10
  children: {us: {hosts: {"us-[a:c]": {note: "two # words", mode: "0644", "on": true}}}}`
  readYamlInventory(sources.parseYaml(yaml, 'hosts.yml'), inventory)
  t.strictSame(summary(inventory), expected)
})

t.test("hosts come in Ansible's order", async t => {
  const inventory = ini('[all]\nx\n[ungrouped]\ny\n[top:children]\nlate\nearly\n[early]\na\n[late]\nb')
  t.strictSame(summary(inventory).groups, {
    all: ['x', 'y', 'a', 'b'],
    ungrouped: ['y', 'x'],
    top: ['a', 'b'],
    early: ['a'],
    late: ['b'],
  })
})

t.test('patterns', async t => {
  const inventory = ini(FLEET)
  for (const [pattern, expected] of Object.entries({
    'eu:&prod': 'eu-10',
    '!prod,eu': 'eu-08 eu-09',
    '!eu:!us': 'bastion',
    'us[1:]': 'us-b us-c',
    'us[0:1]': 'us-a us-b',
    'us[-1]': 'us-c',
    'us[1-2]': 'us-b us-c',
    ',': 'bastion eu-08 eu-09 eu-10 us-a us-b us-c',
    '*-0?': 'eu-08 eu-09',
    '~(eu|us)-(a|1)': 'eu-10 us-a',
    ungrouped: 'bastion',
    localhost: 'localhost',
    nothing: '',
  }))
    t.equal(names(inventory, pattern).join(' '), expected, pattern)
})

t.test('a faulty line is named', async t => {
  for (const [text, message] of [
    ['a\nb x', /Expected key=value/],
    ['a\nb x="y', /never closed/],
    ['a\n[web:var]', /\[web:vars\]/],
    ['[web]\n[wbe:vars]', /wbe is never defined/],
    ['[a:children]\na', /contain itself/],
    ['a\nb[9:1]', /must go up/],
    ['a\nb[0:999][0:999]', /more than 100000 hosts/],
  ]) {
    const error = t.throws(() => ini(text), message)
    t.equal(lineAndColumn(error.location).line, 2)
  }
})

t.test('any text is read or refused, and any pattern is matched or refused', async t => {
  const pieces = [
    '[',
    ']',
    ':',
    '\n',
    ' ',
    '=',
    '"',
    "'",
    '\\',
    '#',
    'a',
    'b',
    '0',
    '2',
    'vars',
    'children',
    '{',
    '~',
    '!',
    '&',
    '*',
    '(',
    ',',
    '-',
    'all',
    '__proto__',
  ]
  const texts = fc.array(fc.constantFrom(...pieces), { maxLength: 14, size: 'max' }).map(parts => parts.join(''))
  const fleet = ini(FLEET)
  const isHandled = action => {
    try {
      return Array.isArray(action())
    } catch (error) {
      return error instanceof InputError
    }
  }
  const property = fc.property(
    texts,
    text => isHandled(() => names(ini(text), 'all')) && isHandled(() => names(fleet, text)),
  )
  t.doesNotThrow(() => fc.assert(property, { seed: 3, numRuns: 5000 }))
})

t.test('a task for another host or user does not run here, as ourselves', async t => {
  const playbook = extra =>
    `- hosts: all\n  gather_facts: false\n  tasks:\n    - debug:\n    - {raw: touch made, ${extra}}\n    - fail: {msg: it ran}`
  const files = { hosts: 'far\nnear ansible_connection=local' }
  const runs = await Promise.all(
    [
      ['', 'far', /need Ansible/],
      ['delegate_to: far', 'near', /need Ansible/],
      ['become: true, become_user: someone-else', 'near', /need Ansible/],
      ['delegate_to: localhost', 'far', /it ran/],
      ['connection: local', 'far', /it ran/],
    ].map(async ([extra, host, message]) => [
      await play(playbook(extra), { files, args: ['-i', 'hosts', '-l', host] }),
      message,
    ]),
  )
  for (const [run, message] of runs) {
    matches(t, run.output, message)
    t.equal(/changed: /.test(run.output), message.source === 'it ran')
  }
})

t.test('hosts run at once, up to --forks', async t => {
  // Each waits for a file that the other makes, which only hosts that run together can both see.
  const meeting = `
- hosts: all
  gather_facts: false
  tasks:
    - shell: touch {{ inventory_hostname }}; for n in $(seq {{ turns }}); do [ -e a -a -e b ] && exit 0; sleep 0.05; done; exit 1`
  const statusWith = async (forks, turns) =>
    (await play(meeting, { args: ['-i', 'a,b', '-c', 'local', '-f', forks, '-e', `turns=${turns}`] })).status
  t.strictSame(await Promise.all([statusWith('2', 600), statusWith('1', 4)]), [0, 2])
})
