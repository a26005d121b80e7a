import fc from 'fast-check'
import t from 'tap'
import { decodeFile } from '../../../src/machine/files/encoding.js'

const piece = fc.oneof(
  fc.integer({ min: 0, max: 0xfd }).map(byte => Buffer.of(byte)),
  fc.constantFrom('efbbbf', 'c3a9', 'f09f9280', 'edb280', 'e08080', 'f4908080').map(hex => Buffer.from(hex, 'hex')),
)

t.test('any bytes come back from UTF-8 as they were', async t => {
  const property = fc.asyncProperty(fc.array(piece), async pieces => {
    const bytes = Buffer.concat(pieces)
    const decoded = await decodeFile(bytes, 'utf-8', 'f')
    return decoded.encode(decoded.text).equals(bytes)
  })
  await t.resolves(fc.assert(property, { seed: 1, numRuns: 500 }))
})

t.test('a new file gets the mark that its encoding calls for', async t => {
  for (const [encoding, hex] of Object.entries({ 'utf-8-sig': 'efbbbf61', UTF_16: 'fffe6100', 'utf-16-be': '0061' }))
    t.equal((await decodeFile(Buffer.alloc(0), encoding, 'f')).encode('a').toString('hex'), hex)
})
