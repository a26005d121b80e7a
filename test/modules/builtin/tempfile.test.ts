import t from 'tap'
import { matches } from '../../support/assertions.js'
import { workspace } from '../../support/file-modules.js'

t.test('makes something new and private on each run, and nothing in a check', async t => {
  const space = workspace()
  matches(t, await space.call('tempfile', { path: '.' }, { check: true }), { skipped: true })
  t.strictSame(space.list(), [])
  const file = await space.call('tempfile', { path: '.', prefix: 'p.', suffix: '.yml' })
  matches(t, file, { changed: true, state: 'file', mode: '0600', path: /^\/.*\/p\.\w{8}\.yml$/ })
  const folder = await space.call('tempfile', { state: 'directory' }, { env: { TMPDIR: space.at('.') } })
  matches(t, folder, { state: 'directory', mode: '0700' })
  t.strictSame(space.list().map(space.at), [folder.path, file.path])
  await space.refuses(t, 'tempfile', { path: 'none' }, /does not exist/)
})
