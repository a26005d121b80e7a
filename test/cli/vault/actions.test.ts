import fs from 'node:fs'
import t from 'tap'
import { decryptVault, encryptVault } from '../../../src/playbook/vault.js'
import { realAnsible, skip } from '../../support/ansible.js'
import { matches } from '../../support/assertions.js'
import { eventually, folderWith, trueup } from '../../support/command.js'

const seal = (text, password = 'one', label?) => encryptVault(Buffer.from(text), password, label)

function setUp(files) {
  const cwd = folderWith({ one: 'one\n', two: 'two\n', ...files })
  return {
    cwd,
    vault: (line, options = {}) => trueup(['vault', ...line.split(' ')], { cwd, ...options }),
    read: name => fs.readFileSync(`${cwd}/${name}`, 'latin1'),
    mode: name => fs.statSync(`${cwd}/${name}`).mode & 0o777,
  }
}

t.test('encrypt and decrypt keep every byte, write through a link, and leave a private file', async t => {
  const { cwd, vault, read, mode } = setUp({ a: Buffer.of(0xff, 0, 13, 10), b: 'plain' })
  fs.symlinkSync('a', `${cwd}/link`)
  fs.linkSync(`${cwd}/b`, `${cwd}/hard`)
  const old = fs.openSync(`${cwd}/a`, 'r')
  matches(t, await vault('encrypt link b --vault-id prod@one'), { exitCode: 0, stderr: /b had other hard links/ })
  t.strictSame([read('a').split('\n')[0], mode('a')], ['$ANSIBLE_VAULT;1.2;AES256;prod', 0o600])
  t.strictSame([fs.readlinkSync(`${cwd}/link`), read('hard')], ['a', 'plain'])
  t.strictSame(fs.readFileSync(old), Buffer.alloc(4), 'the old plain text is overwritten')
  matches(t, await vault('encrypt a --vault-id one'), { exitCode: 1, stderr: /already encrypted/ })
  matches(t, await vault('decrypt --vault-id two --vault-id one link'), { exitCode: 0 })
  t.strictSame([read('a'), mode('a')], ['\xff\0\r\n', 0o600])
  matches(t, await vault('decrypt --vault-id one', { input: read('b') }), { stdout: 'plain' })
  t.strictSame(fs.readdirSync(cwd).sort(), ['a', 'b', 'hard', 'link', 'one', 'two'])
})

t.test('rekey changes all files or none, and keeps their modes', async t => {
  const files = { a: seal('A'), b: seal('B'), other: seal('C', 'three') }
  const { vault, read, mode } = setUp(files)
  matches(t, await vault('rekey a other --vault-id one --new-vault-id two'), {
    exitCode: 1,
    stderr: /Cannot open other/,
  })
  const env = { ANSIBLE_VAULT_PASSWORD_FILE: 'one' }
  matches(t, await vault('rekey a --new-vault-password-file typo', { env }), {
    exitCode: 1,
    stderr: /Cannot read typo/,
  })
  t.equal(read('a'), files.a)
  matches(t, await vault('rekey a b', { input: 'one\nnew\nnew\n' }), {
    exitCode: 0,
    stderr: /Confirm New Vault password/,
  })
  t.strictSame([...['a', 'b'].map(name => String(decryptVault(read(name), ['new']))), mode('a')], ['A', 'B', 0o644])
})

t.test('rekey never takes a configured password for the one that is named', async t => {
  const { vault, read } = setUp({ a: seal('A'), b: seal('B') })
  const env = { ANSIBLE_VAULT_IDENTITY_LIST: 'dev@one', ANSIBLE_VAULT_ENCRYPT_IDENTITY: 'dev' }
  matches(t, await vault('rekey a --new-vault-id dev@typo', { env }), { exitCode: 1, stderr: /Cannot read typo/ })
  await vault('rekey a --new-vault-id dev@two --encrypt-vault-id dev', { env })
  await vault('rekey b --new-vault-password-file two', { env })
  t.strictSame(
    ['a', 'b'].map(name => String(decryptVault(read(name), ['two']))),
    ['A', 'B'],
  )
})

t.test('nothing is written when the password or the output is in doubt', async t => {
  const files = { plain: 'text', sealed: seal('text') }
  const { vault, read } = setUp(files)
  for (const [line, exitCode, stderr, input = ''] of [
    ['encrypt plain --vault-id a@one --vault-id b@two', 5, /Choose one with --encrypt-vault-id/],
    ['encrypt plain --vault-id a@one --encrypt-vault-id b', 1, /No vault password has the label b/],
    ['encrypt plain', 1, /do not match/, 'one\ntwo\n'],
    ['decrypt sealed --vault-id one --output=', 5, /--output is blank/],
  ])
    matches(t, await vault(line, { input }), { exitCode, stderr })
  t.strictSame({ plain: read('plain'), sealed: read('sealed') }, files)
})

t.test('encrypt_string names each value, and takes standard input after a piped password', async t => {
  const { vault } = setUp({})
  const { stdout } = await vault('encrypt_string --stdin-name in -n word help', { input: 'pw\npw\ntwo\nlines\n' })
  const values = Array.from(stdout.matchAll(/^(\w+): !vault \|\n((?: {10}.*\n?)+)/gm), ([, name, text]) => [
    name,
    String(decryptVault(text, ['pw'])),
  ])
  t.strictSame(Object.fromEntries(values), { in: 'two\nlines\n', word: 'help' })
})

t.test('after a piped password, a text that comes late is read, and an open pipe is not waited for', async t => {
  const { vault } = setUp({ sealed: seal('text') })
  const late = vault('decrypt', { input: undefined })
  late.stdin.write('one\n')
  let asked = ''
  late.stderr.on('data', text => (asked += text))
  await eventually(() => asked.endsWith('\n'))
  late.stdin.end(seal('late'))
  matches(t, await late, { exitCode: 0, stdout: 'late' })

  const open = vault('view sealed', { input: undefined })
  open.stdin.write('one\n')
  matches(t, await open, { exitCode: 0, stdout: 'text' })
})

t.test('ansible-vault opens our files, and the reverse', { skip }, async t => {
  const { cwd, vault, read } = setUp({ a: 'héllo\n', key: Buffer.of(0xef, 0xbb, 0xbf, 0xff, 0x41, 10) })
  await vault('encrypt a --vault-id prod@key')
  await realAnsible('ansible-vault', ['rekey', 'a', '--vault-id', 'key', '--new-vault-id', 'two'], { cwd })
  t.strictSame([(await vault('view a --vault-id two')).stdout, read('a').slice(0, 18)], ['héllo', '$ANSIBLE_VAULT;1.1'])
})
