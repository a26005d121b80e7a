import fc from 'fast-check'
import t from 'tap'
import { generateValue } from '../../../../src/families/openshift/template/generate.js'
import { markerFor } from '../../../../src/families/openshift/template/markers.js'
import { readParameterFile } from '../../../../src/families/openshift/template/parameter-file.js'
import { readBack } from '../../../../src/families/openshift/template/read-back.js'
import { matches } from '../../../support/assertions.js'
import { callModule } from '../../../support/modules.js'
import { readKey } from '../../../support/recorded/keys.js'

t.test('templates render as in oc, with no cluster', async t => {
  for (const { id, template, params, expect, error } of readKey('templates.jsonl').filter(row => !row.note)) {
    const result = await callModule('oc_process', { content: template, params, reconcile: false, create: false })
    if (error) matches(t, result, { failed: true, msg: String }, id)
    else t.strictSame(result.results.results.items, expect, id)
  }
})

const generated = (name, from) => ({ name, from, generate: 'expression', value: '' })

t.test('generated values follow their expression, and a range includes its end', async t => {
  matches(t, generateValue(generated('P', String.raw`u-[A-Z0-9]{4}[\w]{3}[\d]{2}`)), /^u-[A-Z\d]{4}\w{3}\d\d$/)
  t.strictSame([...new Set(generateValue(generated('P', '[a-c]{255}')))].sort(), ['a', 'b', 'c'])
})

t.test('values are read back from any text that they were put in', async t => {
  const parameters = [generated('A', '[a-z]{6}'), generated('B', String.raw`[\A]{3}[\d]{3}`)]
  const property = fc.property(fc.string(), fc.string(), fc.string(), (before, between, after) => {
    const values = parameters.map(generateValue)
    const text = ([a, b]) => ({ data: { text: before + a + between + b + after } })
    return (
      [
        ...readBack(parameters, [{ marked: text(parameters.map(markerFor)), live: text(values) }]).values.values(),
      ].join() === values.join()
    )
  })
  t.doesNotThrow(() => fc.assert(property, { seed: 1, numRuns: 300 }))
})

t.test('parameter files', async t => {
  const text = '# note\r\n\r\nA=1 \r\nexport B = "x\\ny # z"\r\nC=\'it"s\' # note\r\nD=a#b=c\r\nE=\r\nF=é # note'
  t.strictSame(Object.fromEntries(readParameterFile(text, 'f')), {
    A: '1',
    B: 'x\ny # z',
    C: 'it"s',
    D: 'a#b=c',
    E: '',
    F: 'é',
  })
  t.throws(() => readParameterFile('A=1\nB 2\n', 'f'), { message: /Expected NAME=value/, location: { offset: 4 } })
})

t.test('a parameter file that oc reads gives the same values', async t => {
  for (const [line, value] of [
    ['A: one=1', 'one=1'],
    ['A=http://x:1', 'http://x:1'],
    ['A="a" b', '"a" b'],
    ['A="{"a": "b"}"', '{"a": "b"}'],
    ["A='it's'", "it's"],
    [String.raw`A='a\nb\\c'`, 'a\nb\\c'],
    [String.raw`A="a\!b\$c\"d"`, 'a!b$c"d'],
    [String.raw`A=C:\new`, String.raw`C:\new`],
    ['A= # nothing', ''],
  ]) {
    t.strictSame(Object.fromEntries(readParameterFile(`${line}\r\nB='2'`, 'f')), { A: value, B: '2' }, line)
  }
  t.equal(readParameterFile(String.raw`A="^\d+"`, 'f').get('A'), String.raw`^\d+`, 'but for a backslash that oc loses')
  t.throws(() => readParameterFile('A=1\nB="open\n', 'f'), { location: { offset: 4 } })
})
