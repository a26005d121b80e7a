import t from 'tap'
import { matches } from '../support/assertions.js'
import { call, newNamespace, relay } from '../support/cluster.js'
import { eventually } from '../support/command.js'
import { configMap, deployment, job, template } from '../support/objects.js'
import { jobHook, sourceOf } from '../support/release.js'
import { loseAnswer, refusal } from '../support/servers/relay.js'

const web = { kind: 'Deployment', name: 'web' }
const container = async ns => (await ns.get('deployments', 'web')).spec.template.spec.containers[0]
const withWeb = ns => ns.create('deployments', deployment('web', { args: ['a', 'b'] }))
const withMap = ns => ns.create('configmaps', configMap('map'))
const namesOf = async (ns, plural) =>
  (await ns.get(plural)).items.map(each => each.metadata.name).filter(name => !name.endsWith('.crt'))
const maps = ns => namesOf(ns, 'configmaps')
const ARGS = '/spec/template/spec/containers/0/args'

async function withTwoRevisions(ns) {
  await withWeb(ns)
  await eventually(async () => (await namesOf(ns, 'replicasets')).length === 1)
  await call('k8s', { namespace: ns.name, definition: deployment('web', { image: 'app:2' }) })
  await eventually(async () => (await namesOf(ns, 'replicasets')).length === 2)
}

/** Writes that would do harm if made twice, or that take several requests. */
const CASES = {
  'a patch that appends': {
    given: withWeb,
    task: ['k8s_json_patch', { ...web, patch: [{ op: 'add', path: `${ARGS}/-`, value: 'c' }] }],
    leaves: [container, { args: ['a', 'b', 'c'] }],
  },
  'a patch that removes an item': {
    given: withWeb,
    task: ['k8s_json_patch', { ...web, patch: [{ op: 'remove', path: `${ARGS}/0` }] }],
    leaves: [container, { args: ['b'] }],
  },
  'an edit that appends': {
    given: withWeb,
    task: [
      'oc_edit',
      { ...web, edits: [{ key: 'spec.template.spec.containers[0].args', value: 'c', action: 'append' }] },
    ],
    leaves: [container, { args: ['a', 'b', 'c'] }],
  },
  'a rollback': { given: withTwoRevisions, task: ['k8s_rollback', web], leaves: [container, { image: 'app:1' }] },
  'scaling from a known count': {
    given: withWeb,
    task: ['k8s_scale', { ...web, replicas: 1, current_replicas: 0, wait: false }],
    leaves: [async ns => (await ns.get('deployments', 'web')).spec, { replicas: 1 }],
  },
  'a server-side apply': {
    task: ['k8s', { definition: configMap('map'), apply: true, server_side_apply: { field_manager: 'test' } }],
    leaves: [maps, ['map']],
  },
  'a replacement': {
    given: withMap,
    task: ['k8s', { definition: configMap('map', { size: 'big' }), force: true }],
    leaves: [ns => ns.get('configmaps', 'map'), { data: { size: 'big' } }],
  },
  'recreating an object': {
    given: ns => ns.create('jobs', job('once', {}, { suspend: true })),
    task: ['k8s', { definition: job('once', { image: 'app:2' }, { suspend: true }), recreate: true }],
    leaves: [async ns => (await ns.get('jobs', 'once'))?.spec.template.spec.containers[0], { image: 'app:2' }],
  },
  'deleting a selection': {
    given: ns => ns.create('configmaps', { metadata: { name: 'map', labels: { old: 'yes' } } }),
    task: ['k8s', { kind: 'ConfigMap', state: 'absent', delete_all: true, label_selectors: ['old=yes'] }],
    leaves: [maps, []],
  },
  "deleting a template's objects": {
    given: withMap,
    task: ['oc_process', { content: JSON.stringify(template([configMap('map')])), state: 'absent' }],
    leaves: [maps, []],
  },
  'a release with a hook': {
    task: ['release', { name: 'app', src: sourceOf([configMap('map'), jobHook('migrate', 'pre-install')]) }],
    leaves: [ns => namesOf(ns, 'secrets'), ['sh.helm.release.v1.app.v1']],
  },
  'an uninstall': {
    given: ns => call('release', { namespace: ns.name, name: 'app', src: sourceOf([configMap('map')]) }),
    task: ['release', { name: 'app', state: 'absent' }],
    leaves: [async ns => [...(await maps(ns)), ...(await namesOf(ns, 'secrets'))], []],
  },
}

/** Strikes the first real write to each address, and gives the set of those. */
function strikeWrites(fault) {
  const struck = new Set()
  relay.intercept = (request, forward) => {
    const key = `${request.method} ${request.url}`
    if (!request.stores || struck.has(key)) return undefined
    struck.add(key)
    return fault(request, forward)
  }
  return struck
}

for (const [name, { given, task, leaves }] of Object.entries(CASES))
  for (const [when, fault] of Object.entries({ before: () => 'drop', after: loseAnswer }))
    t.test(`${name} is done once and counted, with a drop ${when} each write lands`, async t => {
      const [ns, [module, args], [read, expected]] = [await newNamespace(), task, leaves]
      await given?.(ns)
      const struck = strikeWrites(fault)
      const result = await call(module, { namespace: ns.name, ...args })
      t.strictSame([result.failed && result.msg, result.changed, struck.size > 0], [undefined, true, true])
      const found = await read(ns)
      if (Array.isArray(expected)) t.strictSame(found, expected)
      else for (const key of Object.keys(expected)) t.strictSame(found?.[key], expected[key])
    })

const generated = { ...configMap(), metadata: { generateName: 'once-' } }
for (const [name, fault, made] of [
  ['a lost answer', loseAnswer, 1],
  ['a 504 after it landed', (request, forward) => loseAnswer(request, forward).then(() => refusal(504)), 1],
  ['a drop before it landed', () => 'drop', 0],
])
  t.test(`after ${name}, an object with generateName is not sent again, and the failure says why`, async t => {
    const ns = await newNamespace()
    strikeWrites(fault)
    const result = await call('k8s', { namespace: ns.name, definition: generated })
    matches(t, result, { failed: true, msg: /may have been created. Look for a ConfigMap named once-… before/ })
    t.equal((await maps(ns)).length, made)
  })

t.test('after a 429 it is sent again, since that says that nothing was created', async t => {
  const ns = await newNamespace()
  strikeWrites(() => refusal(429))
  t.equal((await call('k8s', { namespace: ns.name, definition: generated })).changed, true)
  t.equal((await maps(ns)).length, 1)
})
