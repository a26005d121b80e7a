import type { InferredOptionTypes } from 'yargs'
import { VAULT_PASSWORD_FLAGS, VERBOSE } from './ansible-flags.js'
import { text, texts, toggle, type Flags } from './flag.js'

const READ = { ...VAULT_PASSWORD_FLAGS, verbose: { ...VERBOSE.verbose, hidden: true } } as const satisfies Flags
const WRITE = {
  ...READ,
  'encrypt-vault-id': { ...text, describe: 'The label of the password to encrypt with, where there are several' },
} as const satisfies Flags
const OUTPUT = { output: { ...text, describe: 'Write to this file; - is standard output' } } as const

const CREATE = {
  ...WRITE,
  'skip-tty-check': { ...toggle, describe: 'Start the editor though there is no terminal' },
} as const satisfies Flags

const REKEY = {
  ...WRITE,
  'new-vault-id': { ...text, conflicts: 'new-vault-password-file', describe: 'The new password, as for --vault-id' },
  'new-vault-password-file': { ...text, describe: 'A file or script that gives the new password' },
} as const satisfies Flags

const ENCRYPT_STRING = {
  ...WRITE,
  ...OUTPUT,
  name: { ...texts, alias: 'n', describe: "The variable's name; one for each text" },
  'stdin-name': { ...text, describe: "The variable's name for the text on standard input" },
  prompt: { ...toggle, alias: 'p', describe: 'Ask for the name and the text' },
  'show-input': { ...toggle, describe: 'With --prompt, show the text as it is typed' },
} as const satisfies Flags

export const VAULT_ACTIONS = {
  create: { operands: '<files..>', flags: CREATE, describe: 'Write a new vault in your editor' },
  edit: { operands: '<files..>', flags: WRITE, describe: 'Change a vault in your editor' },
  view: { operands: '<files..>', flags: READ, describe: 'Print a vault' },
  encrypt: { operands: '[files..]', flags: { ...WRITE, ...OUTPUT }, describe: 'Encrypt files, or standard input' },
  decrypt: { operands: '[files..]', flags: { ...READ, ...OUTPUT }, describe: 'Decrypt files, or standard input' },
  rekey: { operands: '<files..>', flags: REKEY, describe: 'Change the password of vaults' },
  encrypt_string: { operands: '[texts..]', flags: ENCRYPT_STRING, describe: 'Print texts as !vault values' },
}

export type VaultAction = keyof typeof VAULT_ACTIONS

export type VaultFlags = InferredOptionTypes<typeof CREATE & typeof REKEY & typeof ENCRYPT_STRING> & {
  files?: string[]
  texts?: string[]
}
