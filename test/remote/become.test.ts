// Debian's real sudo and su, among the users of the tests' sshd.
import fs from 'node:fs'
import t from 'tap'
import { matches } from '../support/assertions.js'
import { folderWith, processesNaming } from '../support/command.js'
import { passwordOf, skipSudo as skip, startSshd } from './sshd.js'
import { SHARED, agentsFor, outcome, say, shellOn, targetOn } from './targets.js'

const sshd = !skip && (await startSshd())
t.teardown(() => sshd && sshd.stop())

const as = (user, become, more) => targetOn(sshd, { user, args: SHARED, ...more }, become)
const knowing = (user, become) => as(user, { password: passwordOf(user), ...become })
const raw = (target, line) =>
  outcome(
    shellOn(target)
      .run(line, undefined, true)
      .then(({ stdout }) => String(stdout).trim()),
  )
const SU = { method: 'su', program: 'su', flags: [] }

t.test('sudo, with a password and without', { skip }, async t => {
  const run = agentsFor(t)
  t.equal(await run(as('bob', {}), 'id -un'), 'root')
  t.equal(await run(knowing('ann', { user: 'eve' }), 'id -un; echo $HOME'), `eve\n${sshd.homeOf('eve')}`)
  t.strictSame(await processesNaming('of ann'), [])
  t.equal(await run(knowing('ann', { user: 'eve', flags: ['-in'] }), 'pwd'), sshd.homeOf('eve'))
  t.equal(await say(as('bob', { user: '#2004', folder: '/usr' }), 'id -un; pwd'), 'eve\n/usr')
  t.equal(await say(as('bob', { password: 'unasked' }), 'cat; id -un'), 'root', 'the line does not get the password')
  t.equal(await raw(knowing('ann'), 'id -un'), 'root')
})

t.test('each refusal says what is wrong', { skip }, async t => {
  for (const [target, message] of [
    [as('ann', {}), /^InputError: Missing sudo password\. Give it with -K/],
    [as('ann', { flags: ['-i'] }), /^InputError: Missing sudo password/],
    [as('ann', { password: 'wrong' }), /^InputError: Incorrect sudo password\.$/],
    [knowing('eve'), /^InputError: Cannot become root: eve is not in the sudoers/],
    [as('bob', { user: 'a; id' }), /^InputError: Cannot become a; id: sudo: unknown user/],
    [as('bob', { user: '-s' }), /^InputError: .*Check become_user/],
    [as('bob', { program: '/no-sudo' }), /^InputError: Cannot become root: .*no-sudo.*not found/],
    [as('bob', { program: 'read x;', timeout: 0.05 }), /^InputError: Timeout .* privilege escalation prompt/],
    [as('eve', SU), /^InputError: Missing su password/],
  ])
    for (const way of [say, raw]) matches(t, await way(target, 'id'), message)
})

t.test('su, and sudo su', { skip }, async t => {
  const run = agentsFor(t)
  const eve = as('eve', { ...SU, user: 'bob', password: passwordOf('bob') })
  t.strictSame([await run(eve, 'id -un'), await raw(eve, 'id -un')], ['bob', 'bob'])
  t.equal(await run(knowing('ann', { ...SU, program: 'sudo su -', user: 'eve' }), 'pwd'), sshd.homeOf('eve'))
  t.equal(await say(as('eve', { ...SU, password: 'wrong' }), 'id'), 'InputError: Incorrect su password.')
})

t.test('a warning that comes in pieces is no prompt', { skip }, async t => {
  const pieces = ['sudo: ', 'unable to resolve host a: ', 'not known\\n'].map(
    text => `printf '${text}' >&2; sleep 0.1;`,
  )
  const eve = as('eve', { ...SU, program: `${pieces.join(' ')} su`, user: 'bob', password: passwordOf('bob') })
  t.equal(await say(eve, 'id -un'), 'bob')
})

t.test('with requiretty, agents and files go through a terminal unharmed', { skip }, async t => {
  const refused = as('tim', { password: passwordOf('tim') }, { usesTerminal: false })
  matches(t, await say(refused, 'id'), /Cannot become root: .*must have a tty/)
  const tim = knowing('tim')
  const long = 'x'.repeat(50_000)
  t.equal(await agentsFor(t)(tim, `id -un; echo ${long}`), `root\n${long}`)
  t.equal(await raw(tim, 'id -un'), 'root')

  const bytes = Buffer.concat([Buffer.from('\n~.\r\n'), Buffer.from(Array.from({ length: 200_000 }, (_, n) => n))])
  const folder = folderWith({ bytes, empty: '' })
  for (const name of ['bytes', 'empty']) {
    await shellOn(tim).put(`${folder}/${name}`, `${folder}/there`)
    await shellOn(tim).fetch(`${folder}/there`, `${folder}/back`)
    t.ok(fs.readFileSync(`${folder}/back`).equals(fs.readFileSync(`${folder}/${name}`)), name)
  }
})

t.test('on this machine', { skip }, async t => {
  const run = agentsFor(t)
  const program = `${sshd.enter.join(' ')} setpriv --reuid=ann --regid=ann --clear-groups /usr/bin/sudo`
  const here = become => ({ ...as('ann', { program, user: 'eve', ...become }), connection: { kind: 'local' } })
  t.equal(await run(here({ password: passwordOf('ann') }), 'id -un', { pythons: [['/usr/bin/python3']] }), 'eve')
  t.equal(await run(here({ password: 'wrong' }), 'id'), 'InputError: Incorrect sudo password.')
  matches(t, await run(here({}), 'id'), /^InputError: Missing sudo password/)
})
