// Plays on three hosts, against what ansible-playbook 2.20 made of them. TRUEUP_TEST_RECORD=1 asks it again.
import { once } from 'node:events'
import fs from 'node:fs'
import http from 'node:http'
import path from 'node:path'
import { parseArgs } from 'node:util'
import t from 'tap'
import { program, skip as skipSsh, skipSudo, startSshd } from '../../remote/sshd.js'
import { realAnsible, skipUnless } from '../../support/ansible.js'
import { recapOf, root } from '../../support/command.js'
import { filesLeft, playIn, siteOn } from './site.js'

const at = name => path.join(root, 'test/playbook/remote', name)
const recorded = JSON.parse(fs.readFileSync(at('recorded.json'), 'utf8'))
const skip = skipSsh || (await skipUnless('2.20'))
const sshd = !skip && (await startSshd())
t.teardown(() => sshd && sshd.stop())
const echo = http.createServer((request, response) => request.pipe(response)).listen(0, '127.0.0.1')
await once(echo, 'listening')
t.teardown(() => echo.close())
process.umask(0o022)

const FLAGS = { check: { type: 'boolean' }, diff: { type: 'boolean' }, limit: { type: 'string' } }
const NEEDS = { become: skipSudo, synchronize: !program('rsync') && 'needs rsync' }

for (const file of ['unreachable.yml', 'modules.yml'])
  for (const text of fs.readFileSync(at(file), 'utf8').split(/^---/m).slice(1)) {
    const [, name, flags] = text.split('\n')[0].split(' # ')
    t.test(name, { skip: skip || NEEDS[name] }, async t => {
      const site = siteOn(sshd, { 'play.yml': text })
      site.env.ECHO_URL = `http://127.0.0.1:${echo.address().port}/`
      const args = flags?.split(' ') ?? []
      const isRecording = Boolean(process.env.TRUEUP_TEST_RECORD)
      const run = isRecording
        ? await realAnsible('ansible-playbook', ['play.yml', ...args], { ...site, reject: false })
        : await playIn(site, 'play.yml', parseArgs({ args, options: FLAGS }).values)
      const outcome = { status: run.exitCode, recap: recapOf(run.all), files: filesLeft(site.cwd) }
      if (isRecording)
        fs.writeFileSync(at('recorded.json'), JSON.stringify(Object.assign(recorded, { [name]: outcome })))
      t.strictSame(outcome, recorded[name], name, { output: run.all })
    })
  }
