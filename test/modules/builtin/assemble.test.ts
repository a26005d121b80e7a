import t from 'tap'
import { matches } from '../../support/assertions.js'
import { workspace } from '../../support/file-modules.js'

const parts = { 'parts/10': 'ten', 'parts/2': 'two\n', 'parts/.hidden': 'dot\n', 'parts/sub/3': 'no', 'parts/z': 'é' }

t.test('joins the files of a folder in order of name', async t => {
  const here = workspace(parts)
  const { read, mode } = here
  const cases: [object, string][] = [
    [{}, 'dot\nten\ntwo\né'],
    [{ ignore_hidden: true, delimiter: '---' }, 'ten\n---\ntwo\n---\né'],
    [{ regexp: '^\\d+\\Z', delimiter: '\\t\\u00e9 é\\n' }, 'ten\n\t\\u00e9 é\ntwo\n'],
    [{ regexp: 'none' }, ''],
  ]
  for (const [args, content] of cases) {
    await here.converges(t, 'assemble', { src: 'parts', dest: 'all', ...args })
    t.equal(read('all'), content)
  }
  const result = await here.converges(t, 'assemble', { src: 'parts', dest: 'all', regexp: 'none', mode: '0600' })
  matches(t, result, { checksum: 'da39a3ee5e6b4b0d3255bfef95601890afd80709', state: 'file', msg: 'OK' })
  t.equal(mode('all'), '600')
})

t.test('keeps a backup, and shows a diff only without remote_src', async t => {
  const { call, read } = workspace({ ...parts, all: 'old' })
  const args = { src: 'parts', dest: 'all', regexp: '2' }
  matches(t, await call('assemble', { ...args, remote_src: false }, { check: true }), {
    diff: { before: 'old', after: 'two\n' },
  })
  const result = await call('assemble', { ...args, backup: true, validate: 'cat %s' })
  t.strictSame([result.diff, result.validation], [undefined, { rc: 0, stdout: 'two\n', stderr: '' }])
  t.equal(read(result.backup_file), 'old')
})

t.test('refuses bad input', async t => {
  const here = workspace({ ...parts, all: 'old' })
  await here.refuses(t, 'assemble', { src: 'nope', dest: 'all' }, /does not exist/)
  await here.refuses(t, 'assemble', { src: 'all', dest: 'all' }, /is not a directory/)
  await here.refuses(t, 'assemble', { src: 'parts', dest: 'no/all' }, /Destination directory no does not exist/)
  await here.refuses(t, 'assemble', { src: 'parts', dest: 'all', validate: 'false %s' }, /failed to validate/)
})
