import { createHash } from 'node:crypto'
import fs from 'node:fs'
import t from 'tap'
import { matches } from '../../support/assertions.js'
import { folderWith } from '../../support/command.js'
import { callModule } from '../../support/modules.js'
import { direct, serve } from '../../support/servers/web.js'

const digest = createHash('sha256').update('new').digest('hex')
const { url, requests } = await serve({
  '/tool': [200, {}, 'new'],
  '/cached': ({ headers }) => (headers['if-modified-since'] ? [304, {}] : [200, {}, 'new']),
  '/gnu': [200, {}, `00  other\r\n${digest} *./tool\r\n`],
  '/bsd': [200, {}, `SHA256 (./tool) = ${digest}.\n`],
  '/named': [200, { 'Content-Disposition': 'attachment; filename="../up.bin"' }, 'new'],
  '/cut': (_, response) => response.writeHead(200, { 'Content-Length': 9 }).write('new', () => response.destroy()),
})
const getUrl = (cwd, args, check = false) =>
  callModule('get_url', { url: `${url}/tool`, dest: 'tool', ...args }, { cwd, env: direct, check })
const contents = cwd =>
  Object.fromEntries(fs.readdirSync(cwd).map(name => [name, fs.readFileSync(`${cwd}/${name}`, 'utf8')]))

for (const [name, before, args, after] of [
  ['a new file', {}, { mode: '0755' }, { tool: 'new' }],
  ['other content', { tool: 'old' }, {}, { tool: 'new' }],
  ['a mode alone, after a 304', { tool: 'old' }, { url: `${url}/cached`, mode: '0600' }, { tool: 'old' }],
  ['force', { tool: 'old' }, { url: `${url}/cached`, force: true }, { tool: 'new' }],
  ['a checksum', { tool: 'old' }, { url: `${url}/cached`, checksum: `sha256:${digest}` }, { tool: 'new' }],
  ["sha256sum's list", {}, { checksum: `sha256:${url}/gnu` }, { tool: 'new' }],
  ["BSD's list", {}, { checksum: `sha256:${url}/bsd` }, { tool: 'new' }],
  ["the server's name, kept inside the folder", {}, { url: `${url}/named`, dest: '.' }, { 'up.bin': 'new' }],
] as const)
  t.test(`check, run, run again: ${name}`, async t => {
    const cwd = folderWith(before)
    matches(t, await getUrl(cwd, args, true), { changed: true })
    t.strictSame(contents(cwd), before)
    matches(t, await getUrl(cwd, args), { changed: true })
    t.strictSame(contents(cwd), after)
    for (const check of [true, false]) matches(t, await getUrl(cwd, args, check), { changed: false, failed: undefined })
  })

t.test('the right checksum spares the request', async t => {
  const count = requests.length
  matches(t, await getUrl(folderWith({ tool: 'new' }), { checksum: `sha256:${digest}` }), {
    msg: 'file already exists',
  })
  t.equal(requests.length, count)
})

t.test('a failure leaves the old file', async t => {
  const cwd = folderWith({ tool: 'old' })
  for (const [args, msg] of [
    [{ checksum: 'sha256:00' }, /did not match 00/],
    [{ checksum: digest }, /<algorithm>:<checksum>/],
    [{ checksum: 'crc:00' }, /no checksum algorithm 'crc'/],
    [{ url: `${url}/cut` }, /cannot read the whole answer/],
    [{ url: `${url}/nope` }, /Request failed/],
    [{ dest: 'no/tool' }, /Destination no does not exist/],
  ] as const)
    matches(t, await getUrl(cwd, args), { failed: true, changed: false, msg })
  t.strictSame(contents(cwd), { tool: 'old' })
})
