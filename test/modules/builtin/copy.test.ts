import fs from 'node:fs'
import t from 'tap'
import { registry } from '../../../modules/index.js'
import { ModuleRuntime } from '../../../src/module/runtime.js'
import { decryptVault, encryptVault } from '../../../src/playbook/vault.js'
import { fromJson } from '../../../src/values/json.js'
import { lacks, matches } from '../../support/assertions.js'
import { workspace } from '../../support/file-modules.js'

t.test('writes content', async t => {
  const space = workspace({ old: '#!old\n' })
  matches(t, await space.converges(t, 'copy', { content: 'z', dest: 'new', mode: '0600' }), {
    dest: 'new',
    checksum: '395df8f7c51f007019cb30201c49e884b46b92fa',
    md5sum: 'fbade9e36a3f36d3d676c1b808451dd7',
    mode: '0600',
    size: 1,
    state: 'file',
  })
  await space.converges(t, 'copy', { content: 'z', dest: 'new', mode: 'g+r' })
  await space.converges(t, 'copy', { content: 'other', dest: 'new', force: false }, false)
  await space.converges(t, 'copy', { content: { b: 1, a: ['é'] }, dest: 'json' })
  t.strictSame([space.read('new'), space.mode('new'), space.read('json')], ['z', '640', '{"b": 1, "a": ["\\u00e9"]}'])

  const run = await space.converges(t, 'copy', { content: '', dest: 'old', backup: true, validate: 'test -f %s' })
  t.strictSame([space.read('old'), space.mode('old'), space.read(run.backup_file)], ['', '755', '#!old\n'])
  t.strictSame(run.diff, [{ before_header: 'old', before: '#!old\n', after_header: 'old', after: '' }])
})

t.test('a reader that has the file open keeps the whole of the old content', async t => {
  const space = workspace({ f: 'old' })
  const reader = fs.openSync(space.at('f'))
  await space.call('copy', { content: 'new', dest: 'f' })
  t.strictSame([fs.readFileSync(reader, 'utf8'), space.read('f'), space.list()], ['old', 'new', ['f']])
  fs.closeSync(reader)
})

t.test('copies a file', async t => {
  const space = workspace({ run: '#!x', binary: Buffer.of(0, 255), target: '' }, { one: 'target', two: 'target' })
  await space.converges(t, 'copy', { src: 'run', dest: 'a/b/', directory_mode: '0700', mode: 'preserve' })
  t.strictSame(['a', 'a/b', 'a/b/run'].map(space.mode), ['700', '700', '755'])
  matches(t, await space.converges(t, 'copy', { src: 'binary', dest: 'a' }), {
    dest: 'a/binary',
    diff: [{ src_binary: 1, prepared: 'diff skipped: the old or the new content is binary' }],
  })
  await space.converges(t, 'copy', { src: 'run', dest: 'one' })
  t.equal(space.read('target'), '', 'a link is replaced')
  await space.converges(t, 'copy', { src: 'run', dest: 'two', follow: true })
  t.equal(space.read('target'), '#!x', 'or followed')
})

t.test('with remote_src, a file keeps its time and its content is not shown', async t => {
  const space = workspace({ f: 'token' })
  fs.utimesSync(space.at('f'), 1e9, 1e9)
  const run = await space.converges(t, 'copy', { src: 'f', dest: 'g', remote_src: true })
  t.strictSame([space.read('g'), fs.statSync(space.at('g')).mtimeMs, run.diff], ['token', 1e12, []])
})

t.test('copies a tree', async t => {
  const space = workspace({ 'tree/run': '#!x', 'tree/sub/.b': 'b' }, { 'tree/link': 'run', 'tree/sub/up': '..' })
  t.notOk((await space.converges(t, 'copy', { src: 'tree', dest: 'whole' })).diff)
  t.strictSame([space.read('whole/tree/sub/.b'), fs.lstatSync(space.at('whole/tree/link')).isFile()], ['b', true])
  await space.converges(t, 'copy', {
    src: 'tree/',
    dest: 'in',
    mode: '0640',
    directory_mode: '0750',
    local_follow: false,
  })
  t.strictSame(
    [space.mode('in/run'), space.mode('in/sub'), fs.readlinkSync(space.at('in/link'))],
    ['640', '750', 'run'],
  )
  matches(t, await space.converges(t, 'copy', { src: 'tree', dest: 'far', remote_src: true, mode: '0700' }), {
    dest: 'far',
  })
  t.strictSame(['far/tree', 'far/tree/run'].map(space.mode), ['700', '755'])
})

t.test('opens a vault, and keeps it out of the diff', async t => {
  const sealed = encryptVault(Buffer.from('hunter2'), 'password')
  const space = workspace({ vault: sealed })
  const copy = args =>
    new ModuleRuntime(registry).invoke('copy', fromJson({ src: 'vault', ...args }), {
      checkMode: 'off',
      diffMode: true,
      signal: new AbortController().signal,
      env: {},
      cwd: space.at('.'),
      decrypt: content => decryptVault(content.toString(), ['password']),
    })
  lacks(t, JSON.stringify(await copy({ dest: 'open' })), 'hunter2')
  matches(t, await copy({ dest: 'open' }), { changed: false })
  await copy({ dest: 'shut', decrypt: false })
  t.strictSame([space.read('open'), space.read('shut')], ['hunter2', sealed])
})

t.test('refuses bad input', async t => {
  const space = workspace({ f: 'old' })
  for (const [args, message] of [
    [{}, /src \(or content\) is required/],
    [{ src: 'f', content: 'z' }, /mutually exclusive/],
    [{ src: 'none' }, /Could not find or access 'none'/],
    [{ src: 'none', remote_src: true }, /Source none not found/],
    [{ content: 'z', dest: '.' }, /with a dir as dest/],
    [{ content: 'z', dest: 'no/f' }, /Destination directory no does not exist/],
    [{ content: 'z', checksum: 'abc' }, /expected checksum/],
    [{ content: 'z', mode: 'rw' }, /octal or symbolic/],
    [{ content: 'z', owner: 'no-such-user' }, /failed to look up user/],
    [{ content: 'z', validate: 'grep -q y %s', backup: true }, 'failed to validate'],
  ])
    await space.refuses(t, 'copy', { dest: 'f', ...args }, message)
})

t.test('an absolute src that ends in .. stays inside dest', async t => {
  const space = workspace({ 'project/play/site.yml': 'new', 'out/play/site.yml': 'mine' })
  await space.converges(t, 'copy', { src: `${space.at('project/play')}/..`, dest: 'out/d' })
  t.strictSame([space.read('out/d/project/play/site.yml'), space.read('out/play/site.yml')], ['new', 'mine'])
})

t.test('unsafe_writes gives the mode to a file that it writes in place', async t => {
  const space = workspace({ f: 'old' })
  // As the system answers for a file that is mounted into a container.
  const { renameSync } = fs
  t.capture(fs, 'renameSync', (from, to) => {
    if (!to.endsWith('/f')) return renameSync(from, to)
    throw Object.assign(new Error('busy'), { code: 'EBUSY' })
  })
  await space.refuses(t, 'copy', { content: 'secret', dest: 'f' }, /Cannot write f/)
  await space.converges(t, 'copy', { content: 'secret', dest: 'f', mode: '0600', unsafe_writes: true })
  t.strictSame([space.read('f'), space.mode('f'), space.list()], ['secret', '600', ['f']])
})

t.test('content keeps bytes that are not UTF-8, as b64decode gives them, and the result has src', async t => {
  const { at, call, read } = workspace()
  matches(t, await call('copy', { content: 'é\udce9\udc80', dest: at('key') }), { changed: true, src: at('key') })
  t.equal(read('key', 'hex'), 'c3a9e980')
  t.strictSame((await call('copy', { content: 'x', dest: 'other' }, { diff: false })).diff, [])
  matches(t, await call('shell', { cmd: 'cmp - key', stdin: 'é\udce9\udc80', stdin_add_newline: false }), { rc: 0 })
})
