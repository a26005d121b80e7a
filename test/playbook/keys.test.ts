import fs from 'node:fs'
import t from 'tap'
import { folderWith, trueup } from '../support/command.js'
import { answerFile, answerOf, caseNames, openCase } from '../support/recorded/playbook-keys.js'

/** Ansible's line, and ours. docs/ansible.md lists both cases. */
const DIFFERENT = {
  'fail-missing-handler': ['TASK [debug]', 'TASK [debug] | localhost changed Hello world!'],
  'fail-undefined': ["<< error 1 - 'word' is undefined >>", '{{ word }}'],
}

/** Ansible's check of it shows the disk, where the forecast shows what the real run does. */
const FLAGS = { 'check-and-diff': ['--no-forecast'] }

t.jobs = 2
t.setTimeout(240_000)

for (const name of caseNames())
  t.test(`${name} runs as under ansible-playbook`, async t => {
    const { cwd, args } = openCase(name)
    const run = await trueup(['play', ...args, ...(FLAGS[name] ?? [])], {
      cwd,
      env: { ANSIBLE_ASYNC_DIR: folderWith() },
    })
    const recorded = fs.readFileSync(answerFile(name), 'utf8')
    const [theirs, ours] = DIFFERENT[name] ?? ['', '']
    t.strictSame(answerOf(run, cwd), JSON.parse(recorded.replace(theirs, ours)))
  })
