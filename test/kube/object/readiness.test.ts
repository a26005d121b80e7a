import t from 'tap'
import { readinessOf } from '../../../src/kube/object/readiness.js'

const READY = { type: 'Ready', status: 'True' }
const DELETED = { deletionTimestamp: '2030-01-01T00:00:00Z' }
const broker = (status, metadata) => ({
  apiVersion: 'example.com/v1',
  kind: 'Broker',
  metadata: { generation: 2, ...metadata },
  status: { conditions: [READY], ...status },
})
const workload = (kind, spec, status) => ({
  apiVersion: 'apps/v1',
  kind,
  metadata: { generation: 1 },
  spec: { replicas: 1, ...spec },
  status: { observedGeneration: 1, replicas: 1, ...status },
})
const stalled = lastUpdateTime =>
  workload(
    'Deployment',
    {},
    { conditions: [{ type: 'Progressing', reason: 'ProgressDeadlineExceeded', lastUpdateTime }] },
  )
const pod = (status, metadata = {}) => ({ apiVersion: 'v1', kind: 'Pod', metadata, status })
const onDelete = { updateStrategy: { type: 'OnDelete' } }
const NOT_READY = { type: 'Ready', status: 'False' }

const CASES = {
  'a status of an older generation': ['waiting', broker({ observedGeneration: 1 }), READY],
  'a status of this generation': ['ready', broker({ observedGeneration: 2 }), READY],
  'a status that names no generation': ['ready', broker(), READY],
  'an older condition': ['waiting', broker({ conditions: [{ ...READY, observedGeneration: 1 }] }), READY],
  'a current condition in an older status': [
    'ready',
    broker({ observedGeneration: 1, conditions: [{ ...READY, observedGeneration: 2 }] }),
    READY,
  ],
  'a status whose writing raises the generation': [
    'ready',
    broker({ observedGeneration: 1 }),
    READY,
    { isStatusInline: true },
  ],
  'a terminating object': ['waiting', broker({}, DELETED)],
  'a terminating object with the condition': ['waiting', broker({}, DELETED), READY],
  'a terminating object that is awaited to stop': ['ready', broker({ conditions: [NOT_READY] }, DELETED), NOT_READY],
  'a terminating pod': ['waiting', pod({ containerStatuses: [{ ready: true }] }, DELETED)],
  'a failed pod': ['failed', pod({ phase: 'Failed' })],
  "a StatefulSet's failed pod": ['waiting', pod({ phase: 'Failed' }, { ownerReferences: [{ kind: 'StatefulSet' }] })],
  'OnDelete with an unready pod': ['waiting', workload('StatefulSet', onDelete, {})],
  'OnDelete with an old, ready pod': ['ready', workload('StatefulSet', onDelete, { readyReplicas: 1 })],
  'an OnDelete DaemonSet with an old, ready pod': [
    'ready',
    workload('DaemonSet', onDelete, { desiredNumberScheduled: 1, numberReady: 1 }),
  ],
  'a stall from before the wait': ['waiting', stalled('monday'), undefined, { first: stalled('monday') }],
  'a new stall': ['failed', stalled('tuesday'), undefined, { first: stalled('monday') }],
}

for (const [name, [state, ...question]] of Object.entries(CASES)) t.equal(readinessOf(...question).state, state, name)
