import fs from 'node:fs'
import t from 'tap'
import { matches } from '../../support/assertions.js'
import { workspace } from '../../support/file-modules.js'

t.test('makes folders, and sets modes through a tree', async t => {
  const space = workspace({ 'tree/run': '#!x', 'tree/sub/f': '' }, { 'tree/sub/up': '..', 'tree/dangling': 'gone' })
  const run = await space.converges(t, 'file', { path: 'a/b', state: 'directory', mode: '0750' })
  matches(t, run, { path: 'a/b', state: 'directory', diff: { before: { state: 'absent' }, after: { mode: '0750' } } })
  await space.converges(t, 'file', { path: 'tree', recurse: true, mode: 'u=rwX,go=' })
  t.strictSame(['a', 'tree/run', 'tree/sub', 'tree/sub/f'].map(space.mode), ['750', '700', '700', '600'])
})

t.test('reads each form of mode', async t => {
  for (const [mode, expected] of [
    [0o600, '600'],
    ['640', '640'],
    ['0o4755', '4755'],
    ['g+w,o-r', '660'],
    ['a=rX,u+s', '4444'],
    ['g=u', '664'],
    ['+x', '755'],
  ]) {
    const space = workspace({ f: '' })
    const run = await space.converges(t, 'file', { path: 'f', mode })
    t.strictSame([space.mode('f'), run.mode], [expected, `0${expected}`])
  }
})

t.test('sets the owner', async t => {
  const space = workspace({ f: '' })
  const isRoot = process.getuid() === 0
  const [owner, group] = isRoot ? [4321, 4322] : [process.getuid(), fs.statSync(space.at('f')).gid]
  matches(t, await space.converges(t, 'file', { path: 'f', owner, group }, isRoot), { uid: owner, gid: group })
})

t.test('removes, and leaves what links lead to', async t => {
  const space = workspace({ 'keep/f': '', 'tree/sub/f': '' }, { 'tree/out': '../keep', link: 'keep' })
  const run = await space.converges(t, 'file', { path: 'tree', state: 'absent' })
  t.strictSame(run.diff.before.path_content, { directories: ['tree/sub'], files: ['tree/out', 'tree/sub/f'] })
  await space.converges(t, 'file', { path: 'link/', state: 'absent' })
  await space.converges(t, 'file', { path: '', state: 'absent' }, false)
  t.strictSame([space.list(), space.list('keep')], [['keep'], ['f']])
})

t.test('touches, and sets times', async t => {
  const space = workspace()
  const preserve = { access_time: 'preserve', modification_time: 'preserve' }
  await space.converges(t, 'file', { path: 'f', state: 'touch', mode: '0600', ...preserve })
  await space.converges(t, 'file', { path: 'f', modification_time: '202001020304.05' })
  const then = new Date(2020, 0, 2, 3, 4, 5).getTime()
  t.equal(fs.statSync(space.at('f')).mtimeMs, then)
  matches(t, await space.call('file', { path: 'f', state: 'touch' }), { changed: true, dest: 'f', mode: '0600' })
  t.ok(fs.statSync(space.at('f')).mtimeMs > then)
})

t.test('links', async t => {
  const space = workspace({ a: 'a', b: 'b', c: 'c' })
  await space.converges(t, 'file', { path: 'link', src: 'a', state: 'link' })
  const moved = await space.converges(t, 'file', { path: 'link', src: 'b', state: 'link', mode: '0600' })
  matches(t, moved.diff, { before: { src: 'a' }, after: { src: 'b' } })
  await space.converges(t, 'file', { path: 'c', src: 'gone', state: 'link', force: true, follow: false })
  await space.converges(t, 'file', { path: 'hard', src: 'a', state: 'hard' })
  t.strictSame([space.mode('b'), fs.readlinkSync(space.at('c')), fs.statSync(space.at('a')).nlink], ['600', 'gone', 2])
})

t.test('refuses bad input', async t => {
  const space = workspace({ f: '', 'full/g': '' })
  for (const [args, message] of [
    [{ path: 'none' }, 'file (none) is absent, cannot continue'],
    [{ path: '', state: 'directory' }, /path is empty/],
    [{ state: 'directory' }, /already exists as a file/],
    [{ path: 'a/b', state: 'directory', mode: 'bad' }, /octal or symbolic/],
    [{ modification_time: '202013450000.00' }, /does not fit the format/],
    [{ recurse: true }, /requires state to be 'directory'/],
    [{ modification_time: 'yesterday' }, /does not fit the format/],
    [{ path: 'l', src: 'gone', state: 'link' }, /src file does not exist/],
    [{ src: 'full', state: 'link' }, /refusing to convert from file/],
    [{ path: 'full', src: 'f', state: 'link', force: true }, /not empty/],
    [{ src: 'full/g', state: 'hard' }, /file exists at destination/],
  ])
    await space.refuses(t, 'file', { path: 'f', ...args }, message)
})

t.test('with no right to enter a folder, its files count as absent, and recurse opens it up', async t => {
  const { at, call, mode } = workspace({ 'top/shut/inner/a': '' })
  const isRoot = process.geteuid?.() === 0
  if (isRoot) {
    await call('file', { path: '.', owner: '65534', recurse: true })
    process.seteuid?.(65534)
    t.teardown(() => process.seteuid?.(0))
  }
  for (const name of ['top/shut/inner/a', 'top/shut/inner', 'top/shut']) fs.chmodSync(at(name), 0)
  matches(t, await call('file', { path: 'top/shut/inner', state: 'absent' }), {
    changed: false,
    warnings: [/taken to be absent/],
  })
  matches(t, await call('file', { path: 'top', mode: 'u+rwX', recurse: true }), { changed: true })
  t.strictSame(['top/shut', 'top/shut/inner', 'top/shut/inner/a'].map(mode), ['700', '700', '600'])
})
