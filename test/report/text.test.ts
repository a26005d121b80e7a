import t from 'tap'
import { formatValues } from '../../src/report/result-format.js'
import { fromJson } from '../../src/values/json.js'
import { contains, lacks } from '../support/assertions.js'
import { onLocalhost } from '../support/command.js'
import { runHere } from '../support/project.js'

t.test('a result as YAML is made readable, unless that is turned off', async t => {
  const result = fromJson({ stdout: 'a \tb \r\nc\n', stdout_lines: ['a', 'c'], rc: 0, word: 'yes' })
  const format = (syntax, isPretty) => formatValues(result, { syntax, isPretty, indent: 4 }, false)
  t.equal(
    format('yaml', null),
    "\n    rc: 0\n    stdout: |-\n        a       b\n        c\n    stdout_lines: <omitted>\n    word: 'yes'",
  )
  contains(t, format('yaml', false), '\n    stdout: "a \\tb \\r\\nc\\n"\n    stdout_lines:\n    - a\n    - c\n')
  t.strictSame(
    [null, true].map(isPretty => format('json', isPretty).slice(0, 7)),
    ['{"rc": ', '{\n    "'],
  )
})

t.test('set_stats adds up, and its totals are shown on request', async t => {
  const playbook = `
- hosts: all
  gather_facts: false
  tasks:
    - {set_stats: {data: {n: "{{ item }}", list: ["{{ item }}"], map: "{{ {item | string: 1} }}"}}, loop: [1, 2], run_once: true}
    - set_stats: {data: {n: 10, list: text}}
    - {set_stats: {data: {own: 1}, per_host: true}, run_once: true}
    - {set_stats: {data: {own: 5}, per_host: true, aggregate: false}, when: inventory_hostname == 'b'}
    - {set_stats: {data: {n: 100}}, failed_when: true, ignore_errors: true}`
  const run = await runHere(playbook, { inventory: ['a,b'], env: { ANSIBLE_SHOW_CUSTOM_STATS: 'yes' } })
  t.strictSame(run.recap.stats, {
    run: { n: 23, list: [1, 2], map: { 1: 1, 2: 1 } },
    hosts: { a: { own: 1 }, b: { own: 5 } },
  })
  contains(t, run.output, '\n\ta: { "own": 1}\n\tb: { "own": 5}\n\n\tRUN: { "list": [  1,  2 ],')
  lacks(t, (await runHere(playbook, { inventory: ['a,b'] })).output, 'CUSTOM STATS')
})

t.test("a password among a task's arguments is masked, though its module never runs", async t => {
  const tasks = `
- {uri: {url: here, url_password: canary-1}, when: false}
- {git: {repo: "https://me:canary-2@git.invalid/x", dest: there}, when: false}`
  const files = { 'ansible.cfg': '[defaults]\ndisplay_args_to_stdout = yes' }
  const { output } = await runHere(onLocalhost(tasks), { files })
  contains(t, output, 'url=here, url_password=********')
  contains(t, output, '@git.invalid/x, dest=there')
  lacks(t, output, 'canary')
})

t.test("the default callback's settings", async t => {
  const config = `[defaults]
callback_result_format = yaml
callback_result_indentation = 2
check_mode_markers = yes
display_args_to_stdout = yes
show_task_path_on_failure = yes
[diff]
context = 0`
  const tasks = `
- {name: Edit, lineinfile: {path: "{{ playbook_dir }}/f", line: two}}
- {name: Same, lineinfile: {path: "{{ playbook_dir }}/f", line: three}, changed_when: false}
- {name: Real, debug: {msg: unlogged}, check_mode: false, no_log: true}
- fail: {msg: stop}`
  const run = await runHere(onLocalhost(tasks), {
    files: { 'ansible.cfg': config, f: 'one\n' },
    check: true,
    diff: true,
  })
  t.strictSame(run.output.match(/^.*(?= \*{3})/gm), [
    'DRY RUN',
    'PLAY [localhost] [CHECK MODE]',
    'TASK [Edit path={{ playbook_dir }}/f, line=two] [CHECK MODE]',
    'TASK [Same path={{ playbook_dir }}/f, line=three] [CHECK MODE]',
    'TASK [Real]',
    'TASK [fail msg=stop] [CHECK MODE]',
    'PLAY RECAP',
    'DRY RUN',
  ])
  contains(t, run.output, '@@ -1,0 +2 @@\n+two\n')
  contains(t, run.output, 'task path: play.yml:8\nfatal: [localhost]: FAILED! => \n  changed: false\n  msg: stop\n')
  lacks(t, run.output, /\+three|WARNING/)
})
