import t from 'tap'
import { ClusterPool } from '../../../src/kube/cluster-pool.js'
import { Clusters } from '../../../src/kube/clusters.js'
import { Lease } from '../../../src/operator/manager/lease.js'
import { programFolder } from '../../../src/sandbox/folders.js'
import { api, newNamespace, relay } from '../../support/cluster.js'
import { cleanEnv, eventually } from '../../support/command.js'

const space = await newNamespace()
const leases = `/apis/coordination.k8s.io/v1/namespaces/${space.name}/leases`
const pool = new ClusterPool([programFolder(process.env)])
t.teardown(() => pool.close())
const caller = { signal: new AbortController().signal, warn() {}, estimated() {} }
const cluster = new Clusters(pool).open({}, { ...cleanEnv, KUBECONFIG: relay.kubeconfig }, 'off', caller)
await cluster.api.json({ path: leases })

function candidate(t, name, holder, renewDeadlineMs = 10_000) {
  const settings = { namespace: space.name, name, holder, durationMs: 60_000, renewDeadlineMs }
  const [lease, stop] = [new Lease(cluster.api, settings, () => {}), new AbortController()]
  const state = { lease, stop, held: undefined, lost: undefined }
  state.done = lease.acquire(stop.signal, error => (state.lost = error.message)).then(held => (state.held = held))
  t.teardown(() => (stop.abort(), lease.release()))
  return state
}

const heldBy = (name, renewTime, leaseDurationSeconds) =>
  api('POST', leases, { metadata: { name }, spec: { holderIdentity: 'other', renewTime, leaseDurationSeconds } })

t.test('one of two candidates wins, and the other follows when it lets go', async t => {
  const both = [candidate(t, 'race', 'a'), candidate(t, 'race', 'b')]
  const winner = await eventually(() => both.find(each => each.held))
  const loser = both.find(each => each !== winner)
  await eventually(async () => (await api('GET', `${leases}/race`)).spec.renewTime !== winner.held.spec.renewTime)
  t.equal(loser.held, undefined)
  await winner.lease.release()
  t.equal((await loser.done).spec.leaseTransitions, 1)
  t.equal(winner.lost, undefined)
})

t.test("the holder's clock does not matter", async t => {
  await heldBy('behind', '2001-01-01T00:00:00.000000Z', 600)
  await heldBy('ahead', '2999-01-01T00:00:00.000000Z', 1)
  const [waits, takes] = [candidate(t, 'behind', 'a'), candidate(t, 'ahead', 'a')]
  t.equal((await takes.done).spec.holderIdentity, 'a', 'one that is not renewed expires, whatever its time')
  waits.stop.abort()
  t.equal(await waits.done, undefined, 'an old time is no sign that it has expired')
})

t.test('a leader that gets no answer gives up', async t => {
  const leader = candidate(t, 'cut', 'a', 2500)
  await leader.done
  relay.intercept = () => new Promise(() => {})
  t.equal(await eventually(() => leader.lost), `The Lease ${space.name}/cut was lost: it was not renewed for 2.5 s.`)
})
