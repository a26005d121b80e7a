import fs from 'node:fs'
import t from 'tap'
import { completeOptions } from '../../../src/playbook/options.js'
import { Config } from '../../../src/playbook/settings/config.js'
import { matches } from '../../support/assertions.js'
import { folderWith } from '../../support/command.js'
import { playOn, project, runHere, show } from '../../support/project.js'

const HELLO = { 'play.yml': [playOn('localhost', show("'ran'"))] }
const QUIET = { status: 0, errors: [], warnings: [], shown: ['ran'] }
const refusal = error => ({ status: 1, errors: [error], shown: [] })

t.test('a value is read as Ansible reads it, from a file with CRLF and a BOM too', async t => {
  const text = `[DEFAULT]
timeout = 7
[defaults]
home = ./store
Forks : 9 ; a comment
roles_path = {{CWD}}/roles:~/roles:$PLACE/roles
callbacks_enabled = "a", b ,
no_log = maybe
strategy = 'free'
`
  for (const written of [text, `\ufeff${text.replaceAll('\n', '\r\n')}`]) {
    const folder = folderWith({ 'ansible.cfg': written })
    const env = { ANSIBLE_CONFIG: folder, HOME: '/home/u', PLACE: 'there', ANSIBLE_FORKS: '', EDITOR: 'ed' }
    const config = new Config({ ...env, ANSIBLE_LOG_PATH: 'log', ANSIBLE_ERROR_ON_MISSING_HANDLER: '' }, '/cwd')
    const expected = {
      DEFAULT_TIMEOUT: 7,
      DEFAULT_FORKS: 5,
      DEFAULT_ROLES_PATH: ['/cwd/roles', '/home/u/roles', `${folder}/there/roles`],
      COLLECTIONS_PATHS: [`${folder}/store/collections`, '/usr/share/ansible/collections'],
      CALLBACKS_ENABLED: ['a', 'b'],
      DEFAULT_NO_LOG: false,
      DEFAULT_STRATEGY: 'free',
      DEFAULT_LOG_PATH: '/cwd/log',
      ERROR_ON_MISSING_HANDLER: false,
      EDITOR: 'ed',
    }
    t.strictSame(Object.fromEntries(Object.keys(expected).map(name => [name, config.get(name)])), expected)
    t.equal(new Config({ ANSIBLE_CONFIG: folder }, '/cwd').get('DEFAULT_FORKS'), 9)
  }
})

t.test('a file in a folder that anyone may write to is read only if it is named', async t => {
  const folder = folderWith({ 'ansible.cfg': '[defaults]\nforks = 9' })
  fs.chmodSync(folder, 0o777)
  const env = { HOME: folder }
  matches(t, new Config(env, folder).file, { distrusted: `${folder}/ansible.cfg` })
  t.not(new Config(env, folder).file.path, `${folder}/ansible.cfg`)
  matches(t, new Config({ ...env, ANSIBLE_CONFIG: folder }, folder).file, {
    distrusted: undefined,
    path: `${folder}/ansible.cfg`,
  })
})

t.test('a setting is refused, warned of or passed over by its standing', async t => {
  const { run } = project(HELLO)
  const harmless = {
    ANSIBLE_ENABLE_TASK_DEBUGGER: 'no',
    ANSIBLE_COLOR_OK: 'green',
    ANSIBLE_ERROR_ON_UNDEFINED_VARS: 'no',
    ANSIBLE_STRATEGY: 'mitogen_linear',
    ANSIBLE_CACHE_PLUGIN: 'ansible.builtin.memory',
    ANSIBLE_TIMEOUT: '',
  }
  t.strictSame(await run(harmless), QUIET)
  matches(t, await run({ ANSIBLE_COLOR_OK: 'blue', ANSIBLE_DEBUG: '1' }), {
    ...QUIET,
    warnings: [/ignored: ANSIBLE_DEBUG, ANSIBLE_COLOR_OK\.$/],
  })
  matches(t, await run({ ANSIBLE_NO_LOG: 'ture' }), { ...QUIET, warnings: [/ANSIBLE_NO_LOG counts as false/] })
  for (const [name, value] of [
    ['ANSIBLE_ENABLE_TASK_DEBUGGER', 'yes'],
    ['ANSIBLE_STRATEGY', 'debug'],
    ['ANSIBLE_JINJA2_EXTENSIONS', 'jinja2.ext.do,acme.Shout'],
    ['ANSIBLE_CACHE_PLUGIN', 'community.general.redis'],
    ['ANSIBLE_VARS_ENABLED', 'host_group_vars,acme.site.cmdb'],
    ['ANSIBLE_TIMEOUT', 'soon'],
    ['ANSIBLE_HOST_PATTERN_MISMATCH', 'loud'],
  ])
    matches(t, await run({ [name]: value }), refusal(new RegExp(name)))
  const legacy = await run({ ANSIBLE_ERROR_ON_UNDEFINED_VARS: 'no' }, { legacyTemplating: true })
  matches(t, legacy, refusal(/ANSIBLE_ERROR_ON_UNDEFINED_VARS/))
  const inFile = project({ ...HELLO, 'ansible.cfg': '[defaults]\n\nenable_task_debugger = yes' })
  matches(t, await inFile.run(), refusal(/^ansible\.cfg:3:1: .*enable_task_debugger = yes/))
})

t.test('without Ansible, a Python plugin stops the run only if Ansible would use it', async t => {
  const vars = 'class VarsModule: pass\n'
  const unused = {
    ...HELLO,
    'vars_plugins/waiting.py': `${vars}  REQUIRES_ENABLED = True\n`,
    'vars_plugins/helpers.py': '',
    'callback_plugins/waiting.py': 'class CallbackModule:\n  CALLBACK_NEEDS_ENABLED = True\n',
    'strategy_plugins/mine.py': '',
    'inventory_plugins/mine.py': '',
    'roles/other/vars_plugins/eager.py': vars,
  }
  const { run, at } = project(unused)
  t.strictSame(await run({ ANSIBLE_VARS_ENABLED: 'host_group_vars,community.sops.sops' }), QUIET)
  matches(t, await run({ ANSIBLE_VARS_ENABLED: 'waiting' }), refusal(/vars_plugins\/waiting\.py.* vars plugin/))
  matches(t, await run({ ANSIBLE_VARS_PLUGINS: at('roles') }), refusal(/eager\.py/))
  const withRole = project({ ...unused, 'play.yml': [...HELLO['play.yml'], { ...playOn('all'), roles: ['other'] }] })
  matches(t, await withRole.run(), refusal(/roles\/other\/vars_plugins\/eager\.py/))
  const callback = project({ ...HELLO, 'callback_plugins/chat.py': 'class CallbackModule: pass' })
  matches(t, await callback.run(), { ...QUIET, warnings: [/callback_plugins\/chat\.py is not run/] })
})

t.test('a Python lookup stops the run before its first task, if it is sure to be called', async t => {
  const calling = task =>
    project({
      'mine/cmdb.py': '',
      'ansible.cfg': '[defaults]\nlookup_plugins = mine',
      'play.yml': [playOn('localhost', show("'ran'"), task)],
    }).run()
  matches(t, await calling(show("lookup('cmdb', 'a') | upper")), { status: 4, errors: [/mine\/cmdb\.py/], shown: [] })
  matches(t, await calling({ ...show("q('cmdb')"), when: false }), { ...QUIET, warnings: [/cmdb.*if it is reached/] })
  t.strictSame(await calling(show("lookup('cmdb') if false else ''")), QUIET)
})

t.test('files of SOPS are never read as they are while its plugin is enabled', async t => {
  const env = { ANSIBLE_VARS_ENABLED: 'host_group_vars,community.sops.sops' }
  for (const file of ['group_vars/all/db.sops.yml', 'inventory/host_vars/a.sops.json', 'group_vars/all.yml']) {
    const { run } = project({ ...HELLO, 'inventory/hosts': 'a', [file]: { password: 'ENC[AES256_GCM,data:AA]' } })
    matches(t, await run(env, { inventory: ['inventory'] }), refusal(new RegExp(`${file} needs .*community.sops.sops`)))
  }
})

t.test('settings choose which group variables count, and in what order', async t => {
  const { run } = project({
    'ansible.cfg': '[defaults]\ninventory = inventory/hosts',
    'inventory/hosts': '[big]\na\n[big:vars]\nsize=inline',
    'inventory/group_vars/all.yml': { size: 'all', source: 'inventory' },
    'group_vars/all.yml': { source: 'playbook' },
    'group_vars/all.vars': { source: 'other extension' },
    'roles/web/group_vars/all.yml': { source: 'role', own: 'role' },
    'roles/web/tasks/main.yml': [show('[size, source | default(0), own | default(0)]')],
    'play.yml': [{ ...playOn('all'), roles: ['web'] }],
  })
  for (const [env, expected] of [
    [{}, ['all', 'playbook', 0]],
    [{ ANSIBLE_PRECEDENCE: 'all_plugins_play,all_plugins_inventory,groups_inventory' }, ['inline', 'inventory', 0]],
    [{ ANSIBLE_PLAYBOOK_VARS_ROOT: 'all' }, ['all', 'role', 'role']],
    [{ ANSIBLE_PLAYBOOK_VARS_ROOT: 'bottom' }, ['all', 'role', 'role']],
    [{ ANSIBLE_VARS_ENABLED: 'ansible.builtin.none' }, ['inline', 0, 0]],
    [{ ANSIBLE_RUN_VARS_PLUGINS: 'start' }, ['inline', 'inventory', 0]],
    [{ ANSIBLE_YAML_FILENAME_EXT: '.vars' }, ['inline', 'other extension', 0]],
  ])
    t.strictSame((await run(env)).shown, [expected], JSON.stringify(env))
})

t.test('a repeated key warns, stops the run or passes', async t => {
  const { run } = project({
    'play.yml':
      '- hosts: localhost\n  gather_facts: false\n  tasks:\n  - debug: {<<: {msg: a}, msg: b,\n     msg: ran}',
  })
  matches(t, await run(), { ...QUIET, warnings: [/^play\.yml:5:6: Found duplicate mapping key 'msg'/] })
  t.strictSame(await run({ ANSIBLE_DUPLICATE_YAML_DICT_KEY: 'ignore' }), QUIET)
  matches(t, await run({ ANSIBLE_DUPLICATE_YAML_DICT_KEY: 'error' }), {
    status: 4,
    errors: [/^play\.yml:5:6/],
    shown: [],
  })
})

t.test('a pattern that matches nothing warns, stops the run or passes', async t => {
  const { run } = project({ 'play.yml': [playOn('localhost,clustres', show("'ran'"))] })
  matches(t, await run(), { ...QUIET, warnings: [/clustres/] })
  t.strictSame(await run({ ANSIBLE_HOST_PATTERN_MISMATCH: 'ignore' }), QUIET)
  matches(t, await run({ ANSIBLE_HOST_PATTERN_MISMATCH: 'error' }), refusal(/clustres/))
})

t.test('the retry file lists the failed hosts, and serves as a limit', async t => {
  const fails = { fail: { msg: '{{ inventory_hostname }}' }, when: "inventory_hostname != 'b'" }
  const { run, at } = project({ 'play.yml': [playOn('all', fails)] })
  const inventory = ['c,b,a']
  await run({}, { inventory })
  t.equal(fs.existsSync(at('play.retry')), false)
  matches(t, await run({ ANSIBLE_RETRY_FILES_ENABLED: '1' }, { inventory }), { status: 2, warnings: [] })
  t.equal(fs.readFileSync(at('play.retry'), 'utf8'), 'a\nc\n')
  const env = { ANSIBLE_RETRY_FILES_ENABLED: '1', ANSIBLE_RETRY_FILES_SAVE_PATH: at('new/folder') }
  await run(env, { inventory: ['a,d'], limit: `@${at('play.retry')}` })
  t.equal(fs.readFileSync(at('new/folder/play.retry'), 'utf8'), 'a\n')
})

t.test('the retry file and a play that is given up are announced in the words that scripts look for', async t => {
  const book = [{ ...playOn('all', { fail: {}, when: "inventory_hostname == 'a'" }), max_fail_percentage: 0 }]
  const options = { inventory: ['a,b'], env: { ANSIBLE_RETRY_FILES_ENABLED: '1' } }
  const { output } = await runHere(JSON.stringify(book), options)
  matches(t, output, /\nNO MORE HOSTS LEFT \*+\n\tto retry, use: --limit @play\.retry\n\nPLAY RECAP/)
})

t.test('-v adds to the configured verbosity', t => {
  const env = { ANSIBLE_CONFIG: folderWith({ 'ansible.cfg': '[defaults]\nverbosity = 1' }) }
  t.equal(completeOptions({ playbooks: [], env, verbosity: 2 }).verbosity, 3)
  t.end()
})

t.test('localhost keeps its name when a refreshed inventory lists 127.0.0.1', async t => {
  const book = [playOn('localhost', { add_host: { name: '127.0.0.1' } }, { meta: 'refresh_inventory' })]
  t.strictSame(Object.keys((await runHere(JSON.stringify(book))).recap.hosts), ['localhost'])
})

t.test('a rejected module, or a collection for another version, stops the run', async t => {
  const filtered = project({
    ...HELLO,
    'ansible.cfg': '[defaults]\nplugin_filters_cfg = filters.yml',
    'filters.yml': 'filter_version: 1.0\nmodule_rejectlist: [debug]',
  })
  matches(t, await filtered.run(), { status: 4, errors: [/'debug' is on the module_rejectlist/], shown: [] })
  for (const [range, isMet] of Object.entries({
    '>=2.15.0,<2.21': true,
    '~=2.19': true,
    '==2.20.*': true,
    '<2.20': false,
    '~=2.19.0': false,
  })) {
    const { run } = project({
      'play.yml': [{ ...playOn('localhost'), roles: ['acme.site.web'] }],
      'collections/ansible_collections/acme/site/meta/runtime.yml': { requires_ansible: range },
      'collections/ansible_collections/acme/site/roles/web/tasks/main.yml': [show("'ran'")],
    })
    const outcome = await run({ ANSIBLE_COLLECTIONS_ON_ANSIBLE_VERSION_MISMATCH: 'error' })
    matches(t, outcome, isMet ? QUIET : refusal(/requires ansible-core/), range)
  }
})

t.test('the config lookup gives a value and where it came from', async t => {
  const ssh = "plugin_type='connection', plugin_name='ansible.builtin.ssh'"
  const tasks = [
    show("q('config', 'DEFAULT_FORKS', 'DEFAULT_BECOME', 'DEFAULT_REMOTE_USER', show_origin=true)"),
    {
      ...show(`q('config', 'port', 'host_key_checking', ${ssh}, show_origin=true)`),
      vars: { ansible_port: '{{ 2 * "2" }}' },
    },
    show("q('config', 'NOTHING', 'TAGS_RUN', on_missing='skip')"),
    show("lookup('config', 'DEFAULT_LOCAL_TMP') is directory"),
    { ...show("lookup('config', 'DEFAULT_FORK')"), ignore_errors: true },
  ]
  const { run, at } = project({ 'ansible.cfg': '[defaults]\nforks = 9', 'play.yml': [playOn('localhost', ...tasks)] })
  const user = ['deploy', 'env: ANSIBLE_REMOTE_USER']
  matches(t, (await run({ ANSIBLE_REMOTE_USER: 'deploy' })).shown, [
    [[9, at('ansible.cfg')], [false, 'default'], user],
    [
      [22, 'var: ansible_ssh_port'],
      [true, 'default'],
    ],
    [[]],
    true,
    /no setting 'DEFAULT_FORK'.*DEFAULT_FORKS/,
  ])
})

t.test('settings reach templates, background tasks and, as in 2.17, the gathering of facts', async t => {
  const tasks = [
    show(`lookup('list', "{{ 1 + 1 }}")`),
    { command: 'true', async: 60, register: 'job' },
    show("[job.rc is defined, ansible_local.site | default('none')]"),
  ]
  const { run, at } = project({ 'facts/site.fact': { a: 1 }, 'play.yml': [{ hosts: 'localhost', tasks }] })
  const facts = { ANSIBLE_FACT_PATH: at('facts') }
  t.strictSame((await run(facts)).shown, [2, [true, 'none']])
  const env = { ...facts, ANSIBLE_ALLOW_EMBEDDED_TEMPLATES: 'no', ANSIBLE_POLL_INTERVAL: '0' }
  t.strictSame((await run(env, { legacyTemplating: true })).shown, ['{{ 1 + 1 }}', [false, { a: 1 }]])
})
