import t from 'tap'
import { lacks, matches } from '../support/assertions.js'
import { newNamespace, ownRelay } from '../support/cluster.js'
import { folderWith } from '../support/command.js'
import { OPEN, conditionsOf, configMapTask, newKinds, startOperator } from './harness.js'

const here = await newNamespace()
const { group, of } = await newKinds(t, { App: OPEN })
const apps = of('App', here)
const cwd = folderWith({
  'watches.yaml': `- {group: ${group}, version: v1, kind: App, role: app, finalizer: {name: a.example/f, role: app}}`,
  'faulty.yaml': `- {version: v1, kind: Secret, role: app}\n- {group: ${group}, version: v1, kind: Apq, role: app}`,
  'roles/app/tasks/main.yml': `${configMapTask('{a: b}')}${configMapTask('{a: b}', '-always')}
  check_mode: false
- {fail: {msg: Broken.}, when: broken is defined}`,
})

async function once(t, ...args) {
  const relay = await ownRelay(t)
  const env = { KUBECONFIG: relay.kubeconfig, WATCH_NAMESPACE: here.name }
  const operator = startOperator(t, { cwd, args: ['--once', ...args], env })
  const { exitCode, stdout, stderr } = await operator.exit
  return { ...operator, exitCode, all: stdout + stderr, writes: relay.requests.filter(each => each.stores) }
}

await apps.create('good')
await apps.create('bad', { broken: true })
await apps.create('going', {}, { finalizers: ['a.example/f'] })
await apps.delete('going')

t.test('--check reports what would change and writes nothing, even for a task with check_mode: false', async t => {
  const { runs, writes } = await once(t, '--check')
  const changes = ['good', 'good-always'].map(name => ({ object: `ConfigMap ${here.name}/${name}`, action: 'created' }))
  matches(t, runs('good'), [{ check: true, outcome: 'changed', changes }])
  matches(t, runs('going'), [{ finalizer: true }])
  t.strictSame(writes, [])
})

t.test('--once runs each resource once, and its status says whether all succeeded', async t => {
  const first = await once(t)
  t.equal(first.exitCode, 2)
  matches(t, ['good', 'bad'].map(first.runs), [
    [{ causes: ['start'], outcome: 'changed' }],
    [{ failures: ['Broken.'] }],
  ])
  t.equal(conditionsOf(await apps.get('good')).Successful.status, 'True')
  t.equal(await apps.get('going'), undefined)
  await apps.patch('bad', { metadata: { finalizers: null } })
  await apps.delete('bad')
  const again = await once(t)
  matches(t, [again.exitCode, again.runs('good'), again.writes], [0, [{ outcome: 'converged' }], []])
})

t.test('a kind that is not served stops the start, with its line', async t => {
  const { exitCode, all } = await once(t, '--watches-file', 'faulty.yaml')
  matches(t, [exitCode, all, all], [1, /faulty\.yaml:2/, /Apq/])
  lacks(t, all, /\n\s+at /)
})
