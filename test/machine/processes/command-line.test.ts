import fc from 'fast-check'
import { join } from 'shlex'
import t from 'tap'
import { splitWords } from '../../../src/machine/processes/command-line.js'

t.strictSame(splitWords(` a\\ b "c\\"d\\e" 'f\\g' "" h$'i' #j\n`), ['a b', 'c"d\\e', 'f\\g', '', 'h$i', '#j'])
t.throws(() => splitWords('echo "a'), /No closing quotation/)
t.throws(() => splitWords('echo a\\'), /No escaped character/)

const word = fc.string({ unit: fc.constantFrom(...`ab '"\\$\n\té`) })
const survives = words => JSON.stringify(splitWords(join(words))) === JSON.stringify(words)
t.doesNotThrow(() => fc.assert(fc.property(fc.array(word), survives), { seed: 1 }), 'quoted words come back whole')
