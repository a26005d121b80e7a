import t from 'tap'
import { learnVault } from '../../../src/module/secrets/learn-values.js'
import { masked } from '../../../src/module/secrets/masking.js'
import { withoutFormerSecrets } from '../../../src/module/secrets/old-values.js'
import { Secrets } from '../../../src/module/secrets/secrets.js'
import { contains } from '../../support/assertions.js'

const long = 'long-'.repeat(20_000)
for (const [name, values, text, expected] of [
  ['each place', ['hunter2'], 'a hunter2 b hunter2', 'a ******** b ********'],
  ['two that overlap', ['abc-def', 'def-ghi'], '<abc-def-ghi>', '<********>'],
  ['one inside another', ['ab-cd', 'ab-cdefgh'], '<ab-cdefgh> <ab-cd>', '<********> <********>'],
  ['not a short one', ['abc'], 'abc', 'abc'],
  ['a very long one', [long], `<${long}>`, '<********>'],
  ['a word that is the whole text', ['admin'], 'admin', '********'],
  [
    'a word that is a whole field',
    ['admin'],
    'a: admin\n{"b":"admin"} c=admin d',
    'a: ********\n{"b":"********"} c=******** d',
  ],
  [
    'a word that is a password',
    ['admin'],
    'db://me:admin@db --password admin',
    'db://me:********@db --password ********',
  ],
  ['a word in base64', ['admin'], 'a YWRtaW4= b', 'a ******** b'],
  [
    'no word in a name',
    ['admin'],
    'a: cluster-admin\nb: system:admin\nc=admin-ui',
    'a: cluster-admin\nb: system:admin\nc=admin-ui',
  ],
  ['no word in a sentence', ['admin'], 'ask the admin, or "admin" in it', 'ask the admin, or "admin" in it'],
  ['no port in a sentence', ['5432'], 'db:5432 is down', 'db:5432 is down'],
  ['a long number', ['4815162342'], 'a4815162342', 'a********'],
  ['a name that Compute would accept', ['Walrus_Key.1'], 'vm-walrus-key1', 'vm-********'],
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
  t.equal(shown('url: db://ann:hunter1@db\n', 'url: db://bob:hunter2@db\n'), 'url: (hidden: old)\n')
  t.equal(shown('word=hunter22', 'word=hunter2'), 'word=(hidden: old)')
  t.strictSame(shown({ old: 'hunter1', port: 1 }, { next: 'hunter2', port: 2 }), { old: '(hidden: old)', port: 1 })
  t.strictSame(shown(['-v', '--word=hunter1'], ['-q', '-v', '--word=hunter2']), ['-v', '--word=(hidden: old)'])
  const [level, word] = [value => ({ name: 'LEVEL', value }), value => ({ name: 'WORD', value })]
  t.strictSame(shown([word('hunter1'), level('a')], [level('b'), word('hunter2')]), [word('(hidden: old)'), level('a')])
  const prepared = '--- a\n- url: hunter1\n- port: 1\n+ url: hunter2\n--- b\n- url: x\n+ url: y'
  t.equal(withoutFormerSecrets({ prepared }, secrets).prepared, prepared.replace('hunter1', '(hidden: old)'))
  t.strictSame(shown(env('hunter1', 'x'), env('hunter2', 'y')), env('(hidden: old)', 'x'))
})

for (const [name, content, hidden, kept] of [
  ['YAML', 'a: {b: [walrus-1], user: production}', ['walrus-1', 'production'], ['shop-production']],
  ['a password of letters', 'db_password: supersecret', ['mysql -psupersecret'], []],
  [
    'a manifest',
    'apiVersion: apps/v1\nkind: Secret\nmetadata: {name: my-db}\ndata: {a: walrus-1}',
    ['walrus-1'],
    ['apps/v1', 'my-db'],
  ],
  ['tasks', '- name: Make the user\n  command: add walrus-1', ['add walrus-1'], ['Make the user']],
  ['NAME=value lines', 'export A="walrus 1"\nB=walrus-2 # old\nC=true', ['walrus 1', 'walrus-2'], ['true']],
  ['a template', 'a: "walrus-1@{{ b }}.svc.cluster.local"', ['walrus-1@db'], ['db.svc.cluster.local']],
  ['a URL', 'a: db://me:walrus%21@db', ['walrus!'], []],
  ['a key', '-----BEGIN KEY-----\nfirstLineOfTheKey\n-----END KEY-----', ['firstLineOfTheKey'], ['-----END KEY-----']],
])
  t.test(`a vault that holds ${name} gives its values, and no more`, async t => {
    const secrets = new Secrets()
    learnVault(secrets, Buffer.from(content))
    for (const text of hidden) contains(t, secrets.mask(text), '********', text)
    for (const text of kept) t.equal(secrets.mask(text), text)
  })

t.test("in a text, a Secret's values are masked however short, and its neighbour's are not", async t => {
  const list = (a, b) =>
    `kind: List\nitems:\n- data:\n    a: x\n  kind: ConfigMap\n- stringData:\n    a: ${a}\n    b: |\n      ${b}\n  kind: Secret\n`
  t.equal(masked(list('x', 'k: v'), new Secrets()), list('********', '********'))
})

t.test('a secret is recognised when escaped twice for JSON, for XML or for a pattern', async t => {
  const secrets = new Secrets()
  secrets.add('a$b "c"&d')
  for (const form of [String.raw`a$b \\\"c\\\"&d`, 'a$b &#34;c&#34;&amp;d', String.raw`a\$b\ "c"\&d`])
    t.equal(secrets.mask(`<${form}>`), '<********>')
})
