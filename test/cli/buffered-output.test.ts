import fs from 'node:fs'
import path from 'node:path'
import { execa } from 'execa'
import t from 'tap'
import { matches } from '../support/assertions.js'
import { bin, cleanEnv, folderWith, onLocalhost } from '../support/command.js'

const throughOnePipe = (cwd, env = {}) =>
  execa('sh', ['-c', '"$0" "$1" play play.yml 2>&1', process.execPath, bin], {
    cwd,
    env: { ...cleanEnv, ...env },
    extendEnv: false,
    reject: false,
  })

t.test('a warning and an error keep their places in a log of both streams', async t => {
  const cwd = folderWith({
    'play.yml': onLocalhost(`
- {name: first, set_fact: {a: 1}}
- {name: second, set_fact: {b: "{{ lookup('file', 'absent', errors='warn') }}"}}
- {name: third, set_fact: {c: 1}, notify: nobody, changed_when: true}
`),
  })
  const { stdout } = await throughOnePipe(cwd)
  matches(t, stdout, /TASK \[first\][^]*TASK \[second\][^]*WARNING[^]*TASK \[third\][^]*ERROR/)
})

t.test('what was printed reaches the reader while a later task still runs', async t => {
  const cwd = folderWith({
    'play.yml': onLocalhost(`
- {name: waiting, wait_for: {path: "{{ playbook_dir }}/seen", timeout: 60, sleep: 1}}
`),
  })
  const run = throughOnePipe(cwd)
  run.stdout.on('data', text => String(text).includes('TASK [waiting]') && fs.writeFileSync(path.join(cwd, 'seen'), ''))
  t.equal((await run).exitCode, 0)
})

t.test('a question comes after all that was printed before it', async t => {
  const cwd = folderWith({
    'terminal.cjs': 'process.stdin.isTTY = true',
    'play.yml':
      onLocalhost(`
- pause: {prompt: First}
- debug: {msg: the plan}
- pause: {prompt: Second}
- debug: {msg: the outcome}
`) + onLocalhost('- meta: noop', 'vars_prompt: [{name: a, prompt: Third, default: x}]'),
  })
  const run = throughOnePipe(cwd, { NODE_OPTIONS: '--require ./terminal.cjs' })
  run.stdout.on('data', text => /First|Second|Third/.test(text) && run.stdin.write('\n'))
  run.stdout.on('data', text => String(text).includes('RECAP') && run.stdin.end())
  matches(t, (await run).stdout, /First[^]*the plan[^]*Second[^]*the outcome[^]*Third/)
})

t.test('a crash loses nothing that was printed', async t => {
  const cwd = folderWith({
    'filter_plugins/crash.mjs': 'export const crash = now => now && process.exit(7)',
    'play.yml': onLocalhost(`
- {name: first, set_fact: {a: "{{ false | crash }}"}}
- {name: second, set_fact: {a: "{{ true | crash }}"}}
`),
  })
  matches(t, await throughOnePipe(cwd), { exitCode: 7, stdout: /TASK \[first\].*\nok: [^]*TASK \[second\]/ })
})
