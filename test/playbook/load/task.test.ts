import t from 'tap'
import { contains, matches } from '../../support/assertions.js'
import { onLocalhost } from '../../support/command.js'
import { runHere } from '../../support/project.js'

t.test("a module's name may be a template, for each item", async t => {
  const tasks = `
- action: "{{ how }} msg='hi there'"
- action: {module: "{{ 'command' }} echo a=b", chdir: /}
- {local_action: "{{ item }} msg={{ item }}", loop: [debug, set_fact]}
- assert: {that: msg == 'set_fact' and 'msg' not in ansible_facts}
- {action: "{{ nope }}", when: false}
- {action: "{{ 'debgu' }}", ignore_errors: true}
- {action: "{{ 'include_tasks' }} a.yml", ignore_errors: true}
- {action: "{{ omit }}", ignore_errors: true}
- action: "{{ 'apt' }} name=a"`
  const run = await runHere(onLocalhost(tasks, 'vars: {how: debug}'))
  matches(t, run.results, [
    { action: 'debug', result: { msg: 'hi there' } },
    { action: 'command', result: { stdout: 'a=b' } },
    { status: 'ok' },
    { status: 'ok' },
    { status: 'skipped' },
    { result: { msg: /no module 'debgu'. Did you mean 'debug'/ } },
    { result: { msg: /include_tasks cannot be named by a template/ } },
    { result: { msg: /must be text, not omit/ } },
    { result: { msg: /The module 'apt' needs ansible-core/ } },
  ])
  contains(t, run.output, 'ok: [localhost] => {\n    "msg": "hi there"\n}')
})

t.test('a stray word fails only its own task, and written arguments beat templated ones', async t => {
  const tasks = `
- {debug: msg=not reached, when: false}
- {debug: msg=is reached, ignore_errors: true}
- set_fact: "{{ given }} a=pair"
  args: {a: mapping, b: mapping}
- debug: {msg: "{{ [a, b, c] }}"}`
  const run = await runHere(onLocalhost(tasks, 'vars: {given: {a: template, b: template, c: template}}'))
  matches(t, run.results, [
    { status: 'skipped' },
    { status: 'failed', result: { msg: /play.yml:6:7: .*only named arguments/ } },
    { status: 'ok' },
    { result: { msg: ['pair', 'mapping', 'template'] } },
  ])
})

t.test('a quoted key=value may hold a tag with the same quotes, or half a tag', async t => {
  const { results } = await runHere(onLocalhost('- debug: msg="{{ "a b" }} c"\n- debug: !unsafe msg="${#a} {{ b"'))
  t.strictSame(
    results.map(({ result }) => result.msg),
    ['a b c', '${#a} {{ b'],
  )
})

t.test("invalid_task_attribute_failed turns a task's unknown keyword into a warning", async t => {
  const playbook = onLocalhost('- {debug: {}, colour: red}')
  matches(t, await runHere(playbook), { status: 4, errors: [/'colour' is not a valid keyword/] })
  matches(t, await runHere(playbook, { env: { ANSIBLE_INVALID_TASK_ATTRIBUTE_FAILED: 'no' } }), {
    status: 0,
    warnings: [/^play.yml:5:\d+: 'colour' is not a valid keyword .* It is ignored/],
  })
})
