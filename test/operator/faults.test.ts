import fs from 'node:fs'
import path from 'node:path'
import t from 'tap'
import { matches } from '../support/assertions.js'
import { newNamespace, ownRelay } from '../support/cluster.js'
import { folderWith } from '../support/command.js'
import { refusal } from '../support/servers/relay.js'
import { OPEN, conditionsOf, configMapTask, newKinds, startOperator } from './harness.js'

const { group, of } = await newKinds(t, { App: OPEN })
const cwd = folderWith({
  'watches.yaml': `- {group: ${group}, version: v1, kind: App, role: app, finalizer: {name: a.example/f, vars: {step: last}}}`,
  'roles/app/defaults/main.yml': '{step: usual, value: first}',
  'roles/app/tasks/main.yml': `${configMapTask(`'{{ {step: value} }}'`)}
- {wait_for: {path: '{{ gate }}', sleep: 1}, when: gate is defined}
- {fail: {msg: Broken.}, when: broken is defined}
- {set_fact: {done: '{{ step }} {{ value }}'}}
- kubernetes.core.k8s:
    definition:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: record, namespace: '{{ ansible_operator_meta.namespace }}'}
      data: "{{ {ansible_operator_meta.name: done} }}"`,
})

/** A namespace and a relay of its own. Each run ends by noting itself in the ConfigMap `record`, which has no owner. */
async function newScene(t) {
  const [here, relay] = [await newNamespace(), await ownRelay(t)]
  await here.create('configmaps', { metadata: { name: 'record' }, data: { none: '' } })
  const env = { KUBECONFIG: relay.kubeconfig, WATCH_NAMESPACE: here.name }
  const gate = path.join(folderWith(), 'open')
  return {
    here,
    relay,
    gate,
    open: () => fs.writeFileSync(gate, ''),
    apps: of('App', here),
    start: (...args) => startOperator(t, { cwd, env, args }),
    dataOf: async name => (await here.get('configmaps', name))?.data ?? {},
  }
}

const isWatch = ({ url }) => url.includes('watch=true')
const EXPIRED = { status: 200, body: { type: 'ERROR', object: { kind: 'Status', code: 410, reason: 'Expired' } } }

t.jobs = 4

t.test('no event is lost to a cut watch, an expired one or a restart of the server', async t => {
  const { here, relay, apps, start, dataOf } = await newScene(t)
  const operator = start()
  const cut = async () => {
    relay.close()
    await relay.reopen()
  }
  const faults = {
    cut: { during: request => (isWatch(request) ? 'drop' : undefined) },
    expired: { during: () => 'drop', first: EXPIRED },
    gone: { during: () => 'drop', first: refusal(410) },
    restart: { first: refusal(403) },
  }
  for (const [fault, { during, first }] of Object.entries(faults)) {
    const names = ['edited', 'robbed', 'deleted', 'created'].map(name => `${fault}-${name}`)
    const [edited, robbed, deleted, created] = names
    for (const name of names.slice(0, 3)) await apps.create(name)
    for (const name of names.slice(0, 3)) await operator.run(name)
    relay.intercept = during
    await (during ? cut() : relay.close())
    await apps.patch(edited, { spec: { value: 'second' } })
    await here.delete('configmaps', robbed)
    await apps.delete(deleted)
    await apps.create(created)

    const answered = new Set()
    relay.intercept = request => {
      const kind = request.url.split('?')[0]
      return isWatch(request) && !answered.has(kind) && answered.add(kind) ? first : undefined
    }
    if (!during) await relay.reopen()
    for (const name of names) await operator.run(name, name === created ? 1 : 2)
    await operator.until(async () => !(await apps.get(deleted)) && (await dataOf(robbed)).usual)
    const expected = { [edited]: 'usual second', [deleted]: 'last first', [created]: 'usual first' }
    matches(t, await dataOf('record'), expected, fault)
  }
})

t.test("an edit that a list shows only behind the operator's own write is not lost", async t => {
  const { relay, apps, start, dataOf, gate, open } = await newScene(t)
  const outage = {}
  outage.promise = new Promise(resolve => (outage.resolve = resolve))
  let isFirst = true
  relay.intercept = request => {
    if (!isWatch(request) || !request.url.includes('/apps?') || !isFirst) return undefined
    isFirst = false
    return outage.promise
  }
  await apps.create('one', { gate })
  const operator = start()
  await operator.until(async () => (await dataOf('one')).usual)
  await apps.patch('one', { spec: { value: 'second' } })
  open()
  await operator.run('one')
  outage.resolve(EXPIRED)
  matches(t, await operator.run('one', 2), { causes: ['edited'] })
  t.equal((await dataOf('record')).one, 'usual second')
})

t.test('SIGTERM lets a run finish, and after kill -9 the next start finishes a run and a finalizer', async t => {
  const { here, apps, start, dataOf, gate, open } = await newScene(t)
  await apps.create('gentle', { gate })
  const first = start()
  await first.until(async () => (await dataOf('gentle')).usual)
  const stopped = first.stop()
  open()
  matches(t, [(await stopped).exitCode, first.runs('gentle')], [0, [{ outcome: 'changed' }]])

  fs.rmSync(gate)
  await apps.delete('gentle')
  await apps.create('rough', { gate })
  const second = start()
  await second.until(async () => (await dataOf('gentle')).last && (await dataOf('rough')).usual)
  await second.stop('SIGKILL')
  t.strictSame(await dataOf('record'), { none: '', gentle: 'usual first' })
  t.equal(conditionsOf(await apps.get('rough')).Running.reason, 'Running')

  open()
  const third = start()
  await Promise.all([third.run('gentle'), third.run('rough')])
  t.strictSame(await dataOf('record'), { none: '', gentle: 'last first', rough: 'usual first' })
  t.strictSame([await apps.get('gentle'), conditionsOf(await apps.get('rough')).Successful.status], [undefined, 'True'])
  await here.delete('configmaps', 'rough')
  matches(t, await third.run('rough', 2), { changes: [{ action: 'created' }] }, 'earlier dependents are still watched')
})

t.test('one that fails or hangs holds up no other, and events during a run merge into one more', async t => {
  const { apps, start, dataOf, gate, open } = await newScene(t)
  await apps.create('hangs', { gate })
  await apps.create('fails', { broken: true })
  const operator = start()
  await operator.until(async () => (await dataOf('hangs')).usual)
  for (const value of ['second', 'third']) await apps.patch('hangs', { spec: { value } })
  await apps.create('fine')
  matches(t, [await operator.run('fine'), await operator.run('fails')], [{ outcome: 'changed' }, { outcome: 'failed' }])
  t.strictSame(operator.runs('hangs'), [])
  open()
  await operator.run('hangs', 2)
  t.equal((await dataOf('record')).hangs, 'usual third')
  await operator.stop()
  t.equal(operator.runs('hangs').length, 2)
})

t.test('a run is stopped at its time limit, or when the time to shut down is up', async t => {
  const { apps, start, dataOf, gate } = await newScene(t)
  await apps.create('hangs', { gate })
  const limited = start('--run-timeout=1s')
  const message = 'The run took over 1 s, and was stopped.'
  matches(t, await limited.run('hangs'), { failures: [message] })
  matches(t, conditionsOf(await apps.get('hangs')).Failure, { status: 'True', message })
  await limited.stop('SIGKILL')

  await apps.patch('hangs', { spec: { value: 'second' } })
  const hurried = start('--graceful-shutdown-timeout=10ms')
  await hurried.until(async () => (await dataOf('hangs')).usual === 'second')
  matches(t, [(await hurried.stop()).exitCode, hurried.runs('hangs')], [0, [{ failures: [/SIGTERM/] }]])
})
