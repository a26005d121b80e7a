import fs from 'node:fs'
import t from 'tap'
import { eventually } from '../../support/command.js'
import { expressions, project } from '../../support/lookup-context.js'
import { render, renders } from '../../support/templating.js'

const check = (t, { host }, rows, variables = {}) => renders(t, expressions(rows), variables, host)
const filters = (table, head = '') => `${head}\nclass FilterModule:\n    def filters(self):\n        return ${table}\n`

const HELPERS = `
import datetime, os, sys, time
from ansible.errors import AnsibleFilterError, AnsibleUndefinedVariable
from ansible.module_utils.six import string_types
from ansible.module_utils.six.moves.urllib.parse import urlparse
from ansible.module_utils.common.text.converters import to_bytes, to_text
from ansible.module_utils.common._collections_compat import Mapping

def throw(error):
    raise error
`

t.test('filters and tests that touch files and vaults', async t => {
  const here = project({ 'a.txt': '', 'sub/b.txt': '' }, { env: { HOME: '/home/me/' } })
  fs.symlinkSync('a.txt', `${here.cwd}/link`)
  fs.symlinkSync('nowhere', `${here.cwd}/dangling`)
  const paths = ['a.txt', 'sub', 'link', 'dangling', 'a.txt/x'].map(name => `${here.cwd}/${name}`)
  const [file, folder, link, dangling] = paths
  const rows = [
    ["paths | select('file') | list", [file, link]],
    ["paths | select('is_dir') | list", [folder]],
    ["paths | select('ansible.builtin.link') | list", [link, dangling]],
    ["paths | select('exists') | list", [file, folder, link]],
    ["paths | select('link_exists') | list", [file, folder, link, dangling]],
    ["paths[:3] | select('same_file', paths[0]) | list", [file, link]],
    ["['/' is mount, paths[1] is mount, 'a' is abs, paths[0] is vaulted_file]", [true, false, false, false]],
    ["paths[2:4] | map('realpath') | list", [file, `${here.cwd}/nowhere`]],
    ["(paths[1] ~ '/../*/*.txt') | fileglob", [`${folder}/../sub/b.txt`]],
    ["['~/a', '~nobody-here/a', '$HOME'] | map('expanduser') | list", ['/home/me/a', '~nobody-here/a', '$HOME']],
    ["'${HOME}x $NOPE ~' | expandvars", '/home/me/x $NOPE ~'],
    ["'é' | vault('pw') | unvault('pw')", 'é'],
    ["'x' | vault('pw', salt='s') == 'x' | vault('pw', salt='s')", true],
    ["'x' | vault('pw') | unvault('other')", /Decryption failed/],
  ]
  await check(t, here, rows, { paths })
})

t.test('Python filters and tests', async t => {
  const here = project({
    'filter_plugins/a.py': filters(
      `{
        'echo': lambda *args, **kwargs: [args, kwargs], 'show': repr, 'upper': lambda x: 'mine',
        'noisy': lambda x: [print(), os.system('echo; cat'), x][2], 'pid': lambda x: os.getpid(),
        'refuse': lambda x: throw(AnsibleFilterError('no ' + x)), 'crash': lambda x: x['k'], 'die': os._exit,
        'missing': lambda x: throw(AnsibleUndefinedVariable('gone')), 'odd': lambda x: object(),
        'lazy': lambda x: (n for n in range(x)), 'host': lambda x: to_text(to_bytes(urlparse(x).hostname)),
        'day': lambda x: datetime.date(2020, 1, 2), 'made' + 'up': lambda x: '{{ 1 }}'}`,
      HELPERS,
    ),
    'role/filter_plugins/a.py': filters('dict(upper=str.upper, second=lambda x: 2)'),
    'test_plugins/t.py': "class TestModule:\n    def tests(self):\n        return {'big': lambda x, n=5: x > n}\n",
  })
  const data = "{'b': 1.0, 2: [None, True, 12345678901234567890123], '__proto__': ('é',)}"
  await check(t, here, [
    [`${data} | show`, data],
    [`(${data} | echo)[0][0] | string`, data],
    ['1 | echo(2, k=3)', [[1, 2], { k: 3 }]],
    ["['a' | upper, 'a' | ansible.legacy.upper, 'a' | ansible.builtin.upper, 1 | second]", ['mine', 'mine', 'A', 2]],
    ['7 | noisy', 7],
    ['1 | pid == 1 | pid', true],
    ["'way' | refuse", /'refuse' failed: no way \(.*a\.py:\d+\)/],
    ['{} | crash', /KeyError: 'k'/],
    ['1 | odd', /returned a object/],
    ['3 | die', /Python exited with status 3 \(.*a\.py\)/],
    ["1 | missing | default('d')", /failed: gone/],
    ["nope | show | default('d')", 'd'],
    [
      "[2 | lazy, 'http://h/x' | host, 1 | day | show, 1 | madeup]",
      [[0, 1], 'h', 'datetime.date(2020, 1, 2)', '{{ 1 }}'],
    ],
    ["[1, 9] | select('big') | list", [9]],
    ['1 | nope', /No filter named 'nope'/],
  ])
  t.strictSame(fs.readdirSync(`${here.cwd}/filter_plugins`), ['a.py'], 'nothing is left behind')
})

t.test('built-in filters need no Python', async t => {
  const source = filters("{'mine': mine}", "def mine(x, default=None):\n    return {'list': [x], 'lower': 'no'}")
  const here = project({ 'filter_plugins/a.py': source }, { env: { PATH: '/nowhere' } })
  for (const name of ['default', 'list', 'lower']) t.equal(here.host.plugin('filter', name), undefined, name)
  await check(t, here, [['1 | mine', /Cannot run python3/]])
})

t.test('a broken file spoils only what it might define', t =>
  check(t, project({ 'filter_plugins/a.py': 'import not_installed', 'filter_plugins/b.py': filters("{'b': str}") }), [
    ['1 | b | lower', '1'],
    ['1 | a', /Cannot load .*a\.py: ModuleNotFoundError.*not_installed/],
  ]),
)

t.test("a collection's filter imports its neighbours", async t => {
  const base = 'ansible_collections/my/tools/plugins'
  const here = project({
    [`${base}/module_utils/n.py`]: 'N = 4',
    [`${base}/filter/f.py`]: filters("{'four': lambda x: N}", 'from ..module_utils.n import N'),
  })
  here.plugins.addFolder('filter', `${here.cwd}/${base}/filter`, 'my.tools')
  await check(t, here, [
    ['1 | my.tools.four', 4],
    ['1 | four', /No filter named/],
  ])
})

t.test('a filter that hangs can be given up', async t => {
  const stop = new AbortController()
  const table = "{'hang': lambda x: [open(x, 'w').close(), time.sleep(600)], 'text': str}"
  const here = project({ 'filter_plugins/a.py': filters(table, 'import time') }, { signal: stop.signal })
  const hanging = render(`{{ '${here.cwd}/begun' | hang }}`, {}, here.host)
  await eventually(() => fs.existsSync(`${here.cwd}/begun`))
  stop.abort(new Error('time is up'))
  await t.rejects(hanging, /time is up/)
  here.around.signal = new AbortController().signal
  await check(t, here, [['1 | text', '1']])
})

t.test('JavaScript filters and tests', t =>
  check(
    t,
    project({
      'filter_plugins/a.js': 'export const scale = async (n, { by = 2 } = {}) => n * by; export function lost() {}',
      'filter_plugins/b.cjs': "module.exports = { refuse() { throw new Error('no way') } }",
      'test_plugins/t.mjs': 'export default { short: text => text.length < 3 }',
    }),
    [
      ["[2 | scale, 1 | scale(by=0.5), 'ab' is short, 'A' | lower]", [4, 0.5, true, 'a']],
      ['1 | refuse', /'refuse' failed: no way/],
      ['1 | lost', /returned nothing/],
    ],
  ),
)
