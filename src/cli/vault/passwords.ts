import uniqBy from 'lodash/uniqBy.js'
import { PLAIN_PROMPT, allVaultIds, readVaultSecrets, type PasswordReading } from '../../playbook/vault-passwords.js'
import { encryptVault, type VaultSecret } from '../../playbook/vault.js'
import { InputError } from '../../values/input-error.js'
import { optionsError } from '../flags/flag.js'
import type { VaultFlags } from '../flags/vault-flags.js'
import { vaultIdsIn } from '../options.js'

export interface VaultSession extends PasswordReading {
  flags: VaultFlags
}

export type Encrypt = (plain: Buffer) => Buffer

/** With none named, one is asked for. */
export function givenSecrets(session: VaultSession, isNew = false): Promise<VaultSecret[]> {
  const { flags, settings } = session
  const ids = allVaultIds(vaultIdsIn(flags), settings, flags['ask-vault-password'])
  return readVaultSecrets(ids.length ? ids : [PLAIN_PROMPT], { ...session, isNew })
}

/** Encrypts with the only password, or with the one that `--encrypt-vault-id` names. */
export async function chosenEncryption(session: VaultSession): Promise<Encrypt> {
  const secrets = await givenSecrets(session, true)
  const distinct = uniqBy(secrets, ({ label, bytes }) => `${label} ${bytes.toString('hex')}`)
  if (distinct.length > 1 && !wantedLabel(session))
    throw optionsError(`There are several passwords: ${labelsOf(distinct)}. Choose one with --encrypt-vault-id.`)
  return withWanted(secrets, session)
}

/** What `rekey` encrypts with. The configured labels count only when no new password is named, and one is asked for. */
export async function newEncryption(session: VaultSession): Promise<Encrypt> {
  const { flags, settings } = session
  const [id, file] = [flags['new-vault-id'], flags['new-vault-password-file']]
  const given = [id ?? [], file === undefined ? [] : `@${file}`].flat()
  // No other may take the place of a password that was named: a configured one is most likely the old one.
  if (given.length) {
    const secrets = await readVaultSecrets(given, { ...session, isNew: true })
    return withWanted(secrets, session, flags['encrypt-vault-id'] ?? null)
  }
  const configured = settings.config.get('DEFAULT_VAULT_IDENTITY_LIST').length
  const all = allVaultIds([], settings, flags['ask-vault-password'])
  const ids = wantedLabel(session) ? all : all.slice(configured)
  const secrets = await readVaultSecrets(ids.length ? ids : [PLAIN_PROMPT], { ...session, isNew: true })
  // A typed password is meant as the new one, whatever file ansible.cfg names.
  return withWanted(ids.at(-1) === PLAIN_PROMPT && !wantedLabel(session) ? secrets.slice(-1) : secrets, session)
}

const wantedLabel = ({ flags, settings }: VaultSession): string | null =>
  flags['encrypt-vault-id'] || settings.config.get('DEFAULT_VAULT_ENCRYPT_IDENTITY')

const labelsOf = (secrets: VaultSecret[]): string => secrets.map(secret => secret.label).join(', ')

function withWanted(secrets: VaultSecret[], session: VaultSession, wanted = wantedLabel(session)): Encrypt {
  const secret = secrets.find(({ label }) => !wanted || label === wanted)
  if (!secret) throw new InputError(`No vault password has the label ${wanted}. There are: ${labelsOf(secrets)}.`)
  return encryption(secret.bytes, secret.label, session)
}

export function encryption(password: Buffer, label: string | undefined, { settings }: VaultSession): Encrypt {
  if (label && /[;\r\n]/.test(label)) throw optionsError("A vault's label cannot hold a ';' or a line break.")
  const salt = settings.config.get('VAULT_ENCRYPT_SALT')
  const shown = label === 'default' ? undefined : label
  return plain => Buffer.from(encryptVault(plain, password, shown, salt ? Buffer.from(salt) : undefined))
}
