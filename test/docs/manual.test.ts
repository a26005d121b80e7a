import fs from 'node:fs'
import path from 'node:path'
import { execa } from 'execa'
import t from 'tap'
import { spellingsOf } from '../../src/cli/flags/flag.js'
import { COMMANDS } from '../../src/cli/grammar.js'
import { root } from '../support/command.js'
import { filesIn, pages, read } from '../support/docs.js'

const proseOf = file => read(file).replace(/^```[^]*?^```/gm, '')
const linksOf = file => Array.from(proseOf(file).matchAll(/\]\((?!\w+:)([^)\s]+)\)/g), ([, link]) => link)

t.test('the module reference is fresh', async t => {
  const check = await execa(process.execPath, ['--import=tsx', 'scripts/reference.js', '--check'], {
    cwd: root,
    reject: false,
  })
  t.strictSame([check.exitCode, check.stderr], [0, ''])
})

t.test('every relative link leads to a file and a heading', async t => {
  const anchorOf = heading =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-')
  const anchorsOf = file => Array.from(proseOf(file).matchAll(/^#+ (.*)/gm), ([, heading]) => anchorOf(heading))
  const links = pages.flatMap(page => linksOf(page).map(link => [page, link]))
  const broken = links.filter(([page, link]) => {
    const [name, anchor] = link.split('#')
    const target = name ? path.join(path.dirname(page), name) : page
    return !fs.existsSync(path.join(root, target)) || (anchor && !anchorsOf(target).includes(anchor))
  })
  t.ok(links.length > pages.length)
  t.strictSame(broken, [])
})

t.test('the README leads to every page', async t => {
  const linked = new Set(linksOf('README.md'))
  t.strictSame(
    pages.filter(page => path.dirname(page) === 'docs' && !linked.has(page)),
    [],
  )
})

t.test('a test runs every example playbook', async t => {
  const tests = filesIn('test', '.test.ts').map(read).join('\n')
  const playbooks = filesIn('playbooks', '.yml').filter(file => /^[- ] hosts:/m.test(read(file)))
  const run = playbooks.filter(file => tests.includes(file))
  // The fleet's Job carries another playbook to its pods, and its test runs their commands.
  const isCarried = file => run.some(each => read(each).includes(`'${path.relative(path.dirname(each), file)}'`))
  t.ok(run.length)
  t.strictSame(
    playbooks.filter(file => !run.includes(file) && !isCarried(file)),
    [],
  )
})

t.test('docs/commands.md lists every flag, and no other', async t => {
  const spellings = ({ flags, commands = {} }) => [
    ...Object.entries(flags).flatMap(([name, flag]) =>
      spellingsOf(name, flag).filter(each => each !== `--${name}` || flag.default !== true),
    ),
    ...Object.values(commands).flatMap(spellings),
  ]
  const flags = [...spellings({ flags: {}, commands: COMMANDS }), '-h', '--help', '--version']
  const cells = read('docs/commands.md')
    .match(/^\| `-[^|]*/gm)
    .join(' ')
  const listed = Array.from(cells.matchAll(/`(--?[\w-]+)/g), ([, name]) => name)
  t.strictSame([...new Set(listed)].sort(), [...new Set(flags)].sort())
})
