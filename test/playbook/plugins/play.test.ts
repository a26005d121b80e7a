import t from 'tap'
import { encryptVault } from '../../../src/playbook/vault.js'
import { contains, lacks } from '../../support/assertions.js'
import { onLocalhost, play } from '../../support/command.js'

const files = {
  'ansible.cfg': '[defaults]\nvault_password_file = password\nansible_managed = From {file}, {{{{ 1 + 1 }}}}\n',
  password: 'sesame\n',
  'files/keystore': encryptVault(Buffer.of(0xff, 0), 'sesame'),
  'templates/a.j2': '{{ ansible_managed }}',
  'vars/found.yml': `hidden: !vault |\n${encryptVault(Buffer.from('word'), 'sesame').replace(/^/gm, '  ')}`,
  'roles/r/tasks/main.yml': '- {double: n=2, register: doubled}',
  'roles/r/filter_plugins/f.py': "class FilterModule:\n  def filters(self): return {'half': lambda n: n // 2}\n",
  'roles/r/library/double.js': `
    import { defineModule } from 'trueup'
    export default defineModule({ arguments: { n: { type: 'int' } }, run: ({ n }) => ({ n: n * 2 }) })`,
  'library/greet': `#!/bin/sh\n# WANT_JSON\ngrep -q '"to": "you"' "$1" && echo '{"changed": true}'`,
}

t.test('a play finds plugins, vaults and settings', async t => {
  const tasks = `
- include_role: {name: r}
- greet: {to: you}
- include_vars: '{{ item }}'
  with_first_found: ['{{ nope }}.yml', found.yml]
- assert:
    that:
      - doubled.n | half == 2
      - hidden is vault_encrypted and 'other' is not vault_encrypted
      - lookup('file', 'keystore') | b64encode == '/wA='
      - lookup('template', 'a.j2') == 'From a.j2, 2'`
  const { recap, output } = await play(onLocalhost(tasks), { files })
  t.strictSame(recap.localhost, { ok: 5, changed: 1 }, output)
})

t.test('--syntax-check leaves the arguments of a program to that program', async t => {
  const { status, output } = await play(onLocalhost('- greet: {to: you}'), { files, args: ['--syntax-check'] })
  t.equal(status, 0, output)
})

t.test('without Ansible, an action plugin stops the run before its first task', async t => {
  const { status, output } = await play(onLocalhost('- debug:\n- act:'), { files: { 'action_plugins/act.py': '' } })
  t.not(status, 0)
  contains(t, output, 'act.py needs ansible-core')
  lacks(t, output, 'TASK [')
})
