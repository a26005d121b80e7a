import { spawn } from 'node:child_process'
import fs from 'node:fs'
import { execa } from 'execa'
import t from 'tap'
import { ansibleEnv, skip as skipAnsible } from '../support/ansible.js'
import { lacks, matches } from '../support/assertions.js'
import { eventually, folderWith, play, processesNaming } from '../support/command.js'
import { passwordOf, program, skip, skipUsers, startSshd } from './sshd.js'
import { SHARED, agentsFor, say, shellOn, targetOn } from './targets.js'

const sshd = !skip && (await startSshd())
t.teardown(() => sshd && sshd.stop())

/** As the tests' ssh, with these lines first in its config, and without those that `dropped` matches. */
function sshWith(lines, dropped = /^$/) {
  const folder = folderWith({ ssh: `#!/bin/sh\nexec '${program('ssh')}' -F "\${0%/*}/config" "$@"\n` })
  const rest = fs.readFileSync(sshd.file('ssh_config'), 'utf8').split('\n')
  fs.writeFileSync(`${folder}/config`, [...lines, ...rest.filter(line => !dropped.test(line))].join('\n'))
  return `${folder}/ssh`
}

t.test('a host key that is unknown or has changed stops the login', { skip }, async t => {
  const other = fs.readFileSync(sshd.file('key.pub'), 'utf8')
  const folder = folderWith({ changed: `[127.0.0.1]:${sshd.port} ${other}`, unknown: '' })
  const knowing = (file, more) =>
    targetOn(sshd, { program: sshWith([`UserKnownHostsFile ${folder}/${file}`], /^Strict/), ...more })
  const refusal = /^Unreachable: [^]*Host key verification failed/
  const before = sshd.logins()
  matches(t, await say(knowing('changed'), 'echo in'), refusal)
  // ssh puts its question to the program that holds the password.
  matches(t, await say(knowing('unknown', { password: 'yes' }), 'echo in'), refusal)
  t.strictSame([sshd.logins(), fs.readFileSync(`${folder}/unknown`, 'utf8')], [before, ''])
  t.equal(await say(knowing('unknown', { checksHostKey: false }), 'echo in'), 'in')
})

t.test("the user's jump host, key and ssh-agent are used", { skip }, async t => {
  const before = sshd.logins()
  t.equal(await agentsFor(t)(targetOn(sshd, { moreArgs: ['-o', 'ProxyJump=bastion'] }), 'echo in'), 'in')
  t.equal(sshd.logins() - before, 2)

  const keyless = { program: sshWith(['IdentityFile none'], /^IdentityFile/) }
  matches(t, await say(targetOn(sshd, keyless), 'echo in'), /^Unreachable: .*Permission denied/)
  const folder = folderWith()
  const key = `${folder}/a "key`
  fs.copyFileSync(sshd.file('key'), key)
  t.equal(await say(targetOn(sshd, { ...keyless, key }), 'echo in'), 'in')

  const env = { SSH_AUTH_SOCK: `${folder}/agent` }
  const agent = spawn(program('ssh-agent'), ['-D', '-a', env.SSH_AUTH_SOCK], { stdio: 'ignore' })
  t.teardown(() => agent.kill())
  await eventually(() => fs.existsSync(env.SSH_AUTH_SOCK))
  await execa(program('ssh-add'), [key], { env })
  t.equal(await say(targetOn(sshd, keyless), 'echo in', { env }), 'in')
})

t.test('a password logs in, is in no command line, and is tried only once', { skip: skipUsers }, async t => {
  const ann = { user: 'ann', args: ['-o', 'PubkeyAuthentication=no'], retries: 2 }
  const run = agentsFor(t)
  t.equal(await run(targetOn(sshd, { ...ann, password: passwordOf('ann') }), 'id -un; env | grep of.ann'), 'ann')
  t.strictSame(await processesNaming(passwordOf('ann')), [])
  matches(t, await run(targetOn(sshd, { ...ann, password: 'wrong' }), 'id'), /^Unreachable: .*Permission denied/)
  t.equal(sshd.log().match(/^Failed password/gm).length, 1)
})

t.test('a name cannot become an option or a word of a shell', { skip }, async t => {
  const folder = folderWith({ ssh: '#!/bin/sh\necho ran' })
  const names = ['-oProxyCommand=id', 'a;id', '$(id)', '`id`', 'a\nb', 'a" -F "b', "a'b", 'a|id', 'a -b', 'a$HOME']
  const withName = name => say(targetOn(sshd, { program: `${folder}/ssh`, ...name }), 'true')
  for (const name of names) {
    matches(t, await withName({ address: name }), /^InputError: [^]*Check ansible_host/)
    matches(t, await withName({ user: name }), /^InputError: [^]*Check ansible_user/)
  }
  for (const address of ['fe80::1%eth0', 'me@web_1.test']) t.equal(await withName({ address }), 'ran')
  for (const user of ['CORP\\me', 'me@corp.test', 'machine$', 'Jo Doe']) t.equal(await withName({ user }), 'ran')
})

t.test('banners and noisy login scripts do no harm', { skip }, async t => {
  const noise = `printf '{"exit": 1}\\ntrueup worker ready\\n\\377 Password: '`
  const folder = folderWith({
    banner: 'Keep out:',
    login: `#!/bin/sh\n${noise}; ${noise} >&2; eval "$SSH_ORIGINAL_COMMAND"`,
    bytes: Buffer.from(Array.from({ length: 200_000 }, (_, n) => n)),
  })
  const noisy = await startSshd(`Banner ${folder}/banner\nForceCommand ${folder}/login`)
  t.teardown(() => noisy.stop())
  const target = targetOn(noisy, { args: SHARED })
  t.equal(await agentsFor(t)(target, 'echo in'), 'in')
  await shellOn(target).put(`${folder}/bytes`, `${folder}/there`)
  await shellOn(target).fetch(`${folder}/there`, `${folder}/back`)
  t.ok(fs.readFileSync(`${folder}/back`).equals(fs.readFileSync(`${folder}/bytes`)))
})

t.test("the user's own line has a terminal, and ends with its task", { skip }, async t => {
  const line = 'test -t 1 && echo tty; echo said >&2; exit 3'
  const run = async more => shellOn(targetOn(sshd, more)).run(line, undefined, true)
  const [on, off] = [await run(), await run({ usesTerminal: false })]
  t.strictSame([on.rc, String(on.stdout)], [3, 'tty\r\nsaid\r\n'])
  t.strictSame([off.rc, String(off.stdout), String(off.stderr)], [3, '', 'said\n'])

  const stop = new AbortController()
  const sleeping = async () => (await processesNaming(`sleep 600.${sshd.port}`)).some(each => each.startsWith('sleep'))
  const shell = shellOn(targetOn(sshd, { args: SHARED }), { signal: stop.signal })
  const running = shell.run(`sleep 600.${sshd.port}; true`, undefined, true)
  await eventually(sleeping)
  stop.abort(new Error('late'))
  await t.rejects(running, /late/)
  await eventually(async () => !(await sleeping()))
})

t.test('a key given as text is refused, and not shown', { skip: skipAnsible }, async t => {
  const run = await play('- {hosts: all, gather_facts: false, tasks: [{ping: }]}', {
    args: ['-i', 'far,'],
    env: { ...ansibleEnv, ANSIBLE_PRIVATE_KEY: 'canary' },
  })
  matches(t, run, { status: 2, output: /ansible_private_key, a key given as text, is not supported/ })
  lacks(t, run.output, 'canary')
})
