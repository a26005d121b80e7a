import fs from 'node:fs'
import t from 'tap'
import { matches } from '../../support/assertions.js'
import { folderWith } from '../../support/command.js'
import { callModule } from '../../support/modules.js'

const cwd = folderWith({ 'sub/a.txt': '', 'my script.sh': 'echo "$#:$2"; pwd' })
const call = (name, args, options = {}): Promise<Record<string, never>> =>
  callModule(name, args, { cwd, env: { WHO: 'a b' }, ...options }) as never

t.test('command', async t => {
  const result = await call('command', { _raw_params: `printf '%s\\n' $WHO "c;d" $UNSET_NAME` })
  matches(t, result, { changed: true, rc: 0, stdout: 'a b\nc;d\n$UNSET_NAME', msg: '' })
  t.strictSame([result.stdout_lines, result.stderr_lines], [['a b', 'c;d', '$UNSET_NAME'], []])
  matches(t, result, { delta: /^0:00:\d\d\.\d{6}$/, start: /^\d{4}-\d\d-\d\d \d\d:/ })
  matches(t, await call('command', { argv: ['echo', 1, '$WHO'], expand_argument_vars: false }), { stdout: '1 $WHO' })
  matches(t, await call('command', { cmd: 'cat', stdin: 'a', strip_empty_ends: false }), { stdout: 'a\n' })
  matches(t, await call('command', { cmd: 'cat', stdin: 'a', stdin_add_newline: false, strip_empty_ends: false }), {
    stdout: 'a',
  })
})

t.test('failures', async t => {
  matches(t, await call('shell', { cmd: 'echo no >&2; exit 3' }), { failed: true, changed: true, rc: 3, stderr: 'no' })
  matches(t, await call('shell', { cmd: 'kill -9 $$' }), { failed: true, rc: -9 })
  matches(t, await call('command', { cmd: 'no-such-program' }), { failed: true, changed: false, rc: 2, stdout: '' })
  matches(t, await call('command', { cmd: 'sub/a.txt' }), { failed: true, rc: 13 })
  matches(t, await call('command', { cmd: 'ls', chdir: 'nope' }), { failed: true, msg: /Unable to change directory/ })
  matches(t, await call('command', { cmd: ' ' }), { failed: true, msg: 'no command given' })
  matches(t, await call('command', { cmd: 'ls', argv: ['ls'] }), { failed: true, msg: /mutually exclusive/ })
})

t.test('creates and removes: check, run, run again', async t => {
  for (const args of [
    { cmd: 'touch made.1', creates: 'made.*' },
    { cmd: 'rm made.1', removes: 'made.[0-9]' },
  ]) {
    const before = fs.readdirSync(`${cwd}/sub`)
    matches(t, await call('shell', { ...args, chdir: 'sub' }, { check: true }), { changed: true })
    t.strictSame(fs.readdirSync(`${cwd}/sub`), before)
    matches(t, await call('shell', { ...args, chdir: 'sub' }), { changed: true, rc: 0 })
    matches(t, await call('shell', { ...args, chdir: 'sub' }), { changed: false, rc: 0, msg: /^Did not run/ })
  }
  matches(t, await call('command', { cmd: 'false' }, { check: true }), { skipped: true, changed: false })
})

t.test('raw, script and ping', async t => {
  matches(t, await call('raw', { _raw_params: 'echo $WHO' }), { changed: true, stdout: 'a b\n' })
  matches(t, await call('raw', { _raw_params: 'false' }, { check: true }), { skipped: true })
  const script = { _raw_params: '"my script.sh" one "$WHO"', chdir: `${cwd}/sub` }
  matches(t, await call('script', script), { changed: true, stdout: `2:a b\n${cwd}/sub\n` })
  matches(t, await call('script', { ...script, creates: cwd }), { skipped: true })
  t.strictSame(await call('script', { ...script, removes: cwd }, { check: true }), { changed: true })
  t.strictSame(await call('ping', {}), { changed: false, ping: 'pong' })
  matches(t, await call('ping', { data: 'crash' }), { failed: true })
})
