import t from 'tap'
import { contains } from '../../support/assertions.js'
import { cleanEnv, folderWith } from '../../support/command.js'
import { isIn, onAll, runOnHosts, say, testRuns } from '../../support/hosts.js'

const ONE = { inventory: ['a,'] }
const ROLE = { 'roles/r/tasks/main.yml': `[${say('r')}]` }

// ansible-playbook 2.20.3 gives each of these answers.
testRuns(t, [
  [
    'allow_duplicates may be text',
    onAll('roles: [r, r]'),
    { status: 0, a: 'r r' },
    { ...ROLE, 'roles/r/meta/main.yml': 'allow_duplicates: "yes"' },
    ONE,
  ],
  [
    'a role runs again under another name, and not for another way of writing the same',
    onAll('roles: [r, {role: r, tags: [], vars: {}}, {role: r, tags: t}, {role: r, tags: [t]}, roles/r]'),
    { status: 0, a: 'r r r' },
    ROLE,
    ONE,
  ],
  [
    'each use of a role has its own role_uuid',
    onAll(
      `tasks: [{include_role: {name: r}, loop: [1, 2]}, ${say('{{ ids | unique | length }}{{ role_uuid is defined }}')}]`,
    ),
    { status: 0, a: 'r : set r : set 2False' },
    { 'roles/r/tasks/main.yml': '[{name: set, set_fact: {ids: "{{ ids | default([]) + [role_uuid] }}"}}]' },
    ONE,
  ],
  [
    "a role's parameters beat the variables that it gives a role that it includes",
    onAll('roles: [{role: r, v: parameter}]'),
    { status: 0, a: 'parameter' },
    {
      'roles/r/tasks/main.yml': '[{include_role: {name: q}, vars: {v: variable}}]',
      'roles/q/tasks/main.yml': `[${say('{{ v }}')}]`,
    },
    ONE,
  ],
  [
    "the play sees an imported role's defaults over those of the role that it imports in turn",
    onAll(`tasks: [{import_role: {name: r}}, ${say('{{ v }}')}]`),
    { status: 0, a: 'outer' },
    {
      'roles/r/tasks/main.yml': '[{import_role: {name: q}}]',
      'roles/r/defaults/main.yml': 'v: outer',
      'roles/q/defaults/main.yml': 'v: inner',
    },
    ONE,
  ],
  [
    "private_role_vars, once it is set to false, shows an included role's variables",
    onAll(`tasks: [{include_role: {name: r}}, ${say('{{ v }}')}]`),
    { status: 0, a: 'shown' },
    { 'roles/r/vars/main.yml': 'v: shown' },
    { ...ONE, env: { ...cleanEnv, ANSIBLE_PRIVATE_ROLE_VARS: '0' } },
  ],
  [
    'a dependency may be written as ansible-galaxy takes it',
    onAll('roles: [r]'),
    { status: 0, a: 'me.one two r' },
    {
      ...ROLE,
      'roles/r/meta/main.yml': 'dependencies: [{src: me.one, version: v1}, {src: "https://example.com/me/two.git"}]',
      'roles/me.one/tasks/main.yml': `[${say('{{ role_name }}')}]`,
      'roles/two/tasks/main.yml': `[${say('{{ role_name }}')}]`,
    },
    ONE,
  ],
  [
    'vars_from asks nothing of a role with no vars folder, and omit leaves tasks_from out',
    onAll('tasks: [{include_role: {name: r, vars_from: x}}, {import_role: {name: r, tasks_from: "{{ omit }}"}}]'),
    { status: 0, a: 'r r' },
    ROLE,
    ONE,
  ],
  [
    'a missing tasks_from ends the run, under a rescue too',
    onAll(`tasks: [{block: [{include_role: {name: r, tasks_from: x}}], rescue: [${say('undo')}]}]`),
    { status: 4 },
    ROLE,
  ],
  [
    'tasks_from stays inside the role',
    onAll('tasks: [{include_role: {name: r, tasks_from: ../../../x.yml}}]'),
    { status: 4 },
    { ...ROLE, 'x.yml': `[${say('outside')}]` },
  ],
  [
    'each batch starts without the roles that the last one included',
    onAll(`serial: 2, tasks: [${say('{{ v | default(2) }}')}, {include_role: {name: r, public: true}}]`),
    { status: 0, a: '2', b: '2', c: '2' },
    { 'roles/r/vars/main.yml': 'v: 1' },
  ],
  [
    'a file that holds no list fails only the hosts that include it',
    onAll(`tasks: [{name: include, include_tasks: x.yml, when: ${isIn('a')}}, ${say('after')}]`),
    { status: 2, a: 'include!', b: 'include? after', c: 'include? after' },
    { 'x.yml': 'name: x' },
  ],
  ...['include_tasks: null', 'include_tasks: {file: x.yml, aply: {}}', 'include_role: {name: r, vars_from: [x]}'].map(
    include => [
      `${include} is refused before any task`,
      onAll(`tasks: [${say('first')}, {${include}}]`),
      { status: 4 },
      ROLE,
    ],
  ),
  [
    'ansible.legacy.import_playbook is import_playbook',
    '- ansible.legacy.import_playbook: other.yml',
    { status: 0, a: 'other' },
    { 'other.yml': onAll(`tasks: [${say('other')}]`) },
    ONE,
  ],
  [
    "validate_argspec is off for omit and false, and the text 'no' names an entry",
    ['"{{ omit }}"', 'false', '"no"'].map(value => onAll(`validate_argspec: ${value}`)).join(''),
    { status: 2, a: 'Validating arguments against arg spec no!' },
    { 'site.meta.yml': 'argument_specs: {"no": {options: {v: {required: true}}}}' },
    ONE,
  ],
])

t.test('the error for an import that holds no list is placed in that file', async t => {
  const { error } = await runOnHosts(onAll('tasks: [{import_tasks: x.yml}]'), { 'x.yml': 'words' })
  contains(t, error.location.file, '/x.yml')
  t.equal(error.message, 'x.yml must hold a list of tasks, not a str.')
})

t.test('refresh_inventory lists new hosts in the play, and drops those that are gone', async t => {
  const edit = `{name: edit, copy: {dest: "{{ inventory_file }}", content: "b\\nz\\n"}, run_once: true}`
  const tasks = `[${edit}, {meta: refresh_inventory, when: false}, ${say('{{ ansible_play_hosts | join }}')}]`
  const inventory = [`${folderWith({ hosts: 'a\nb\n' })}/hosts`]
  const { ran, warnings } = await runOnHosts(onAll(`tasks: ${tasks}`), {}, { inventory })
  t.strictSame(ran, { status: 0, a: 'edit', b: 'bz' })
  contains(t, warnings[0], "refresh_inventory does not support 'when'")
})
