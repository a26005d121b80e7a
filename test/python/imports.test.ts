import { execaSync } from 'execa'
import fc from 'fast-check'
import t from 'tap'
import { importsIn } from '../../src/python/module-sources.js'

const word = fc.constantFrom('a', 'bb', 'c_1', 'imports', 'from_')
const dotted = fc.array(word, { minLength: 1, maxLength: 3 }).map(words => words.join('.'))
const listOf = name =>
  fc.array(
    fc.tuple(name, fc.constantFrom('', ' as z')).map(parts => parts.join('')),
    { minLength: 1, maxLength: 3 },
  )
const layouts = [
  names => names.join(', '),
  names => names.join(', \\\n    '),
  names => `(${names.join(',  # one, two (or more)\n  ')},\n)`,
]
const statement = fc.oneof(
  listOf(dotted).map(names => `import ${names.join(', ')}`),
  fc
    .tuple(
      fc.oneof(
        dotted,
        dotted.map(name => `.${name}`),
        dotted.map(name => `..${name}`),
        fc.constantFrom('.', '..'),
      ),
      listOf(word),
      fc.constantFrom(...layouts),
    )
    .map(([from, names, layout]) => `from ${from} import ${layout(names)}`),
)
const file = fc
  .tuple(
    fc.array(fc.tuple(fc.constantFrom('', 'if x:\n    '), statement).map(parts => parts.join(''))),
    fc.constantFrom('\n', '\r\n'),
  )
  .map(([lines, end]) => `${lines.join('\n')}\n`.replaceAll('\n', end))

const PYTHON = `
import ast, importlib.util, json, sys
def names(text):
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import): yield from (each.name for each in node.names)
        if isinstance(node, ast.ImportFrom):
            base = importlib.util.resolve_name('.' * node.level + (node.module or ''), 'p.q.r')
            yield from [base, *(base + '.' + each.name for each in node.names)]
print(json.dumps([sorted(set(names(text))) for text in json.load(sys.stdin)]))`

t.test("the imports that are found are those that Python's parser finds", async t => {
  const texts = fc.sample(file, { seed: 18, numRuns: 300 })
  const expected = JSON.parse(execaSync('python3', ['-c', PYTHON], { input: JSON.stringify(texts) }).stdout)
  t.strictSame(
    texts.map(text => [...new Set(importsIn(text, 'p.q.r'))].sort()),
    expected,
  )
})
