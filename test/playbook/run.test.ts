import t from 'tap'
import { lacks, matches } from '../support/assertions.js'
import { onLocalhost, play } from '../support/command.js'

t.test("output and recap are Ansible's", async t => {
  const { stdout, status } = await play(
    onLocalhost(
      `
- name: Say {{ word }}
  debug: msg="{{ item }}"
  loop: [a, b]
  when: item != 'a'
- fail:
  ignore_errors: true`,
      'vars: {word: it}',
    ),
  )
  t.equal(status, 0)
  t.equal(
    stdout.replace(/ \*+$/gm, ''),
    `
PLAY [localhost]

TASK [Say it]
skipping: [localhost] => (item=a)
ok: [localhost] => (item=b) => {
    "msg": "b"
}

TASK [fail]
fatal: [localhost]: FAILED! => {"changed": false, "msg": "Failed as requested from task"}
...ignoring

PLAY RECAP
localhost                  : ok=2    changed=0    unreachable=0    failed=0    skipped=0    rescued=0    ignored=1   
`,
  )
})

t.test('variables, -e, register and set_fact', async t => {
  const tasks = `
- set_fact: {sum: "{{ sum | default(0) + item }}", n: lost, "made_{{ n }}": yes, gone: "{{ omit }}"}
  loop: [1, 2]
  register: looped
- {fail: {}, loop: "{{ nothing }}", when: nothing is defined, register: skipped}
- assert:
    that:
      - sum == 3 and n == '1' and made_1 and gone is undefined and own == 'task'
      - json == [true] and derived == '1x' and looped.results[1].item == 2 and skipped is skipped
  vars: {own: task}`
  const args = ['-e', 'n=1', '-e', '{"json": [true]}', '-e', '@more.yml']
  const run = await play(onLocalhost(tasks, 'vars: {own: play}'), {
    args,
    files: { 'more.yml': 'derived: "{{ n }}x"' },
  })
  t.strictSame(run.recap, { localhost: { ok: 2, skipped: 1 } }, run.output)
})

t.test('text that a task made is never evaluated', async t => {
  const run = await play(
    onLocalhost(`
- set_fact: {braces: "{{ '{' ~ '{ 6 * 7 }}' }}", code: "{{ '1 ' ~ '== 1' }}"}
- assert: {that: braces | length == 11}
- {debug: {}, when: "{{ code }}"}`),
  )
  t.strictSame(run.recap, { localhost: { ok: 2, failed: 1 } })
  matches(t, run.output, /never evaluated as an expression/)
})

t.test('each kind of fault has its exit status, its place and no stack trace', async t => {
  for (const [playbook, status, message, args] of [
    [
      onLocalhost('- debug: {msg: "{{ colur }}"}\n- debug:', 'vars: {colour: 1}'),
      2,
      /play.yml:5:21: 'colur' is undefined. Did you mean 'colour'/,
    ],
    [onLocalhost('- {debug: {}, when: 1 + 1}'), 2, /play.yml:5:\d+: Conditionals must have a boolean result/],
    [onLocalhost('- debug: {mgs: a}'), 2, /mgs. Did you mean 'msg'/],
    [onLocalhost('- debug: {msg: "never closed}'), 4, /Invalid YAML.*Origin: play.yml:/s],
    [onLocalhost('- debug:\n- k8s_inof: {}'), 4, /^\[ERROR\].*Did you mean 'k8s_info'.*play.yml:6:7/s],
    [onLocalhost('- {debug: {}, wehn: true}'), 4, /Did you mean 'when'/],
    ['- hosts: localhost\n  task: []', 4, /Did you mean 'tasks'.*play.yml:2:3\n2 {3}task/s],
    ['hosts: localhost', 4, /must be a list of plays/],
    [onLocalhost('- debug:'), 1, /Cannot read missing.yml/, ['missing.yml']],
    [onLocalhost('- debug:'), 2, /Unknown argument/, ['--no-such-option']],
  ]) {
    const run = await play(playbook, { args })
    matches(t, run, { status, output: message })
    lacks(t, run.output, /\n\s+at /)
  }
})
