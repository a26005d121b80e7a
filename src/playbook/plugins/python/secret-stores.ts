import path from 'node:path'
import { learnValues, learnVault } from '../../../module/secrets/learn-values.js'
import type { Secrets } from '../../../module/secrets/secrets.js'
import type { Value } from '../../../values/value.js'

const STORES = `secret password sops bitwarden lastpass keepass keyring credstash conjur hashi_vault ssm_parameter
  access_token ^vault_(kv|read|write|login|token) ^(dsv|tss|revbitspss)$`
const STORE = new RegExp(STORES.split(/\s+/).join('|'))

export const isSops = (file: string): boolean => file.includes('/community/sops/plugins/')

/** Whether a lookup or a vars plugin gives what is as secret as a vault's content. It goes by the plugin's file name. */
export const isSecretStore = (file: string): boolean => STORE.test(path.parse(file).name)

/** A text may be a whole file, of any format. */
export function learnStored(secrets: Secrets, value: Value): void {
  if (typeof value === 'string') learnVault(secrets, Buffer.from(value))
  else if (Array.isArray(value)) for (const each of value) learnStored(secrets, each)
  else learnValues(secrets, value)
}
