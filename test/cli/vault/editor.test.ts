import fs from 'node:fs'
import t from 'tap'
import { decryptVault, encryptVault } from '../../../src/playbook/vault.js'
import { matches } from '../../support/assertions.js'
import { eventually, folderWith, trueup } from '../../support/command.js'

const sealed = encryptVault(Buffer.from('old\n'), 'one', 'prod')
const open = file => String(decryptVault(fs.readFileSync(file, 'utf8'), ['one']))

/** The editor adds a line, leaves a swap file, and then runs `ending`. */
async function edit(ending, words = ['edit', 'v.yml']) {
  const editor = `#!/bin/sh\necho "$2" > draft\necho new >> "$2"\ncp "$2" "$2.swp"\n${ending}\n`
  const cwd = folderWith({ 'v.yml': sealed, one: 'one', 'my editor': editor })
  const env = { EDITOR: '"./my editor" --wait', TMPDIR: folderWith() }
  const run = await trueup(['vault', ...words, '--vault-id', 'one'], { cwd, env })
  const draft = fs.readFileSync(`${cwd}/draft`, 'utf8').trim()
  await eventually(() => !fs.existsSync(draft.replace(/[^/]*$/, '')), 'the plain text is gone')
  const kept = fs.readdirSync(cwd).filter(name => name.includes('unsaved'))
  return { ...run, cwd, vault: fs.readFileSync(`${cwd}/v.yml`, 'utf8'), kept: kept.map(name => open(`${cwd}/${name}`)) }
}

t.test('an edit keeps the label and the mode', async t => {
  const run = await edit('')
  matches(t, run, { exitCode: 0, kept: [], vault: /^\$ANSIBLE_VAULT;1.2;AES256;prod\n/ })
  t.strictSame([open(`${run.cwd}/v.yml`), fs.statSync(`${run.cwd}/v.yml`).mode & 0o777], ['old\nnew\n', 0o644])
  matches(t, await edit('echo old > "$2"'), { exitCode: 0, vault: sealed })
})

t.test('create makes a private vault, and its folder', async t => {
  const { cwd } = await edit('', ['create', 'sub/new.yml', '--skip-tty-check'])
  t.strictSame([open(`${cwd}/sub/new.yml`), fs.statSync(`${cwd}/sub/new.yml`).mode & 0o777], ['new\n', 0o600])
  const again = await trueup(['vault', 'create', 'v.yml', '--skip-tty-check', '--vault-id', 'one'], { cwd })
  matches(t, again, { exitCode: 1, stderr: /v.yml exists/ })
})

t.test('a failed edit leaves the vault as it was, the new text encrypted, and no plain text', async t => {
  const unsaved = { vault: sealed, kept: ['old\nnew\n'] }
  for (const [ending, outcome] of [
    [
      'exit 3',
      { ...unsaved, exitCode: 1, stderr: /exited with 3. v.yml was not changed. Your text is in v.yml.unsaved/ },
    ],
    ['kill -9 $$', { ...unsaved, exitCode: 1, stderr: /ended by SIGKILL/ }],
    ['kill -INT $PPID; exec sleep 60', { ...unsaved, exitCode: 99 }],
    ['echo theirs > v.yml', { ...unsaved, vault: 'theirs\n', exitCode: 1, stderr: /Another program wrote/ }],
    ['rm "$2"', { vault: sealed, kept: [], exitCode: 1 }],
    ['kill -9 $PPID; exec sleep 60', { vault: sealed, kept: [], signal: 'SIGKILL' }],
  ])
    matches(t, await edit(ending), outcome, ending)
})
