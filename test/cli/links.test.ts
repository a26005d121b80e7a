import fs from 'node:fs'
import { execa } from 'execa'
import t from 'tap'
import packageJson from '../../package.json' with { type: 'json' }
import { contains, lacks, matches } from '../support/assertions.js'
import { bin, cleanEnv, folderWith, onLocalhost, play } from '../support/command.js'

const cwd = folderWith({
  'site.yml': onLocalhost(`
- {debug: {msg: "{{ [env, ansible_user, ansible_timeout, ansible_password | length, typed] | join(' ') }}"}, tags: helm}
- {debug: {msg: "as {{ ansible_user }}"}, remote_user: carol, tags: helm}
- {command: "echo {{ ansible_password }}", tags: helm}
- fail:`),
  password: 'one',
})

function linked(name, args, input = '') {
  if (!fs.existsSync(`${cwd}/${name}`)) fs.symlinkSync(bin, `${cwd}/${name}`)
  const options = { cwd, input, env: cleanEnv, extendEnv: false, reject: false, all: true, detached: true }
  return execa(process.execPath, [`${cwd}/${name}`, ...args], options)
}

t.test("through links, a script for Ansible's commands runs unedited", async t => {
  const sealed = await linked('ansible-vault', ['encrypt_string', '--vault-id=password', '-ntyped', 'opened'])
  fs.writeFileSync(`${cwd}/vars.yml`, sealed.stdout)
  const ssh = ['-ubob', '-T', '3', '--private-key=id', '--ssh-common-args', '-4 -C', '--become-method=su', '-kKJ']
  const words = ['-thelm', '-eenv=prod stray', 'site.yml', '-e@vars.yml', '-v', ...ssh]
  const run = await linked('ansible-playbook', words, 'canary-ssh\ncanary-become\none\n')
  matches(t, run, { exitCode: 0, stdout: /"prod bob 3 10 opened"[^]*"as carol"/, stderr: /A word with no = in an -e/ })
  lacks(t, run.all, /canary|stray/)
  matches(t, await linked('ansible-inventory', ['-ia,', '--graph']), { stdout: '@all:\n  |--@ungrouped:\n  |  |--a' })
})

t.test('--version has the form that scripts parse, and says what we are', async t => {
  const { stdout } = await linked('ansible', ['--version'])
  t.equal(stdout.split('\n')[0], 'ansible [core 2.20.3] (trueup)')
  contains(t, stdout, `trueup version = ${packageJson.version}`)
  matches(t, await linked('ansible', []), { exitCode: 2, stderr: /See 'ansible --help'/ })
  t.strictSame(Object.keys(packageJson.bin), ['trueup'])
})

t.test('what Ansible refuses does not pass for a run', async t => {
  matches(t, await play('[]'), { status: 4, stderr: /is empty/ })
  matches(t, await play(onLocalhost('- debug:'), { args: ['-e', './vars.yml'] }), { status: 5, stderr: /Put @ before/ })
  const plays = ['user: a\nremote_user: b', 'vars_prompt: [{name: a, when: b}]'].map(each =>
    onLocalhost('- debug:', each),
  )
  matches(t, await play(plays.join('')), { status: 4, stderr: /both 'user' and[^]*vars_prompt takes no 'when'/ })
})
