import t from 'tap'
import { onLocalhost, play } from '../../../support/command.js'

/** Each would take minutes. */
const LOOP = '{% for i in range(100000) %}{% if (range(100000) | sum) < 0 %}x{% endif %}{% endfor %}'
const FILTERED = '{% for i in range(100000) if (range(100000) | sum) < 0 %}x{% endfor %}'
const MAPPED = "{{ range(100000) | map('string') | map('password_hash', 'sha512', 'salt') | list | length }}"

t.test("a task's timeout stops a template, wherever it is", async t => {
  const tasks = [
    'template: {src: loop.j2, dest: out}',
    'template: {src: lookup.j2, dest: out}',
    'k8s: {template: loop.j2}',
    'debug: {var: slow}',
    `debug: {msg: "{{ lookup('template', 'loop.j2') }}"}`,
    `debug: {msg: "{{ [slow] | default('') }}"}`,
    `set_fact: {a: "${FILTERED}"}`,
    `set_fact: {a: "${MAPPED}"}`,
  ].map(
    task =>
      `- ${task}\n  timeout: 0.2\n  register: r\n  ignore_errors: true\n- assert: {that: [r is failed, r.timedout.period == 1]}`,
  )
  const files = { 'loop.j2': LOOP, 'lookup.j2': "{{ lookup('pipe', 'sleep 600') }}" }
  const { recap, output } = await play(onLocalhost(tasks.join('\n'), `vars: {slow: "${LOOP}"}`), { files })
  t.strictSame(recap, { localhost: { ok: 16, ignored: 8 } }, 'each timed out', { output })
})

t.test('as in Ansible, a lookup in the arguments may wait for longer', async t => {
  const task = `- debug: {msg: "{{ lookup('pipe', 'sleep 1.3') }}{% for i in [1] %}x{% endfor %}"}\n  timeout: 1`
  t.strictSame((await play(onLocalhost(task))).recap, { localhost: { ok: 1 } })
})
