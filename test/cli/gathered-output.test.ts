import fs from 'node:fs'
import path from 'node:path'
import { execa } from 'execa'
import t from 'tap'
import { bin, cleanEnv, folderWith, onLocalhost } from '../support/command.js'

const throughOnePipe = cwd =>
  execa('sh', ['-c', '"$0" "$1" play play.yml 2>&1', process.execPath, bin], {
    cwd,
    env: cleanEnv,
    extendEnv: false,
    reject: false,
    stdin: 'ignore',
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
  t.match(stdout, /TASK \[first\][^]*TASK \[second\][^]*WARNING[^]*TASK \[third\][^]*ERROR/)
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
