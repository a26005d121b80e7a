import { isDeepStrictEqual } from 'node:util'
import fc from 'fast-check'
import t from 'tap'
import { fromJson } from '../../src/values/json.js'
import { readPlaybookYaml } from '../../src/yaml/playbook.js'
import { writeYaml } from '../../src/yaml/writer.js'

const piece = fc.constantFrom(...' \n\t\r:#-\'"\\,[?1.é😀', 'no', 'some longer words ', '<<', '2020-01-01')
const text = fc.array(piece, { maxLength: 12 }).map(pieces => pieces.join(''))
const { data } = fc.letrec(tie => ({
  data: fc.oneof(
    { maxDepth: 3 },
    text,
    fc.constantFrom(null, true, -7, 2.5, 1e-7, 2n ** 70n),
    fc.array(tie('data'), { maxLength: 3 }),
    fc.dictionary(text, tie('data'), { maxKeys: 3 }),
  ),
}))
const style = fc.record({
  indent: fc.constantFrom(2, 4),
  width: fc.constantFrom(10, 80),
  flow: fc.constantFrom(undefined, true, false),
})

t.test('what is written reads back the same', async t => {
  const property = fc.property(data.map(fromJson), style, (value, options) =>
    isDeepStrictEqual(readPlaybookYaml(writeYaml(value, options), 'written.yml'), value),
  )
  t.doesNotThrow(() => fc.assert(property, { seed: 1, numRuns: 1000 }))
})
