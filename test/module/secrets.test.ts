import t from 'tap'
import { withoutFormerSecrets } from '../../src/module/former-secrets.js'
import { Secrets } from '../../src/module/secrets.js'

const long = 'long-'.repeat(20_000)
for (const [name, values, text, expected] of [
  ['each place', ['hunter2'], 'a hunter2 b hunter2', 'a ******** b ********'],
  ['two that overlap', ['abcdef', 'defghi'], '<abcdefghi>', '<********>'],
  ['one inside another', ['abcd', 'abcdefgh'], '<abcdefgh> <abcd>', '<********> <********>'],
  ['not a short one', ['abc'], 'abc', 'abc'],
  ['a very long one', [long], `<${long}>`, '<********>'],
  ['not the short lines of one', ['kind: A\nb: 0123456789'], 'kind: A, b: 0123456789', 'kind: A, ********'],
])
  t.test(`masks ${name}`, async t => {
    const secrets = new Secrets()
    for (const value of values) secrets.add(value)
    t.equal(secrets.mask(text), expected)
  })

t.test('a diff hides what a secret replaces, and nothing else', async t => {
  const secrets = new Secrets()
  secrets.add('hunter2')
  const shown = (before, after) => withoutFormerSecrets([{ before, after }], secrets)[0].before
  t.equal(shown('port=1\nword=hunter1\n', 'port=2\nword=hunter2\n'), 'port=1\nword=(hidden: old)\n')
  t.equal(shown('word=hunter2 port=1', 'word=hunter2 port=2'), 'word=hunter2 port=1')
  t.equal(shown('hunter2\nport=1', 'hunter2\nport=2'), 'hunter2\nport=1')
  const env = (a, b) => ({ env: [{ a, b }] })
  t.strictSame(shown(env('hunter1', 'x'), env('hunter2', 'y')), env('(hidden: old)', 'x'))
})
