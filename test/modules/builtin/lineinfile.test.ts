import t from 'tap'
import { matches } from '../../support/assertions.js'
import { workspace } from '../../support/file-modules.js'

const CONF = 'a=1\nb=2\na=3\n'

t.test('places a line, whatever the line ends and with or without a byte order mark', async t => {
  for (const [before, args, after, msg] of [
    [CONF, { line: 'n' }, 'a=1\nb=2\na=3\nn\n', 'line added'],
    [CONF, { value: 'b=2' }, CONF, ''],
    [CONF, { regex: '^a=', line: 'a=9' }, 'a=1\nb=2\na=9\n', 'line replaced'],
    [CONF, { regexp: '^a=\\d$', line: 'a=9', firstmatch: true }, 'a=9\nb=2\na=3\n', 'line replaced'],
    [CONF, { regexp: '^q', line: 'b=2', insertbefore: 'BOF' }, CONF, ''],
    [CONF, { search_string: 'b=', line: 'b=\\1$&' }, 'a=1\nb=\\1$&\na=3\n', 'line replaced'],
    [CONF, { regexp: '^(?P<k>b)=(\\d)$', line: '\\g<k>:\\2', backrefs: true }, 'a=1\nb:2\na=3\n', 'line replaced'],
    [CONF, { regexp: '^q', line: 'q', backrefs: true }, CONF, ''],
    [CONF, { line: 'n', insertafter: '^b' }, 'a=1\nb=2\nn\na=3\n', 'line added'],
    [CONF, { line: 'n', insertafter: '^a', firstmatch: true }, 'a=1\nn\nb=2\na=3\n', 'line added'],
    [CONF, { line: 'n', insertbefore: '^a' }, 'a=1\nb=2\nn\na=3\n', 'line added'],
    [CONF, { line: 'n', insertbefore: 'BOF' }, `n\n${CONF}`, 'line added'],
    [CONF, { line: 'n', insertbefore: 'nowhere' }, `${CONF}n\n`, 'line added'],
    [CONF, { line: 'p\nq' }, `${CONF}p\nq\n`, 'line added'],
    [CONF, { regexp: '^b', line: 'b=9\nc=9\n' }, 'a=1\nb=9\nc=9\na=3\n', 'line replaced'],
    ['a\nb', { line: 'c', insertafter: 'b' }, 'a\nb\nc\n', 'line added'],
    ['a\nb', { line: 'b' }, 'a\nb\n', 'line replaced'],
    [CONF, { regexp: '^a', state: 'absent' }, 'b=2\n', '2 line(s) removed'],
    [CONF, { line: 'a=1', state: 'absent' }, 'b=2\na=3\n', '1 line(s) removed'],
    [CONF, { search_string: '.', state: 'absent' }, CONF, ''],
  ])
    for (const saved of [text => text, text => `\ufeff${text.replaceAll('\n', '\r\n')}`]) {
      const space = workspace({ f: saved(before) })
      const run = await space.converges(t, 'lineinfile', { path: 'f', ...args }, after !== before)
      t.strictSame([space.read('f'), run.msg], [saved(after), msg])
    }
})

t.test('keeps mixed line ends and bytes that are not UTF-8', async t => {
  const space = workspace({ f: Buffer.from('caf\xe9 \xc3\xa9\r\nx=1\r\n\xff\ny\n\n', 'latin1') })
  await space.converges(t, 'lineinfile', { path: 'f', regexp: '^x=', line: 'x=é' })
  t.equal(space.read('f', 'latin1'), 'caf\xe9 \xc3\xa9\r\nx=\xc3\xa9\r\n\xff\ny\n\n')
})

t.test('writes in the encoding of the file', async t => {
  const space = workspace({ latin: Buffer.from('é\n', 'latin1'), wide: Buffer.from('\ufeffa\r\n', 'utf16le') })
  await space.converges(t, 'lineinfile', { path: 'latin', line: 'è', encoding: 'latin-1' })
  await space.converges(t, 'lineinfile', { path: 'wide', line: 'é' })
  t.strictSame([space.read('latin', 'latin1'), space.read('wide', 'utf16le')], ['é\nè\n', '\ufeffa\r\né\r\n'])
  await space.refuses(t, 'lineinfile', { path: 'latin', line: '€', encoding: 'latin-1' }, /latin-1 lacks/)
  await space.refuses(t, 'lineinfile', { path: 'latin', line: 'x', encoding: 'ascii' }, /not valid ascii/)
  await space.refuses(t, 'lineinfile', { path: 'latin', line: 'x', encoding: 'nope' }, /Unknown encoding 'nope'/)
})

t.test('creates, backs up, follows a link, and shows content and attributes in the diff', async t => {
  const space = workspace({ f: 'a\n' }, { link: 'f' })
  await space.converges(t, 'lineinfile', { path: 'x/y/new', line: 'n', create: true })
  t.strictSame([space.read('x/y/new'), space.mode('x/y/new')], ['n\n', '644'])
  const run = await space.converges(t, 'lineinfile', { dest: 'link', line: 'b', backup: true, mode: '0600' })
  t.strictSame([space.read('f'), space.mode('f'), space.read(run.backup)], ['a\nb\n', '600', 'a\n'])
  t.equal(run.msg, 'line added and ownership, perms or SE linux context changed')
  matches(t, run.diff, [
    { before: 'a\n', after: 'a\nb\n', before_header: 'link (content)' },
    { before: { mode: '0644' }, after: { mode: '0600' }, after_header: 'link (file attributes)' },
  ])
  matches(t, await space.converges(t, 'lineinfile', { path: 'f', line: 'q', state: 'absent', mode: '0640' }), {
    found: 0,
  })
  await space.converges(t, 'lineinfile', { path: 'none', line: 'q', state: 'absent', create: true }, false)
})

t.test('edits that are made at once all arrive', async t => {
  const space = workspace({ f: '' }, { link: 'f' })
  const lines = [...'abcdefgh']
  await Promise.all(lines.map((line, index) => space.call('lineinfile', { path: index % 2 ? 'f' : 'link', line })))
  t.strictSame(space.read('f').trim().split('\n').sort(), lines)
})

t.test('refuses bad input', async t => {
  const space = workspace({ f: CONF })
  matches(t, await space.refuses(t, 'lineinfile', { path: 'no', line: 'n' }, 'Destination no does not exist !'), {
    rc: 257,
  })
  for (const [args, message] of [
    [{ path: '.', line: 'n' }, /is a directory/],
    [{ path: '', line: 'n', create: true }, /path is empty/],
    [{ regexp: 'a' }, /line is required/],
    [{ state: 'absent' }, /one of line, search_string, or regexp/],
    [{ line: 'n', backrefs: true }, /regexp is required/],
    [{ line: 'n', regexp: '(' }, /Invalid regular expression '\('/],
    [{ line: 'n', insertafter: 'a', insertbefore: 'b' }, /mutually exclusive/],
    [{ line: 'n', validate: 'grep -q zz %s', backup: true }, 'failed to validate: rc:1 error:'],
  ])
    await space.refuses(t, 'lineinfile', { path: 'f', ...args }, message)
  matches(t, (await space.call('lineinfile', { path: 'f', regexp: '', line: 'n' })).warnings, [/matches every line/])
})

t.test('edits a file in an EBCDIC code page', async t => {
  const here = workspace()
  await here.converges(t, 'lineinfile', { path: 'a', line: 'Aä', create: true, encoding: 'cp273' })
  t.equal(here.read('a', 'hex'), 'c1c025')
  await here.refuses(t, 'lineinfile', { path: 'a', line: '€', encoding: 'cp273' }, /character that cp273 lacks/)
})
