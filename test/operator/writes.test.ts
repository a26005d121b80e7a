import t from 'tap'
import { RunWrites } from '../../src/operator/writes.js'

const resource = { apiVersion: 'apps/v1', group: 'apps', kind: 'Deployment', verbs: ['get'], subresources: ['status'] }
const at = (replicas, ready) => ({
  kind: 'Deployment',
  metadata: { name: 'web', namespace: 'shop' },
  spec: { replicas },
  status: { ready },
})

t.test("a status that a controller moved between two writes is not the run's change", async t => {
  const writes = new RunWrites({ cluster: 'one', signal: new AbortController().signal, onObject() {} })
  const fieldsAfter = async (live, answer, subresource) => {
    const target = { resource, namespace: 'shop', name: 'web', subresource }
    await writes.write({ cluster: 'one', target, live, write: { verb: 'patch' } }, async () => answer)
    return writes.changes.flatMap(({ fields }) => fields)
  }
  await fieldsAfter(at(1, 1), at(2, 1))
  t.strictSame(await fieldsAfter(at(2, 2), at(3, 2)), ['spec.replicas'])
  t.strictSame(await fieldsAfter(at(3, 2), at(3, 0), 'status'), ['spec.replicas', 'status.ready'])
})
