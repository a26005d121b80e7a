import fs from 'node:fs'
import t from 'tap'
import { showFile } from '../../../src/cli/plan/show-file.js'
import { writePlan } from '../../../src/plan/saved/file.js'
import { contains, lacks } from '../../support/assertions.js'
import { folderWith } from '../../support/command.js'

const object = (name, action, more = {}) => ({
  kind: 'ConfigMap',
  namespace: 'shop',
  name,
  action,
  grade: 'verified',
  unknown: [],
  diff: { before: { data: { a: 'old' } }, after: { data: { a: 'new' } } },
  ...more,
})
const task = name => ({ name, action: 'command', hosts: ['localhost'], outcome: 'unknown', unlimited: 'command' })

function saved({ server = 'https://one', objects = [], releases = [], tasks = [] }) {
  const file = `${folderWith()}/plan.json`
  writePlan(file, { format: 'trueup-plan', version: 1, clusters: [{ server, objects, releases }], tasks })
  return file
}

/** What a Markdown reader would not take as code. */
const proseOf = markdown =>
  markdown.replace(/^(`{3,})diff\n[^]*?^ {0,3}\1`*$/gm, '').replace(/(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)/g, '')

t.test('a summary, what is lost first, the tasks that cannot be limited, and then the diffs', async t => {
  const file = saved({
    objects: [
      object('web', 'update', { grade: 'estimated', unknown: ['data.b'] }),
      object('old', 'delete', { isPruned: true, diff: undefined }),
    ],
    releases: [{ namespace: 'shop', name: 'db', action: 'install', chart: 'db-1.0.0', grade: 'verified' }],
    tasks: [task('Migrate')],
  })
  t.equal(
    showFile(file),
    `Plan: 1 to update, 1 to prune, 1 release to install.
Forecast: 2 verified by the server, 1 estimated, 0 unknown.
1 task cannot be limited by the plan.

Cluster https://one:
  prune    ConfigMap shop/old (no_log hides its diff)
  update   ConfigMap shop/web (estimated; known only when applied: data.b)
  install  release shop/db (db-1.0.0)

Tasks that cannot be limited:
  command  Migrate (command on localhost; outcome unknown)

--- before: ConfigMap shop/web
+++ after: ConfigMap shop/web
@@ -1,2 +1,2 @@
 data:
-  a: old
+  a: new
`,
  )
  t.equal(showFile(saved({})), 'Plan: no change to any cluster.\nNo task is expected to act outside the plan.\n')
  lacks(t, showFile(file, 'markdown'), /Left out/)
})

t.test("the file's text stays text", async t => {
  for (const odd of ['`mark', '``mark```', '\n```\nmark', '\r```\rmark', '<b>mark|@mark', '\x1b[2Jmark\x9b\u202e']) {
    const diff = { before: `${odd}\n\`\`\`\na\nmark\n`, after: `${odd}\n\`\`\`\nb\nmark\n` }
    const file = saved({
      server: odd,
      objects: [object(odd, odd, { kind: odd, grade: odd, unknown: [odd], diff })],
      tasks: [{ ...task(odd), hosts: [odd], unlimited: odd }],
    })
    const [text, markdown] = [showFile(file), showFile(file, 'markdown')]
    contains(t, markdown, 'mark')
    lacks(t, proseOf(markdown), /mark|`/)
    lacks(t, text + markdown, /[^\n -~]/)
  }
})

t.test('a large plan fits a comment, keeps its deletions, and counts what is left out', async t => {
  const objects = Array.from({ length: 1500 }, (_, n) => object(`é${n}`, 'update'))
  const huge = object('huge', 'create', { diff: { before: {}, after: { a: 'x'.repeat(70_000) } } })
  const tasks = Array.from({ length: 500 }, (_, n) => task(`Task ${n}`))
  const markdown = showFile(saved({ objects: [huge, ...objects, object('last', 'delete')], tasks }), 'markdown')
  const size = Buffer.byteLength(markdown)
  t.ok(size > 60_000 && size <= 65_536, `${size} bytes`)
  const shown = pattern => markdown.match(pattern).length
  const [changes, diffs] = [1502 - shown(/^- .*`ConfigMap/gm), 1502 - shown(/^```diff/gm)]
  contains(
    t,
    markdown,
    `Left out to fit a comment: ${changes} changes, ${500 - shown(/`Task/g)} tasks, ${diffs} diffs.`,
  )
  contains(t, markdown, '- **delete** `ConfigMap shop/last`')
})

t.test('a file that is no plan is refused, and none of it is printed', async t => {
  const file = saved({ objects: [null] })
  t.throws(() => showFile(file), { message: /^The plan \S+ is damaged\./ })
  fs.writeFileSync(file, '\x1b[2J')
  t.throws(() => showFile(file), { message: /^[ -~]+ not valid JSON[ -~]+$/ })
})
