import t from 'tap'
import { matches } from '../../support/assertions.js'
import { onLocalhost } from '../../support/command.js'
import { runHere } from '../../support/project.js'

const WORK = '- debug: {msg: work}'
const statuses = ({ results }) => results.map(({ status }) => status)

t.test('a module that only Ansible has stops a run that is sure to reach it, before its first task', async t => {
  const run = await runHere(onLocalhost(`${WORK}\n- pip: {name: a}\n- {community.general.npm: {}, loop: [a]}`))
  matches(t, run, {
    status: 4,
    results: [],
    errors: [/^play.yml:6:7: The module 'pip' needs ansible-core/, /:7:7: .*'community.general.npm'/],
  })
})

t.test('tags leave it out in silence, in each of its spellings', async t => {
  const tasks = `
- ansible.builtin.pip: {name: a}
- yum: name=a
- win_shell: echo "unclosed
- ansible.posix.sysctl: {}
- {thing: {}, collections: [my.tools]}
- act: {}
- {debug: {}, with_my.tools.things: [a]}`.replace(/^- /gm, '  - ')
  const header = 'module_defaults: {apt: {update_cache: true}, group/aws: {region: a}, group/my.tools.all: {}}'
  const run = await runHere(onLocalhost(`- tags: deps\n  block:${tasks}\n${WORK}`, header), {
    files: { 'action_plugins/act.py': '' },
    skipTags: ['deps'],
  })
  matches(t, run, { status: 0, errors: [], warnings: [], results: [{ result: { msg: 'work' } }] })
})

t.test('where it may not be reached it warns, and fails only if it is', async t => {
  const playbook = `
- hosts: nobody
  tasks: [{user: {name: a}}]
${onLocalhost(
  `
- {apt: {}, when: false}
- {cron: {}, loop: "{{ [] }}"}
- {debug: {}, with_my.tools.things: [a], when: false}
- block: [{debug: {}}]
  rescue: [{reboot: {}}]
- {pip: {}, when: true, ignore_errors: true, failed_when: false}
${WORK}`,
  'handlers: [{name: restart, service: {name: a}}]',
)}`
  const run = await runHere(playbook)
  t.strictSame(
    run.warnings.flatMap(each => /'([\w.]+)'.* fails if it is reached/.exec(each)?.[1] ?? []),
    ['apt', 'cron', 'my.tools.things', 'reboot', 'pip', 'service'],
  )
  t.strictSame(statuses(run), ['skipped', 'skipped', 'skipped', 'ok', 'failed'])
  matches(t, run.results[4], { ignored: false, result: { msg: /The module 'pip' needs ansible-core/ } })
  t.equal(run.status, 2)
})

t.test('a name that Ansible lacks too is refused, whatever the tags', async t => {
  const names = ['debgu', 'ansible.builtin.nope', 'kubernetes.core.k8s_inof', 'my.tools.absent']
  const run = await runHere(onLocalhost(names.map(name => `- {${name}: {}, tags: never}`).join('\n')), {
    files: { 'collections/ansible_collections/my/tools/plugins/modules/other': '' },
  })
  matches(t, run, {
    status: 4,
    errors: [
      /Did you mean 'debug'/,
      /'ansible.builtin.nope'. If it is one of Ansible's/,
      /mean 'kubernetes.core.k8s_info'/,
      /no module/,
    ],
  })
})
