import fs from 'node:fs'
import t from 'tap'
import { ansibleEnv, skip } from '../../support/ansible.js'
import { matches } from '../../support/assertions.js'
import { folderWith, onLocalhost } from '../../support/command.js'
import { project } from '../../support/project.js'

/** A module that reports its tag and its argument `a`. */
const script = tag => `#!/bin/sh\n. "$1"\necho "{\\"msg\\": \\"${tag}\${a:+ $a}\\"}"\n`

const within = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([name, content]) => [`${folder}/${name}`, content]))

const ACME = within('collections/ansible_collections/acme', {
  'one/meta/runtime.yml': `
action_groups:
  outer: [old, absent, to_command, {metadata: {extend_group: [acme.two.inner, outer, no.such.group]}}]
  acme.one.full: [sub.deep]
plugin_routing:
  modules:
    old: {redirect: acme.two.middle, deprecation: {removal_version: 9.0, warning_text: Use real}}
    gone: {tombstone: {warning_text: Use real.}}
    to_gone: {redirect: acme.one.gone}
    ring: {redirect: acme.one.ring}
    to_short: {redirect: real}
    to_command: {redirect: ansible.builtin.command}
    to_absent: {redirect: other.tools.thing}
    lost: {action_plugin: acme.one.nothing}
  action: {to_debug: {redirect: ansible.builtin.debug}}
  lookup: {to_list: {redirect: ansible.builtin.list}, gone: {tombstone: {}}}
  filter: {to_upper: {redirect: ansible.builtin.upper}, gone: {tombstone: {}}}`,
  'one/plugins/modules/real': script('one.real'),
  'one/plugins/modules/windows.ps1': '',
  'one/plugins/modules/lost': script('one.lost'),
  'one/plugins/modules/sub/deep': script('one.deep'),
  'one/plugins/modules/stat': script('one.stat'),
  'one/plugins/modules/fail': script('one.fail'),
  'one/playbooks/site.yml': onLocalhost('- real:', 'collections: [acme.two]'),
  'two/meta/runtime.yml':
    'action_groups: {inner: [other]}\nplugin_routing: {modules: {middle: {redirect: acme.one.real}}}',
  'two/plugins/modules/real': script('two.real'),
  'two/plugins/modules/other': script('two.other'),
})

const run = (playbook, env?, files = {}) =>
  project({ ...ACME, 'library/other': script('library'), ...files, 'play.yml': playbook }).run(env)

t.test('redirects are followed across collections, and may end at what is ours', async t => {
  const tasks = `
- acme.one.old:
- acme.one.old:
- {acme.one.to_command: echo a=b, register: out}
- acme.one.to_debug: {msg: "{{ q('acme.one.to_list', out.stdout) | map('acme.one.to_upper') }}"}
- debug: {msg: "{{ ['acme.one.gone' is filter, 'other.tools.x' is filter] }}"}`
  t.strictSame(await run(onLocalhost(tasks)), {
    status: 0,
    errors: [],
    warnings: [
      "play.yml:5:7: Deprecated: The module 'acme.one.old'. Use real. It will be removed from acme.one in version 9.0.",
    ],
    shown: ['one.real', 'one.real', ['A=B'], [false, false]],
  })
})

t.test('a route that leads nowhere says why', async t => {
  const names = ['to_gone', 'ring', 'to_short', 'lost', 'rael', 'to_absent', 'windows']
  matches(t, await run(onLocalhost(names.map(name => `- acme.one.${name}:`).join('\n'))), {
    status: 1,
    errors: [
      /^play.yml:5:7: The module 'acme.one.gone' has been removed. Use real.$/,
      /go in a circle: acme.one.ring -> acme.one.ring.$/,
      /redirects to 'real'. Its meta\/runtime.yml must give the full name/,
      /is run by the action acme.one.nothing, which does not exist/,
      /Did you mean 'acme.one.real'/,
      /needs ansible-core and the collection other.tools. .*'ansible-galaxy collection install other.tools'/,
      /'acme.one.windows' is written in PowerShell/,
    ],
  })
  const tasks = ["lookup('acme.one.gone')", '1 | acme.one.gone', '1 | other.tools.x', '1 is other.tools.x']
    .map(expression => `- {debug: {msg: "{{ ${expression} }}"}, ignore_errors: true}`)
    .join('\n')
  matches(t, await run(onLocalhost(tasks)), {
    status: 0,
    shown: [
      /lookup 'acme.one.gone' has been removed/,
      /filter 'acme.one.gone' has been removed/,
      /filter 'other.tools.x' needs ansible-core and the collection other.tools/,
      /test 'other.tools.x' needs ansible-core and the collection other.tools/,
    ],
  })
})

t.test('without Ansible, a refusal names what to install', async t => {
  const tasks = '- apt:\n- sysctl:\n- docker_image:\n- acme.onne.real:\n- import_role: {name: other.tools.web}'
  matches(t, (await run(`${onLocalhost(tasks)}- import_playbook: other.tools.site`)).errors, [
    /role 'other.tools.web' was not found .* 'ansible-galaxy collection install other.tools'.$/,
    /no playbook other.tools.site .* 'ansible-galaxy collection install other.tools'.$/,
    /'apt' needs ansible-core. Install it, as with 'pipx install/,
    /'sysctl' needs .* Run 'pipx install ansible-core', then 'ansible-galaxy collection install ansible.posix'.$/,
    /'docker_image' needs ansible-core and the collection community.docker\./,
    /the collection acme.onne. Did you mean 'acme.one'\? If not, run/,
  ])
})

t.test("a short name is sought in the order of 'collections', after a playbook's own collection", async t => {
  const tasks = `
- {real: {}, collections: [acme.two, acme.one]}
- {other: {}, collections: [acme.two]}
- {other: {}, collections: [ansible.legacy, acme.two]}
- {stat: {}, collections: [acme.one]}
- {fail: {}, collections: [acme.one]}
- {stat: {path: /}, collections: [ansible.builtin, acme.one], register: root}
- {fail: {msg: "{{ root.stat.isdir }}"}, collections: [ansible.builtin, acme.one], ignore_errors: true}`
  const { shown } = await run(`${onLocalhost(tasks)}- import_playbook: acme.one.site`)
  t.strictSame(shown, ['two.real', 'two.other', 'library', 'one.stat', 'one.fail', true, 'one.real'])
})

t.test('an action group holds what its members redirect to, and the groups that it extends', async t => {
  const google = within('collections/ansible_collections/google/cloud', {
    'meta/runtime.yml': 'action_groups: {gcp: [gcp_bucket]}',
    'plugins/modules/gcp_bucket': script('bucket'),
  })
  const tasks = `
- acme.one.real:
- acme.two.other:
- acme.two.real:
- acme.one.sub.deep:
- google.cloud.gcp_bucket:
- {google.cloud.gcp_bucket: {}, module_defaults: {group/google.cloud.gcp: {a: inner}}}`
  const header =
    'module_defaults: {group/acme.one.outer: {a: outer}, group/acme.one.full: {a: full}, group/gcp: {a: gcp}}'
  matches(t, await run(onLocalhost(tasks, header), {}, google), {
    warnings: [],
    shown: ['one.real outer', 'two.other outer', 'two.real', 'one.deep full', 'bucket gcp', 'bucket inner'],
  })
  matches(t, await run(onLocalhost('- debug:', 'module_defaults: {group/kubernets.core.k8s: {context: a}}')), {
    status: 4,
    errors: [/no action group 'kubernets.core.k8s'.* Did you mean 'kubernetes.core'/],
  })
})

t.test('Python is not started for names that end at ours', async t => {
  const spy = '#!/bin/sh\necho "$0" >> "${0%/*}/started"\n'
  const bin = folderWith({ python3: spy, 'ansible-playbook': spy })
  const playbook = onLocalhost(
    `
- acme.one.to_debug: {msg: "{{ lookup('community.general.flattened', [1]) | community.general.json_query('@') }}"}
- acme.one.to_command: 'true'
- ping:
- {k8s_info: {kind: Pod}, when: false}
- {ansible.legacy.stat: {path: /}, with_items: [1]}
- include_role: {name: web}`,
    'collections: [community.general, ansible.builtin]\nmodule_defaults: {group/k8s: {}, group/aws: {}, group/gcp: {}}',
  )
  const here = project({ ...ACME, 'roles/web/tasks/main.yml': '- debug:', 'play.yml': playbook })
  const env = { PATH: `${bin}:${process.env.PATH}` }
  matches(t, await here.run(env), { status: 0, errors: [] })
  t.notOk(fs.existsSync(`${bin}/started`))
  await run(onLocalhost('- apt:'), env)
  t.ok(fs.existsSync(`${bin}/started`), "it is for a name that may be Ansible's")
})

t.test("ansible-core's short names lead to the collections that came with it", { skip }, async t => {
  const site = folderWith(
    within('ansible_collections/community', {
      'general/plugins/modules/ini_file': script('ini_file'),
      'general/plugins/filter/mac.py':
        'class FilterModule:\n    def filters(self): return {"random_mac": lambda start: start + ":00"}',
      'general/plugins/lookup/dig.py':
        'from ansible.plugins.lookup import LookupBase\nclass LookupModule(LookupBase):\n    def run(self, terms, variables): return terms',
      'general/roles/web/tasks/main.yml': '- ini_file: {a: role}',
      'general/playbooks/site.yml': onLocalhost('- ini_file: {a: playbook}'),
      'docker/meta/runtime.yml': 'action_groups: {docker: [docker_image]}',
      'docker/plugins/modules/docker_image': script('docker_image'),
    }),
  )
  const tasks = `
- ansible.builtin.ini_file:
- docker_image:
- debug: {msg: "{{ lookup('dig', '52') | random_mac }}"}
- import_role: {name: community.general.web}`
  const header = 'module_defaults: {ini_file: {a: short}, group/docker: {a: group}}'
  const env = { ...ansibleEnv, PYTHONPATH: site }
  const broken = { 'filter_plugins/tests/test_all.py': 'import no_such_library' }
  matches(t, await run(`${onLocalhost(tasks, header)}- import_playbook: community.general.site`, env, broken), {
    errors: [],
    shown: ['ini_file short', 'docker_image group', '52:00', 'ini_file role', 'ini_file playbook'],
  })
  matches(
    t,
    (await run(onLocalhost('- ini_fiel:\n- npm:\n- import_playbook: a.yml\n- other.tools.thing:'), env)).errors,
    [
      /no module 'ini_fiel'. Did you mean 'ini_file'/,
      /no module 'npm'. It redirects to 'community.general.npm', which does not exist/,
      /import_playbook is not a task/,
      /needs the collection other.tools. Run 'ansible-galaxy collection install other.tools'.$/,
    ],
  )
})
