import fs from 'node:fs'
import t from 'tap'
import { ansibleEnv, skip } from '../../support/ansible.js'
import { matches } from '../../support/assertions.js'
import { trueup } from '../../support/command.js'
import { playOn, project, show } from '../../support/project.js'

const plugin = (body, more = '') => `
import os
from ansible.plugins.vars import BaseVarsPlugin
DOCUMENTATION = "{name: mine, extends_documentation_fragment: [vars_plugin_staging], options: {stage: {env: [{name: STAGE}]}}}"
class VarsModule(BaseVarsPlugin):
    ${more}
    def get_vars(self, loader, path, entities):
        place, names = os.path.basename(path), [each.name for each in entities]
        ${body}
`
const WAITS = 'REQUIRES_ENABLED = True'
const QUIET = { status: 0, errors: [], warnings: [] }

t.test("a plugin's variables take their place among those of the inventory", { skip }, async t => {
  const { run, folder } = project({
    'inv/hosts': '[web]\na own=inline\nb\n[db]\nc',
    'inv/group_vars/web.yml': 'contested: file\nown: file',
    'book/written.yml': "sum: '{{ 1 + 1 }}'\nraw: !unsafe '{{ 2 }}'",
    'book/vars_plugins/eager.py': plugin(
      "return {'last': place + ':' + '+'.join(names), 'contested': 'eager', **{'of_' + name: place for name in names}, 'label': '{{ 6 * 7 }}'} if names != ['a'] else {}",
    ),
    'book/vars_plugins/waiting.py': plugin("return {'waited': True}", WAITS),
    'book/vars_plugins/loading.py': plugin(
      "return loader.load_from_file(path + '/written.yml', **({'trusted_as_template': True} if hasattr(loader, 'get_text_file_contents') else {})) if place == 'book' else {}",
    ),
    'book/roles/late/vars_plugins/late.py': plugin("return {'from_role': 1}"),
    'book/play.yml': [
      playOn(
        'a',
        show("[last, own, of_all, of_web, of_db | default('-'), waited | default('-'), label, sum | int, raw]"),
        show('[hostvars.c.last, hostvars.localhost.last]'),
        { add_host: { name: 'new', groups: 'fresh' } },
        show('[hostvars.new.of_fresh, hostvars.new.last]'),
        { group_by: { key: 'zone' } },
        show('last'),
        { ...show('ansible_delegated_vars.b.last'), delegate_to: 'b' },
        { include_role: { name: 'late' } },
        show('from_role'),
      ),
    ],
  })
  t.strictSame(await run(ansibleEnv, { playbook: 'book/play.yml', inventory: ['inv'] }), {
    ...QUIET,
    shown: [
      ['book:web', 'inline', 'book', 'book', '-', '-', '{{ 6 * 7 }}', 2, '{{ 2 }}'],
      ['book:c', 'book:localhost'],
      ['book', 'book:new'],
      'book:web+zone',
      'book:b',
      1,
    ],
  })
  const listed = async (...args) =>
    JSON.parse(
      (await trueup(['inventory', '-iinv', '--playbook-dir=book', ...args], { cwd: folder, env: ansibleEnv })).stdout,
    )
  t.equal((await listed('--host=b')).last, 'book:b')
  t.equal((await listed('--list'))._meta.hostvars.a.last, 'book:web')
  t.equal((await listed('--list', '--export')).db.vars.last, 'book:db')
})

t.test('the order of vars_plugins_enabled and the stage decide which value wins', { skip }, async t => {
  const { run } = project({
    'inv/hosts': '[web]\na',
    'inv/group_vars/web.yml': 'who: file\nfiled: true',
    'collections/ansible_collections/my/infra/plugins/vars/mine.py': plugin(
      "return {'who': 'plugin', 'where': place == 'inv'} if names == ['web'] and (place == 'inv' or os.environ.get('ALL')) else {}",
    ),
    'play.yml': [playOn('a', show('[who, filed is defined, where]'))],
  })
  const shown = async (enabled, env) =>
    (await run({ ...ansibleEnv, ANSIBLE_VARS_ENABLED: enabled, ...env }, { inventory: ['inv'] })).shown[0]
  t.strictSame(await shown('my.infra.mine,host_group_vars'), ['file', true, true])
  t.strictSame(await shown('host_group_vars,my.infra.mine'), ['plugin', true, true])
  t.strictSame(await shown('host_group_vars,my.infra.mine', { STAGE: 'inventory', ALL: '1' }), ['file', true, true])
  t.strictSame(await shown('my.infra.mine', { ANSIBLE_RUN_VARS_PLUGINS: 'start', ALL: '1' }), ['plugin', false, true])
})

t.test('one process answers for all hosts, and is asked only about those that are used', { skip }, async t => {
  const { run, at } = project({
    hosts: '[web]\nh[001:300]\n[locked]\nprod',
    'vars_plugins/mine.py': plugin("return {'pid': os.getpid(), 'x': 1 / ('prod' not in names)}"),
    'play.yml': [playOn('h001', show("groups.web | map('extract', hostvars, 'pid') | unique | length"))],
    'prod.yml': [playOn('prod', show('1'))],
  })
  t.strictSame(await run(ansibleEnv, { inventory: ['hosts'] }), { ...QUIET, shown: [1] })
  const failed = await run(ansibleEnv, { inventory: ['hosts'], playbook: 'prod.yml' })
  matches(t, failed, {
    status: 1,
    errors: [/vars plugin 'mine' failed: ZeroDivisionError.*\(vars_plugins\/mine\.py:9\)/],
  })
  t.equal(fs.existsSync(at('vars_plugins/__pycache__')), false)
})

t.test('a vault that a plugin opens stays secret', { skip }, async t => {
  const { run, at, folder } = project({
    password: 'open sesame',
    'kept.yml': 'token: a-l0ng-hidden-value',
    'vars_plugins/mine.py': plugin("return loader.load_from_file(path + '/kept.yml')"),
    'play.yml': [playOn('localhost', { fail: { msg: '{{ token }} has {{ token | length }}' } })],
  })
  await trueup(['vault', 'encrypt', '--vault-password-file=password', 'kept.yml'], { cwd: folder })
  t.strictSame((await run(ansibleEnv, { vaultIds: [at('password')] })).shown, ['******** has 19'])
})
