import fs from 'node:fs'
import t from 'tap'
import { kubernetes } from '../../../../src/families/blueprint/drivers/kubernetes.js'
import { matches } from '../../../support/assertions.js'
import { actionsOf, blueprintWith } from '../../../support/blueprint.js'
import { api, call, newNamespace, relay, storedBy, uniqueName } from '../../../support/cluster.js'
import { folderWith, recapOf, root, trueup } from '../../../support/command.js'
import { startCompute } from '../../../support/compute/compute.js'
import { crd } from '../../../support/objects.js'

const env = { KUBECONFIG: relay.kubeconfig }
const configMap = (node, name, { data = '{a: b}', more = '' } = {}) => `
  ${node}:
    type: cloudify.kubernetes.resources.ConfigMap
    properties: {options: {namespace: {get_input: ns}}, definition: {metadata: {name: ${name}}, data: ${data}}, ${more}}`
const withNodes = (...nodes) => `inputs: {ns: {}}\nnode_templates:${nodes.join('')}\n`

async function installable(text, options) {
  const ns = await newNamespace()
  return { ns, app: blueprintWith(text, { env, args: { inputs: { ns: ns.name } }, ...options }) }
}

t.test('the example is forecast, converges, scales and is removed', async t => {
  const project = uniqueName()
  const flags = ['-e', `project=${project}`, '-e', `state_folder=${folderWith()}`]
  const play = async (...more) =>
    (await trueup(['play', 'playbooks/blueprint.yml', ...flags, ...more], { cwd: root, env })).stdout
  const names = async () =>
    (await api('GET', `/apis/apps/v1/namespaces/${project}/deployments`)).items.map(each => each.metadata.name)

  const { result: check, writes } = await storedBy(() => play('--check', '--diff'))
  t.strictSame(writes, [])
  matches(t, check, /\+ {2}QUEUE_PASSWORD: \(hidden\)/)
  const outputs = [check, await play('-e', 'workers=2'), await play('-e', 'workers=2')]
  t.strictSame(
    outputs.map(output => recapOf(output).localhost),
    [{ ok: 3, changed: 2 }, { ok: 3, changed: 2 }, { ok: 3 }],
  )
  matches(t, outputs[2], /"\d+\.\d+\.\d+\.\d+:6379"/)
  t.strictSame(await names(), ['queue', 'worker-1', 'worker-2'])
  await play('-e', 'state=absent')
  t.strictSame(await names(), [])
})

t.test('edits: a dropped field, a renamed object, a renamed node, a node taken out', async t => {
  const { ns, app } = await installable(
    withNodes(configMap('a', 'one', { data: '{a: b, c: d}' }), configMap('b', 'two')),
  )
  await app.run()
  const { uid } = (await ns.get('configmaps', 'one')).metadata

  app.rewrite(withNodes(configMap('renamed', 'one'), configMap('b', 'three')))
  const { result: check, writes } = await storedBy(() => app.check())
  t.strictSame([writes, actionsOf(check)], [[], ['a delete', 'renamed create', 'b update']])
  t.strictSame((await app.run()).plan, check.plan)
  const one = await ns.get('configmaps', 'one')
  t.strictSame([one.metadata.uid, one.data], [uid, { a: 'b' }], 'a renamed node keeps its object')
  t.strictSame(
    [await ns.get('configmaps', 'two'), (await ns.get('configmaps', 'three')).kind],
    [undefined, 'ConfigMap'],
  )

  app.rewrite(withNodes(configMap('renamed', 'one')))
  t.strictSame(actionsOf(await app.run()), ['b delete', 'renamed keep'])
  t.equal(await ns.get('configmaps', 'three'), undefined)
})

t.test('a cluster-wide object survives a change of options.namespace', async t => {
  const name = uniqueName()
  const { app } = await installable(
    withNodes(`
  role:
    type: cloudify.nodes.kubernetes.resources.ClusterRole
    properties: {options: {namespace: {get_input: ns}}, definition: {metadata: {name: ${name}}}}`),
  )
  await app.run()
  t.strictSame(actionsOf(await app.run({ inputs: { ns: 'other' } })), ['role keep'])
  t.equal((await app.run({ state: 'absent' })).changed, true)
  t.equal(await api('GET', `/apis/rbac.authorization.k8s.io/v1/clusterroles/${name}`), undefined)
})

t.test('one kind and name in two API groups are two objects', async t => {
  const [one, two] = [`${uniqueName()}.example`, `${uniqueName()}.example`]
  for (const group of [one, two]) await call('k8s', { definition: crd(group) })
  const kettles = (node, groups, more = '') => `
  ${node}:
    type: cloudify.kubernetes.resources.CustomBlueprintDefinedResource
    properties:
      options: {namespace: {get_input: ns}}
      definition: [${groups.map(group => `{apiVersion: ${group}/v1, kind: Kettle, metadata: {name: k}}`).join(', ')}]
      ${more}`
  const { ns, app } = await installable(withNodes(kettles('a', [one, two])))
  const urlOf = group => `/apis/${group}/v1/namespaces/${ns.name}/kettles`
  const after = async (nodes, args) => {
    app.rewrite(withNodes(...nodes))
    await app.run(args)
    return Promise.all([one, two].map(async group => (await api('GET', urlOf(group))).items.length))
  }
  t.strictSame(await after([kettles('a', [one, two])]), [1, 1])
  t.strictSame(await after([kettles('a', [one, two])], { state: 'absent' }), [0, 0], 'both are remembered')
  await after([kettles('a', [one]), kettles('b', [two])])
  t.strictSame(await after([kettles('a', [one])]), [1, 0], 'neither keeps the other from being deleted')

  await api('POST', urlOf(two), { apiVersion: `${two}/v1`, kind: 'Kettle', metadata: { name: 'k' } })
  const picky = [kettles('a', [two], 'use_if_exists: false')]
  t.strictSame(await after(picky), [1, 1])
  t.strictSame(await after(picky, { state: 'absent' }), [0, 1], "another's is not taken for ours")
})

t.test('groups that may serve the same object', async t => {
  for (const [kind, a, b, expected] of [
    ['Service', 'v1', 'serving.knative.dev/v1', false],
    ['Network', 'config.openshift.io/v1', 'operator.openshift.io/v1', false],
    ['Job', 'batch/v1', 'batch/v2', true],
    ['Route', 'v1', 'route.openshift.io/v1', true],
    ['Ingress', 'extensions/v1beta1', 'networking.k8s.io/v1', true],
    ['Event', 'v1', 'events.k8s.io/v1', true],
    ['Role', 'authorization.openshift.io/v1', 'rbac.authorization.k8s.io/v1', true],
  ])
    t.equal(kubernetes.maybeSame({ kind, api_version: a }, { kind, api_version: b }), expected, `${a} and ${b}`)
})

t.test("what is external, or another's, is never changed or deleted", async t => {
  const { ns, app } = await installable(
    withNodes(
      configMap('theirs', 'theirs', { more: 'use_external_resource: true' }),
      configMap('lent', 'lent', { more: 'use_external_resource: true, create_if_missing: true' }),
      configMap('taken', 'taken', { more: 'use_if_exists: false' }),
      configMap('copy', 'copy', { data: '{get_attribute: [theirs, kubernetes, data]}' }),
    ),
  )
  for (const name of ['theirs', 'taken']) await ns.create('configmaps', { metadata: { name }, data: { x: 'y' } })
  t.strictSame(actionsOf(await app.run()), ['theirs external', 'lent external', 'taken failed', 'copy create'])
  t.strictSame((await ns.get('configmaps', 'copy')).data, { x: 'y' })
  const { writes } = await storedBy(() => app.run({ state: 'absent' }))
  matches(t, writes, { length: 1, 0: /^DELETE .*configmaps\/copy/ })
  t.strictSame((await ns.get('configmaps', 'theirs')).data, { x: 'y' })
})

t.test("a Master's connection is used; check mode does not guess what a script will give", async t => {
  const ns = await newNamespace()
  const text = withNodes(
    configMap('map', 'map', { data: '{word: {get_attribute: [master, word]}}' }),
    `
    relationships: [{type: cloudify.kubernetes.relationships.managed_by_master, target: master}]
  master:
    type: cloudify.kubernetes.nodes.Master
    properties: {configuration: {file_content: {get_secret: config}}}
    interfaces: {cloudify.interfaces.lifecycle: {create: word.sh}}`,
  )
  const app = blueprintWith(text, {
    files: { 'word.sh': 'ctx instance runtime-properties word hello' },
    args: { inputs: { ns: ns.name }, secrets: { config: fs.readFileSync(relay.kubeconfig, 'utf8') } },
  })
  matches(t, (await app.check()).diff[1].prepared, /not checked, since it needs a value that only a real run will give/)
  matches(t, (await app.run({ secrets: { config: '' } })).msg, /file_content is empty/)
  t.strictSame(actionsOf(await app.run()), ['master keep', 'map create'])
  t.strictSame((await ns.get('configmaps', 'map')).data, { word: 'hello' })
  t.equal((await app.check()).changed, false)
})

t.test('api_options, with a token or with a Google service account', async t => {
  const compute = await startCompute(t)
  const host = `host: '${relay.url}'`
  for (const [config, token] of [
    [`configuration: {api_options: {${host}, api_key: a-token}}`, /^Bearer a-token$/],
    [
      `configuration: {api_options: {${host}}}, authentication: {gcp_service_account: key.json}`,
      /^Bearer (?!a-token)./,
    ],
  ]) {
    const text = withNodes(configMap('map', 'map', { more: `client_config: {${config}}` }))
    const { app } = await installable(text, { env: compute.env, files: { 'key.json': JSON.stringify(compute.key) } })
    t.strictSame(actionsOf(await app.run()), ['map create'])
    matches(t, relay.requests.at(-1).headers.authorization, token)
  }
})
