import t from 'tap'
import { matches } from '../../support/assertions.js'
import { workspace } from '../../support/file-modules.js'

const marked = text => `# BEGIN ANSIBLE MANAGED BLOCK\n${text}\n# END ANSIBLE MANAGED BLOCK\n`
const X = marked('x')

t.test('places a block, whatever the line ends and with or without a byte order mark', async t => {
  for (const [before, args, after, msg = 'Block inserted'] of [
    ['a\n', { content: 'x\ny\n' }, `a\n${marked('x\ny')}`],
    ['a\nb', { block: 'x' }, `a\nb\n${X}`],
    ['a\na\nb\n', { block: 'x', insertafter: '^a$' }, `a\na\n${X}b\n`],
    ['a\nb\n', { block: 'x', insertbefore: 'b', prepend_newline: true, append_newline: true }, `a\n\n${X}\nb\n`],
    ['a\n', { block: 'x', insertbefore: 'BOF', prepend_newline: true }, `${X}a\n`],
    ['a\n', { block: 'x', insertbefore: 'nowhere', append_newline: true }, `a\n${X}`],
    ['a\nb\na\nb\n', { block: 'x', insertafter: '(?m)^a\\nb' }, `a\nb\n${X}a\nb\n`],
    ['a\n', { block: 'x', marker: '<{mark}>', marker_begin: '$&', marker_end: '/' }, 'a\n<$&>\nx\n</>\n'],
    ['a\n', { block: 'x', marker: '#\n# {mark}' }, 'a\n#\n# BEGIN\nx\n#\n# END\n'],
    [`a\n${marked('old')}b\n`, { block: 'x', insertbefore: 'BOF' }, `a\n${X}b\n`],
    [`a\n${marked('old').trimEnd()}`, { block: 'x' }, `a\n${X}`],
    [`${X}b\n`, { block: 'x' }, `${X}b\n`, ''],
    [`a\n${X}b\n`, { block: 'x', state: 'absent' }, 'a\nb\n', 'Block removed'],
    [`a\n${X}b\n`, {}, 'a\nb\n', 'Block removed'],
    ['a\nb', { state: 'absent' }, 'a\nb', ''],
  ])
    for (const saved of [text => text, text => `\ufeff${text.replaceAll('\n', '\r\n')}`]) {
      const space = workspace({ f: saved(before) })
      const run = await space.converges(t, 'blockinfile', { path: 'f', ...args }, after !== before)
      t.strictSame([space.read('f'), run.msg], [saved(after), msg])
    }
})

t.test('creates a file, and backs one up', async t => {
  const space = workspace({ f: 'a\n' })
  matches(t, await space.converges(t, 'blockinfile', { path: 'x/new', block: 'x', create: true }), {
    msg: 'File created',
  })
  await space.converges(t, 'blockinfile', { path: 'empty', create: true })
  await space.converges(t, 'blockinfile', { path: 'none', create: true, state: 'absent' }, false)
  const run = await space.converges(t, 'blockinfile', { path: 'f', block: 'x', backup: true })
  t.strictSame([space.read('x/new'), space.read('empty'), space.read(run.backup_file)], [X, '', 'a\n'])
  matches(t, run.diff[0], { before: 'a\n', after: `a\n${X}` })
})

t.test('warns of markers that cannot be told apart', async t => {
  const space = workspace({ f: 'a\n' })
  matches(t, (await space.call('blockinfile', { path: 'f', block: 'x', marker: '' })).warnings, [
    /adds the block again/,
  ])
  t.equal(space.read('f'), 'a\n\nx\n\n')
})

t.test('refuses bad input', async t => {
  const space = workspace({ f: 'a\n' })
  await space.refuses(t, 'blockinfile', { path: 'none', block: 'x' }, 'Path none does not exist !')
  await space.refuses(t, 'blockinfile', { path: 'f', block: 'x', validate: 'true' }, /must contain %s/)
})
