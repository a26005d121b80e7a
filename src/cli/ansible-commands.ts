// The commands that stand in for Ansible's. Each loads its code only when it is run.
import type { Argv, CommandModule } from 'yargs'
import { INVENTORY_FLAGS, PLAY_FLAGS, RUN_FLAGS } from './flags/ansible-flags.js'
import type { InventoryFlags, PlayFlags, RunFlags } from './flags/ansible-flags.js'
import { VAULT_ACTIONS, type VaultAction, type VaultFlags } from './flags/vault-flags.js'

/** `name` is `$0` where a link makes the command the whole program. */
export const playCommand = (name: string): CommandModule<object, PlayFlags> => ({
  command: `${name} <playbooks..>`,
  describe: 'Run playbooks',
  builder: yargs =>
    yargs
      .positional('playbooks', { type: 'string', array: true, demandOption: true })
      .options(PLAY_FLAGS) as Argv<PlayFlags>,
  handler: async flags => (await import('./play-run.js')).play(flags),
})

export const runCommand = (name: string): CommandModule<object, RunFlags> => ({
  command: `${name} <pattern>`,
  describe: 'Run one task on some hosts',
  builder: yargs =>
    yargs
      .positional('pattern', { type: 'string', demandOption: true, describe: 'The hosts' })
      .options(RUN_FLAGS) as Argv<RunFlags>,
  handler: async flags => (await import('./ad-hoc.js')).runAdHoc(flags),
})

export const inventoryCommand = (name: string): CommandModule<object, InventoryFlags> => ({
  command: `${name} [group]`,
  describe: 'Show the inventory',
  builder: yargs =>
    yargs
      .positional('group', { type: 'string', describe: 'Where --graph starts' })
      .options(INVENTORY_FLAGS) as Argv<InventoryFlags>,
  handler: async flags => (await import('./inventory.js')).showInventory(flags),
})

export function withVaultActions(yargs: Argv): Argv {
  for (const [action, { operands, flags, describe }] of Object.entries(VAULT_ACTIONS)) {
    yargs.command(
      `${action} ${operands}`,
      describe,
      inner => inner.positional(operands.replace(/\W/g, ''), { type: 'string', array: true }).options(flags),
      async given =>
        (await import('./vault/actions.js')).runVault(action as VaultAction, given as object as VaultFlags),
    )
  }
  return yargs.demandCommand(1, `Name an action: ${Object.keys(VAULT_ACTIONS).join(', ')}`)
}
