import t from 'tap'
import { workspace } from '../../support/file-modules.js'

t.test('reads any bytes, and says why it cannot', async t => {
  const space = workspace({ f: Buffer.of(0xef, 0xbb, 0xbf, 0, 255) })
  t.strictSame(await space.call('slurp', { path: 'f' }, { check: true }), {
    content: '77u/AP8=',
    source: 'f',
    encoding: 'base64',
    changed: false,
  })
  await space.refuses(t, 'slurp', { src: 'none' }, 'File not found: none')
  await space.refuses(t, 'slurp', { src: '.' }, /is a directory/)
})
