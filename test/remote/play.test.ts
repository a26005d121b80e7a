// Whole runs over SSH.
import fs from 'node:fs'
import t from 'tap'
import { ansibleEnv, skip as skipAnsible, skipUnless } from '../support/ansible.js'
import { contains, lacks, matches } from '../support/assertions.js'
import { eventually, folderWith, onAllHosts, play, processesNaming, trueup } from '../support/command.js'
import { passwordOf, skip as skipSshd, skipSudo, startSshd } from './sshd.js'

const skip = skipAnsible || skipSshd
const sshd = !skip && (await startSshd())
t.teardown(() => sshd && sshd.stop())

// ansible-playbook 2.20 gives ssh the same.
t.test('variables beat keywords, and keywords flags', { skip: skipAnsible }, async t => {
  const tasks = `
- raw: flags
- {raw: keywords, remote_user: ku, port: 7}
- {raw: vars, remote_user: ku, vars: {ansible_user: vu, ansible_host: vh, ansible_private_key_file: /vk}}
- {raw: delegated, delegate_to: other}`
  const cwd = folderWith({
    'play.yml': onAllHosts(tasks),
    hosts: 'a\nb ansible_ssh_host=bh ansible_ssh_user=bu ansible_port=2 ansible_timeout=4 ansible_ssh_common_args=-6',
    ssh: '#!/bin/sh\necho "$*" >>"${0%/*}/log"',
  })
  const flags = ['-ucu', '--private-key=/ck', '-T5', '--ssh-common-args=-4', '--ssh-extra-args=-a', '-f1']
  const env = { ...ansibleEnv, ANSIBLE_SSH_EXECUTABLE: `${cwd}/ssh`, ANSIBLE_SSH_ARGS: '-C' }
  await trueup(['play', 'play.yml', '-i', 'hosts', ...flags], { cwd, env })
  const log = fs.readFileSync(`${cwd}/log`, 'utf8')
  t.strictSame(
    log
      .replace(/-o (Kbd|Pref|Pass|Server)\S* |-o |-tt -e none |"/g, '')
      .trim()
      .split('\n'),
    [
      '-C IdentityFile=/ck User=cu ConnectTimeout=5 -4 -a a flags',
      '-C Port=2 IdentityFile=/ck User=bu ConnectTimeout=4 -6 -a bh flags',
      '-C Port=7 IdentityFile=/ck User=ku ConnectTimeout=5 -4 -a a keywords',
      '-C Port=2 IdentityFile=/ck User=bu ConnectTimeout=4 -6 -a bh keywords',
      '-C IdentityFile=/vk User=vu ConnectTimeout=5 -4 -a vh vars',
      '-C Port=2 IdentityFile=/vk User=bu ConnectTimeout=4 -6 -a bh vars',
      '-C IdentityFile=/ck User=cu ConnectTimeout=5 -4 -a other delegated',
      '-C IdentityFile=/ck User=cu ConnectTimeout=5 -4 -a other delegated',
    ],
  )
})

t.test('passwords come from files or prompts, and are not shown', { skip: skip || skipSudo }, async t => {
  const tasks = `
- {command: id -un, become: true, register: module}
- {raw: id -un, become: true, become_user: eve, register: raw}
- {copy: {content: text, dest: ~/made}, become: true, become_user: eve}
- {script: who.sh, become: true, register: script}
- assert: {that: "[module.stdout, raw.stdout | trim, script.stdout | trim] == ['root', 'eve', 'root']"}`
  const cwd = folderWith({
    'play.yml': onAllHosts(tasks),
    'hosts.json': sshd.inventory({ far: { ansible_ssh_args: '-o PubkeyAuthentication=no' } }),
    'who.sh': '#!/bin/sh\nid -un',
    ann: `${passwordOf('ann')}\n`,
  })
  for (const [flags, input] of [
    [['-uann', '--connection-password-file=ann', '--become-password-file=ann'], ''],
    [['-utim', '-kK'], `${passwordOf('tim')}\n\n`],
  ]) {
    const run = await trueup(['play', 'play.yml', '-i', 'hosts.json', '-vvv', ...flags], {
      cwd,
      input,
      env: ansibleEnv,
    })
    t.equal(run.exitCode, 0, run.all)
    lacks(t, run.all, 'canary')
  }
  t.equal(fs.statSync(`${sshd.homeOf('eve')}/made`).uid, 2004)
})

t.test("a converged task is one round trip, a module's code is sent once, and nothing stays", { skip }, async t => {
  const folder = folderWith({ kept: 'text', ssh: `#!/bin/sh\ntee -a "\${0%/*}/sent" | '${sshd.file('bin/ssh')}' "$@"` })
  const tasks = `
- {copy: {content: text, dest: ${folder}/kept}, loop: [1, 2, 3]}
- {file: {path: ${folder}, state: directory}, loop: [1, 2, 3]}
- {command: 'true', changed_when: false, loop: [1, 2, 3]}`
  const files = { 'hosts.json': sshd.inventory({ far: { ansible_ssh_executable: `${folder}/ssh` } }) }
  const run = await play(onAllHosts(tasks), { files, args: ['-i', 'hosts.json'], env: ansibleEnv })
  t.strictSame(run.recap, { far: { ok: 3 } }, run.output)
  const sent = fs.readFileSync(`${folder}/sent`, 'utf8')
  const count = pattern => sent.match(pattern)?.length ?? 0
  t.equal(count(/\{"call":"(?!modules\.(add|warm)|process\.ping|shell\.interpreter)/g), 9)
  t.equal(count(/"shell\.interpreter"/g), 1)
  t.ok(count(/\{"reply"/g) <= 1, 'the target asks back once under ansible-core 2.17, and never for each task')
  t.equal(count(/"ansible\.(module_utils\.basic|modules\.file|modules\.command)":/g), 3)
  const left = fs.readdirSync(sshd.homeOf(), { recursive: true })
  t.strictSame(
    left.filter(name => !/^\.ansible(\/tmp)?$/.test(name)),
    [],
  )
})

for (const [index, ending] of ['SIGINT', 'SIGKILL'].entries())
  t.test(`${ending} ends the agents and raw lines, with their children`, { skip }, async t => {
    const sleep = `sleep 61${index}.${sshd.port}`
    const count = async () => (await processesNaming(sleep)).filter(line => line.startsWith('sleep')).length
    const line = `'${sleep} & ${sleep}; true'`
    const cwd = folderWith({
      'play.yml': `- {hosts: all, gather_facts: false, strategy: free, tasks: [
        {shell: ${line}, when: inventory_hostname == 'a'}, {raw: ${line}, when: inventory_hostname == 'b'}]}`,
      'hosts.json': sshd.inventory({ a: {}, b: {} }),
    })
    const running = trueup(['play', 'play.yml', '-i', 'hosts.json'], { cwd, env: ansibleEnv })
    await eventually(async () => (await count()) === 4)
    running.kill(ending)
    const run = await running
    if (ending === 'SIGINT') t.equal(run.exitCode, 99)
    await eventually(async () => (await processesNaming(sleep)).length === 0)
  })

t.test('a host with no Python, or an old one, takes raw and is told what it lacks', { skip }, async t => {
  const folder = folderWith({ 'old.py': 'import sys; sys.version_info = (3, 7, 0); exec(sys.argv[-1])' })
  const hosts = {
    far: { ansible_interpreter_python_fallback: ['none', 'nor'] },
    old: { ansible_python_interpreter: `python3 ${folder}/old.py` },
  }
  const files = { 'hosts.json': sshd.inventory(hosts) }
  const run = await play(onAllHosts('\n- raw: "true"\n- ping:'), { files, args: ['-i', 'hosts.json'], env: ansibleEnv })
  matches(t, run, { status: 2, recap: { far: { ok: 1, changed: 1, failed: 1 } } })
  contains(t, run.output, 'Install it with a raw task, or set ansible_python_interpreter')
  if (!(await skipUnless('2.20'))) matches(t, run.output, /\[old\].*ansible-core 2\.20\S* needs 3\.9\. Install a newer/)
})
