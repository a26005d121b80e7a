import fs from 'node:fs'
import { execa } from 'execa'
import t from 'tap'
import which from 'which'
import { matches } from '../../support/assertions.js'
import { folderWith } from '../../support/command.js'
import { callModule } from '../../support/modules.js'
import { direct, serve } from '../../support/servers/web.js'

const cwd = folderWith({ 'app/run': '#!/bin/sh', 'app/etc/a b': 'one', 'text.txt': 'no archive' })
fs.symlinkSync('run', `${cwd}/app/link`)
const pack = command => execa('sh', ['-c', command], { cwd })
await pack('tar czf app.tgz app')

const lacking = (...programs) => ({ skip: programs.some(name => !which.sync(name, { nothrow: true })) })
const unarchive = (dest, args, check = false) =>
  callModule('unarchive', { src: 'app.tgz', dest, ...args }, { cwd, env: direct, check })
const namesIn = dest => fs.readdirSync(dest, { recursive: true }).sort()
const modeOf = file => fs.statSync(file).mode & 0o777
const ALL = ['app', 'app/etc', 'app/etc/a b', 'app/link', 'app/run']

async function converges(t, args, expected, dest = folderWith()) {
  const before = namesIn(dest)
  matches(t, await unarchive(dest, args, true), { changed: true })
  t.strictSame(namesIn(dest), before)
  matches(t, await unarchive(dest, args), { changed: true })
  t.strictSame(namesIn(dest), expected)
  for (const check of [true, false]) matches(t, await unarchive(dest, args, check), { changed: false, dest })
  return dest
}

for (const [src, command, programs] of [
  ['app.tar', 'tar cf', []],
  ['app.tar.bz2', 'tar cjf', ['bzip2']],
  ['app.tar.xz', 'tar cJf', ['xz']],
  ['app.zip', 'zip -qry', ['zip', 'unzip']],
] as const)
  t.test(src, lacking(...programs), async t => {
    await pack(`${command} ${src} app`)
    const dest = await converges(t, { src }, ALL)
    t.strictSame([fs.readlinkSync(`${dest}/app/link`), modeOf(`${dest}/app/run`) & 0o100], ['run', 0o100])
    await converges(t, { src, exclude: ['app/etc*'] }, ['app', 'app/link', 'app/run'])
  })

t.test('drift is found by content, and keep_newer spares it', async t => {
  const dest = await converges(t, { mode: 'go-rwx' }, ALL)
  t.equal(modeOf(`${dest}/app/run`), 0o700)
  const file = `${dest}/app/etc/a b`
  const { mtime } = fs.statSync(file)
  fs.writeFileSync(file, 'two')
  matches(t, await unarchive(dest, { mode: 'go-rwx', keep_newer: true }), { changed: false })
  fs.utimesSync(file, mtime, mtime)
  matches(t, await unarchive(dest, { mode: 'go-rwx' }), { changed: true, diff: { prepared: 'app/etc/a b\n' } })
  t.equal(fs.readFileSync(file, 'utf8'), 'one')
})

t.test('a URL, extra_opts, include, list_files and creates', async t => {
  const { url } = await serve({ '/app.tgz': [200, {}, fs.readFileSync(`${cwd}/app.tgz`)] })
  const args = { src: `${url}/app.tgz`, remote_src: true, extra_opts: ['--strip-components=1'], include: ['app/etc'] }
  const dest = await converges(t, args, ['etc', 'etc/a b'])
  matches(t, await unarchive(dest, { ...args, list_files: true }), { files: ['etc/', 'etc/a b'] })
  matches(t, await unarchive(dest, { creates: `${dest}/etc` }), { skipped: true })
})

t.test('nothing is written outside dest, or after a refusal', async t => {
  const [dest, outside] = [folderWith(), folderWith()]
  await pack('cd app && tar cPf ../up.tar run ../text.txt')
  matches(t, await unarchive(dest, { src: 'up.tar' }), { failed: true, msg: /\.\./ })
  matches(t, await unarchive(dest, { extra_opts: ['-C', outside] }), { failed: true, msg: /'-C' is not supported/ })
  matches(t, await unarchive(dest, { src: 'text.txt' }), { failed: true, msg: /Failed to unpack text.txt/ })
  matches(t, await unarchive(`${dest}/no`, {}), { failed: true, msg: /must be an existing dir/ })
  t.strictSame(namesIn(dest), [])
  fs.symlinkSync(outside, `${dest}/app`)
  matches(t, await unarchive(dest, {}), { failed: true, msg: /leads out of dest/ })
  t.strictSame(namesIn(outside), [])
})

t.test('a link in the place of a file is replaced, not written through', async t => {
  const [dest, outside] = [folderWith({ 'app/keep': '' }), folderWith({ mine: 'mine' })]
  fs.symlinkSync(`${outside}/mine`, `${dest}/app/run`)
  await converges(t, {}, [...ALL, 'app/keep'].sort(), dest)
  t.equal(fs.readFileSync(`${outside}/mine`, 'utf8'), 'mine')
})
