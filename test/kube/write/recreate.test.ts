import t from 'tap'
import { api, call, converges, newNamespace, relay } from '../../support/cluster.js'
import { eventually } from '../../support/command.js'
import { configMap, job, podTemplate } from '../../support/objects.js'
import { refusal } from '../../support/servers/relay.js'

const claimSpec = storage => ({ accessModes: ['ReadWriteOnce'], resources: { requests: { storage } } })
const ownedBy = ({ apiVersion, kind, metadata: { name, uid } }) => [{ apiVersion, kind, name, uid }]
const ownerOf = object => object?.metadata.ownerReferences?.[0].uid
const fateOf = object => [object?.metadata.uid, object?.metadata.deletionTimestamp, ownerOf(object)]

const statefulSet = (storage, app = 'db') => ({
  apiVersion: 'apps/v1',
  kind: 'StatefulSet',
  metadata: { name: 'db' },
  spec: {
    persistentVolumeClaimRetentionPolicy: { whenDeleted: 'Delete' },
    podManagementPolicy: 'Parallel',
    selector: { matchLabels: { app } },
    template: podTemplate(app),
    volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claimSpec(storage) }],
  },
})

for (const { change, definition, keepsPod } of [
  { change: 'a claim template', definition: statefulSet('2Gi'), keepsPod: true },
  { change: 'the selector', definition: statefulSet('1Gi', 'other'), keepsPod: false },
])
  t.test(`a StatefulSet keeps its claims when ${change} changes`, async t => {
    const ns = await newNamespace()
    const held = () => Promise.all([ns.get('persistentvolumeclaims', 'data-db-0'), ns.get('pods', 'db-0')])
    const heldBy = set =>
      eventually(async () => {
        const objects = await held()
        return objects.every(each => ownerOf(each) === set.metadata.uid) && objects
      })
    const [claim, pod] = await heldBy(await ns.create('statefulsets', statefulSet('1Gi')))
    const { result } = await converges(t, 'k8s', { namespace: ns.name, definition, recreate: true })
    const [claimAfter, podAfter] = await heldBy(result)
    t.strictSame(fateOf(claimAfter), [claim.metadata.uid, undefined, result.metadata.uid])
    t.equal(podAfter.metadata.uid === pod.metadata.uid, keepsPod)
  })

t.test('what an object owns outlasts it, and passes to the new one', async t => {
  const ns = await newNamespace()
  const frozen = colour => ({ ...configMap('anchor', { colour }), immutable: true })
  const metadata = { name: 'owned', ownerReferences: ownedBy(await ns.create('configmaps', frozen('red'))) }
  const claim = await ns.create('persistentvolumeclaims', { metadata, spec: claimSpec('1Gi') })
  const role = await ns.create('roles', { metadata })
  const { result } = await converges(t, 'k8s', { namespace: ns.name, definition: frozen('blue'), recreate: true })
  t.strictSame(fateOf(await ns.get('persistentvolumeclaims', 'owned')), [
    claim.metadata.uid,
    undefined,
    result.metadata.uid,
  ])
  t.strictSame(fateOf(await ns.get('roles', 'owned')), [role.metadata.uid, undefined, undefined])
})

t.test('a Job takes its pods along, and not its claim', async t => {
  const ns = await newNamespace()
  const old = await ns.create('jobs', job('once'))
  const metadata = { name: 'owned', ownerReferences: ownedBy(old) }
  const claim = await ns.create('persistentvolumeclaims', { metadata, spec: claimSpec('1Gi') })
  const claimFate = async () => fateOf(await ns.get('persistentvolumeclaims', 'owned'))
  const podOwners = async () => (await api('GET', `/api/v1/namespaces/${ns.name}/pods`)).items.map(ownerOf).join()
  await eventually(podOwners)
  const args = { namespace: ns.name, definition: job('once', { image: 'app:2' }), recreate: true }

  relay.intercept = ({ method }) => (method === 'DELETE' ? refusal(403) : undefined)
  t.equal((await call('k8s', args)).failed, true)
  t.strictSame(await claimFate(), fateOf(claim), 'a refused deletion leaves its owner as it was')

  relay.intercept = undefined
  const { result } = await converges(t, 'k8s', args)
  await eventually(async () => (await podOwners()) === result.metadata.uid)
  t.strictSame(await claimFate(), [claim.metadata.uid, undefined, result.metadata.uid])
})
