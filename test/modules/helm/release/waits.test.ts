import t from 'tap'
import { matches } from '../../../support/assertions.js'
import { api, relay } from '../../../support/cluster.js'
import { eventually } from '../../../support/command.js'
import { deployment, podTemplate, service } from '../../../support/objects.js'
import { newRelease } from '../../../support/release.js'

const briefly = { wait: true, timeout: 0.2 }

t.test('wait covers a claim until it is bound', async t => {
  const { ns, deploy } = await newRelease()
  const common = { accessModes: ['ReadWriteOnce'], storageClassName: ns.name }
  const spec = { ...common, resources: { requests: { storage: '1Gi' } }, volumeName: ns.name }
  const claim = { apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata: { name: 'data' }, spec }
  matches(t, await deploy([claim], briefly), { failed: true, msg: /Pending, and not bound/ })
  const volume = { ...common, capacity: { storage: '1Gi' }, hostPath: { path: '/data' } }
  const { uid } = (await ns.get('persistentvolumeclaims', 'data')).metadata
  const claimRef = { namespace: ns.name, name: 'data', uid }
  await api('POST', '/api/v1/persistentvolumes', { metadata: { name: ns.name }, spec: { ...volume, claimRef } })
  t.equal((await deploy([claim], { wait: true })).status, 'deployed')
})

t.test('wait covers a load balancer until it has an address', async t => {
  const { ns, deploy } = await newRelease()
  const balancer = (name, more) => service(name, { type: 'LoadBalancer', ...more })
  const objects = [balancer('fixed', { externalIPs: ['192.0.2.1'] }), balancer('web')]
  matches(t, await deploy(objects, briefly), { failed: true, msg: /"web".*has no address/ })
  await ns.patch('services', 'web/status', { status: { loadBalancer: { ingress: [{ ip: '192.0.2.2' }] } } })
  t.equal((await deploy(objects, briefly)).status, 'deployed')
})

const web = (os, progressDeadlineSeconds) => {
  const template = podTemplate('web', {}, { nodeSelector: { 'kubernetes.io/os': os } })
  return deployment('web', {}, { replicas: 1, progressDeadlineSeconds, template })
}

t.test('a rollout that stalls is rolled back, even if it stalls before the wait first reads it', async t => {
  const { ns, deploy, statuses } = await newRelease()
  await deploy([web('linux', 600)], { wait: true })
  const hasStalled = async () => /DeadlineExceeded/.test(JSON.stringify(await ns.get('deployments', 'web')))
  let isWritten = false
  relay.intercept = async ({ url, stores }) => {
    if (!url.includes(`${ns.name}/deployments`)) return
    if (isWritten) {
      relay.intercept = undefined
      await eventually(hasStalled)
    }
    isWritten = stores
  }
  const { msg } = await deploy([web('plan9', 1)], { atomic: true, timeout: 60 })
  matches(t, msg, /has stalled[^]*rolled back to revision 1/)
  t.strictSame(await statuses(), ['1 superseded', '2 failed', '3 deployed'])
})

t.test("a stall that shows before this rollout's deadline can have passed does not end the wait", async t => {
  const { ns, deploy } = await newRelease()
  const isWaiting = () => relay.requests.some(({ url }) => url.includes(`${ns.name}/deployments?`) && /watch/.test(url))
  const running = deploy([web('plan9', 600)], { wait: true })
  await eventually(async () => isWaiting() && (await ns.get('deployments', 'web')).status.updatedReplicas)
  const conditions = [{ type: 'Progressing', status: 'False', reason: 'ProgressDeadlineExceeded' }]
  await ns.patch('deployments', 'web/status', { status: { conditions } })
  await ns.patch('deployments', 'web', { spec: { template: web('linux').spec.template } })
  t.equal((await running).status, 'deployed')
})
