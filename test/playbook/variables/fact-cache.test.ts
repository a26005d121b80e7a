import fs from 'node:fs'
import fc from 'fast-check'
import t from 'tap'
import { decodeFacts, encodeFacts } from '../../../src/playbook/variables/fact-file.js'
import { encryptVault } from '../../../src/playbook/vault.js'
import { InputError } from '../../../src/values/input-error.js'
import { fromJson } from '../../../src/values/json.js'
import { realAnsible, skipUnless } from '../../support/ansible.js'
import { matches } from '../../support/assertions.js'
import { trueup } from '../../support/command.js'
import { playOn, project, show } from '../../support/project.js'

const FILES = {
  'ansible.cfg': '[defaults]\nfact_caching = jsonfile\nfact_caching_connection = cache\nfact_caching_prefix = site-',
  'store.yml': `
- hosts: all
  gather_facts: false
  tasks:
    - set_fact: {cacheable: true, kept: [1.0, 2020-01-02, !unsafe "{{ 6 * 7 }}", é]}
    - set_fact: {passing: 1}
    - set_fact: {cacheable: true, ansible_user: steered}`,
  'play.yml': [
    playOn(
      'localhost',
      show(
        '[hostvars.a.kept | default(0) | string, hostvars.a.passing is defined or hostvars.a.ansible_user is defined]',
      ),
    ),
  ],
  'clear.yml': [playOn('all', { meta: 'clear_facts' })],
}
const KEPT = [["[1.0, datetime.date(2020, 1, 2), '{{ 6 * 7 }}', 'é']", false]]
const NOTHING = [['0', false]]
const inventory = ['a,']

async function stored(options = {}) {
  const site = project(FILES)
  await site.run({}, { inventory, playbook: 'store.yml', ...options })
  return { ...site, file: site.at('cache/site-s1_a'), seen: async env => (await site.run(env, { inventory })).shown }
}

t.test('a cacheable fact is there in the next run, until it expires or is cleared', async t => {
  const { run, at, file, seen } = await stored()
  t.strictSame(fs.readdirSync(at('cache')), ['site-s1_a'])
  t.strictSame(
    [file, at('cache')].map(each => fs.statSync(each).mode & 0o777),
    [0o600, 0o700],
  )
  t.strictSame(await seen(), KEPT)
  fs.utimesSync(file, 1000, 1000)
  t.strictSame(await seen(), NOTHING)
  t.strictSame(await seen({ ANSIBLE_CACHE_PLUGIN_TIMEOUT: '0' }), KEPT)
  await run({}, { inventory, playbook: 'clear.yml' })
  t.strictSame(fs.readdirSync(at('cache')), [])
})

t.test("--flush-cache removes the facts of the inventory's hosts alone", async t => {
  const { folder, at } = await stored({ inventory: ['a,b'] })
  matches(t, await trueup(['play', '-i', 'a,', '--flush-cache', 'play.yml'], { cwd: folder }), { exitCode: 0 })
  t.strictSame(fs.readdirSync(at('cache')), ['site-s1_b'])
})

t.test('smart gathering takes cached facts', async t => {
  const { run } = project({ ...FILES, 'play.yml': [{ hosts: 'localhost', tasks: [show('ansible_facts.env.TURN')] }] })
  const turn = async (TURN, gathering) => (await run({ TURN, ANSIBLE_GATHERING: gathering })).shown
  t.strictSame([await turn('1', 'smart'), await turn('2', 'smart'), await turn('3', 'implicit')], [['1'], ['1'], ['3']])
})

t.test('--legacy-templating keeps plain files, and a name cannot lead out of the folder', async t => {
  const { at } = await stored({ legacyTemplating: true, inventory: ['../a,'] })
  t.strictSame(Object.keys(JSON.parse(fs.readFileSync(at('cache/site-..%2Fa'), 'utf8'))), ['kept', 'ansible_user'])
})

t.test('a cache that cannot be used warns, and the run goes on', async t => {
  const { run, file } = await stored()
  fs.writeFileSync(file, '{"half')
  matches(t, await run({}, { inventory }), { status: 0, shown: NOTHING, warnings: [/site-s1_a are ignored/] })
  for (const place of ['', file])
    matches(t, await run({ ANSIBLE_CACHE_PLUGIN_CONNECTION: place }, { inventory }), {
      status: 0,
      warnings: [/^Facts are not cached/],
    })
})

t.test('any facts come back as they were, and any file is read or refused', async t => {
  const roundTrip = fc.property(
    fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 3 })),
    fc.boolean(),
    (json, legacy) => {
      const text = encodeFacts(fromJson(JSON.parse(JSON.stringify(json))), legacy)
      return (
        encodeFacts(
          decodeFacts(text, 'file', () => {}),
          legacy,
        ) === text
      )
    },
  )
  t.doesNotThrow(() => fc.assert(roundTrip, { seed: 1, numRuns: 200 }))
  for (const text of ['', '[]', '{"__payload__": "1"}', '{"a": {"__ansible_type": "EncryptedString"}}'])
    t.ok(t.throws(() => decodeFacts(text, 'file', () => {})) instanceof InputError)
})

t.test("Ansible's marks are taken off, and what came from a vault is a secret", async t => {
  const marked = (value, tag) => ({ value, tags: [{ __ansible_type: tag }], __ansible_type: '_AnsibleTaggedStr' })
  const payload = JSON.stringify({ a: [marked('{{ x }}', 'TrustedAsTemplate'), marked('canary', 'VaultedValue')] })
  const secrets = []
  const facts = decodeFacts(JSON.stringify({ __payload__: payload }), 'file', text => secrets.push(text))
  t.strictSame([[...facts], secrets], [[['a', ['{{ x }}', 'canary']]], ['canary']])
})

t.test('a cached secret is still masked in a run that opens no vault', async t => {
  const { folder: cwd } = project({
    ...FILES,
    key: 'key',
    'vault.yml': encryptVault(Buffer.from('token: canary-4711'), 'key'),
    'store.yml': [playOn('localhost', { set_fact: { cacheable: true, kept: [{ line: 'is {{ token }} here' }] } })],
    'play.yml': [playOn('localhost', { copy: { content: '{{ kept[0].line }}', dest: 'out' } })],
  })
  await trueup(['play', 'store.yml', '-e', '@vault.yml', '--vault-id', 'key'], { cwd })
  matches(t, await trueup(['play', 'play.yml', '-CD'], { cwd }), { exitCode: 0, stdout: /^\+is \*{8} here$/m })
})

// The files had another name and form before 2.19.
const skip = await skipUnless('2.19', '2.20')

t.test('Ansible reads our files, and we read its', { skip }, async t => {
  const { folder, at, seen } = await stored()
  const ansible = (...playbooks) => realAnsible('ansible-playbook', ['-i', 'a,', ...playbooks], { cwd: folder })
  const { stdout } = await ansible('play.yml', 'clear.yml', 'store.yml')
  t.ok(stdout.includes(KEPT[0][0]), stdout)
  t.ok(fs.readFileSync(at('cache/site-s1_a'), 'utf8').includes('Origin'))
  t.strictSame(await seen(), KEPT)
})
