import { COLLECTION_FLAGS } from './collection.js'
import { DOC_FLAGS } from './doc.js'
import { INVENTORY_FLAGS, PLAY_FLAGS, RUN_FLAGS } from './flags/ansible-flags.js'
import type { Grammar } from './flags/flag.js'
import { VAULT_ACTIONS } from './flags/vault-flags.js'
import { MODULE_FLAGS } from './module.js'
import { OPERATOR_FLAGS } from './operator/flags.js'
import { SHOW_FLAGS } from './plan/show.js'
import { DOWN_FLAGS, UP_FLAGS } from './sandbox.js'

/** Every command that a user may type, with its flags. */
export const COMMANDS = {
  play: { flags: PLAY_FLAGS },
  show: { flags: SHOW_FLAGS },
  run: { flags: RUN_FLAGS },
  inventory: { flags: INVENTORY_FLAGS },
  vault: { flags: {}, commands: VAULT_ACTIONS },
  operator: { flags: OPERATOR_FLAGS, isGo: true },
  module: { flags: MODULE_FLAGS },
  doc: { flags: DOC_FLAGS },
  sandbox: { flags: {}, commands: { up: { flags: UP_FLAGS }, down: { flags: DOWN_FLAGS } } },
  collection: { flags: COLLECTION_FLAGS },
  completion: { flags: {} },
} satisfies Record<string, Grammar>

/** Called through a link of one of these names, trueup is that command. */
export const LINKS = new Map<string, 'play' | 'run' | 'inventory' | 'vault' | 'operator'>([
  ['ansible-playbook', 'play'],
  ['ansible', 'run'],
  ['ansible-inventory', 'inventory'],
  ['ansible-vault', 'vault'],
  ['ansible-operator', 'operator'],
])
