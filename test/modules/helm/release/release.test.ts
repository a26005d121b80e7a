import { randomBytes } from 'node:crypto'
import t from 'tap'
import { including, lacks, matches } from '../../../support/assertions.js'
import { api, call, converges, isUnchanged, storedBy, uniqueName } from '../../../support/cluster.js'
import { folderWith } from '../../../support/command.js'
import { configMap, crd, deployment, job, secret, service } from '../../../support/objects.js'
import { annotated, mapHook, newRelease, podHook, sourceOf, stepsOf } from '../../../support/release.js'

t.test('a release is installed, upgraded, rolled back and removed', async t => {
  const { ns, args, to, statuses, names } = await newRelease()
  const first = [deployment('web'), service('web'), configMap('old'), configMap('settings', { a: '1', b: '2' })]
  t.strictSame(stepsOf(await converges(t, 'release', args(first))), [
    'create ConfigMap old',
    'create ConfigMap settings',
    'create Service web',
    'create Deployment web',
  ])
  t.strictSame((await ns.get('configmaps', 'old')).metadata.annotations, {
    'meta.helm.sh/release-name': 'app',
    'meta.helm.sh/release-namespace': ns.name,
  })

  await ns.patch('configmaps', 'settings', { data: { theirs: 'x' } })
  const upgrade = await converges(
    t,
    'release',
    args([deployment('web'), service('web'), configMap('settings', { a: '3' })]),
  )
  t.strictSame(stepsOf(upgrade), ['update ConfigMap settings', 'prune ConfigMap old'])
  t.strictSame((await ns.get('configmaps', 'settings')).data, { a: '3', theirs: 'x' })
  t.strictSame(await statuses(), ['1 superseded', '2 deployed'])

  matches(t, await converges(t, 'release', args(undefined, { state: 'rolled_back' })), {
    revision: 3,
    status: 'deployed',
  })
  t.strictSame((await ns.get('configmaps', 'settings')).data, { a: '1', b: '2', theirs: 'x' })
  await converges(t, 'release', args(undefined, { state: 'rolled_back', revision: 2 }))
  matches(t, await to('rolled_back', { revision: 9 }), { failed: true, msg: /no revision 9.*4 \(deployed\)/ })
  matches(t, await to('list'), {
    changed: false,
    releases: [{ name: 'app', revision: 4, status: 'deployed', chart: 'app-0.0.0' }],
    history: ['Install complete', 'Upgrade complete', 'Rollback to 1', 'Rollback to 2'].map(description => ({
      description,
    })),
  })

  const removal = await converges(t, 'release', args(undefined, { state: 'absent', wait: true }))
  t.strictSame(stepsOf(removal), ['delete Service web', 'delete Deployment web', 'delete ConfigMap settings'])
  t.strictSame([await names('secrets'), await names('configmaps')], [[], []])
})

t.test('with nothing to do nothing is written; drift is repaired with no revision and no hook', async t => {
  const { ns, args, deploy, statuses } = await newRelease()
  const once = job('once', {}, { ttlSecondsAfterFinished: 600 })
  const objects = [configMap('a'), configMap('b'), once, mapHook('h', 'pre-install,pre-upgrade')]
  await deploy(objects)
  matches(t, await storedBy(() => deploy(objects.toReversed())), { result: { changed: false }, writes: [] })

  await ns.patch('configmaps', 'a', { data: { colour: 'blue' } })
  await ns.delete('configmaps', 'b')
  await ns.delete('jobs', 'once')
  const repair = await converges(t, 'release', args(objects))
  t.strictSame(stepsOf(repair), ['update ConfigMap a', 'create ConfigMap b'])
  t.strictSame(repair.drift, [`ConfigMap ${ns.name}/a`, `ConfigMap ${ns.name}/b`])
  t.strictSame(await statuses(), ['1 deployed'])
})

t.test('a certificate that was filled in, and an ignored field, are no drift', async t => {
  const { ns, args, deploy } = await newRelease()
  const webhook = {
    name: 'none.example.com',
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    clientConfig: { service: { name: 'none', namespace: ns.name }, caBundle: 'Cg==' },
  }
  const apiVersion = 'admissionregistration.k8s.io/v1'
  const objects = [
    configMap('a'),
    secret('tls', { 'tls.crt': '' }),
    { apiVersion, kind: 'ValidatingWebhookConfiguration', metadata: { name: ns.name }, webhooks: [webhook] },
  ]
  await deploy(objects)
  const url = `/apis/${apiVersion}/validatingwebhookconfigurations/${ns.name}`
  await api('PATCH', url, [{ op: 'replace', path: '/webhooks/0/clientConfig/caBundle', value: btoa('authority') }])
  await ns.patch('secrets', 'tls', { stringData: { 'tls.crt': 'issued' } })
  await ns.patch('configmaps', 'a', { data: { colour: 'blue' } })
  await isUnchanged(t, 'release', args(objects, { ignore_paths: ['data.colour'] }))
  await api('DELETE', url)
})

t.test('a first install with its own namespace and CRD is forecast, with no Secret shown', async t => {
  const [namespace, group] = [uniqueName(), `${uniqueName()}.example.com`]
  const src = sourceOf([
    { apiVersion: `${group}/v1`, kind: 'Kettle', metadata: { name: 'k' } },
    podHook('migrate', 'pre-install'),
    deployment('operator'),
    crd(group),
    secret('login', { password: 'open-sesame' }),
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } },
  ])
  const args = { name: 'app', namespace, src }
  const check = await call('release', args, { check: true, diff: false })
  t.strictSame(stepsOf(check), [
    `create Namespace ${namespace}`,
    'pre-install Pod migrate',
    'create Secret login',
    `create CustomResourceDefinition kettles.${group}`,
    'create Deployment operator',
    'create Kettle k',
  ])
  t.strictSame(check.plan[2].diff.after.data, { password: '(hidden)' })
  lacks(t, JSON.stringify(check), new RegExp(`open-sesame|${btoa('open-sesame')}`))
  t.strictSame(stepsOf(await converges(t, 'release', args)), stepsOf(check))

  t.strictSame(stepsOf(await converges(t, 'release', { ...args, state: 'absent' })), [
    'delete Kettle k',
    'delete Deployment operator',
    `delete CustomResourceDefinition kettles.${group}`,
    'delete Secret login',
    'delete Pod migrate',
    `delete Namespace ${namespace}`,
  ])
})

t.test('what is wrong is refused before any write', async t => {
  const { ns, deploy } = await newRelease()
  await ns.create('configmaps', configMap('theirs'))
  await deploy([configMap('others')], { name: 'other' })
  const good = configMap('good')
  const big = n => configMap(`big${n}`, { noise: randomBytes(400_000).toString('base64') })
  for (const [objects, more, msg] of [
    [[good, { ...deployment('d'), apiVersion: 'apps/v1beta1' }], {}, /all.yaml: Deployment d .*Did you mean apps\/v1 /],
    [[good, mapHook('h', 'pre-delete')].map((each, n) => (n ? { ...each, apiVersion: 'v9' } : each)), {}, /is of v9/],
    [[good, service('Bad_Name')], {}, /^Nothing was changed\. Service .*Invalid value/],
    [[good, configMap('theirs')], {}, /owned by no release.*take_ownership/],
    [[good, mapHook('theirs', 'pre-install')], {}, /owned by no release/],
    [[good, configMap('others')], {}, including(`belongs to the release ${ns.name}/other`)],
    [[good, configMap('good', {})], {}, /defined twice/],
    [[big(1), big(2), big(3)], {}, /too big: its record takes \d+ KiB/],
    [[], {}, /gives no objects/],
    [[good], { src: folderWith({ 'sub/bad.yml': 'a: 1\nb: [\n' }) }, /sub\/bad.yml:\d+:\d+: /],
    [[good], { src: folderWith({ 'values.yml': 'a: 1' }) }, /values.yml: a document has no kind/],
    [[good], { engine: 'gotpl' }, /plain, jinja, openshift, kustomize, helm/],
    [[good], { values: { a: 1 } }, /plain takes no values/],
    [[good], { name: 'a,b' }, /cannot name a release/],
    [[good], { namespace: '' }, /'namespace' is empty/],
    [[good], { timeout: 'soon' }, /'timeout' must be/],
    [[good], { namespace: uniqueName() }, /does not exist.*create_namespace/],
    [undefined, { state: 'tested' }, /no release app/],
    [undefined, { state: 'rolled_back' }, /no release app/],
  ]) {
    const { result, writes } = await storedBy(() => deploy(objects, more))
    matches(t, { ...result, writes }, { failed: true, changed: false, msg, writes: [] })
  }
})

t.test("pruning spares what is kept, what is another's, and what only changed its API version", async t => {
  const { ns, deploy, to, names } = await newRelease()
  const keep = { 'helm.sh/resource-policy': 'keep' }
  const spec = { maxReplicas: 2, scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' } }
  const scaler = version => ({
    apiVersion: `autoscaling/${version}`,
    kind: 'HorizontalPodAutoscaler',
    metadata: { name: 's' },
    spec,
  })
  await deploy([annotated(configMap('kept'), keep), configMap('kept-live'), configMap('moved'), scaler('v1')])
  const { uid } = (await ns.get('horizontalpodautoscalers', 's')).metadata
  await ns.patch('configmaps', 'kept-live', { metadata: { annotations: keep } })
  t.strictSame(stepsOf(await deploy([configMap('moved')], { name: 'other', take_ownership: true })), [
    'update ConfigMap moved',
  ])

  const upgrade = await deploy([scaler('v2'), annotated(configMap('last'), keep)])
  t.strictSame(stepsOf(upgrade), [
    'create ConfigMap last',
    'keep ConfigMap kept',
    'keep ConfigMap kept-live',
    'keep ConfigMap moved',
  ])
  matches(t, upgrade.warnings.join(), /moved is not deleted: it now belongs to the release/)
  t.equal((await ns.get('horizontalpodautoscalers', 's')).metadata.uid, uid)
  await to('absent')
  t.strictSame(await names('configmaps'), ['kept', 'kept-live', 'last', 'moved'])
})

t.test('atomic uninstalls a failed install, and rolls a failed upgrade back', async t => {
  const { ns, deploy, statuses, names } = await newRelease()
  const failing = podHook('check', 'post-install,post-upgrade', { outcome: 'Failed' })
  matches(t, await deploy([configMap('a'), failing], { atomic: true }), { failed: true, msg: /was uninstalled/ })
  t.strictSame([await statuses(), await names('configmaps')], [[], []])

  const working = [configMap('a', { v: '1' })]
  await deploy(working)
  const stuck = deployment('web', {}, { replicas: 1, minReadySeconds: 500 })
  const result = await deploy([configMap('a', { v: '2', extra: 'x' }), stuck], { atomic: true, timeout: 0.3 })
  matches(t, result, { failed: true, changed: true, revision: 3, msg: /Timed out[^]*rolled back to revision 1/ })
  t.strictSame(await statuses(), ['1 superseded', '2 failed', '3 deployed'])
  t.strictSame([(await ns.get('configmaps', 'a')).data, await names('deployments')], [{ v: '1' }, []])
  await isUnchanged(t, 'release', { name: 'app', namespace: ns.name, src: sourceOf(working) })
})

t.test('history_max spares the deployed revision, and failed ones whose objects are still to be pruned', async t => {
  const { deploy, statuses, names } = await newRelease()
  const more = { history_max: 2 }
  const failing = podHook('check', 'post-upgrade', { outcome: 'Failed' })
  for (const v of '123') await deploy([configMap('a', { v })], more)
  t.strictSame(await statuses(), ['2 superseded', '3 deployed'])
  for (const name of ['stray', 'a', 'a']) await deploy([configMap(name), configMap('b'), failing], more)
  t.strictSame(await statuses(), ['3 deployed', '4 failed', '6 failed'])
  await deploy([configMap('a')], more)
  t.strictSame([await statuses(), await names('configmaps')], [['6 failed', '7 deployed'], ['a']])
})

t.test('a damaged record, or one of a newer format, is named', async t => {
  const { ns, deploy, records, to } = await newRelease()
  await deploy([configMap('a')])
  const [record] = await records()
  const store = text => ns.patch('secrets', 'sh.helm.release.v1.app.v1', { stringData: { release: btoa(text) } })
  await store(JSON.stringify({ ...record, trueup: { format: record.trueup.format + 1 } }))
  matches(t, await to('list'), { failed: true, msg: /app.v1 was written by a newer trueup/ })
  await store('{"password": oops')
  matches(t, await to('absent'), { failed: true, msg: /app.v1 is no readable release record \(it is not JSON\)/ })
})
