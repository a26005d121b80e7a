import fs from 'node:fs'
import t from 'tap'
import { matches } from '../../support/assertions.js'
import { configMap, newApp } from './apps.js'

t.jobs = 3

t.test('nothing is pruned after a run that was not whole', async t => {
  const app = await newApp(t, { files: { 'library/lost': `#!/bin/sh\n# WANT_JSON\necho '{"unreachable": true}'` } })
  const a = app.k8s('a', { name: 'first', tags: ['always'] })
  await app.run([a, app.k8s('old')])
  const fail = { fail: {} }
  const unreachable = { lost: {} }
  const cases = [
    [/^tags/, [a], { tags: ['x'] }],
    [/^tags/, [a], { skipTags: ['x'] }],
    [/^--start-at-task/, [a], { startAtTask: 'first' }],
    [/^--step/, [a], { step: true, ask: () => Promise.resolve('c') }],
    [/^a task failed/, [a, fail]],
    [/ignored/, [a, { ...fail, ignore_errors: true }]],
    [/rescued/, [a, { block: [fail], rescue: [{ debug: {} }] }]],
    [/unreachable/, [a, unreachable]],
    [/ignored/, [a, { ...unreachable, ignore_unreachable: true }]],
    ...['end_play', 'end_host', 'end_batch'].map(meta => [new RegExp(`^${meta}`), [a, { meta }]]),
    [/declared nothing/, []],
    [/declared nothing/, [{ k8s_info: { kind: 'ConfigMap', namespace: app.ns.name, name: 'a' } }]],
    [/declared nothing/, [{ ...a, check_mode: true }]],
  ]
  for (const [reason, tasks, options] of cases)
    matches(t, await app.prune(tasks, options), { withheld: [reason], objects: [] })
  t.strictSame(await app.configMaps(), ['a', 'old'])
})

t.test('a limit or a shard matters only if it leaves out a host of the cluster', async t => {
  const app = await newApp(t)
  const own = app.k8s('{{ inventory_hostname }}', { when: 'inventory_hostname != "far"' })
  const options = { inventory: ['one,two,far,'], play: { hosts: 'all' } }
  await app.run([own, app.k8s('old', { run_once: true })], options)
  matches(t, await app.prune([own], { ...options, limit: 'one' }), { withheld: [/left out two/], objects: [] })
  const shards = []
  for (const shard of ['1/3', '2/3', '3/3']) shards.push(await app.prune([own], { ...options, shard }))
  t.strictSame(
    shards.flatMap(each => each.objects),
    [],
  )
  t.ok(shards.some(each => /left out/.test(each.withheld[0])))
  t.strictSame((await app.prune([own], { ...options, limit: 'one,two' })).listed, { old: 'pruned' })
  const fewer = await app.prune([own], { ...options, inventory: ['one,'] })
  t.strictSame(fewer.why, { two: 'its host two took no part in the run' })
})

t.test('what a skipped task made is kept, through edits, until the task is removed', async t => {
  const app = await newApp(t)
  const { k8s } = app
  const named = (variable, keywords) => k8s(`{{ '${variable}' }}`, keywords)
  const file = (name, tasks) => fs.writeFileSync(`${app.folder}/${name}`, JSON.stringify(tasks))
  file('inner.yml', [named('included')])
  file('outer.yml', [{ include_tasks: 'inner.yml' }])
  const handlers = [named('handled', { name: 'handler' })]
  const tasks = [
    k8s('a', { notify: 'handler' }),
    named('skipped', { when: 'wanted' }),
    { block: [named('in-block')], when: 'wanted' },
    { include_tasks: 'outer.yml', when: 'wanted' },
    k8s('{{ item }}', { loop: "{{ ['looped'] if wanted else [] }}" }),
    k8s('item-{{ item }}', { loop: [1, 2], when: 'wanted or item == 1' }),
    k8s(
      '{{ "swallowed" }}',
      { failed_when: false },
      { api_version: 'v1', kind: 'ConfigMap', validate_certs: '{{ wanted or "?" }}' },
    ),
  ]
  const listed = names => k8s('list-{{ item }}', { loop: names })
  const when = wanted => ({ extraVars: [new Map([['wanted', wanted]])], play: { handlers } })
  const renamed = named('edited', { name: 'before', when: 'wanted' })
  await app.run([...tasks, renamed, listed(['x', 'y']), k8s('removed')], when(true))

  const edited = k8s('{{ prefix }}ited', { name: 'after', when: 'wanted' })
  const first = await app.prune([listed(['x']), ...tasks.toReversed(), renamed], when(false))
  const kept = ['skipped', 'in-block', 'included', 'looped', 'item-2', 'swallowed', 'edited', 'handled']
  t.strictSame(first.listed, {
    ...Object.fromEntries(kept.map(name => [name, 'kept'])),
    'list-y': 'pruned',
    removed: 'pruned',
  })
  matches(t, first.why, {
    skipped: /^the k8s task at .*yml:\d+.* was skipped$/,
    included: /^the include_tasks task .* was skipped$/,
    looped: /empty loop$/,
    handled: /did not run$/,
  })
  // The second of these finds a record that the first has rewritten.
  for (const added of ['b', 'c']) {
    const run = await app.prune([listed(['x']), ...tasks, edited, k8s('b'), k8s(added)], when(false))
    matches(t, run.why, { edited: /is new or edited/ })
  }
  const rest = [listed(['x']), ...tasks, edited, k8s('b'), k8s('c')]
  t.equal((await app.prune(rest, { ...when(false), detailedExitcode: true })).status, 0, 'these are no drift')
  await app.prune([k8s('a'), k8s(configMap('other'), { when: false })])
  t.strictSame(await app.configMaps(), ['a'])
})
