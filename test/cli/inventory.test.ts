import fs from 'node:fs'
import t from 'tap'
import { encryptVault } from '../../src/playbook/vault.js'
import { lacks, matches } from '../support/assertions.js'
import { folderWith, trueup } from '../support/command.js'

const sealed = encryptVault(Buffer.from('canary'), 'one')
const cwd = folderWith({
  'inv/hosts': 'lone\n[web]\nw2:2222\nw1\n[db]\nw1\n[empty]\n[app:children]\nweb\ndb\nempty\n[web:vars]\nratio=1.0\n',
  'inv/host_vars/lone.yml': `later: "{{ 1 + 1 }}"\ndata: !unsafe "{{ x }}"\nkey: !vault |\n${sealed.replace(/^/gm, '  ')}`,
  'book/group_vars/db.yml': 'ports: [1, {a: é}]',
  one: 'one',
})
const inventory = (...words) => trueup(['inventory', '-i', 'inv', ...words], { cwd })

t.test('--list gives each host its variables, unrendered and still encrypted', async t => {
  t.strictSame(JSON.parse((await inventory('--list', '--playbook-dir', 'book')).stdout), {
    _meta: {
      hostvars: {
        lone: { data: { __ansible_unsafe: '{{ x }}' }, key: { __ansible_vault: sealed }, later: '{{ 1 + 1 }}' },
        w1: { ports: [1, { a: 'é' }], ratio: 1 },
        w2: { ansible_port: 2222, ratio: 1 },
      },
      profile: 'inventory_legacy',
    },
    all: { children: ['ungrouped', 'app'] },
    app: { children: ['web', 'db', 'empty'] },
    db: { hosts: ['w1'] },
    ungrouped: { hosts: ['lone'] },
    web: { hosts: ['w2', 'w1'] },
  })
})

t.test('an export in YAML is an inventory that means the same', async t => {
  matches(t, await inventory('--list', '-y', '--export', '--output', 'copy.yml'), { exitCode: 0, stdout: '' })
  lacks(t, fs.readFileSync(`${cwd}/copy.yml`, 'utf8'), /canary/)
  const show = ['-m', 'debug', '-a', 'msg={{ later }},{{ data }},{{ key }},{{ hostvars.w1.ratio }}']
  const { stdout } = await trueup(['run', 'lone', '-i', 'copy.yml', '--vault-id', 'one', ...show], { cwd })
  matches(t, stdout, /"2,\{\{ x \}\},canary,1\.0"/)
})

t.test('--toml, within --limit', async t => {
  const { stdout } = await inventory('--list', '--toml', '--export', '-l', 'w*', '--playbook-dir', 'book')
  t.strictSame(stdout.split('\n\n'), [
    '[app]\nchildren = [\n    "web",\n    "db",\n    "empty",\n]',
    '[web.hosts.w2]\nansible_port = 2222',
    '[web.hosts.w1]',
    '[web.vars]\nratio = 1.0',
    '[db.hosts.w1]',
    '[db.vars]\nports = [\n    1,\n    { a = "é" },\n]',
  ])
})

t.test('--graph and --host', async t => {
  t.strictSame((await inventory('--graph', 'web', '--vars', '-l', 'w1')).stdout.split('\n'), [
    '@web:',
    '  |--w2',
    '  |  |--{ansible_port = 2222}',
    '  |  |--{ratio = 1.0}',
    '  |--w1',
    '  |  |--{ratio = 1.0}',
    '  |--{ratio = 1.0}',
  ])
  matches(t, await inventory('--host', 'w1', '-e', 'a=b'), { stdout: '{\n    "a": "b",\n    "ratio": 1.0\n}' })
  for (const words of [[], ['--host', 'web'], ['--graph', 'w1']])
    matches(t, await inventory(...words), { exitCode: 5, stdout: '' })
})
