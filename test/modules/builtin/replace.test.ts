import t from 'tap'
import { workspace } from '../../support/file-modules.js'

const CONF = '[a]\nx=1\n[b]\nx=2\n[c]\nx=3\n'

t.test('replaces matches, whatever the line ends and with or without a byte order mark', async t => {
  for (const [args, after, msg] of [
    [{ regexp: '^x=(\\d)$', replace: '\\1$&' }, '[a]\n1$&\n[b]\n2$&\n[c]\n3$&\n', '3 replacements made'],
    [{ regexp: '^\\[.*\\n' }, 'x=1\nx=2\nx=3\n', '3 replacements made'],
    [{ regexp: '(?i)X=(?P<n>1)', replace: 'y\\n\\g<n>' }, '[a]\ny\n1\n[b]\nx=2\n[c]\nx=3\n', '1 replacements made'],
    [{ regexp: 'x', replace: 'y', after: '\\[b' }, '[a]\nx=1\n[b]\ny=2\n[c]\ny=3\n', '2 replacements made'],
    [{ regexp: 'x', replace: 'y', before: '\\[' }, '[a]\ny=1\n[b]\ny=2\n[c]\nx=3\n', '2 replacements made'],
    [{ regexp: 'x', after: 'a\\]', before: '\\[' }, '[a]\n=1\n[b]\nx=2\n[c]\nx=3\n', '1 replacements made'],
    [{ regexp: 'x', replace: 'x' }, CONF, ''],
    [
      { regexp: 'x', before: 'z' },
      CONF,
      'Pattern for before/after params did not match the given file: (?P<subsection>.*)z',
    ],
  ])
    for (const saved of [text => text, text => `\ufeff${text.replaceAll('\n', '\r\n')}`]) {
      const space = workspace({ f: saved(CONF) })
      const run = await space.converges(t, 'replace', { path: 'f', ...args }, after !== CONF)
      t.strictSame([space.read('f'), run.msg, run.rc], [saved(after), msg, 0])
    }
})

t.test('keeps stray bytes, backs up, and gives a diff', async t => {
  const space = workspace({ f: Buffer.from('\xe9 a\n', 'latin1') })
  const run = await space.converges(t, 'replace', { path: 'f', regexp: '^(.) a', replace: 'b \\1', backup: true })
  t.strictSame([space.read('f', 'latin1'), space.read(run.backup_file, 'latin1')], ['b \xe9\n', '\xe9 a\n'])
  t.strictSame(run.diff, { before: '\ufffd a\n', after: 'b \ufffd\n', before_header: 'f', after_header: 'f' })
})

t.test('turning line ends into CRLF converges', async t => {
  const space = workspace({ f: 'a\nb\n' })
  const run = await space.converges(t, 'replace', { path: 'f', regexp: '\\n', replace: '\\r\\n' })
  t.strictSame([space.read('f'), run.diff.after], ['a\r\nb\r\n', 'a\r\nb\r\n'])
})

t.test('refuses bad input', async t => {
  const space = workspace({ f: CONF })
  await space.refuses(t, 'replace', { path: 'none', regexp: 'x' }, 'Path none does not exist !')
  await space.refuses(t, 'replace', { path: 'f', regexp: 'x', replace: '\\2' }, /no group '2'/)
  await space.refuses(t, 'replace', { path: 'f', regexp: 'x', validate: 'grep -q x %s' }, /failed to validate/)
})
