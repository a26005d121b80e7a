import t from 'tap'
import { Files } from '../../../src/machine/files/files.js'
import { expandWildcards, wildcardPattern } from '../../../src/machine/files/wildcards.js'
import { folderWith } from '../../support/command.js'

for (const [pattern, text, matches] of [
  ['*.y?l', 'a/b.yml', true],
  ['[a-c]x', 'bx', true],
  ['[!a-c]x', 'bx', false],
  ['[]]', ']', true],
  ['[a-]', '-', true],
  ['[z-a]', 'm', false],
  ['[^a]', '^', true],
  ['a[', 'a[', true],
  ['(a|b)+\\', '(a|b)+\\', true],
  ['a.b', 'axb', false],
] as const)
  t.equal(wildcardPattern(pattern).test(text), matches, `${pattern} against ${text}`)

const cwd = folderWith({ 'a/x.txt': '', 'a/.hidden': '', 'b/y.txt': '', file: '' })
const found = pattern =>
  expandWildcards(new Files({ cwd }, false), pattern, cwd).map(file => file.slice(cwd.length + 1))
t.strictSame(found('*/*'), ['a/x.txt', 'b/y.txt'])
t.strictSame(found(`${cwd}/a/.*`), ['a/.hidden'])
t.strictSame(found('*/'), ['a/', 'b/'])
t.strictSame(found('file/*'), [])
