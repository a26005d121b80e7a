import t from 'tap'
import { matches } from '../../support/assertions.js'
import { workspace } from '../../support/file-modules.js'

const space = workspace({ f: 'z' }, { link: 'f', dangling: 'gone' })
const stat = async args => (await space.call('stat', args, { check: true })).stat

t.test('describes a file, a folder and a link', async t => {
  const checksum = '395df8f7c51f007019cb30201c49e884b46b92fa'
  matches(t, await stat({ path: 'f' }), {
    exists: true,
    isreg: true,
    mode: '0644',
    size: 1,
    wusr: true,
    wgrp: false,
    checksum,
  })
  matches(t, await stat({ path: '.' }), { isdir: true, executable: true, uid: process.getuid() })
  matches(t, await stat({ path: 'dangling' }), { islnk: true, lnk_target: 'gone', lnk_source: space.at('gone') })
  matches(t, await stat({ path: 'link', follow: true, checksum_algorithm: 'md5' }), {
    islnk: false,
    checksum: 'fbade9e36a3f36d3d676c1b808451dd7',
  })
})

t.test('gives the costly facts only if they are wanted', async t => {
  const costly = facts => ['checksum', 'mimetype', 'attr_flags'].filter(key => key in facts)
  t.equal(costly(await stat({ path: 'f' })).length, 3)
  t.strictSame(costly(await stat({ path: 'f', get_checksum: false, get_mime: false, get_attributes: false })), [])
})

t.test('says that nothing is there', async t => {
  for (const path of ['none', '', 'f/below', 'dangling'])
    t.strictSame(await stat({ path, follow: true }), { exists: false })
})
