import t from 'tap'
import { fromJson } from '../../../src/values/json.js'
import { Unknowns } from '../../../src/values/unknowns.js'

/** Which of `texts` are unknown, once a function has made `result` of `input`, which holds the unknown `r4nd"m-text`. */
function unknownAfter(input, result, texts) {
  const unknowns = new Unknowns()
  unknowns.add('r4nd"m-text')
  unknowns.derive([fromJson(input)], fromJson(result))
  return texts.filter(text => unknowns.isIn(text))
}

t.test('what a function only hands on stays known', async t => {
  const parsed = { a: 'r4nd"m-text', b: 'first line\nsecond line\n' }
  t.strictSame(unknownAfter('a: r4nd"m-text\nb: |\n  first line\n  second line\n', parsed, [parsed.b]), [])
  t.strictSame(unknownAfter({ colour: 'r4nd"m-text' }, [{ key: 'colour', value: 'r4nd"m-text' }], ['colour']), [])
  t.strictSame(unknownAfter('url/r4nd"m-text', 'URL/r4nd"m-text', ['URL/']), [])
})

t.test('what it computes from an unknown text is unknown', async t => {
  t.strictSame(unknownAfter('r4nd"m-text', ['r4nd"m', 'text'], ['r4nd"m', 'text', 'context']), ['r4nd"m', 'text'])
  t.strictSame(unknownAfter({ a: 'r4nd"m-text' }, '{"a": "r4nd\\"m-text"}', ['{"a": "r4nd\\"m-text"}']).length, 1)
})

t.test('a short value counts only as a word, and only in the tasks that it reaches', async t => {
  const run = new Unknowns()
  const [drawing, reading, other] = [new Unknowns(run), new Unknowns(run), new Unknowns(run)]
  drawing.add([7, 'distinctive'])
  reading.inherit(drawing)
  t.strictSame(
    [reading.isIn('7 * * * *'), reading.isIn('17'), other.isIn(7), other.isIn('a-distinctive-name')],
    [true, false, false, true],
  )
})
