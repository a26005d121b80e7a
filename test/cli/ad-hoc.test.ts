import fs from 'node:fs'
import t from 'tap'
import { matches } from '../support/assertions.js'
import { folderWith, trueup } from '../support/command.js'

const cwd = folderWith({
  hosts: '[web]\na code=0\nb code=3\n[web:vars]\nansible_connection=local\n',
  'book/group_vars/web.yml': 'colour: red',
  'roles/quiet/tasks/main.yml': '- meta: noop',
  'library/mine': `#!/bin/sh\n# WANT_JSON\necho '{"mine": 1}'`,
})
const run = async (...words) => {
  const { exitCode, stdout, stderr } = await trueup(['run', '-ihosts', '-f1', ...words], { cwd })
  return { exitCode, stdout, stderr }
}

t.test("a command's output is printed for each host, and a failure gives 2", async t => {
  t.strictSame(await run('web', '-mshell', '-a', String.raw`printf 'x=1\r\ny'; exit {{ code }}`, '-t', 'tree'), {
    exitCode: 2,
    stdout: 'a | CHANGED | rc=0 >>\nx=1\r\ny\nb | FAILED | rc=3 >>\nx=1\r\nynon-zero return code',
    stderr: '',
  })
  matches(t, JSON.parse(fs.readFileSync(`${cwd}/tree/b`, 'utf8')), { rc: 3, stdout: 'x=1\r\ny' })
  matches(t, await run('a', '-oa', String.raw`printf 'x\ny'`), {
    stdout: String.raw`a | CHANGED | rc=0 | (stdout) x\ny`,
  })
  matches(t, await run('a', '-Ca', 'touch made'), { exitCode: 0, stdout: 'a | SKIPPED' })
})

t.test('arguments are pairs or JSON, and see the variables of --playbook-dir', async t => {
  matches(t, await run('{{ "a" }}', '-m', '{{ "debug" }}', '-a', 'var=colour', '--playbook-dir=book'), {
    stdout: 'a | SUCCESS => {\n    "colour": "red"\n}',
  })
  matches(t, await run('web', '-la', '-om', 'set_fact', '-a', '{"n": ["{{ code }}"]}'), {
    stdout: 'a | SUCCESS => {"ansible_facts": {"n": [0]},"changed": false}',
  })
  matches(t, await run('a', '-a', 'sleep 60', '--task-timeout', '1'), { exitCode: 2, stdout: /Timed out after 1/ })
})

t.test('an include has a result of its own', async t => {
  matches(t, await run('a', '-om', 'include_role', '-a', 'name=quiet'), {
    stdout: 'a | SUCCESS => {"changed": false,"include_args": {"name": "quiet"}}',
  })
})

t.test('code in the current folder is run only if --playbook-dir names it', async t => {
  matches(t, await run('a', '-mmine'), { exitCode: 2, stderr: /no module 'mine'/ })
  matches(t, await run('a', '-mmine', '--playbook-dir=.'), { exitCode: 0, stdout: /"mine": 1/ })
})

t.test("the exit statuses are Ansible's", async t => {
  matches(t, await run('web', '--list'), { exitCode: 0, stdout: '  hosts (2):\n    a\n    b' })
  matches(t, await run('nobody', '-mping'), { exitCode: 0, stdout: '', stderr: /No hosts matched/ })
  matches(t, await run('a', '-lb', '-mping'), { exitCode: 1, stderr: /leaves no hosts/ })
  matches(t, await run('site.yml'), { exitCode: 5, stderr: /To run a playbook/ })
})
