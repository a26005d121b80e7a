// The flags of ansible-playbook, ansible and ansible-inventory, and those that trueup adds to them.
import type { InferredOptionTypes } from 'yargs'
import { integer, text, texts, toggle, type Flags } from './flag.js'

export const VAULT_PASSWORD_FLAGS = {
  'vault-id': { ...texts, describe: '[label@] a password file, a script, or prompt' },
  'vault-password-file': {
    ...texts,
    alias: 'vault-pass-file',
    describe: 'A file or script that gives a vault password',
  },
  'ask-vault-password': { ...toggle, alias: ['J', 'ask-vault-pass'], describe: 'Ask for a vault password' },
} as const satisfies Flags

export const VERBOSE = { verbose: { alias: 'v', type: 'count', describe: 'Show results; repeat for more' } } as const

const HOST_FLAGS = {
  inventory: {
    ...texts,
    alias: ['i', 'inventory-file'],
    describe: 'An inventory file, script or folder, or hosts with commas',
  },
  limit: { ...text, alias: 'l', describe: 'Only the hosts that match' },
  'extra-vars': { ...texts, alias: 'e', describe: 'Set variables: key=value, YAML or JSON, or @file' },
  'flush-cache': { ...toggle, describe: "Forget the hosts' cached facts" },
  ...VAULT_PASSWORD_FLAGS,
  ...VERBOSE,
} as const satisfies Flags

const REMOTE_FLAGS = {
  user: { ...text, describe: 'Log in as this user', alias: 'u' },
  timeout: { ...integer, describe: 'Seconds to wait for a connection (10)', alias: 'T' },
  'private-key': { ...text, describe: 'Log in with this key file', alias: 'key-file' },
  'ssh-common-args': { ...text, describe: 'More arguments for ssh, such as -o ProxyJump=bastion' },
  'ssh-extra-args': { ...text, describe: 'More arguments for ssh, after those' },
  'sftp-extra-args': { ...text, describe: 'Not used: files go through ssh' },
  'scp-extra-args': { ...text, describe: 'Not used: files go through ssh' },
  'ask-pass': {
    ...toggle,
    describe: 'Ask for the password to log in with',
    alias: 'k',
    conflicts: 'connection-password-file',
  },
  'connection-password-file': {
    ...text,
    describe: 'A file or script that gives that password',
    alias: 'conn-pass-file',
  },
  'become-method': { ...text, describe: 'sudo (the default), su, or a become plugin' },
  'ask-become-pass': {
    ...toggle,
    describe: 'Ask for the become password',
    alias: 'K',
    conflicts: 'become-password-file',
  },
  'become-password-file': {
    ...text,
    describe: 'A file or script that gives the become password',
    alias: 'become-pass-file',
  },
} as const satisfies Flags

const TASK_FLAGS = {
  ...HOST_FLAGS,
  connection: { ...text, alias: 'c', describe: 'ssh (the default), local, kubectl, or a connection plugin' },
  forks: { ...integer, alias: 'f', describe: 'How many hosts run at once (5)' },
  check: { ...toggle, alias: 'C', describe: 'Change nothing, and say what would change' },
  diff: { ...toggle, alias: 'D', describe: 'Show each change' },
  'module-path': { ...texts, alias: 'M', describe: 'More folders of modules' },
  'list-hosts': { ...toggle, describe: 'List the hosts, and run nothing' },
  become: { ...toggle, alias: 'b', describe: 'Run tasks as another user' },
  'become-user': { ...text, describe: 'That user (root)' },
  ...REMOTE_FLAGS,
} as const satisfies Flags

const own = { isOwn: true }

const OWN_FLAGS = {
  shard: { ...text, ...own, describe: 'I/N: run only the Ith of N stable shares of the inventory' },
  forecast: {
    ...toggle,
    ...own,
    default: true,
    describe: 'In check mode, let tasks see what earlier ones would write',
  },
  'detailed-exitcode': { ...toggle, ...own, describe: 'Exit with 10 if anything changed, would change or has drifted' },
  'legacy-templating': {
    ...toggle,
    ...own,
    describe: 'Template as ansible-core 2.17 did (or set TRUEUP_LEGACY_TEMPLATING=1)',
  },
  output: { ...text, ...own, choices: ['text', 'json'], describe: 'json prints one event a line' },
  junit: { ...text, ...own, describe: 'Also write a JUnit report to this file' },
} as const satisfies Flags

export const PLAY_FLAGS = {
  ...TASK_FLAGS,
  tags: { ...texts, alias: 't', describe: 'Run only the tasks with these tags' },
  'skip-tags': { ...texts, describe: 'Skip the tasks with these tags' },
  'start-at-task': { ...text, describe: 'Skip the tasks before the one of this name' },
  step: { ...toggle, describe: 'Ask before each task' },
  'force-handlers': { ...toggle, describe: 'Run handlers on hosts that have failed' },
  'syntax-check': { ...toggle, describe: 'List everything that is wrong or not supported, and run nothing' },
  'list-tasks': { ...toggle, describe: 'List the tasks, and run nothing' },
  'list-tags': { ...toggle, describe: 'List the tags, and run nothing' },
  ...OWN_FLAGS,
  'save-plan': { ...text, ...own, describe: 'With --check, save what would change in this file' },
  plan: { ...text, ...own, describe: 'Make no change to a cluster that this saved plan does not have' },
  confirm: { ...toggle, ...own, describe: 'Make a plan, show it, ask, and apply it' },
  app: { ...text, ...own, describe: 'NAMESPACE/NAME: record what the playbook creates, and list its leftovers' },
  adopt: { ...toggle, ...own, describe: 'With --app, also record the existing objects that tasks declare' },
  prune: {
    ...text,
    ...own,
    requiresArg: false,
    describe: 'With --app, delete the leftovers. --prune=PersistentVolumeClaim deletes claims too',
  },
} as const satisfies Flags

const PLAYBOOK_DIR = {
  'playbook-dir': { ...text, describe: "Stands for a playbook's folder: group_vars, roles, files and so on" },
} as const

export const RUN_FLAGS = {
  'module-name': { ...text, alias: 'm', describe: 'The module (command)' },
  args: { ...text, alias: 'a', describe: 'Its arguments: key=value pairs, a JSON object, or a command line' },
  'one-line': { ...toggle, alias: 'o', describe: 'Print one line for each host' },
  tree: { ...text, alias: 't', describe: "Also write each host's result to a file in this folder" },
  background: { ...integer, alias: 'B', describe: 'Run as async, for at most this many seconds' },
  poll: { ...integer, alias: 'P', describe: 'With -B, 0 gives the id of the job in place of its result' },
  'task-timeout': { ...integer, describe: 'Fail the task after this many seconds' },
  ...PLAYBOOK_DIR,
  ...TASK_FLAGS,
  ...OWN_FLAGS,
} as const satisfies Flags

export const INVENTORY_FLAGS = {
  list: { ...toggle, describe: 'Print the groups, and the variables of each host' },
  graph: { ...toggle, describe: 'Draw the groups and hosts as a tree' },
  host: { ...text, describe: "Print one host's variables" },
  yaml: { ...toggle, alias: 'y', describe: 'YAML in place of JSON' },
  toml: { ...toggle, describe: 'TOML in place of JSON' },
  vars: { ...toggle, describe: 'With --graph, show variables too' },
  export: { ...toggle, describe: "Keep a group's variables with the group" },
  output: { ...text, describe: 'Write to this file' },
  ...PLAYBOOK_DIR,
  ...HOST_FLAGS,
} as const satisfies Flags

export type VaultPasswordFlags = InferredOptionTypes<typeof VAULT_PASSWORD_FLAGS>
export type HostFlags = InferredOptionTypes<typeof HOST_FLAGS>
export type TaskFlags = InferredOptionTypes<typeof TASK_FLAGS & typeof OWN_FLAGS>
export type PlayFlags = InferredOptionTypes<typeof PLAY_FLAGS> & { playbooks: string[] }
export type RunFlags = InferredOptionTypes<typeof RUN_FLAGS> & { pattern: string }
export type InventoryFlags = InferredOptionTypes<typeof INVENTORY_FLAGS> & { group: string | undefined }
