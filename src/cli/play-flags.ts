import type { InferredOptionTypes, Options } from 'yargs'

const text = {
  type: 'string',
  requiresArg: true,
  coerce: (given: string | string[]): string => [given].flat().at(-1) ?? '',
} as const
const texts = { type: 'string', array: true, requiresArg: true } as const
const toggle = { type: 'boolean' } as const

export const PLAY_FLAGS = {
  inventory: {
    ...texts,
    alias: ['i', 'inventory-file'],
    describe: 'An inventory file, script or folder, or hosts with commas',
  },
  limit: { ...text, alias: 'l', describe: 'Run only on the hosts that match' },
  shard: { ...text, describe: 'I/N: run only the Ith of N stable shares of the inventory' },
  'extra-vars': { ...texts, alias: 'e', describe: 'Set variables: key=value, YAML or JSON, or @file' },
  tags: { ...texts, alias: 't', describe: 'Run only the tasks with these tags' },
  'skip-tags': { ...texts, describe: 'Skip the tasks with these tags' },
  'start-at-task': { ...text, describe: 'Skip the tasks before the one of this name' },
  connection: { ...text, alias: 'c', describe: "The hosts' connection; only local can run modules" },
  forks: { ...text, alias: 'f', describe: 'How many hosts run at once (5)' },
  'force-handlers': { ...toggle, describe: 'Run handlers on hosts that have failed' },
  check: { ...toggle, alias: 'C', describe: 'Change nothing, and say what would change' },
  forecast: { ...toggle, default: true, describe: 'In check mode, let tasks see what earlier ones would write' },
  diff: { ...toggle, alias: 'D', describe: 'Show each change' },
  'detailed-exitcode': { ...toggle, describe: 'Exit with 10 if anything changed, would change or has drifted' },
  'legacy-templating': { ...toggle, describe: 'Template as ansible-core 2.17 did (or set TRUEUP_LEGACY_TEMPLATING=1)' },
  'vault-id': { ...texts, describe: '[label@] a password file, a script, or prompt' },
  'vault-password-file': {
    ...texts,
    alias: 'vault-pass-file',
    describe: 'A file or script that gives a vault password',
  },
  'ask-vault-password': { ...toggle, alias: ['J', 'ask-vault-pass'], describe: 'Ask for a vault password' },
  'module-path': { ...texts, alias: 'M', describe: 'More folders of modules' },
  'syntax-check': { ...toggle, describe: 'List everything that is wrong or not supported, and run nothing' },
  'list-hosts': { ...toggle, describe: "List each play's hosts, and run nothing" },
  'list-tasks': { ...toggle, describe: 'List the tasks, and run nothing' },
  'list-tags': { ...toggle, describe: 'List the tags, and run nothing' },
  output: { ...text, choices: ['text', 'json'], describe: 'json prints one event a line' },
  junit: { ...text, describe: 'Also write a JUnit report to this file' },
  verbose: { alias: 'v', type: 'count', describe: 'Show results; repeat for more' },
  become: { ...toggle, alias: 'b', hidden: true },
  'become-user': { ...text, hidden: true },
  // No fact is cached between runs, so there is nothing to flush.
  'flush-cache': { ...toggle, hidden: true },
} as const satisfies Record<string, Options>

export type PlayFlags = InferredOptionTypes<typeof PLAY_FLAGS> & { playbooks: string[] }
