import fs from 'node:fs'
import t from 'tap'
import { contains, matches } from '../support/assertions.js'
import { onLocalhost, play } from '../support/command.js'

t.test('--syntax-check lists all that is unsupported, in roles, includes and templates too', async t => {
  const run = await play(
    onLocalhost('- apt: {name: git}\n- include_tasks: more.yml', 'roles: [app]\nstrategy: mitogen_linear'),
    {
      args: ['--syntax-check'],
      files: {
        'more.yml': '- {debug: {}, with_reddish: x}\n- {file: {path: a, stat: absent}}\n- include_tasks: more.yml',
        'roles/app/tasks/main.yml': '- include_tasks: "{{ flavour }}.yml"\n- {debug: {}, when: x is purple}',
        'roles/app/tasks/red.yml': '- {command: id, become: true, become_user: someone-else}',
        'roles/app/handlers/main.yml': '- {name: h, debug: {msg: "{{ lookup(\'hashi_vault\', 1) }}"}}',
        'roles/app/defaults/main.yml': 'net: "{{ cidr | ipaddr }} {{ 1 | own }}"',
        'roles/app/filter_plugins/own.mjs': 'export default { own: value => value }',
        'roles/app/templates/a.j2': 'fine\n{{ x | to_toml }}',
      },
    },
  )
  t.equal(run.status, 4)
  const found = [...run.stderr.matchAll(/^\[ERROR\]: [^'\n]*'(\w+)'.*\nOrigin: \S*?([\w.]+:\d+)/gm)].map(
    ([, name, place]) => `${name} ${place}`,
  )
  t.strictSame(
    found.sort(),
    [
      'apt play.yml:6',
      'hashi_vault main.yml:1',
      'ipaddr main.yml:1',
      'purple main.yml:2',
      'reddish more.yml:1',
      'state more.yml:2',
      'strategy play.yml:4',
      'to_toml a.j2:2',
    ],
    run.stderr,
  )
  matches(t, run.stderr, /stat. Did you mean 'state'/)
})

t.test('a playbook that passes --syntax-check is not run', async t => {
  const run = await play(onLocalhost('- fail:\n- include_tasks: "{{ later }}"\n- debug: {msg: "{{ 1 + }}"}'), {
    args: ['--syntax-check'],
  })
  matches(t, run, {
    status: 0,
    stdout: /^\nplaybook: play.yml$/,
    stderr: /'{{ later }}' is chosen at run time.*\n.*play.yml:7.*Syntax error/,
  })
})

t.test('a run refuses every fault at once, before its first task', async t => {
  const run = await play(
    onLocalhost('- debug:\n- apt: {}\n- import_tasks: play.yml\n- {debug: {}, module_defaults: {group/k9s: {}}}'),
  )
  matches(t, run, { status: 1, stdout: /^$/, stderr: /import one another without end.*no action group 'k9s'.*'apt'/s })
})

t.test("the lists are Ansible's", async t => {
  const playbook = `
- name: Site
  hosts: all:!b
  tags: site
  roles: [{role: app, tags: "x, y"}]
  tasks:
    - {fail: {}, tags: never}
    - {include_tasks: absent.yml}`
  const files = { 'roles/app/tasks/main.yml': '- {name: Install, fail: {}}' }
  const { stdout } = await play(playbook, { files, args: ['-i', 'a,b', '--list-hosts', '--list-tasks'] })
  t.equal(
    stdout,
    `
playbook: play.yml

  play #1 (all:!b): Site\tTAGS: [site]
    pattern: ['all:!b']
    hosts (1):
      a
    tasks:
      app : Install\tTAGS: [site, x, y]
      include_tasks\tTAGS: [site]`,
  )
  contains(t, (await play(playbook, { files, args: ['--list-tags'] })).stdout, 'TASK TAGS: [never, site, x, y]')
})

t.test('an include that never ends is stopped', async t => {
  const run = await play(onLocalhost('- include_tasks: again.yml'), {
    files: { 'again.yml': '- include_tasks: again.yml' },
  })
  matches(t, run, { status: 2, stdout: /Includes nest more than 300 deep/ })
})

const firstLines = (stderr, level) =>
  [...stderr.matchAll(new RegExp(`^\\[${level}\\]: (?:\\S*/)?(.*)`, 'gm'))].map(([, line]) => line)

t.test('--syntax-check follows includes built from what is known, and names the others', async t => {
  const unknown = name => `- no_${name}: {}`
  const playbook = `
- hosts: all
  connection: local
  vars: {kind: plain, late: early}
  roles: [app]
  tasks:
    - include_tasks: "{{ playbook_dir }}/{{ kind }}.yml"
    - include_tasks: "{{ zone }}.yml"
    - {include_tasks: outer.yml, loop: [one, two], loop_control: {loop_var: part}}
    - include_role: {name: "{{ kind }}_role"}
    - set_fact: {late: other}
    - include_tasks: "{{ late }}.yml"
    - include_tasks: "{{ ansible_os_family }}.yml"
    - include_tasks: "{{ lookup('pipe', 'touch ran') }}"
    - {include_tasks: optional.yml, when: wanted}
    - action: "{{ 'file' }} pth=a"`
  const run = await play(playbook, {
    args: ['--syntax-check', '-i', 'hosts'],
    files: {
      hosts: 'a zone=east\nb zone=west',
      'roles/app/tasks/main.yml': '- include_tasks: "{{ role_path }}/../../common/deps.yml"',
      'roles/app/tasks/unused.yml': unknown('unused'),
      'roles/plain_role/tasks/main.yml': unknown('role'),
      'common/deps.yml': unknown('deps'),
      'outer.yml': '- include_tasks: "{{ part }}.yml"\n- include_tasks: outer.yml',
      'optional.yml': '- pip: {name: a}',
      ...Object.fromEntries(
        ['plain', 'east', 'west', 'one', 'two', 'early'].map(name => [`${name}.yml`, unknown(name)]),
      ),
    },
  })
  t.equal(run.status, 4)
  t.strictSame(
    firstLines(run.stderr, 'ERROR').map(line => /no_\w+|pth/.exec(line)?.[0]),
    ['no_deps', 'no_plain', 'no_east', 'no_west', 'no_one', 'no_two', 'no_role', 'no_early', 'pth'],
  )
  matches(t, firstLines(run.stderr, 'WARNING'), [
    /^play.yml:12:7: The include '{{ late }}.yml' .* may not be what was checked. It depends on 'late'/,
    /^play.yml:13:7: The include '{{ ansible_os_family }}.yml' .* was not followed/,
    /^play.yml:14:7: .* was not followed. The lookup 'pipe'.* does not run it/,
    /^optional.yml:1:3: The module 'pip' needs ansible-core.* fails if it is reached/,
  ])
  t.notOk(fs.existsSync(`${run.cwd}/ran`), 'the check runs no command')
})
