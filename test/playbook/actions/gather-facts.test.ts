import t from 'tap'
import { contains, lacks } from '../../support/assertions.js'
import { onLocalhost, play } from '../../support/command.js'

const printing = json => `#!/bin/sh\n# WANT_JSON\necho '${json}'`

t.test('gathers for each host, under an environment that needs facts, and -v does not print them', async t => {
  const playbook = `
- hosts: all
  run_once: true
  module_defaults: {setup: {gather_subset: ['!all', '!min', env]}}
  environment:
    PATH: '{{ ansible_env.PATH }}:/opt/bin'
    HOST: 'canary-{{ inventory_hostname }}'
  tasks:
    - assert: {that: ["hostvars.two.ansible_env.HOST.endswith('-two')", "'/opt/bin' not in ansible_env.PATH", ansible_system is undefined]}
    - gather_facts: {gather_subset: min}
    - assert: {that: ansible_system is defined}
- hosts: localhost
  gather_facts: false
  environment: [{PATH: '{{ ansible_env.PATH }}:/opt/bin', A: b}, '']
  tasks:
    - shell: test "$A" = b`
  const { status, output } = await play(playbook, {
    args: ['-i', 'one,two', '-c', 'local', '-v'],
    env: { PATH: '/usr/bin:/bin' },
  })
  t.equal(status, 0, output)
  lacks(t, output, /canary/)
  contains(t, output, "An entry of 'environment' is a str")
})

t.test("runs the user's facts modules, and merges what they find", async t => {
  const files = {
    'library/one': printing('{"ansible_facts": {"map": {"a": 1}, "list": [1, 2]}}'),
    'library/two': printing('{"ansible_facts": {"map": {"b": 2}, "list": [1, 3]}}'),
    'library/bad': printing('{"failed": true, "msg": "no luck"}'),
    'library/stuck': '#!/bin/sh\nsleep 600',
    'library/count': `#!/bin/sh\n. "$1"\necho "{\\"ansible_facts\\": {\\"ansible_n\\": $((n + 1))}}"`,
  }
  const tasks = `
- gather_facts:
- assert: {that: ["ansible_facts.map == {'a': 1, 'b': 2}", "ansible_facts.list == [2, 1, 3]", ansible_system is undefined]}
- gather_facts: {gather_timeout: 1, parallel: true}
  vars: {ansible_facts_modules: [stuck]}
  register: stuck
  failed_when: stuck.failed_modules.stuck.msg is not search('Timed out')
- gather_facts:
  vars: {ansible_facts_modules: [bad, smart]}
  register: bad
  failed_when: bad.failed_modules | list != ['bad'] or 'no luck' not in bad.msg or bad.ansible_facts != {}
- count: n={{ ansible_facts.n | default(0) }}
  loop: [1, 2, 3]
  failed_when: ansible_facts.n != item`
  const { status, output } = await play(onLocalhost(tasks), { files, env: { ANSIBLE_FACTS_MODULES: 'one,two' } })
  t.equal(status, 0, output)
})
