import fc from 'fast-check'
import t from 'tap'
import { applySplices, linesOf, withPlainLineEnds } from '../../../../src/families/builtin/files/text-edit.js'

const line = fc.tuple(fc.constantFrom('', 'a', 'é😀'), fc.constantFrom('\n', '\r\n')).map(parts => parts.join(''))

t.test('removing lines leaves each of the others with its own end', async t => {
  const property = fc.property(fc.array(fc.tuple(line, fc.boolean())), rows => {
    const original = rows.map(([text]) => text).join('')
    const splices = linesOf(withPlainLineEnds(original))
      .filter((_, index) => rows[index][1])
      .map(each => ({ ...each, text: '' }))
    return applySplices(original, splices) === rows.map(([text, isRemoved]) => (isRemoved ? '' : text)).join('')
  })
  t.doesNotThrow(() => fc.assert(property, { seed: 1, numRuns: 300 }))
})
