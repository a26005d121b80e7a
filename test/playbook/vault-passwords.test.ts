import t from 'tap'
import { loadSettings } from '../../src/playbook/settings/settings.js'
import { allVaultIds, readVaultSecrets } from '../../src/playbook/vault-passwords.js'
import { encryptVault, openVault } from '../../src/playbook/vault.js'
import { folderWith } from '../support/command.js'

const binary = Buffer.of(0xff, 0xa0, 0x41)
const seal = (password, label?) => encryptVault(Buffer.from('text'), password, label)
const folder = folderWith({
  'ansible.cfg': '',
  one: ' one\r\n',
  marked: '\ufeffone\n',
  binary: Buffer.concat([binary, Buffer.from('\n')]),
  script: '#!/bin/sh\necho " spaced "',
  nested: encryptVault(Buffer.from('inner\n'), 'one'),
  blank: '\n',
})

async function read(ids, more = {}) {
  const env = { HERE: folder, ...more }
  const [settings, warnings] = [loadSettings(env, folder), []]
  const reading = { env, settings, signal: new AbortController().signal, warn: text => warnings.push(text) }
  return { secrets: await readVaultSecrets(allVaultIds(ids, settings), reading), warnings }
}

t.test('a password is the bytes that Ansible takes, and its plain reading opens a vault too', async t => {
  const { secrets } = await read(['one', 'marked', 'binary', 'script', 'nested'].map(name => `$HERE/${name}`))
  const expected = ['one', '\ufeffone', binary, ' spaced ', 'inner'].map(each => Buffer.from(each))
  t.strictSame(
    secrets.map(secret => secret.bytes),
    expected,
  )
  t.equal(String(openVault(seal('one'), [secrets[1]]).plain), 'text')
  t.equal(String(openVault(seal('spaced'), [secrets[3]]).plain), 'text')
})

t.test('a password that cannot be read stops the run only if none can', async t => {
  const { secrets, warnings } = await read(['dev@$HERE/one'], { ANSIBLE_VAULT_IDENTITY_LIST: 'prod@$HERE/missing' })
  t.strictSame([secrets.map(secret => secret.label), warnings.length], [['dev'], 1])
  await t.rejects(read(['$HERE/missing', '$HERE/blank']), /is empty/)
})

t.test('vault_id_match tries only the passwords of the same label', async t => {
  const { secrets } = await read(['dev@$HERE/one'], { ANSIBLE_VAULT_ID_MATCH: '1' })
  t.equal(openVault(seal('one', 'dev'), secrets).label, 'dev')
  for (const label of ['prod', undefined]) t.throws(() => openVault(seal('one', label), secrets), /vault_id_match/)
})
