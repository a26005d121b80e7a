import fs from 'node:fs'
import { Readable } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import { isDeepStrictEqual } from 'node:util'
import fc from 'fast-check'
import t from 'tap'
import { splitIntoFiles } from '../../../../src/families/kubernetes/pod/remote-download.js'
import { folderWith } from '../../../support/command.js'

t.test('the parts are the same wherever the stream is cut into chunks', async t => {
  const boundary = 'abc!'
  const part = fc.string({ unit: fc.constantFrom('a', 'b', 'c', '\0', 'é') })
  const property = fc.asyncProperty(fc.array(part), fc.integer({ min: 1, max: 12 }), async (texts, size) => {
    const bytes = Buffer.from(texts.map(text => text + boundary).join(''))
    const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) =>
      bytes.subarray(at * size, (at + 1) * size),
    )
    const { sink, parts } = splitIntoFiles(boundary, folderWith())
    await pipeline(Readable.from(chunks), sink)
    return isDeepStrictEqual(
      parts.map(file => fs.readFileSync(file, 'utf8')),
      [...texts],
    )
  })
  await t.resolves(fc.assert(property, { seed: 1, numRuns: 100 }))
})
