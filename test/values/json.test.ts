import fc from 'fast-check'
import t from 'tap'
import { readJsonValue } from '../../src/values/json-reader.js'
import { writeJsonValue } from '../../src/values/json-writer.js'
import { dig, fromJson, mergeObjects, parseJson, stringifyJson, toJson } from '../../src/values/json.js'
import { floatText } from '../../src/values/text.js'

t.test('integers keep every digit', async t => {
  const text = '{"n":9007199254740993,"list":[-9223372036854775807],"s":"12345678901234567890"}'
  t.equal(parseJson(text).n, 9007199254740993n)
  t.equal(stringifyJson(parseJson(text)), text)
})

t.test('the value reader keeps order and floats', async t => {
  t.equal(
    writeJsonValue(readJsonValue('{"10": 1.0, "2": 1e2, "é": 1}', 'f'), { asciiOnly: true }),
    '{"10": 1.0, "2": 100.0, "\\u00e9": 1}',
  )
  t.strictSame([1e16, 1e-5, 0.1, -0].map(floatText), ['1e+16', '1e-05', '0.1', '-0.0'])
})

t.test("JavaScript's own names are plain keys", async t => {
  t.equal(stringifyJson(toJson(readJsonValue('{"__proto__":{"a":1}}', 'f'))), '{"__proto__":{"a":1}}')
  t.equal(dig({}, 'constructor'), undefined)
})

t.test('it reads whatever JSON.parse reads', async t => {
  const property = fc.property(
    fc.json(),
    text =>
      JSON.stringify(JSON.parse(stringifyJson(toJson(readJsonValue(text, 'f'))))) === JSON.stringify(JSON.parse(text)),
  )
  t.doesNotThrow(() => fc.assert(property, { seed: 1, numRuns: 500 }))
})

t.test('parsed JSON gives back its floats and its order of keys', async t => {
  const key = fc.constantFrom('10', '9', '443', 'a', '__proto__').map(name => `"${name}"`)
  const { text } = fc.letrec<{ text: string }>(tie => ({
    text: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom('2', '2.0', '-0.0', '1e3', '1.5E+1', '2.50', '"2.0"', 'null', '9007199254740993'),
      fc.array(tie('text'), { maxLength: 3 }).map(items => `[${items.join(', ')} ]`),
      fc
        .array(fc.tuple(key, tie('text')), { maxLength: 4 })
        .map(pairs => `{${pairs.map(pair => pair.join(':')).join(',\n')}}`),
    ),
  }))
  const isExact = each =>
    writeJsonValue(fromJson(parseJson(`[${each}]`))) === writeJsonValue(readJsonValue(`[${each}]`, 'f'))
  t.doesNotThrow(() => fc.assert(fc.property(text, isExact), { seed: 1, numRuns: 500 }))

  const merged = mergeObjects(parseJson('{"a": 1.0, "9": 2.0, "1": 3.0}'), { a: 1, b: 4 })
  t.equal(writeJsonValue(fromJson(merged)), '{"a": 1, "9": 2.0, "1": 3.0, "b": 4}')
})
