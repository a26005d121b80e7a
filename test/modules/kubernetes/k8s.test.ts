import t from 'tap'
import { matches } from '../../support/assertions.js'
import { call, converges, isUnchanged, newNamespace, relay, uniqueName } from '../../support/cluster.js'
import { folderWith } from '../../support/command.js'
import { configMap, crd, deployment, secret } from '../../support/objects.js'

const ns = await newNamespace()
const args = (definition, rest) => ({ namespace: ns.name, definition, ...rest })

t.test('create, update and delete', async t => {
  matches(t, await converges(t, 'k8s', args(configMap('c'))), { method: 'create', result: { data: { colour: 'red' } } })
  const update = await converges(t, 'kubernetes.core.k8s', args(configMap('c', { size: 'big' })))
  matches(t, update, { method: 'update', diff: { before_header: `ConfigMap ${ns.name}/c` } })
  t.strictSame([update.diff.before.data, update.diff.after.data], [{ colour: 'red' }, { colour: 'red', size: 'big' }])
  await converges(t, 'k8s', args(configMap('c', { size: 'big' }), { force: true }))
  t.strictSame((await ns.get('configmaps', 'c')).data, { size: 'big' })
  await converges(t, 'k8s', { namespace: ns.name, kind: 'cm', name: 'c', state: 'absent' })
  await isUnchanged(t, 'k8s', args(configMap('c'), { state: 'patched', apply: true }))
  t.equal(await ns.get('configmaps', 'c'), undefined)
})

t.test('apply removes what it set before, a Secret key too, and works past the size of its annotation', async t => {
  const blob = 'x'.repeat(300_000)
  await converges(
    t,
    'k8s',
    args([secret('s', { a: '1', b: '2' }), configMap('big', { blob, old: '1' })], { apply: true }),
  )
  const { result } = await converges(
    t,
    'k8s',
    args([secret('s', { a: '1' }), configMap('big', { blob })], { apply: true }),
  )
  t.strictSame(
    result.results.map(each => Object.keys(each.result.data)),
    [['a'], ['blob']],
  )
})

t.test('what the server rewrites or defaults is no change', async t => {
  const web = deployment('web', { args: [], resources: { requests: { cpu: 0.5, memory: '1024Mi' } } })
  await converges(t, 'k8s', args(web, { apply: true }))
  await isUnchanged(t, 'k8s', args(web))
})

t.test('a file means what it means to kubectl, and a CRD in it is usable at once', async t => {
  const group = `${uniqueName()}.example.com`
  const kettles = `kind: KettleList\napiVersion: ${group}/v1\nitems:\n- {metadata: {name: one}, spec: {mode: 0440, hot: y, op: =, big: 9007199254740993}}`
  const cwd = folderWith({ 'all.yml': `${JSON.stringify(crd(group))}\n---\n---\n${kettles}` })
  const { result } = await converges(t, 'k8s', { namespace: ns.name, src: 'all.yml' }, { cwd })
  t.strictSame(result.results[1].result.spec, { mode: 288, hot: true, op: '=', big: 9007199254740993n })
})

t.test('selectors choose what is written, read and deleted', async t => {
  const labelled = (name, tier) => ({ ...configMap(name), metadata: { name, labels: { tier } } })
  const names = async query =>
    (await call('k8s_info', { namespace: ns.name, kind: 'ConfigMap', ...query })).resources.map(
      each => `${each.kind} ${each.metadata.name}`,
    )
  await converges(
    t,
    'k8s',
    args([labelled('a', 'web'), labelled('b', 'db'), labelled('z', 'none')], {
      label_selectors: ['tier notin (none)'],
    }),
  )
  t.strictSame(await names({ label_selectors: ['tier'] }), ['ConfigMap a', 'ConfigMap b'])
  t.strictSame(await names({ field_selectors: ['metadata.name=b'] }), ['ConfigMap b'])
  await isUnchanged(t, 'k8s', { namespace: ns.name, kind: 'ConfigMap', state: 'absent' })
  await converges(t, 'k8s', { namespace: ns.name, kind: 'ConfigMap', state: 'absent', label_selectors: ['tier=web'] })
  t.strictSame(await names({ label_selectors: ['tier'] }), ['ConfigMap b'])
})

t.test('an unserved kind is absent, but a discovery error is not', async t => {
  const thing = { api_version: 'none.example.com/v1', kind: 'Thing', name: 'x', namespace: ns.name }
  await isUnchanged(t, 'k8s', { ...thing, state: 'absent' })
  matches(t, await call('k8s_info', thing), { api_found: false, changed: false })
  matches(t, await call('k8s', { ...thing, api_version: 'apps/v1', kind: 'Deploymnet' }), {
    failed: true,
    msg: /Did you mean 'Deployment'/,
  })
  relay.intercept = ({ url }) => (url.includes('none.example') ? { status: 403, body: { message: 'no' } } : undefined)
  t.ok((await call('k8s', { ...thing, state: 'absent' })).failed)
})

t.test('a later failure keeps the earlier change, and warnings come through', async t => {
  const result = await call('k8s', args([{ ...configMap('good'), dtaa: {} }, configMap('Bad_Name')]))
  matches(t, result, { failed: true, changed: true, status: 422, msg: /Bad_Name/, warnings: [/unknown field "dtaa"/] })
  matches(t, await call('k8s', { definition: configMap('c') }), { failed: true, msg: /Namespace is required/ })
})
