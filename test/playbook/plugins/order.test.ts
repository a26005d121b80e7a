import t from 'tap'
import { matches } from '../../support/assertions.js'
import { onLocalhost } from '../../support/command.js'
import { runHere } from '../../support/project.js'

const module = owner => `#!/bin/sh\n# WANT_JSON\necho '{"owner": "${owner}"}'`
const filter = (owner, ...names) => names.map(name => `export const ${name} = () => '${owner}'`).join('\n')
const TOOLS = 'collections/ansible_collections/my/tools'

t.test('the playbook comes before its roles, and they before the configured folders', async t => {
  const tasks = `
- all_three:
- not_playbook:
- only_shared:
- old:
- ping:
- ansible.legacy.ping:
- ansible.builtin.ping:
- my.tools.deep.inner:
- my.tools.moved:
- debug: {msg: "{{ [1 | all_three, 1 | not_playbook, 1 | only_shared] }}"}`
  const run = await runHere(`${onLocalhost(tasks)}- {hosts: localhost, gather_facts: false, roles: [late]}`, {
    files: {
      'ansible.cfg': '[defaults]\nlibrary = shared\nfilter_plugins = filters',
      'library/all_three': module('playbook'),
      'library/_old': module('deprecated'),
      'library/ping': module('playbook'),
      'filter_plugins/f.mjs': filter('playbook', 'all_three'),
      'roles/late/library/all_three': module('role'),
      'roles/late/library/not_playbook': module('role'),
      'roles/late/filter_plugins/f.mjs': filter('role', 'all_three', 'not_playbook'),
      'shared/all_three': module('shared'),
      'shared/not_playbook': module('shared'),
      'shared/only_shared': module('shared'),
      'filters/f.mjs': filter('shared', 'all_three', 'not_playbook', 'only_shared'),
      [`${TOOLS}/plugins/modules/deep/inner`]: module('collection'),
      [`${TOOLS}/meta/runtime.yml`]: 'plugin_routing: {modules: {moved: {redirect: ansible.builtin.ping}}}',
    },
  })
  t.strictSame(
    run.results.map(({ result }) => result.owner ?? result.ping ?? result.msg),
    [
      'playbook',
      'role',
      'shared',
      'deprecated',
      'playbook',
      'playbook',
      'pong',
      'collection',
      'pong',
      ['playbook', 'role', 'shared'],
    ],
  )
})

t.test("a collection's redirects lead to filters and tests, its own or built in", async t => {
  const routing = `plugin_routing:
  filter:
    old: {redirect: my.tools.older}
    older: {redirect: my.tools.fresh}
    loud: {redirect: ansible.builtin.upper}
    circle: {redirect: my.tools.circle}
  test:
    there: {redirect: ansible.builtin.exists}`
  const tasks = `
- debug: {msg: "{{ [1 | my.tools.old, 'a' | my.tools.loud, '/' is my.tools.there] }}"}
- debug: {msg: "{{ 1 | my.tools.circle }}"}`
  const files = { [`${TOOLS}/meta/runtime.yml`]: routing, [`${TOOLS}/plugins/filter/f.mjs`]: filter('moved', 'fresh') }
  const [found, circle] = (await runHere(onLocalhost(tasks), { files })).results
  t.strictSame(found.result.msg, ['moved', 'A', true])
  matches(t, circle.result.msg, /redirects of the filter 'my.tools.circle' go in a circle/)
})

t.test(
  'without Ansible, a plugin that would replace a built-in one is refused, and the qualified name is not',
  async t => {
    const files = { 'action_plugins/debug.py': '', 'action_plugins/copy.py': '', 'lookup_plugins/env.py': '' }
    matches(t, await runHere(onLocalhost('- debug:\n- copy: {}'), { files }), {
      status: 4,
      errors: [/debug.py needs ansible-core. Install it/, /copy.py needs ansible-core/],
    })
    const lookUp = name =>
      runHere(onLocalhost(`- ansible.builtin.debug: {msg: "{{ lookup('${name}', 'A') }}"}`), { files, env: { A: 'a' } })
    matches(t, await lookUp('ansible.builtin.env'), { status: 0, results: [{ result: { msg: 'a' } }] })
    matches(t, await lookUp('env'), { status: 4, errors: [/env.py needs ansible-core/] })
  },
)

t.test('a module learns of no_log, and its deprecations are flat', async t => {
  const sent = { event: { msg: 'Old.' }, version: '2.0', deprecator: { resolved_name: 'my.tools' } }
  const echo = `#!/bin/sh\n# WANT_JSON\nprintf '{"got": %s, "deprecations": [%s]}' "$(cat "$1")" '${JSON.stringify(sent)}'`
  const tasks =
    '- echo:\n- {echo: {}, no_log: true, register: quiet}\n- debug: {msg: "{{ quiet.got._ansible_no_log }}"}'
  const { results } = await runHere(onLocalhost(tasks), { files: { 'library/echo': echo } })
  t.strictSame([results[0].result.got._ansible_no_log, results[2].result.msg], [false, true])
  t.strictSame(results[0].result.deprecations, [{ msg: 'Old.', collection_name: 'my.tools', version: '2.0' }])
})
