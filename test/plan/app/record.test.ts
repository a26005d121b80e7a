import { randomBytes, randomUUID } from 'node:crypto'
import { buffer } from 'node:stream/consumers'
import t from 'tap'
import { decode, encode } from '../../../src/plan/app/format.js'
import { matches } from '../../support/assertions.js'
import { api, uniqueName } from '../../support/cluster.js'
import { eventually, trueup } from '../../support/command.js'
import { loseAnswer, refusal } from '../../support/servers/relay.js'
import { configMap, newApp } from './apps.js'

t.jobs = 4

const creates = (request, name) =>
  request.stores && request.method === 'POST' && JSON.parse(request.body).metadata.name === name

/** Leaves the cluster as a kill would, after `count` writes: no later one arrives, and the run's process is gone. */
async function cutOff(app, tasks, count) {
  let sent = 0
  app.relay.intercept = request => (request.stores && ++sent > count ? refusal(400) : undefined)
  await app.run(tasks)
  app.relay.intercept = undefined
  for (const { metadata, data } of (await app.ns.get('configmaps')).items.filter(each =>
    each.metadata.name.includes('.run-'),
  )) {
    const journal = JSON.parse(data['record.json'])
    // The time of its last write moves with this edit, by less than a second.
    const intents = journal.intents.map(each => ({ time: metadata.managedFields[0].time, ...each }))
    const dead = { ...journal, intents, run: { ...journal.run, pid: 2 ** 30 } }
    await app.ns.patch('configmaps', metadata.name, { data: { 'record.json': JSON.stringify(dead) } })
  }
  return sent > count
}

t.test('a run that stops at any write loses nothing, and lets no stranger in', async t => {
  await Promise.all(
    [1, 2, 3, 4, 5].map(async count => {
      const app = await newApp(t)
      t.ok(await cutOff(app, [app.k8s('x'), app.k8s('y')], count))
      const made = await app.configMaps()
      const strangers = ['x', 'y'].filter(name => !made.includes(name))
      for (const name of strangers)
        await app.ns.create('configmaps', name === 'x' ? { metadata: { name } } : configMap(name))
      await app.prune([app.k8s('a')])
      t.strictSame(
        [await app.configMaps(), await app.recorded()],
        [['a', ...strangers], ['a']],
        `after ${count} writes`,
      )
    }),
  )
})

t.test("kill -9 just after the app's own namespace is created loses nothing", async t => {
  const home = uniqueName()
  const app = await newApp(t, { home })
  const namespace = app.k8s({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: home } })
  const run = trueup(['play', '--app', app.title, app.write([app.k8s('early'), namespace])], { env: app.env })
  app.relay.intercept = async (request, forward) => {
    if (!creates(request, home)) return undefined
    await buffer(await forward())
    run.kill('SIGKILL')
    return 'drop'
  }
  t.equal((await run).signal, 'SIGKILL')
  t.strictSame((await app.prune([app.k8s('a')])).listed, { early: 'pruned', [home]: 'kept' })
  const journals = await api('GET', `/api/v1/configmaps?labelSelector=trueup/app-namespace=${home}`)
  t.strictSame([journals.items.length, await app.recorded()], [1, ['a', home]])
})

t.test('a namespace that no task creates is made for the record, and a lost answer loses no object', async t => {
  const app = await newApp(t, { home: uniqueName() })
  app.relay.intercept = (request, forward) => (creates(request, 'a') ? loseAnswer(request, forward) : undefined)
  const many = Array.from({ length: 55 }, (_, n) => `n${n}`)
  t.equal(
    (
      await app.run([
        app.k8s('a'),
        app.k8s(
          many.map(name => configMap(name)),
          {},
          { apply: true, server_side_apply: { field_manager: 'ci' } },
        ),
      ])
    ).status,
    0,
  )
  t.strictSame(await app.recorded(), ['a', ...many].sort())
})

t.test('two runs at once keep and record what the other creates', async t => {
  const app = await newApp(t)
  await app.run([app.k8s('a')])
  let letThrough
  const gate = new Promise(resolve => (letThrough = resolve))
  let isHeld = false
  app.relay.intercept = request => (creates(request, 'slow') ? ((isHeld = true), gate) : undefined)
  const slow = app.run([app.k8s('a'), app.k8s('first'), app.k8s('slow')])
  await eventually(() => isHeld)
  t.strictSame((await app.prune([app.k8s('a'), app.k8s('second')])).listed, {})
  matches(t, await app.prune([app.k8s('a')]), { withheld: ['another run of the app is under way'] })

  // A third run writes the record between the slow one's read and its write.
  app.relay.intercept = async ({ method, url }) => {
    if (method !== 'PUT' || !url.startsWith(`${app.recordUrl}?`)) return
    app.relay.intercept = undefined
    await app.run([app.k8s('third')])
  }
  letThrough()
  t.equal((await slow).status, 0)
  const all = ['a', 'first', 'second', 'slow', 'third']
  t.strictSame([await app.recorded(), await app.configMaps()], [all, all])
})

t.test('a record that is damaged, of a later version or forbidden stops the run before it writes', async t => {
  const app = await newApp(t)
  await app.run([app.k8s('a'), app.k8s('old')])
  const good = await app.record()
  const tasks = [app.k8s('new', { ignore_errors: true }), app.k8s('later')]
  const cases = [
    ['{"version": 1, "obj', /is damaged/],
    [JSON.stringify({ ...good, objects: [{ ...good.objects[1], uid: undefined }] }), /is damaged/],
    [JSON.stringify({ version: 2 }), /is of version 2, and this trueup reads version 1/],
  ]
  for (const [text, status] of cases) {
    await api('PATCH', app.recordUrl, { data: { 'record.json': text } })
    matches(t, await app.prune(tasks), { status, writes: [] })
  }
  app.relay.intercept = ({ url }) => (url.includes('labelSelector') ? refusal(403) : undefined)
  matches(t, await app.prune(tasks), { status: /cannot be kept.* Let the user get, list/, writes: [] })
})

t.test("another app's unreadable record keeps what it shows, and all that is beside it", async t => {
  const [app, other] = await Promise.all([newApp(t), newApp(t)])
  await app.run([app.k8s('a'), app.k8s('shown'), app.k8s('old')])
  const { metadata } = await app.ns.get('configmaps', 'shown')
  const holder = ({ name }) => ({
    metadata: { name: 'trueup-app.other', labels: { 'trueup/app': 'other', 'trueup/app-namespace': name } },
    data: { 'record.json': JSON.stringify({ version: 2, uids: [metadata.uid] }) },
  })
  await other.ns.create('configmaps', holder(other.ns))
  t.strictSame((await app.prune([app.k8s('a')])).listed, { shown: 'kept', old: 'pruned' })
  await app.ns.create('configmaps', holder(app.ns))
  matches(t, await app.prune([app.k8s('a')]), { withheld: [/^another app may have them/], objects: [] })
})

t.test('a record holds 10,000 objects', async t => {
  const app = await newApp(t)
  const entry = () => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    namespace: app.ns.name,
    name: randomBytes(30).toString('hex'),
    uid: randomUUID(),
    tasks: ['12345678'],
    hosts: ['localhost'],
  })
  const contents = { objects: Array.from({ length: 10_000 }, entry), hosts: ['localhost'], tasks: [] }
  const [namespace, name] = app.title.split('/')
  const stored = await app.ns.create(
    'configmaps',
    encode({ namespace, name }, contents, { name: `trueup-app.${name}` }),
  )
  t.equal(JSON.stringify(decode(stored)), JSON.stringify(contents))
  await app.run([app.k8s('a')], { skipTags: ['narrowed'] })
  t.equal((await app.recorded()).length, 10_001)
})
