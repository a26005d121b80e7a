import fs from 'node:fs'
import t from 'tap'
import { encryptVault } from '../../../src/playbook/vault.js'
import { contains, lacks } from '../../support/assertions.js'
import { onLocalhost, play } from '../../support/command.js'

const inventory = {
  files: {
    hosts: `[all]\nprod context=eu\n`,
    'host_vars/prod.yml': `app: {name: "{{ context }}-web", mark: "{{ lookup('pipe', 'touch marked') }}"}\nzones: [a]`,
  },
  args: ['-i', 'hosts'],
}

async function passes(t, tasks, header, options) {
  const run = await play(onLocalhost(tasks, header), options)
  t.equal(run.status, 0, run.status ? run.output : 'the play passes')
  return run
}

t.test('hostvars has an unlisted localhost in every use, and renders only what is read', async t => {
  const tasks = `
- set_fact: {colour: red}
- assert:
    that:
      - hostvars | list == ['prod'] and 'localhost' in hostvars
      - ansible_play_hosts | map('extract', hostvars, 'colour') == ['red']
      - ansible_play_hosts | map('extract', hostvars) | selectattr('colour', 'defined') | length == 1
      - ansible_play_hosts | select('in', hostvars) == ['localhost'] and hostvars is contains 'localhost'
      - hostvars.get('localhost').colour == 'red'
      - (hostvars | default({})).localhost.colour == 'red'
      - lookup('vars', 'hostvars').localhost.colour == 'red'
      - alias.localhost.colour == 'red' and vars.hostvars.localhost.colour == 'red'
      - hostvars.localhost.ansible_python_interpreter == ansible_playbook_python
      - groups.all | map('extract', hostvars, ['app', 'name']) == ['eu-web']
      - gathered == ['red', ['a', 'b']] and hostvars.prod.zones == ['a']
- assert: {that: "ansible_delegated_vars.prod.inventory_hostname == 'localhost'"}
  delegate_to: prod
  when: ansible_delegated_vars.prod.context == 'eu'
  register: delegated
- {fail: {}, delegate_to: '{{ nope }}', when: nope is defined}
- {debug: {}, delegate_to: "{{ '' }}", register: empty, ignore_errors: true}
- assert: {that: [delegated is not skipped, empty is failed, ansible_delegated_vars is undefined]}`
  const header = `
vars:
  alias: '{{ hostvars }}'
  gathered: "{% set all = hostvars %}{{ all.prod.zones.append('b') }}{{ [all.localhost.colour, all.prod.zones] }}"`
  const { cwd } = await passes(t, tasks, header, inventory)
  t.equal(fs.existsSync(`${cwd}/marked`), false)
})

t.test('omit leaves out whatever it is given to', async t => {
  const tasks = `
- {debug: {var: left}, register: shown}
- {debug: {var: '{{ omit }}'}, register: no_var}
- {debug: {msg: a}, args: '{{ omit }}', name: '{{ omit }}', register: no_args}
- {debug: '{{ partial }}', module_defaults: {debug: {msg: default}}, register: splat}
- {command: 'echo a {{ omit }} b', connection: '{{ omit }}', register: words}
- {debug: {msg: '{{ item }}'}, with_together: [[1, '{{ omit }}', 3], [a, b, c]], register: rows}
- {debug: {}, with_items: '{{ omit }}', register: no_loop, ignore_errors: true}
- assert:
    that:
      - shown.left == '<<Omit>>' and text == 'run'
      - no_var.msg == 'Hello world!' and splat.msg == 'Hello world!' and no_args.msg == 'a'
      - words.stdout == 'a b'
      - rows.results | map(attribute='item') == [[1, 'a'], ['b'], [3, 'c']]
      - no_loop is failed`
  const header = `vars: {left: '{{ omit }}', text: 'run{{ left }}', partial: {msg: '{{ omit }}'}}`
  lacks(t, (await passes(t, tasks, header)).stdout, 'TASK [<<Omit>>]')
})

t.test("a module's facts cannot choose the connection, the user or an interpreter", async t => {
  const facts = { colour: 'red', ansible_connection: 'ssh', ansible_become: true, ansible_perl_interpreter: 'x' }
  const answer = JSON.stringify({ ansible_facts: { ...facts, ansible_ssh_host_key_rsa_public: 'key' } })
  const tasks = `
- {mine: {}, loop: [1, 2], failed_when: "ansible_connection != 'local' or colour != 'red'"}
- command: 'true'
- assert:
    that:
      - ansible_perl_interpreter is undefined and hostvars.localhost.ansible_become is undefined
      - ansible_facts.connection == 'ssh' and ansible_ssh_host_key_rsa_public == 'key'
- set_fact: {ansible_user: me, cacheable: true}
- assert: {that: ansible_user == 'me'}`
  const run = await passes(t, tasks, '', { files: { 'library/mine': `#!/bin/sh\n# WANT_JSON\necho '${answer}'\n` } })
  contains(t, run.stderr, 'The fact ansible_connection is only in ansible_facts')
  lacks(t, run.stderr, 'ansible_user')
})

t.test('hash_behaviour=merge joins the levels of precedence, but not a task with its block', t => {
  const tasks = `
- set_fact: {m: {stale: 1}}
- set_fact: {m: {fact: 1}}
- vars: {m: {block: 1}}
  block:
    - assert: {that: "m | sort == ['extra', 'fact', 'first', 'play', 'second', 'task']"}
      vars: {m: {task: 1}}
- {import_role: {name: web}, vars: {m: {role: 1}}}`
  return passes(t, tasks, 'vars: {m: {play: 1}}\nvars_files: [list.yml]', {
    files: {
      'list.yml': '- m: {first: 1}\n- m: {second: 1}\n',
      'roles/web/tasks/main.yml': '- {assert: {that: m.role + m.own == 2}, vars: {m: {own: 1}}}',
    },
    args: ['-e', '{"m": {"extra": 1}}'],
    env: { ANSIBLE_HASH_BEHAVIOUR: 'merge' },
  })
})

t.test('a !vault value is known for one through other variables, and unvault opens it', async t => {
  const vault = (text, password) => `!vault ${JSON.stringify(encryptVault(Buffer.from(text), password))}`
  const header = `
vars:
  ours: ${vault('opened-by-the-run', 'run-password')}
  theirs: ${vault('opened-by-the-filter', 'other')}
  box: {ours: '{{ ours }}', theirs: '{{ theirs }}'}
  plain: text
vars_files: [vault.yml]`
  const tasks = `
- set_fact: {kept: '{{ ours }}'}
- assert:
    that:
      - box.ours is vault_encrypted and box.theirs is vault_encrypted and kept is vault_encrypted
      - "[ours, theirs, plain] | select('vault_encrypted') | length == 2"
      - plain is not vault_encrypted and (ours ~ 'x') is not vault_encrypted
      - theirs | unvault('other') == box.theirs | unvault('other') == 'opened-by-' ~ 'the-filter'
      - "'x' | vault('p', salt=7) == 'x' | vault('p', salt='7')"
- {debug: {msg: '{{ box.theirs | default(1) }}'}, register: closed, ignore_errors: true}
- assert: {that: "'Decryption failed' in closed.msg"}
- fail: {msg: "{{ theirs | unvault('other') }} {{ vaulted.token }}"}
  ignore_errors: true
  vars: {source: {token: "{{ 'made-by' ~ '-a-template' }}"}}`
  const files = {
    password: 'run-password',
    'vault.yml': encryptVault(Buffer.from("vaulted: '{{ source }}'"), 'run-password'),
  }
  const run = await passes(t, tasks, header, { files, args: ['--vault-password-file', 'password'] })
  lacks(t, run.output, /opened-by-the|made-by-a-template/)
})

t.test('a task with a faulty keyword or condition fails by itself, and registers why', async t => {
  const tasks = `
- {debug: {}, loop: [1], loop_control: {loop_var: '0'}, register: named, ignore_errors: true}
- {debug: {}, timeout: -1, register: timed, ignore_errors: true}
- {assert: {that: null}, register: empty, ignore_errors: true}
- {assert: '{{ given }}', vars: {given: {that: ['{{ 1 == 2 }}']}}, register: splat, failed_when: false}
- {debug: {var: partly}, vars: {partly: {a: 1, b: '{{ nope }}'}}, register: shown}
- assert:
    that:
      - "'cannot name a variable' in named.msg and 'Timeout -1 is invalid' in timed.msg"
      - empty is failed and empty.exception is defined
      - splat.exception is undefined and splat.failed_when_suppressed_exception is defined
      - splat.assertion is search('1 == 2')
      - shown.partly.a == 1 and shown.partly.b is search('error 1 .*nope')`
  lacks(t, (await passes(t, tasks)).output, 'traceback')
})

t.test("include_vars reads the folder beside the task's file, in the order of its paths", t => {
  const tasks = `
- include_vars: {dir: env}
- {include_vars: {dir: nope}, register: missing, ignore_errors: true}
- assert: {that: ["last == 'a/c' and stray is undefined", "'nope' in missing.message"]}`
  const files = Object.fromEntries(['a', 'a-b', 'a/c'].map(name => [`env/${name}/v.yml`, `last: ${name}`]))
  return passes(t, tasks, '', { files: { ...files, 'vars/env/v.yml': 'stray: 1' } })
})

t.test('an undefined name in vars_files is skipped until facts are gathered, and then stops the run', async t => {
  const tasks = `
- assert: {that: found == 1}
- set_fact: {module_setup: true, cacheable: true}
- debug: {msg: too far}`
  const header = "vars_files: [[found.yml, '{{ unused }}.yml'], '{{ stage }}.yml']"
  const run = await play(onLocalhost(tasks, header), { files: { 'found.yml': 'found: 1' } })
  t.strictSame([run.status, run.stdout.includes('All assertions passed')], [1, true])
  contains(t, run.stderr, "'stage' is undefined. The file is skipped")
  contains(t, run.stderr, "'stage' is undefined. Define it")
  lacks(t, run.output, /too far|'unused' is/)
})
