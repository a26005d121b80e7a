import t from 'tap'
import { newNamespace } from '../support/cluster.js'
import { eventually } from '../support/command.js'
import { deployment, job, podTemplate } from '../support/objects.js'

const ns = await newNamespace()
const statusOf = async (plural, name) => (await ns.get(plural, name)).status

t.test('rollouts finish, and deleted pods disappear', async t => {
  await ns.create('deployments', deployment('web', {}, { replicas: 2 }))
  await ns.create('daemonsets', {
    metadata: { name: 'agent' },
    spec: { selector: { matchLabels: { app: 'agent' } }, template: podTemplate('agent') },
  })
  await t.resolves(eventually(async () => (await statusOf('deployments', 'web')).availableReplicas === 2))
  await t.resolves(eventually(async () => (await statusOf('daemonsets', 'agent')).numberReady === 1))
  await ns.delete('deployments', 'web')
  await t.resolves(eventually(async () => (await ns.get('pods')).items.length === 1))
})

t.test('a Job succeeds, or fails where an annotation asks for it', async t => {
  const doomed = job('doomed', {}, { backoffLimit: 0 })
  doomed.spec.template.metadata.annotations = { 'sandbox.trueup/outcome': 'Failed' }
  for (const each of [job('fine'), doomed]) await ns.create('jobs', each)
  await t.resolves(eventually(async () => (await statusOf('jobs', 'fine')).succeeded === 1))
  await t.resolves(eventually(async () => (await statusOf('jobs', 'doomed')).failed === 1))
})
