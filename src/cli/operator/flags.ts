// The flags of `ansible-operator run`, and those that trueup adds to them.
import type { InferredOptionTypes } from 'yargs'
import { integer, text, toggle, type Flags } from '../flags/flag.js'

const unused = { hidden: true }

export const OPERATOR_FLAGS = {
  'watches-file': { ...text, describe: 'What to watch, and what to run (./watches.yaml)' },
  'reconcile-period': { ...text, describe: 'How often an untouched resource runs (10h); 0s is never' },
  'max-concurrent-reconciles': { ...integer, describe: 'How many resources of one kind run at once' },
  'inject-owner-ref': { ...toggle, describe: 'With =false, what a run creates gets no owner and is not watched' },
  'graceful-shutdown-timeout': { ...text, describe: 'How long runs get to finish after SIGTERM (30s)' },

  'ansible-args': { ...text, describe: "Flags of 'trueup play', for every run" },
  'ansible-roles-path': { ...text, describe: 'Sets ANSIBLE_ROLES_PATH' },
  'ansible-collections-path': { ...text, describe: 'Sets ANSIBLE_COLLECTIONS_PATH' },
  'ansible-verbosity': { ...integer, describe: 'From 0 to 7 (2)' },
  'ansible-log-events': { ...text, describe: 'Also log tasks, everything, or nothing (the default)' },
  'zap-log-level': { ...text, describe: 'debug, info (the default), error or panic' },
  'zap-time-encoding': { ...text, describe: 'epoch, millis, nanos, or as text: iso8601, rfc3339, rfc3339nano' },

  'leader-elect': { ...toggle, alias: 'enable-leader-election', describe: 'Run only while holding a Lease' },
  'leader-election-id': { ...text, describe: "The Lease's name ($OPERATOR_NAME)" },
  'leader-election-namespace': { ...text, describe: "The Lease's namespace (the operator's own)" },
  'leader-elect-lease-duration': { ...text, describe: 'How long a standby waits for a silent leader (15s)' },
  'leader-elect-renew-deadline': { ...text, describe: 'How long a leader goes on without renewing (10s)' },

  'health-probe-bind-address': { ...text, describe: 'Serves /healthz and /readyz (:6789); 0 is off' },
  'metrics-bind-address': { ...text, alias: 'metrics-addr', describe: 'Serves /metrics (:8443); 0 is off' },
  'metrics-secure': { ...toggle, describe: 'Serve the metrics over HTTPS' },
  'metrics-require-rbac': { ...toggle, describe: 'Serve them only to those whom the cluster allows' },

  check: { ...toggle, describe: 'Write nothing, and log what would change' },
  once: { ...toggle, describe: 'Reconcile each resource once, and exit' },
  shard: { ...text, describe: 'I/N: take only the Ith of N stable shares of the resources' },
  'run-timeout': { ...text, describe: 'How long a run may take (1h); 0s is no limit' },

  'leader-elect-resource-lock': { ...text, ...unused },
  'proxy-port': { ...integer, ...unused },
  'enable-http2': { ...toggle, ...unused },
  'zap-devel': { ...toggle, ...unused },
  'zap-encoder': { ...text, ...unused },
  'zap-stacktrace-level': { ...text, ...unused },
} as const satisfies Flags

export type OperatorFlags = InferredOptionTypes<typeof OPERATOR_FLAGS>
