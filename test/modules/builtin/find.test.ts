import fs from 'node:fs'
import t from 'tap'
import { matches } from '../../support/assertions.js'
import { workspace } from '../../support/file-modules.js'

const space = workspace(
  {
    'a.yml': '\ufeffkind: A\r\nx: 1\r\n',
    'b (1).txt': Buffer.from('caf\xe9\n', 'latin1'),
    'run.sh': `#!${'x'.repeat(2000)}`,
    '.hidden': '',
    '.git/c.yml': '',
    'sub/d.yml': '',
    'sub/deep/e.yml': '',
  },
  { link: 'sub', 'sub/deep/up': '..' },
)
fs.utimesSync(space.at('a.yml'), 1e9, 1e9)

t.test('selects by each criterion', async t => {
  for (const [args, expected] of [
    [{}, ['a.yml', 'b (1).txt', 'run.sh']],
    [{ hidden: true, patterns: '*n' }, ['.hidden']],
    [{ patterns: '*.y?l,r[t-v]n.*' }, ['a.yml', 'run.sh']],
    [{ patterns: ['b (1).txt', '*.{yml,sh}', '['] }, ['b (1).txt']],
    [{ excludes: '[!a]*' }, ['a.yml']],
    [{ use_regex: true, patterns: ['[ab]', 'sh'], excludes: ['.*txt'] }, ['a.yml']],
    [{ patterns: '*.yml', recurse: true }, ['a.yml', '.git/c.yml', 'sub/d.yml', 'sub/deep/e.yml']],
    [{ patterns: '*.yml', recurse: true, depth: 2 }, ['a.yml', '.git/c.yml', 'sub/d.yml']],
    [{ patterns: 'e.yml', recurse: true, follow: true }, ['link/deep/e.yml', 'sub/deep/e.yml']],
    [{ file_type: 'directory' }, ['sub']],
    [{ file_type: 'link' }, ['link']],
    [{ file_type: 'any', size: '1K' }, ['run.sh', 'link', 'sub']],
    [{ size: -5 }, ['b (1).txt']],
    [{ age: '2w' }, ['a.yml']],
    [{ age: '-1h' }, ['b (1).txt', 'run.sh']],
    [{ mode: '0644' }, ['a.yml', 'b (1).txt']],
    [{ mode: 'u=x,o=w', exact_mode: false }, ['run.sh']],
    [{ contains: 'kind: A$' }, ['a.yml']],
    [{ contains: 'A' }, []],
    [{ contains: 'A\\nx', read_whole_file: true }, ['a.yml']],
    [{ contains: 'café', encoding: 'latin-1' }, ['b (1).txt']],
    [{ paths: ['sub', '.'], limit: 2 }, ['sub/d.yml', 'a.yml']],
  ]) {
    const { files } = await space.call('find', { paths: '.', ...args }, { check: true })
    t.strictSame(
      files.map(file => file.path),
      expected,
      JSON.stringify(args),
    )
  }
})

t.test('describes its matches, and reports what it skipped', async t => {
  matches(t, await space.call('find', { paths: ['none', 'sub'], get_checksum: true }), {
    changed: false,
    matched: 1,
    examined: 2,
    files: [{ path: 'sub/d.yml', mode: '0644', isreg: true, checksum: 'da39a3ee5e6b4b0d3255bfef95601890afd80709' }],
    msg: 'Not all paths examined, check warnings for details',
    skipped_paths: { none: "'none' is not a directory" },
    warnings: [/Skipped 'none'/],
  })
})

t.test('refuses bad input', async t => {
  for (const [args, message] of [
    [{ age: '3y' }, /failed to process age/],
    [{ size: 'big' }, /failed to process size/],
    [{ mode: 420 }, /in quotes/],
    [{ limit: 0 }, /limit cannot be 0/],
    [{ use_regex: true, patterns: '*.yml' }, /Invalid regular expression/],
  ])
    await space.refuses(t, 'find', { paths: '.', ...args }, message)
})
