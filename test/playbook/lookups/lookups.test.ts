import { once } from 'node:events'
import fs from 'node:fs'
import http from 'node:http'
import fc from 'fast-check'
import t from 'tap'
import { readSections } from '../../../src/values/ini.js'
import { matches } from '../../support/assertions.js'
import { expressions, project } from '../../support/lookup-context.js'
import { render, renders } from '../../support/templating.js'

const check = (t, { host }, rows, variables = {}) => renders(t, expressions(rows), variables, host)

t.test('variables and the environment', async t => {
  const here = project({}, { env: { SET: '{{ 1 }}', EMPTY: '' } })
  const rows = [
    ["query('env', 'SET', 'UNSET', 'constructor')", ['{{ 1 }}', '', '']],
    ["query('env', 'EMPTY', 'UNSET', default='d')", ['', 'd']],
    ["lookup('env', 'SET', default=undef())", '{{ 1 }}'],
    ["lookup('env', 'UNSET', default=Undefined)", /'UNSET' is not set/],
    ["lookup('env', nope) | default('d')", 'd'],
    ["lookup('env', 'EMPTY', defualt=1)", ''],
    ["query('vars', 'lazy', 'number')", [[5], 5]],
    ["lookup('vars', 'nope', default=0)", 0],
    ["lookup('vars', 'numbr')", /No variable named 'numbr'.*'number'/],
    ["query('varnames', '^n', 'z')", ['number', 'lazy']],
  ]
  await check(t, here, rows, { number: 5, lazy: ['{{ number }}'] })
  matches(t, here.warnings, [/no option 'defualt'.*'default'/])
})

t.test('files are found where Ansible finds them', async t => {
  const here = project({
    'role/files/a.txt': '  {{ role }} \n\n',
    'files/a.txt': 'play',
    'files/b.txt': '\ufeffb\r\n',
    'files/sub/c.txt': '',
    'files/sub/.hidden.txt': '',
    'files/sub/(d).txt': '',
    'vars/v.yml': '',
    'top.cfg': '',
    keystore: Buffer.of(0xff, 0xfe, 0, 0xc3, 0xa9),
  })
  const at = name => `${here.cwd}/${name}`
  await check(t, here, [
    ["lookup('file', 'a.txt', 'b.txt')", '  {{ role }},b'],
    ["lookup('file', 'a.txt', lstrip=true, rstrip=false)", '{{ role }} \n\n'],
    ["lookup('file', 'keystore') | b64encode", '//4Aw6k='],
    ["lookup('file', 'nope')", /Could not find.*role\/files\/nope/],
    ["lookup('file', 'nope', errors='ignore') is none", true],
    ["lookup('file', '')", /name of the file is empty/],
    ["query('fileglob', '*.txt', '*.cfg', 'none*')", [at('role/files/a.txt'), at('top.cfg')]],
    ["query('fileglob', 'sub/*', 'sub/(*', 's*/*')", ['(d)', 'c', '(d)'].map(name => at(`files/sub/${name}.txt`))],
    ["lookup('first_found', ['nope', 'top.cfg'])", at('top.cfg')],
    ["lookup('first_found', {'files': 'x,v.yml', 'paths': ['no', 'vars']})", at('vars/v.yml')],
    ["lookup('first_found', files=['v.yml'], paths=['vars'])", at('vars/v.yml')],
    ["query('first_found', ['v.yml'], skip=true)", []],
    ["lookup('first_found', ['x', 'y'])", /No file was found.*x, y/],
  ])
  const variables = { names: ['{{ nope }}.yml', 'v.yml'] }
  await check(t, here, [["lookup('first_found', names)", /'nope' is undefined/]], variables)
  here.around.loopingAction = 'include_vars'
  await check(t, here, [["lookup('first_found', names)", at('vars/v.yml')]], variables)
})

t.test('templates', async t => {
  const here = project({
    'templates/lone.j2': '{{ data }}\n',
    'templates/empty.j2': '',
    'templates/plain.j2': 'a\r\nb\r\n',
    'templates/own.j2': '{{ ansible_managed }} {{ template_path }} {{ n }}\n',
    'templates/other.j2': '[[ n ]] {{ n }}',
    'templates/sub/main.j2': '{% include "part.j2" %} {% from "macros.j2" import f %}{{ f(1) }}',
    'templates/sub/part.j2': 'beside',
    'templates/part.j2': 'top',
    'templates/macros.j2': '{% macro f(x) %}<{{ x }}>{% endmacro %}',
    'templates/broken.j2': 'fine\n{{ nope }}',
    'templates/self.j2': "{{ lookup('template', 'self.j2') }}",
  })
  const rows = [
    ["query('template', 'lone.j2', 'empty.j2', 'plain.j2')", [{ a: 1 }, '', 'a\r\nb\r\n']],
    ["lookup('template', 'own.j2')", 'Ansible managed own.j2 5\n'],
    ["lookup('template', 'own.j2', template_vars={'n': 6, 'ansible_managed': 'x'})", 'x own.j2 6\n'],
    ["lookup('template', 'other.j2', variable_start_string='[[', variable_end_string=']]')", '5 {{ n }}'],
    ["lookup('template', 'sub/main.j2')", 'beside <1>'],
    ["lookup('template', 'broken.j2')", /broken.j2:2:\d+: 'nope' is undefined/],
    ["lookup('template', 'self.j2')", /more than 200 deep/],
  ]
  await check(t, here, rows, { data: { a: 1 }, n: 5 })
  t.equal(await render('{% include "part.j2" %}', {}, here.host), 'top')
})

t.test('lists', t =>
  check(t, project(), [
    ["query('items', [1, [2]], 3)", [1, [2], 3]],
    ["query('list', [1], 2)", [[1], 2]],
    ["query('flattened', [1, [2, [3]]], 'a')", [1, 2, 3, 'a']],
    ["query('dict', {'a': 1})", [{ key: 'a', value: 1 }]],
    ["query('dict', [1])", /expected a dictionary/],
    ["query('nested', [1, 2], [[3, 4]]) | to_json", '[[1, 3, 4], [2, 3, 4]]'],
    ["query('together', [1, 2], [3]) | to_json", '[[1, 3], [2, null]]'],
    ["query('indexed_items', ['a'])", [[0, 'a']]],
    ["query('subelements', [{'a': {'s': [1], 'o': 2}}, {}], 'a.s', {'skip_missing': true})", [[{ a: { o: 2 } }, 1]]],
    ["query('subelements', [{'s': 1}], 's')", /should point to a list/],
    ["query('subelements', [{}], 's')", /could not find 's'/],
    ["lookup('random_choice', 1, 2) in [1, 2]", true],
    ["query('sequence', '2', '2-10/4:h%02d', 'count=0')", ['1', '2', 'h02', 'h06', 'h10']],
    ["query('sequence', start=5, count=3, stride=-1)", ['5', '4', '3', '2', '1']],
    ["query('sequence', start=5, count=3, stride=2)", ['5', '7', '9']],
    ["query('sequence', 'start=1 end=0')", /make stride negative/],
    ["query('sequence', 'count=1 end=1')", /either count or end/],
    ["query('sequence', 'count=9999999999')", /more than 2000000/],
  ]),
)

t.test('commands', async t => {
  const here = project({}, { checkMode: true })
  await check(t, here, [
    ["lookup('pipe', 'pwd; echo; cat')", here.cwd],
    ["query('lines', 'echo a; echo; echo b', 'true')", ['a', '', 'b']],
    ["lookup('pipe', 'echo why >&2; exit 3')", /returned 3: why/],
  ])
})

t.test('password', async t => {
  const here = project({ salted: 'stored salt=abcdefgh\r\n' }, { checkMode: true })
  const file = `${here.cwd}/secrets/db`
  const ask = () => render("{{ lookup('password', 'secrets/db length=30 chars=digits') }}", {}, here.host)
  const [forecast, other] = await Promise.all([ask(), ask()])
  matches(t, forecast, /^\d{30}$/)
  t.equal(other, forecast, 'a checked run has one password')
  t.notOk(fs.existsSync(`${here.cwd}/secrets`), 'and stores nothing')

  here.around.checkMode = false
  const made = await ask()
  t.equal(fs.readFileSync(file, 'utf8').replace(/\n$/, ''), made)
  t.equal(fs.statSync(file).mode & 0o777, 0o600)
  t.equal(await ask(), made)

  const hash = () => render("{{ lookup('password', 'secrets/db', encrypt='sha256_crypt') }}", {}, here.host)
  t.equal(await hash(), await hash(), 'the salt is kept')
  t.equal(await ask(), made)
  t.strictSame(fs.readdirSync(`${here.cwd}/secrets`), ['db'])
  await check(t, here, [
    ["lookup('password', 'salted')", 'stored'],
    ["lookup('password', '/dev/null', seed='abc')", '6TTuIhBjbajOIpXYV3o6'],
    ["lookup('password', '/dev/null') == lookup('password', '/dev/null')", false],
    ["lookup('password', '/dev/null chars=,, length=2')", ',,'],
    ["lookup('password', '/dev/null size=2')", /'size' is not a valid option/],
    ["lookup('password', 'salted/x')", /Cannot write/],
  ])
})

t.test('tables', async t => {
  const here = project({
    'ansible.ini':
      '\ufeff[DEFAULT]\r\nroot=/r\r\n[my db]\r\nUser Name: bob\r\npath=%(root)s 1%%\r\nlong=a\r\n b\r\nodd=5%',
    'x.properties': '# note\na.b = 1\n',
    'latin.ini': Buffer.from('[global]\nk=é', 'latin1'),
    'x.csv': 'k 1,"a,""b""",c\r\n\r\nshort\r\n',
  })
  await check(t, here, [
    ["lookup('ini', 'user name section=my db')", 'bob'],
    ["query('ini', 'path', 'long', 'root', 'nope', section='my db')", ['/r 1%', 'a\nb', '/r', '']],
    ["query('ini', 'u|r', section='my db', re=true)", ['/r', 'bob']],
    ["lookup('ini', 'odd', section='my db')", /lone %.*interpolation=false/],
    ["lookup('ini', 'odd', section='my db', interpolation=false)", '5%'],
    ["lookup('ini', 'k')", /No section 'global'/],
    ["lookup('ini', 'a.b type=properties file=x.properties')", '1'],
    ["lookup('ini', 'k', file='latin.ini', encoding='latin-1')", 'é'],
    ["lookup('csvfile', 'k 1 file=x.csv delimiter=,')", 'a,"b"'],
    ["lookup('csvfile', 'c', file='x.csv', delimiter=',', keycol=2, col=0)", 'k 1'],
    ["lookup('csvfile', 'nope', file='x.csv', delimiter=',', default='d')", 'd'],
    ["lookup('csvfile', 'short', file='x.csv', delimiter=',')", /has no column 1/],
  ])

  const entries = fc.uniqueArray(fc.tuple(fc.stringMatching(/^\w+$/), fc.string()), { selector: ([key]) => key })
  const survives = (pairs, newline) => {
    const text = ['[s]', ...pairs.map(pair => pair.join(' = '))].join(newline)
    const section = readSections(text, 'x.ini', { fold: key => key }).get('s')
    return section.size === pairs.length && pairs.every(([key, value]) => section.get(key) === value.trim())
  }
  t.doesNotThrow(() => fc.assert(fc.property(entries, fc.constantFrom('\n', '\r\n'), survives), { seed: 1 }))
})

t.test('url', async t => {
  const server = http.createServer(({ url, headers }, response) => {
    response.writeHead(url === '/' ? 200 : 404).end(`${headers['user-agent']}\r\n${headers.authorization}\n`)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  t.teardown(() => server.close())
  const rows = [
    ["query('url', at, use_proxy=false, headers={'Authorization': 'x'})", ['me', 'x']],
    [
      "lookup('url', at, use_proxy=false, split_lines=false, username='a', password='b', force_basic_auth=true)",
      'me\r\nBasic YTpi\n',
    ],
    ["lookup('url', at ~ '/nope', use_proxy=false)", /HTTP Error 404/],
  ]
  await check(t, project(), rows, { at: `http://127.0.0.1:${server.address().port}`, ansible_lookup_url_agent: 'me' })
})

t.test('random_string', async t => {
  const draw = options => `lookup('community.general.random_string', ${options})`
  await check(t, project(), [
    // What a seed gives under Ansible.
    [draw("seed='a'"), "i#I:/^?'"],
    [draw("seed=7, length=12, min_numeric=2, min_special=3, override_special='-_'"), '98-_-6u8fJYR'],
    [draw("seed='a', length=2, min_upper=2, min_lower=2, upper=false"), 'iqCT'],
    [draw("seed='a', override_all='éx', base64=true, min_numeric=3"), 'eMOpw6nDqXjDqXh4'],
    [draw("seed='', special=false, ignore_similar_chars=true, length=20"), 'frPaz3Q9X4sArtWZDfaV'],
    [`${draw('length=40')} == ${draw('length=40')}`, false],
    [`${draw('length=60, min_numeric=30, numbers=false')} | regex_replace('[^0-9]', '') | length`, 30],
    [`${draw('length=60, min_numeric=30, numbers=false')} is match('[0-9]{30}')`, false],
    [draw('upper=false, lower=false, numbers=false, special=false'), /no character to choose from/],
  ])
})

t.test('first_found looks in files/ rather than fail, and under legacy templating looks there first', async t => {
  const here = project({ 'role/files/only.txt': '', 'role/files/both.txt': '', 'role/both.txt': '' })
  await check(t, here, [
    ["lookup('first_found', 'only.txt')", `${here.cwd}/role/files/only.txt`],
    ["lookup('first_found', 'both.txt')", `${here.cwd}/role/both.txt`],
    ["query('first_found', 'only.txt', skip=true)", []],
  ])
  const legacy = { host: { ...here.host, legacy: true } }
  await check(t, legacy, [["lookup('first_found', 'both.txt')", `${here.cwd}/role/files/both.txt`]])
})
