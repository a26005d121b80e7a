import fc from 'fast-check'
import t from 'tap'
import { splitWords } from '../../../src/playbook/load/key-value.js'
import { fromJson } from '../../../src/values/json.js'
import { readPythonLiteral } from '../../../src/values/python/literal.js'
import { repr } from '../../../src/values/text.js'

for (const [text, expected] of Object.entries({
  '0x1F': '31',
  '-1_000': '-1000',
  '1.50': '1.5',
  '1e3': '1000.0',
  '(1)': '1',
  '(1,)': '[1]',
  "'a', None # why": "['a', None]",
  "{1: [True,], 'k': u'\\x41'}": "{1: [True], 'k': 'A'}",
  "'\\101\\60\\8'": "'A0\\\\8'",
}))
  t.equal(repr(readPythonLiteral(text)), expected, text)

for (const text of ['', 'true', '007', '1.2.3', '10.0.0.1', '1 2', '[1', '{[]: 1}', "'open", '1+1', '['.repeat(5000)])
  t.equal(readPythonLiteral(text), undefined, text.slice(0, 10))

t.equal(splitWords(String.raw`replace=\1\x41`)[0].value, String.raw`\1A`, 'key=value has no octal escapes')

const roundTrip = fc.property(fc.jsonValue({ stringUnit: 'binary' }), json => {
  const printed = repr(fromJson(json))
  return repr(readPythonLiteral(printed)) === printed
})
t.doesNotThrow(() => fc.assert(roundTrip, { seed: 5, numRuns: 1000 }), 'what Python prints reads back')
