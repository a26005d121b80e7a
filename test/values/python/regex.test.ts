import fc from 'fast-check'
import t from 'tap'
import { InputError } from '../../../src/values/input-error.js'
import { compilePattern, escapePattern, substitute } from '../../../src/values/python/regex.js'

const raw = String.raw

t.test('patterns and replacements mean what they do in Python', async t => {
  for (const [pattern, text, replacement, expected, options] of [
    [raw`(?P<a>\w+)-(?P=a)`, 'é-é x', raw`<\g<a>\1\g<0>>`, '<ééé-é> x'],
    ['a$', 'a\na\n', 'b', 'a\nb\n'],
    [raw`a\Z`, 'a\n', 'b', 'a\n'],
    ['^.', 'a\rb\nc', '_', '_\rb\n_', { multiline: true }],
    ['.+', 'a\r\nb', '_', '_\n_'],
    ['(?si)A.B', 'a\nb', '$&', '$&'],
    ['(?x) a \\  b # [ comment\n c', 'a bc', raw`\n`, '\n'],
    ['(?i:[a-c]x)y', 'BXy BXY', '_', '_ BXY'],
    [raw`[\W_]+`, 'a_-é', '.', 'a.é'],
    [raw`[^\W\d]`, 'a1-', '.', '.1-'],
    [raw`\bé\b`, 'é aé', '_', '_ aé'],
    [raw`[]\-]a{,2}\:{x}`, ']aa:{x}', raw`\.`, raw`\.`],
    ['(a)|b', 'b', raw`[\1]`, '[]'],
    ['x*', 'axb', '-', '-a--b-'],
  ])
    t.equal(substitute(compilePattern(pattern, options), text, replacement).text, expected, pattern)
  t.strictSame(substitute(compilePattern('a'), 'aaa', 'b', 2), { text: 'bba', count: 2 })
})

t.test('what is wrong or unsupported is named', async t => {
  t.throws(() => compilePattern('(a'), /'\(a': unterminated group/)
  t.throws(() => compilePattern(raw`\p{L}`), /bad escape \\p/)
  t.throws(() => compilePattern('(?>a)'), /atomic groups are not supported/)
  t.throws(() => substitute(compilePattern('a'), 'a', raw`\2`), /no group '2'/)
  t.throws(() => substitute(compilePattern('a'), 'a', raw`\d`), /Bad escape/)
})

t.test('escaped text matches itself, and any other pattern compiles or is refused', async t => {
  const text = fc.string({ unit: fc.constantFrom(...'ab1é😀 \n\\[](){}^$.*+?|-,#:<>=P') })
  const holds = fc.property(text, each => {
    try {
      compilePattern(each)
    } catch (error) {
      if (!(error instanceof InputError)) throw error
    }
    return compilePattern(escapePattern(each)).exec(each)?.[0] === each
  })
  t.doesNotThrow(() => fc.assert(holds, { seed: 1, numRuns: 500 }))
})
