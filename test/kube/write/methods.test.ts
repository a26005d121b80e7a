import t from 'tap'
import { planCreate, planUpdate } from '../../../src/kube/write/methods.js'

const resource = { group: '', apiVersion: 'v1', kind: 'ConfigMap', plural: 'configmaps', subresources: [] }
const target = { resource, namespace: 'shop', name: 'app' }
const metadata = { name: 'app', annotations: { team: 'a' } }
const object = data => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata, data })
const plain = write => write && JSON.parse(JSON.stringify(write))
const update = (options, data, live, mergeType = 'strategic-merge') =>
  plain(
    planUpdate(
      { target, manifest: object(data), ...options },
      { live: object(live), rules: () => undefined, mergeType },
    ),
  )

t.test('each method plans its own request from the same two objects', async t => {
  const [data, live] = [{ a: '2' }, { a: '1', b: '1', theirs: '1' }]
  t.strictSame(update({ method: 'merge' }, data, live), { verb: 'patch', type: 'strategic-merge', body: object(data) })
  t.strictSame(update({ method: 'merge' }, data, live, 'merge'), { verb: 'patch', type: 'merge', body: object(data) })
  t.strictSame(update({ method: 'replace' }, data, live), { verb: 'replace', body: object(data) })
  t.strictSame(update({ method: 'server-side', forceConflicts: true }, data, live), {
    verb: 'patch',
    type: 'apply',
    body: object(data),
    query: { force: 'true' },
  })
  t.strictSame(update({ method: 'apply', earlier: [object({ a: '1', b: '1' })] }, data, live), {
    verb: 'patch',
    type: 'merge',
    body: { data: { a: '2', b: null } },
  })
})

t.test('an apply that would alter nothing plans no write', async t => {
  t.equal(update({ method: 'apply', earlier: [] }, { a: '1' }, { a: '1', theirs: '1' }), undefined)
})

t.test('an ignored field keeps its live value, also where a replacement leaves it out', async t => {
  const ignored = [['data', 'b']]
  t.strictSame(update({ method: 'merge', ignored }, { a: '2', b: '2' }, { b: '1' }).body.data, { a: '2', b: '1' })
  t.strictSame(update({ method: 'replace', ignored }, { a: '2' }, { b: '1' }).body.data, { a: '2', b: '1' })
})

t.test('a create leaves out the nulls of a patch', async t => {
  const manifest = object({ a: '1', b: null })
  t.strictSame(plain(planCreate({ target, manifest, method: 'merge' })), { verb: 'create', body: object({ a: '1' }) })
})
