import type { InferredOptionTypes } from 'yargs'
import { integer, text, toggle, type Flags } from '../flags/flag.js'

export const OPERATOR_FLAGS = {
  'watches-file': { ...text, describe: 'By default, ./watches.yaml' },
  'reconcile-period': { ...text, describe: 'How often an untouched resource runs. By default 10h; 0s is never' },
  'run-timeout': { ...text, describe: 'How long a run may take. By default 1h; 0s is no limit' },
  'graceful-shutdown-timeout': { ...text, describe: 'How long runs get to finish after SIGTERM. By default 30s' },
  'max-concurrent-reconciles': { ...integer, describe: 'For each kind' },
  'ansible-verbosity': { ...integer, describe: 'By default 2' },
  check: { ...toggle, describe: 'Write nothing, and log what would change' },
  once: { ...toggle, describe: 'Reconcile each resource once, and exit' },
  shard: { ...text, describe: 'I/N: take only one share of the resources' },
} as const satisfies Flags

export type OperatorFlags = InferredOptionTypes<typeof OPERATOR_FLAGS>
