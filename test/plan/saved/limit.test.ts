import fs from 'node:fs'
import t from 'tap'
import { makeWayForPlan, readPlan } from '../../../src/plan/saved/file.js'
import { matches } from '../../support/assertions.js'
import { api, newNamespace, ownRelay, relay } from '../../support/cluster.js'
import { folderWith } from '../../support/command.js'
import { refusal } from '../../support/servers/relay.js'
import { k8s, objectIn, planned } from './planned.js'

const ns = await newNamespace()
const map = (name, data) => objectIn(ns.name, 'ConfigMap', name, { data })
const absent = (name, keywords) => ({ k8s: { state: 'absent', definition: map(name) }, ...keywords })
const FROM_ENV = "{{ lookup('env', 'VALUE') }}"
const valued = VALUE => ({ env: { VALUE } })
const isAnchor = ({ url }) => url === '/api/v1/namespaces/kube-system'
const asOtherCluster = request =>
  isAnchor(request) ? { status: 200, body: { metadata: { uid: 'another' } } } : undefined

async function isRefused(t, applying, reason) {
  const { status, error, writes, started } = await applying
  matches(t, error, reason)
  t.strictSame({ status, writes, started }, { status: 1, writes: [], started: [] }, 'before any task')
}

t.test('an edit makes a plan stale only where it bears on it', async t => {
  for (const name of ['edited', 'doomed']) await ns.create('configmaps', map(name, { a: '1' }))
  const project = planned([
    k8s(map('new', { a: '1' })),
    k8s(map('edited', { a: '2' })),
    k8s(map('edited', { a: '3' })),
    absent('doomed'),
  ])
  const renew = async name => {
    await ns.delete('configmaps', name)
    await ns.create('configmaps', map(name, { a: '1' }))
  }
  await project.save()
  await ns.patch('configmaps', 'edited', { data: { a: 'theirs' } })
  await ns.create('configmaps', map('new', { a: 'theirs' }))
  await renew('doomed')
  await isRefused(
    t,
    project.apply(),
    /new has been created, .*\n.*edited has changed in data\.a\n.*doomed has been deleted and created again/,
  )

  await ns.delete('configmaps', 'new')
  const plan = await project.save()
  t.strictSame(
    plan.clusters[0].objects.map(({ name, action, grade }) => [name, action, grade]),
    [
      ['new', 'create', 'verified'],
      ['edited', 'update', 'estimated'],
      ['doomed', 'delete', 'verified'],
    ],
  )
  await ns.patch('configmaps', 'edited', { metadata: { labels: { by: 'them' } }, data: { a: '2', b: 'theirs' } })
  await ns.create('configmaps', map('new', { a: '1' }))
  t.equal((await project.apply()).error, undefined, "others' fields and what is done already do not count")
  t.strictSame(
    [(await ns.get('configmaps', 'edited')).data, await ns.get('configmaps', 'doomed')],
    [{ a: '3', b: 'theirs' }, undefined],
  )
  await ns.delete('configmaps', 'edited')
  await isRefused(t, project.apply(), /edited has been deleted\n/)
})

t.test("a status, and others' items in a list, do not count", async t => {
  const deployment = containers => ({
    ...objectIn(ns.name, 'Deployment', 'web'),
    apiVersion: 'apps/v1',
    spec: {
      selector: { matchLabels: { a: 'b' } },
      template: { metadata: { labels: { a: 'b' } }, spec: { containers } },
    },
  })
  await ns.create('deployments', deployment([{ name: 'web', image: 'web:1' }]))
  const project = planned([k8s(deployment([{ name: 'web', image: 'web:2' }]))])
  await project.save()
  const sidecar = { op: 'add', path: '/spec/template/spec/containers/0', value: { name: 'side', image: 'side:1' } }
  await ns.patch('deployments', 'web', [sidecar, { op: 'replace', path: '/spec/replicas', value: 0 }])
  t.equal((await project.apply()).error, undefined)
  t.strictSame(
    (await ns.get('deployments', 'web')).spec.template.spec.containers.map(each => each.image),
    ['side:1', 'web:2'],
  )
  t.strictSame((await project.apply()).writes, [], 'applying it again writes nothing')
})

t.test("an unknown value that happens to be the live one, and an unseen default's removal, are allowed", async t => {
  await ns.create('configmaps', map('chance', { a: '1', out: '' }))
  await ns.create('services', { metadata: { name: 'again' }, spec: { ports: [{ port: 80 }] } })
  const service = spec => objectIn(ns.name, 'Service', 'again', { spec })
  const project = planned([
    { command: 'echo real', register: 'out' },
    k8s(map('chance', { a: '2', out: '{{ out.stdout }}' })),
    { k8s: { state: 'absent', definition: service() } },
    k8s(service({ type: 'NodePort', ports: [{ name: 'web', port: 80 }] })),
    k8s(service({ type: 'ClusterIP' })),
  ])
  await project.save()
  t.equal((await project.apply()).error, undefined)
  t.equal((await ns.get('configmaps', 'chance')).data.out, 'real')
})

t.test('nothing gets past a write that the plan does not allow', async t => {
  await ns.create('configmaps', map('kept', { a: '1' }))
  const excuses = { ignore_errors: true, failed_when: false, retries: 3, delay: 60, until: false }
  const when = value => ({ when: `lookup('env', 'VALUE') == '${value}'`, name: 'breach', ...excuses })
  const project = planned([
    {
      block: [
        k8s(map('unplanned'), when('create')),
        k8s(map('kept', { a: '2' }), when('change')),
        absent('kept', when('delete')),
      ],
      rescue: [{ name: 'rescue', debug: {} }],
      always: [{ name: 'always', ...k8s(map('planned')) }],
    },
  ])
  await project.save()
  for (const verb of ['create', 'change', 'delete']) {
    const { error, ...rest } = await project.apply(valued(verb))
    matches(t, error, new RegExp(`does not allow the run to ${verb} ConfigMap .*: it is not in the plan`))
    t.strictSame(rest, { status: 1, writes: [], started: ['breach'] })
  }
})

t.test('an edit between the check of a write and the write is checked too', async t => {
  await ns.create('configmaps', map('raced', { a: '1', b: '1' }))
  const project = planned([k8s(map('raced', { a: '2', b: '1' }))])
  await project.save()
  relay.intercept = async ({ stores }) => {
    if (stores) await ns.patch('configmaps', 'raced', { data: { b: 'theirs' } })
  }
  matches(t, (await project.apply()).error, /does not have this change of data\.b\./)
  t.strictSame((await ns.get('configmaps', 'raced')).data, { a: '1', b: 'theirs' })
})

t.test('a recreation, a status and an eviction are planned and applied', async t => {
  await ns.create('configmaps', { ...map('fixed', { a: '1' }), immutable: true })
  const node = `${ns.name}-node`
  await api('POST', '/api/v1/nodes', { metadata: { name: node } })
  t.teardown(() => api('DELETE', `/api/v1/nodes/${node}`))
  await ns.create('serviceaccounts', { metadata: { name: 'own' } })
  const pod = name => ({
    metadata: { name },
    spec: {
      nodeName: node,
      serviceAccountName: 'own',
      terminationGracePeriodSeconds: 0,
      containers: [{ name: 'a', image: 'a' }],
    },
  })
  await ns.create('pods', pod('first'))
  await ns.create('services', { metadata: { name: 'lb' }, spec: { type: 'LoadBalancer', ports: [{ port: 80 }] } })
  const project = planned([
    { k8s: { definition: { ...map('fixed', { a: FROM_ENV }), immutable: true }, recreate: true } },
    {
      k8s_status: {
        api_version: 'v1',
        kind: 'Service',
        namespace: ns.name,
        name: 'lb',
        status: { loadBalancer: { ingress: [{ hostname: 'a.example' }] } },
      },
    },
    { k8s_drain: { name: node, delete_options: { force: true } } },
  ])
  const plan = await project.save(valued('2'))
  t.strictSame(
    plan.clusters[0].objects.map(({ kind, action }) => `${action} ${kind}`),
    ['recreate ConfigMap', 'update Service', 'update Node', 'delete Pod'],
  )
  matches(t, (await project.apply(valued('3'))).error, /ConfigMap \S+fixed: .*data\.a/)
  t.equal((await ns.get('configmaps', 'fixed'))?.data.a, '1', 'it is not deleted for a replacement that is not allowed')
  t.equal((await project.apply(valued('2'))).error, undefined)
  await ns.create('pods', pod('second'))
  matches(t, (await project.apply(valued('2'))).error, /delete Pod \S+second: it is not in the plan/)
})

t.test('other files, variables or clusters are refused, and another checkout is not', async t => {
  const files = { 'map.j2': map('input', { a: '{{ a }}{{ b }}' }), 'group_vars/all/a.yml': 'a: x\n' }
  const tasks = [{ command: 'true' }, { k8s: { template: 'map.j2' } }]
  const project = planned(tasks, files)
  const given = { extraVars: ['b=y api_token=first-token'] }
  await project.save(given)
  const elsewhere = (changes, options = given) =>
    planned(tasks, { ...files, ...changes }).run({ plan: project.file }, options)
  await isRefused(t, elsewhere({ 'map.j2': map('input', {}) }), /map\.j2 has changed/)
  await isRefused(t, elsewhere({ 'group_vars/all/a.yml': 'a: z\n' }), /a\.yml has changed/)
  await isRefused(t, elsewhere({ 'group_vars/all/b.yml': 'a: z\n' }), /files in group_vars/)
  await isRefused(t, elsewhere({}, { extraVars: ['b=z api_token=first-token'] }), /extra variables/)
  relay.intercept = asOtherCluster
  await isRefused(t, elsewhere({}), /made for another cluster/)
  relay.intercept = undefined
  t.equal(
    (await elsewhere({ 'group_vars/all/a.yml': 'a: x\r\n' }, { extraVars: ['b=y api_token=other-token'] })).error,
    undefined,
  )
  t.equal((await ns.get('configmaps', 'input')).data.a, 'xy')
})

t.test('every cluster is checked before the first write to any, even where kube-system may not be read', async t => {
  const second = await ownRelay(t)
  const hidden = request => (isAnchor(request) ? refusal(403) : undefined)
  second.intercept = hidden
  const project = planned([k8s(map('here')), { k8s: { kubeconfig: second.kubeconfig, definition: map('there') } }])
  const plan = await project.save()
  t.strictSame(
    plan.clusters.map(({ anchor, objects }) => [anchor.name, objects.map(each => each.name)]),
    [
      ['kube-system', ['here']],
      ['default', ['there']],
    ],
  )
  second.intercept = request =>
    hidden(request) ??
    (request.url === '/api/v1/namespaces/default' ? { status: 200, body: { metadata: { uid: 'another' } } } : undefined)
  await isRefused(t, project.apply(), /made for another cluster/)
  second.intercept = hidden
  t.equal((await project.apply()).error, undefined)
})

t.test('only a whole plan of a known version is read, and a failed check leaves none', async t => {
  const project = planned([{ assert: { that: "lookup('env', 'VALUE') != 'bad'" } }, k8s(map('file', { a: 'planned' }))])
  const plan = await project.save()
  const text = fs.readFileSync(project.file, 'utf8')
  const reading = content => () => readPlan(`${folderWith({ 'plan.json': content })}/plan.json`)
  t.throws(reading(text.slice(0, -20)), /is damaged/)
  t.throws(reading(text.replace('"planned"', '"edited"')), /is damaged, or has been edited/)
  t.throws(reading(JSON.stringify({ ...plan, version: 2 })), /version 2, and this trueup reads version 1/)
  t.throws(reading('[]'), /is not a saved plan/)
  t.equal(reading(`\uFEFF${text.replaceAll('\n', '\r\n')}`)().salt, plan.salt)

  t.throws(() => makeWayForPlan(project.at('play.yml')), /something else than a plan is there/)
  t.throws(() => makeWayForPlan(project.at('no/plan.json')), /cannot be saved/)
  makeWayForPlan(project.file)
  t.equal((await project.run({ 'save-plan': project.file }, valued('bad'))).status, 2)
  t.strictSame(fs.readdirSync(project.at('.')).sort(), ['ansible.cfg', 'play.yml'])
})
