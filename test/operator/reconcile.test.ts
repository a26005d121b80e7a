import fs from 'node:fs'
import t from 'tap'
import { lacks, matches } from '../support/assertions.js'
import { newNamespace, ownRelay } from '../support/cluster.js'
import { folderWith } from '../support/command.js'
import { OPEN, conditionsOf, configMapTask, newKinds, startOperator } from './harness.js'

const PASSWORD = 'correct-horse-battery'
const PERIOD = 'ansible.sdk.operatorframework.io/reconcile-period'
const text = { type: 'string' }
const FEW = { type: 'array', items: { type: 'object', properties: { type: text, status: text, reason: text } } }

const [here, second, elsewhere] = await Promise.all([newNamespace(), newNamespace(), newNamespace()])
const { group, of } = await newKinds(t, {
  App: OPEN,
  Loose: OPEN,
  Pruned: { type: 'object', properties: { conditions: FEW } },
  Mute: { type: 'object' },
})
const apps = of('App', here)
const own = `_${group.replace(/[.-]/g, '_')}_app`

const TASKS = {
  main: `- include_tasks: "{{ mode | default('plain') }}.yml"`,
  plain: configMapTask(`{value: "{{ some_value | default('none') }}", role: '{{ role_name }}'}`),
  gone: `- {assert: {that: not (stuck | default(false)), fail_msg: Stuck., quiet: true}}`,
  fail: `
- {fail: {msg: Forgiven.}, ignore_errors: true}
- {fail: {msg: 'No {{ item }}.'}, loop: [tea, milk]}`,
  rescue: '- {block: [fail: {msg: Oops.}], rescue: [debug: {msg: Rescued.}]}',
  broken: '- nonsense: [',
  several: `
- kubernetes.core.k8s:
    definition:
      - {apiVersion: v1, kind: Service, metadata: '{{ ansible_operator_meta }}', spec: {type: ExternalName, externalName: a.example}}
      - {apiVersion: v1, kind: ServiceAccount, metadata: '{{ ansible_operator_meta }}'}`,
  moving: configMapTask(`{now: '{{ 1000000000 | random }}', still: same}`),
  selfish: `
- kubernetes.core.k8s:
    definition: {apiVersion: ${group}/v1, kind: App, metadata: '{{ ansible_operator_meta }}', spec: {size: 1}}`,
  secret: `
- kubernetes.core.k8s_info: {kind: Secret, name: login, namespace: '{{ ansible_operator_meta.namespace }}'}
  register: login
- set_fact: {known: '{{ login.resources[0].data.word | b64decode }}'}
- debug: {msg: 'It is {{ known }}, {{ admin_password }}'}
- fail: {msg: 'Refused {{ known }}, {{ admin_password }}'}`,
  leave: `
- debug: {msg: "{{ [fact is defined, result is defined, ansible_facts.kept is defined, items, given, word] }}"}
- set_fact: {fact: "{{ items.append(1) }}{{ given.append(1) }}", kept: 1, cacheable: true}
  register: result`,
  copy: configMapTask(
    `{value: '{{ ${own}_spec.someValue }}', again: '{{ indirect }}', file: "{{ lookup('template', 'v.j2') }}"}`,
  ),
}
const entry = (kind, more = '') => `- {group: ${group}, version: v1, kind: ${kind}, role: app, ${more}}\n`
const cwd = folderWith({
  'watches.yaml':
    entry(
      'App',
      `vars: {given: []}, blacklist: [{version: v1, kind: ServiceAccount}], finalizer: {name: ${group}/f, vars: {mode: gone}}`,
    ) +
    entry(
      'Loose',
      'markUnsafe: false, manageStatus: false, watchAnnotationsChanges: true, watchDependentResources: false',
    ) +
    entry('Pruned') +
    entry('Mute', 'reconcilePeriod: 300ms') +
    '- {version: v1, kind: Secret, playbook: secret.yml, selector: {matchLabels: {watched: "yes"}}}',
  'secret.yml': `
- hosts: localhost
  tasks:
    - kubernetes.core.k8s:
        definition: {apiVersion: v1, kind: Secret, metadata: "{{ ansible_operator_meta | combine({'annotations': {'keys': __secret.data | join}}) }}"}`,
  'roles/app/defaults/main.yml': `{items: [], word: ${PASSWORD}, indirect: '{{ some_value }}'}`,
  'roles/app/templates/v.j2': '{{ some_value }}',
  ...Object.fromEntries(Object.entries(TASKS).map(([name, tasks]) => [`roles/app/tasks/${name}.yml`, tasks])),
})
const filesIn = folder => fs.readdirSync(folder, { recursive: true }).filter(name => !name.startsWith('tsx-'))
const [before, scratch] = [filesIn(cwd), folderWith()]
const relay = await ownRelay(t)
const env = { KUBECONFIG: relay.kubeconfig, WATCH_NAMESPACE: `${here.name}, ${second.name}`, TMPDIR: scratch }
const operator = startOperator(t, { cwd, env })

const writesTo = name => relay.requests.filter(each => each.stores && (each.url + each.body).includes(name))
const eventsOf = async name => (await here.get('events')).items.filter(each => each.involvedObject.name === name)
const causesOf = name => operator.runs(name).map(run => run.causes.join())
const deleted = name => `ConfigMap ${here.name}/${name} was deleted`

/** Creates a resource that runs again and again, until `stop`. */
async function periodic(kind, name, spec) {
  await of(kind, here).create(name, spec, { annotations: { [PERIOD]: '50ms' } })
  return () => of(kind, here).patch(name, { metadata: { annotations: { [PERIOD]: '0s' } } })
}

await apps.create('early')
await operator.run('early')

t.test('a resource is created, repaired, edited and finalized, with one run for each', async t => {
  await apps.create('life', { someValue: 'one' })
  const object = `ConfigMap ${here.name}/life`
  matches(t, await operator.run('life'), { outcome: 'changed', changes: [{ object, action: 'created' }] })
  const first = await apps.get('life')
  t.strictSame(first.metadata.finalizers, [`${group}/f`])
  const ansibleResult = { ok: 2, changed: 1, skipped: 0, failures: 0, completion: /^[\d-]+T[\d:]+\.\d{6}\+00:00$/ }
  matches(t, conditionsOf(first), {
    Running: { status: 'True', reason: 'Successful', message: 'Awaiting next reconciliation', ansibleResult },
    Successful: {
      status: 'True',
      reason: 'Successful',
      message: 'Last reconciliation succeeded',
      observedGeneration: 1,
    },
    Failure: { status: 'False', reason: '', message: '', lastTransitionTime: /Z$/ },
  })
  matches(t, writesTo('/life/status')[0].body, /"reason":"Running","message":"Running reconciliation"/)

  await apps.patch('life', { metadata: { labels: { a: 'b' }, annotations: { a: 'b' } } })
  await here.delete('configmaps', 'life')
  await operator.run('life', 2)
  await here.patch('configmaps', 'life', { data: { value: 'meddled' } })
  matches(t, await operator.run('life', 3), { changes: [{ object, action: 'updated', fields: ['data.value'] }] })
  await apps.patch('life', { spec: { someValue: 'two', stuck: true } })
  await operator.run('life', 4)
  t.strictSame((await here.get('configmaps', 'life')).data, { value: 'two', role: 'app' })
  t.equal(conditionsOf(await apps.get('life')).Successful.observedGeneration, 2)

  await apps.delete('life')
  matches(t, await operator.run('life', 5), { finalizer: true, failures: ['Stuck.'] })
  t.strictSame(causesOf('life').slice(0, 5), ['created', deleted('life'), `${object} was edited`, 'edited', 'deleted'])
  matches(
    t,
    (await eventsOf('life')).find(each => each.message.includes('data.value')),
    { reason: 'Changed' },
  )
  await apps.patch('life', { spec: { stuck: false } })
  await operator.until(async () => !(await apps.get('life')))
})

t.test("a dependent's status starts no run, and nor does a kind on the blacklist", async t => {
  await apps.create('several', { mode: 'several' })
  await operator.run('several')
  await operator.until(() => relay.requests.some(({ url }) => /\/services\?.*watch=true/.test(url)))
  const ready = { type: 'Ready', status: 'True', reason: 'Up', message: '', lastTransitionTime: '2026-01-01T00:00:00Z' }
  await here.patch('services', 'several/status', { status: { conditions: [ready] } })
  await here.delete('serviceaccounts', 'several')
  await here.delete('services', 'several')
  const causes = [`Service ${here.name}/several was deleted`]
  matches(t, await operator.run('several', 2), { causes, changes: [{ action: 'created' }, { action: 'created' }] })
  t.notOk(relay.requests.some(({ url }) => /\/serviceaccounts\?.*watch=true/.test(url)))
})

for (const kind of ['App', 'Pruned', 'Mute'])
  t.test(`a converged run writes nothing, whatever the schema keeps of the conditions: ${kind}`, async t => {
    const name = `still-${kind.toLowerCase()}`
    const stop = await periodic(kind, name)
    await operator.run(name, 2)
    const count = writesTo(name).length
    matches(t, await operator.run(name, 4), { causes: ['period'], outcome: 'converged', changes: [] })
    t.strictSame(writesTo(name).slice(count), [])
    const kept = { App: 'Successful', Pruned: 'Successful' }[kind]
    t.equal(conditionsOf(await stop()).Running?.reason, kept)
  })

t.test("the entry's period holds without an annotation, and one that is no duration is a failure", async t => {
  await of('Mute', here).create('timed')
  matches(t, await operator.run('timed', 2), { causes: ['period'] })
  await of('Mute', here).delete('timed')
  await apps.create('untimed', {}, { annotations: { [PERIOD]: 'soon' } })
  await operator.run('untimed')
  matches(t, conditionsOf(await apps.get('untimed')).Failure, { status: 'True', message: /'soon'.* no duration/ })
  t.equal(await here.get('configmaps', 'untimed'), undefined)
})

t.test('a failure is retried and recorded once, and a rescued one is none', async t => {
  await apps.create('bad', { mode: 'fail' })
  matches(t, await operator.run('bad', 2), { causes: ['retry'], outcome: 'failed' })
  const message = 'No tea.\nNo milk.'
  matches(t, conditionsOf(await apps.get('bad')), {
    Running: { status: 'False' },
    Successful: { status: 'False' },
    Failure: { status: 'True', reason: 'Failed', message, ansibleResult: { failures: 1 } },
  })
  matches(t, await eventsOf('bad'), [{ type: 'Warning', reason: 'Failed', message }])
  await apps.patch('bad', { spec: { mode: 'broken' } })
  await operator.until(async () => conditionsOf(await apps.get('bad')).Failure.message !== message)
  await apps.patch('bad', { spec: { mode: 'rescue' } })
  const run = await operator.until(() => operator.runs('bad').find(each => !each.failures))
  matches(t, run, { output: [{ msg: 'Rescued.' }], tasks: { rescued: 1 } })
  matches(t, conditionsOf(await apps.get('bad')), { Successful: { status: 'True' }, Failure: { status: 'False' } })
})

t.test('a resource that never converges is reported with the field that moves', async t => {
  const stop = await periodic('App', 'restless', { mode: 'moving' })
  const field = `ConfigMap ${here.name}/restless data.now`
  matches(t, await operator.run('restless', 4), { level: 'warn', causes: ['period'], notConverging: [field] })
  await stop()
  const event = await operator.until(async () => (await eventsOf('restless')).find(each => each.type === 'Warning'))
  matches(t, event, { reason: 'NotConverging', message: `Every run changes ${field}` })
})

t.test("a run's edit of its own resource starts no run, and counts as observed", async t => {
  await apps.create('selfish', { mode: 'selfish' })
  await operator.run('selfish')
  const resource = await apps.get('selfish')
  t.strictSame([resource.metadata.generation, conditionsOf(resource).Successful.observedGeneration], [2, 2])
  await apps.delete('selfish')
  await operator.run('selfish', 2)
  t.strictSame(causesOf('selfish'), ['created', 'deleted'])
})

t.test('a spec is data, unless markUnsafe is false', async t => {
  const someValue = `{{ lookup('env', 'WATCH_NAMESPACE') }}`
  await apps.create('data', { mode: 'copy', someValue, ansibleConnection: 'ssh' })
  matches(t, await operator.run('data'), { outcome: 'changed', warnings: [/may not set .*ansible_connection/] })
  t.strictSame((await here.get('configmaps', 'data')).data, { value: someValue, again: someValue, file: someValue })

  const loose = of('Loose', here)
  await loose.create('loose', { someValue })
  await operator.run('loose')
  t.equal((await here.get('configmaps', 'loose')).data.value, env.WATCH_NAMESPACE)
  await here.delete('configmaps', 'loose')
  await loose.patch('loose', { metadata: { annotations: { a: 'b' } } })
  await operator.run('loose', 2)
  t.strictSame([causesOf('loose'), (await loose.get('loose')).status], [['created', 'edited'], undefined])
})

t.test('secrets are masked in the status, Events and log, and nothing of a run reaches the next', async t => {
  await here.create('secrets', { metadata: { name: 'login' }, stringData: { word: PASSWORD } })
  await apps.create('secret', { mode: 'secret', adminPassword: 'staple-of-the-spec' })
  const run = await operator.run('secret')
  const events = await operator.until(async () => (await eventsOf('secret'))[0])
  const { status } = await apps.get('secret')
  matches(t, run, { failures: [/^Refused /], output: [{ msg: /^It is / }] })
  lacks(t, JSON.stringify([run, events, status]), /correct-horse|staple/)
  await apps.delete('secret')

  const stop = await periodic('App', 'tidy', { mode: 'leave' })
  matches(t, await operator.run('tidy', 2), { output: [{ msg: [false, false, false, [], [], PASSWORD] }] })
  await stop()
})

t.test('a kind with no generation runs at each edit but its own, within its selector and namespaces', async t => {
  const secret = (name, watched) => ({ metadata: { name, labels: { watched } }, stringData: { a: 'first-value' } })
  await elsewhere.create('secrets', secret('far', 'yes'))
  await second.create('secrets', secret('unselected', 'no'))
  await second.create('secrets', secret('core', 'yes'))
  await operator.run('core')
  await second.patch('secrets', 'core', { stringData: { b: 'second-value' } })
  await operator.run('core', 2)
  t.equal((await second.get('secrets', 'core')).metadata.annotations.keys, 'ab')
  t.strictSame(causesOf('unselected'), [])
  await second.patch('secrets', 'unselected', secret('unselected', 'yes'))
  await operator.run('unselected')
  t.strictSame([causesOf('core'), causesOf('far')], [['created', 'edited'], []])
})

t.test('nothing is left on disk', async t => {
  t.equal((await operator.stop()).exitCode, 0)
  t.strictSame([filesIn(cwd), filesIn(scratch)], [before, []])
})
