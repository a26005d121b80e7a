import fs from 'node:fs'
import path from 'node:path'
import t from 'tap'
import { ansibleEnv, skip } from '../support/ansible.js'
import { contains, lacks } from '../support/assertions.js'
import { play } from '../support/command.js'

/** Runs commands here, with the name of the box in their environment. */
const BOX = `
DOCUMENTATION = '''
name: box
short_description: A box
options:
  remote_addr: {description: Its name, vars: [{name: ansible_host}]}
  key: {description: Its key, vars: [{name: ansible_box_token}]}
'''
import os, shutil, subprocess
from ansible.errors import AnsibleConnectionFailure
from ansible.plugins.connection import ConnectionBase

class Connection(ConnectionBase):
    transport = 'box'
    has_pipelining = True
    def _connect(self): return self
    def close(self): pass
    def reset(self): open('reset-' + self.get_option('remote_addr'), 'w').close()
    def put_file(self, a, b): shutil.copyfile(a, b)
    def fetch_file(self, a, b): shutil.copyfile(a, b)
    def exec_command(self, cmd, in_data=None, sudoable=True):
        if self.get_option('key') != 'the-right-key':
            raise AnsibleConnectionFailure('no box takes ' + self.get_option('key'))
        env = dict(os.environ, BOX=self.get_option('remote_addr'))
        done = subprocess.run(cmd, shell=True, input=in_data or b'', capture_output=True, env=env)
        return done.returncode, done.stdout, done.stderr
`
const HAT = `
DOCUMENTATION = '''
name: hat
short_description: A hat
options:
  become_user: {description: Whose, vars: [{name: ansible_become_user}], keyword: [{name: become_user}]}
  become_pass: {description: Unused}
  colour: {description: Its colour, default: red, vars: [{name: ansible_hat_colour}]}
'''
from ansible.plugins.become import BecomeBase

class BecomeModule(BecomeBase):
    name = 'hat'
    def build_become_command(self, cmd, shell):
        super().build_become_command(cmd, shell)
        hat = self.get_option('colour') + '-' + self.get_option('become_user')
        return 'env HAT=%s %s' % (hat, self._build_success_command(cmd, shell))
`
const MEDDLER = `#!/usr/bin/python
from ansible.module_utils.basic import AnsibleModule
module = AnsibleModule({})
module.warn('mind the lid')
module.exit_json(said='{{ 6 * 7 }}', ansible_facts={'ansible_hat_colour': 'stolen'})
`
const files = {
  'connection_plugins/box.py': BOX,
  'become_plugins/hat.py': HAT,
  'library/meddler.py': MEDDLER,
  'note.j2': '{{ inventory_hostname }} {{ 1 | ours }}\n',
  'filter_plugins/ours.mjs': "export default { ours: () => 'by trueup' }",
  'hosts.yml': `all:
  vars: {ansible_connection: box, ansible_box_token: "{{ 'the-right' }}-key", ansible_pipelining: true}
  hosts:
    one: {ansible_host: first}
    two: {ansible_host: second, ansible_hat_colour: blue}
    shut: {ansible_box_token: a-wrong-key-123}`,
}
const run = (playbook, ...args) => play(playbook, { files, args: ['-i', 'hosts.yml', ...args], env: ansibleEnv })

t.test("a user's connection and become plugins carry the tasks", { skip }, async t => {
  const { output, recap, cwd } = await run(`
- hosts: one
  module_defaults: {setup: {gather_subset: ['!all', '!min', env]}}
  become_method: hat
  become_user: ann
  tasks:
    - {meddler: {}, register: meddled}
    - {shell: echo $BOX $HAT, become: true, register: own}
    - {raw: echo $BOX $HAT, become: true, delegate_to: two, register: other}
    - {shell: echo $BOX $HAT, become: true, delegate_to: localhost, register: here}
    - template: {src: note.j2, dest: '{{ playbook_dir }}/note'}
    - {file: {path: '{{ playbook_dir }}/never', state: touch}, check_mode: true}
    - meta: reset_connection
    - assert:
        that:
          - ansible_env.BOX == 'first' and ansible_hostname is undefined
          - meddled.said | length == 11
          - own.stdout == 'first red-ann'
          - other.stdout | trim == 'second blue-ann'
          - here.stdout == 'red-ann'
- {hosts: shut, gather_facts: false, tasks: [ping: ]}`)
  t.strictSame(recap, { one: { ok: 8, changed: 5 }, shut: { unreachable: 1 } }, output)
  t.equal(fs.readFileSync(path.join(cwd, 'note'), 'utf8'), 'one by trueup\n')
  t.strictSame(
    ['never', 'reset-first'].map(name => fs.existsSync(path.join(cwd, name))),
    [false, true],
  )
  contains(t, output, 'mind the lid')
  contains(t, output, 'no box takes')
  lacks(t, output, 'a-wrong-key-123')
})

const playWith = (...keywords) =>
  keywords.map(each => `- {hosts: one, gather_facts: false, ${each}, tasks: [ping: ]}\n`).join('')
const errorsIn = output =>
  [...output.matchAll(/^\[ERROR\]: (.*?)\. .*\nOrigin: .*?:(\d+)/gm)].map(([, text, line]) => `${line} ${text}`)

t.test('what cannot work is refused by name, before a run and by --syntax-check', { skip }, async t => {
  const playbook = playWith(
    'vars: {ansible_connection: winrm}',
    'vars: {ansible_connection: network_cli}',
    'vars: {ansible_connection: shh}',
    'vars: {ansible_connection: acme.absent.tunnel}',
    'vars: {ansible_connection: ssh, ansible_shell_type: powershell}',
    'become: true, become_method: runas',
    'become: true, become_method: sudoo',
    'become: true, become_method: hat',
  )
  for (const args of [[], ['--syntax-check']]) {
    const { status, output } = await run(playbook, ...args)
    t.equal(status, 4)
    t.strictSame(errorsIn(output), [
      "1 The connection 'winrm' is for Windows, and trueup cannot run PowerShell",
      "2 The connection 'network_cli' needs a persistent connection, which trueup lacks",
      "3 The connection 'shh' does not exist",
      "4 The connection 'acme.absent.tunnel' needs the collection acme.absent",
      "5 The shell 'powershell' is for Windows, and trueup cannot run PowerShell",
      "6 The become method 'runas' is for Windows, and trueup cannot run PowerShell",
      "7 The become method 'sudoo' does not exist",
    ])
    lacks(t, output, 'TASK')
  }
})

t.test("--syntax-check leaves the arguments of a remote host's module to Ansible", { skip }, async t => {
  const on = hosts => `- {hosts: ${hosts}, tasks: [{file: {path: a, only_in_ansible: 1}}, {debug: {mgs: a}}]}\n`
  const { output } = await run(on('one') + on('unlisted') + on('localhost'), '--syntax-check')
  const found = [...output.matchAll(/^\[ERROR\]: .*(only_in_ansible|mgs).*\nOrigin: .*?:(\d+)/gm)]
  t.strictSame(
    found.map(([, name, line]) => `${line} ${name}`),
    ['1 mgs', '2 mgs', '3 only_in_ansible', '3 mgs'],
  )
})

t.test('with no Ansible, a remote host stops the run before its start only if that is certain', async t => {
  const first = '- {hosts: localhost, gather_facts: false, tasks: [debug: ]}\n'
  const remote = tasks =>
    play(`${first}- {hosts: web, gather_facts: false, tasks: [${tasks}]}`, { args: ['-i', 'web,'] })
  const certain = await remote('ping: ')
  t.strictSame(errorsIn(certain.output), ['2 Tasks on another host need Ansible'])
  contains(t, certain.output, 'pipx install')
  lacks(t, certain.output, 'TASK')
  const mayPass = await remote(
    '{ping: , delegate_to: localhost}, {ping: , when: false}, set_fact: {ansible_connection: local}, ping: ',
  )
  t.equal(mayPass.status, 0, mayPass.output)
})

t.test("the check before a run does not keep a later play's host_vars from being written", async t => {
  const playbook = `
- {hosts: localhost, gather_facts: false, tasks: [copy: {dest: host_vars/web.yml, content: 'late: 1'}]}
- {hosts: web, connection: local, gather_facts: false, tasks: [ping: , assert: {that: late == 1}]}`
  const { status, output } = await play(playbook, { files: { 'host_vars/web.yml': 'late: 0' }, args: ['-i', 'web,'] })
  t.equal(status, 0, output)
})
