import t from 'tap'
import { matches } from '../../support/assertions.js'
import { call, newNamespace, relay, storedBy } from '../../support/cluster.js'
import { eventually } from '../../support/command.js'
import { podTemplate } from '../../support/objects.js'

const ns = await newNamespace()
const imageOf = object => object.spec.template.spec.containers[0].image
const templateFor = image => podTemplate('app', { image }, { nodeSelector: { no: 'where' } })

/** Every workload here has the same pod labels, so only ownership tells their revisions apart. */
async function withHistory(kind, name, images) {
  const plural = `${kind.toLowerCase()}s`
  const selector = { matchExpressions: [{ key: 'app', operator: 'In', values: ['app'] }] }
  for (const [index, image] of images.entries()) {
    const annotations = { 'kubernetes.io/change-cause': image, owner: 'shop' }
    const spec = { selector, template: templateFor(image), ...(kind === 'Deployment' && { replicas: 0 }) }
    const body = { metadata: { name, annotations, labels: { group: name.split('-')[0] } }, spec }
    await (index ? ns.patch(plural, name, body) : ns.create(plural, body))
    await eventually(async () => {
      const { metadata, status } = await ns.get(plural, name)
      return status.observedGeneration === metadata.generation
    })
  }
  return { args: { api_version: 'apps/v1', kind, namespace: ns.name, name }, get: () => ns.get(plural, name) }
}

for (const kind of ['Deployment', 'DaemonSet']) {
  t.test(`a ${kind} goes back one revision, and a second rollback undoes the first`, async t => {
    const { args, get } = await withHistory(kind, 'web', ['app:1', 'app:2', 'app:3'])
    // This moves the generation, and makes no revision.
    await ns.patch(`${kind.toLowerCase()}s`, 'web', { spec: { minReadySeconds: 1 } })
    const { result: check, writes } = await storedBy(() => call('k8s_rollback', args, { check: true }))
    t.strictSame([writes, check.changed, imageOf(check.rollback_info[0].resources)], [[], true, 'app:2'])

    const run = await call('k8s_rollback', args)
    const body = kind === 'Deployment' ? { 0: { path: '/spec/template' } } : { spec: { template: Object } }
    matches(t, run, { changed: true, rollback_info: [{ changed: true, method: 'patch', body }] })
    t.strictSame(run.diff.after.spec, check.diff.after.spec)
    const live = await get()
    t.strictSame([imageOf(live), live.metadata.annotations.owner], ['app:2', 'shop'])
    if (kind === 'Deployment')
      matches(t, live.metadata.annotations, {
        'deployment.kubernetes.io/revision': '4',
        'kubernetes.io/change-cause': 'app:2',
      })

    await call('k8s_rollback', args)
    t.equal(imageOf(await get()), 'app:3')
  })
}

t.test('selectors pick several, and one with no history is warned of', async t => {
  const { args, get } = await withHistory('Deployment', 'set-old', ['old:1', 'old:2'])
  await withHistory('Deployment', 'set-new', ['new:1'])
  const run = await call('k8s_rollback', { ...args, name: undefined, label_selectors: ['group=set'] })
  matches(t, run, {
    changed: true,
    rollback_info: [{ changed: false }, { changed: true }],
    warnings: ['No rollout history found for resource Deployment/set-new'],
  })
  t.equal(imageOf(await get()), 'old:1')
})

t.test('a lost answer does not roll back twice', async t => {
  const { args, get } = await withHistory('Deployment', 'lost', ['lost:1', 'lost:2'])
  relay.intercept = async ({ method }, forward) => {
    if (method !== 'PATCH') return undefined
    relay.intercept = undefined
    ;(await forward()).resume()
    return { status: 504 }
  }
  matches(t, await call('k8s_rollback', args), { changed: true, failed: undefined })
  t.equal(imageOf(await get()), 'lost:1')
})

t.test('needs to be told what to roll back', async t => {
  const args = { kind: 'Deployment', namespace: ns.name }
  t.strictSame(await call('k8s_rollback', { ...args, name: 'nope' }), { changed: false, rollback_info: [] })
  matches(t, await call('k8s_rollback', args), { failed: true, msg: /Say which Deployment/ })
  matches(t, await call('k8s_rollback', { ...args, kind: 'Service', name: 'a' }), {
    msg: /rollback on resource of kind Service/,
  })
  matches(t, await call('k8s_rollback', { ...args, namespace: null, name: 'a' }), { msg: /Namespace is required/ })
})
