import fs from 'node:fs'
import t from 'tap'
import { ansibleEnv, skip, skipUnless } from '../../support/ansible.js'
import { matches } from '../../support/assertions.js'
import { trueup } from '../../support/command.js'
import { playOn, project, show } from '../../support/project.js'

const HEAD = name => `
from ansible.errors import AnsibleParserError
from ansible.plugins.inventory import BaseInventoryPlugin, Cacheable, Constructable
DOCUMENTATION = """
name: ${name}
extends_documentation_fragment: [constructed, inventory_cache]
options:
  plugin: {required: true}
  region: {vars: [{name: region}]}
  written: {type: raw}
  fault: {}
"""
class InventoryModule(BaseInventoryPlugin, Constructable, Cacheable):
    NAME = '${name}'
`
const CLOUD = `${HEAD('my.infra.cloud')}
    def parse(self, inventory, loader, path, cache=True):
        super().parse(inventory, loader, path)
        self._read_config_data(path)
        key = self.get_cache_key(path)
        if self.get_option('cache') and cache and key in self._cache:
            names = self._cache[key]
        else:
            names = open(path.rsplit('/', 1)[0] + '/machines').read().split()
            if self.get_option('cache'):
                self._cache[key] = names
        inventory.add_group('cloud')
        inventory.set_variable('cloud', 'earlier', list(inventory.hosts))
        for name in names:
            inventory.add_host(name, 'cloud')
            facts = {'label': '{{ 6 * 7 }}', 'region': self.get_option('region'), 'written': self.get_option('written')}
            for each in facts.items():
                inventory.set_variable(name, *each)
            self._set_composite_vars(self.get_option('compose'), facts, name, strict=True)
            self._add_host_to_keyed_groups(self.get_option('keyed_groups'), facts, name)
        if self.get_option('fault'):
            {}['token']
        if 'retired' in inventory.hosts:
            inventory.remove_host(inventory.hosts['retired'])
            inventory.set_variable('old', 'size', inventory.hosts['old'].vars['size'] + 1)
            inventory.add_child('cloud', 'web')
`
const SHEET = `${HEAD('sheet')}
    def verify_file(self, path):
        return path.endswith('.csv')
    def parse(self, inventory, loader, path, cache=True):
        for name in open(path, encoding='latin1').read().split(','):
            inventory.add_host(name)
`
const COLLECTION = {
  'collections/ansible_collections/my/infra/plugins/inventory/cloud.py': CLOUD,
  'collections/ansible_collections/my/infra/meta/runtime.yml':
    'plugin_routing: {inventory: {sky: {redirect: my.infra.cloud}}}',
  machines: 'a b',
}
const vaulted = async text => {
  const { folder } = project({ password: 'open sesame' })
  const { stdout } = await trueup(['vault', 'encrypt_string', '--vault-password-file=password', text], { cwd: folder })
  return stdout.replaceAll(/^ +/gm, '        ')
}

t.test('a plugin sees and changes the earlier sources, and what it computes is never rendered', { skip }, async t => {
  const { run, at } = project({
    ...COLLECTION,
    password: 'open sesame',
    'static.yml': `web:\n  hosts:\n    retired:\n    old:\n      size: 1\n      sum: '{{ 1 + 1 }}'\n      raw: !unsafe '{{ 2 }}'\n      key: ${await vaulted('first-s3cret-value')}`,
    'cloud.yml': `plugin: my.infra.sky\ncompose: {copy: label}\nkeyed_groups: [{key: region, prefix: in}]\nwritten:\n  sum: '{{ 2 + 2 }}'\n  raw: !unsafe '{{ 3 }}'\n  key: ${await vaulted('second-s3cret-value')}`,
    'play.yml': [
      playOn(
        'a',
        show('[groups.all, groups.cloud, group_names, earlier, inventory_file | basename]'),
        show('[label, copy, written.sum | int, written.raw, written.key | length]'),
        show("['size', 'raw'] | map('extract', hostvars.old) + [hostvars.old.sum | int, hostvars.old.key | length]"),
        { fail: { msg: 'It is {{ written.key }}' }, ignore_errors: true },
        { copy: { dest: '{{ playbook_dir }}/machines', content: 'a c' } },
        { meta: 'refresh_inventory' },
        show('groups.in_north'),
      ),
    ],
  })
  const options = { inventory: ['static.yml', 'cloud.yml'], extraVars: { region: 'north' }, vaultIds: [at('password')] }
  t.strictSame(await run(ansibleEnv, options), {
    status: 0,
    errors: [],
    warnings: [],
    shown: [
      [['a', 'b', 'old'], ['a', 'b', 'old'], ['cloud', 'in_north'], ['retired', 'old'], 'cloud.yml'],
      ['{{ 6 * 7 }}', '{{ 6 * 7 }}', 4, '{{ 3 }}', 19],
      [2, '{{ 2 }}', 2, 18],
      'It is ********',
      ['a', 'c'],
    ],
  })
})

t.test("a plugin's cache is used until it is flushed or the inventory is refreshed", { skip }, async t => {
  const { run, at, folder } = project({
    ...COLLECTION,
    'play.yml': [playOn('localhost', show('groups.cloud'))],
    'refresh.yml': [playOn('localhost', show('groups.cloud'), { meta: 'refresh_inventory' }, show('groups.cloud'))],
  })
  const cache = `cache: true\ncache_plugin: jsonfile\ncache_connection: ${at('cache')}`
  fs.writeFileSync(at('cloud.yml'), `plugin: my.infra.cloud\n${cache}`)
  const listed = async options => (await run(ansibleEnv, { inventory: ['cloud.yml'], ...options })).shown.join(' ')
  t.equal(await listed(), 'a,b')
  fs.writeFileSync(at('machines'), 'c')
  t.equal(await listed({ playbook: 'refresh.yml' }), 'a,b c')
  fs.writeFileSync(at('machines'), 'd')
  const flushed = await trueup(['play', '-i', at('cloud.yml'), '--flush-cache', 'play.yml'], {
    cwd: folder,
    env: ansibleEnv,
  })
  matches(t, flushed.stdout, /"d"|- d$/m)
})

t.test('a source that its plugin fails on adds no host, and stops the run if a setting says so', { skip }, async t => {
  const { run } = project({
    ...COLLECTION,
    'cloud.yml': 'plugin: my.infra.cloud\nfault: yes please',
    'typo.yml': 'plugin: my.infra.clod',
    'play.yml': [playOn('localhost', show('groups.all'))],
  })
  const { status, shown, warnings } = await run(ansibleEnv, { inventory: ['cloud.yml', 'typo.yml', 'x,'] })
  t.strictSame([status, shown, warnings.length], [0, [['x']], 2])
  matches(t, warnings, [
    /cloud\.yml is not read.*KeyError: 'token' \(.*cloud\.py:\d+\)/,
    /no inventory plugin 'my.infra.clod'/,
  ])
  const strict = await run(
    { ...ansibleEnv, ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED: '1' },
    { inventory: ['cloud.yml'] },
  )
  matches(t, strict, { status: 1, errors: [/KeyError/] })
})

t.test("the user's own plugin takes its turn among the enabled ones", { skip }, async t => {
  const { folder } = project({
    'book/inventory_plugins/sheet.py': SHEET,
    'hosts.csv': 'a,b',
    'latin.csv': Buffer.from('\xe9', 'latin1'),
    hosts: 'c',
  })
  const listed = async (enabled, ...sources) => {
    const args = ['inventory', '--list', '--playbook-dir=book', ...sources.flatMap(each => ['-i', each])]
    const { stdout } = await trueup(args, { cwd: folder, env: { ...ansibleEnv, ANSIBLE_INVENTORY_ENABLED: enabled } })
    return JSON.parse(stdout).ungrouped.hosts
  }
  t.strictSame(await listed('sheet,ini', 'hosts.csv', 'hosts'), ['a', 'b', 'c'])
  t.strictSame(await listed('ini,sheet', 'hosts.csv', 'latin.csv'), ['a,b', 'é'])
})

t.test('a plugin may declare its text trusted', { skip: await skipUnless('2.19', '2.20') }, async t => {
  const { run } = project({
    machines: 'a',
    'inventory_plugins/mine.py': `${CLOUD.replaceAll('my.infra.cloud', 'mine')}\n    trusted_by_default = True`,
    'mine.yml': 'plugin: mine',
    'play.yml': [playOn('a', show('label'))],
  })
  t.strictSame((await run(ansibleEnv, { inventory: ['mine.yml'] })).shown, [42])
})
