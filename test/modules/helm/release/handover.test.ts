import path from 'node:path'
import t from 'tap'
import { contains, matches } from '../../../support/assertions.js'
import { converges, isUnchanged } from '../../../support/cluster.js'
import { eventually, folderWith } from '../../../support/command.js'
import { helm, helmBinary, newHelmHome } from '../../../support/helm.js'
import { configMap, deployment } from '../../../support/objects.js'
import { mapHook, newRelease, podHook, stepsOf, yamlOf } from '../../../support/release.js'

const env = { ...newHelmHome(), PATH: `${path.dirname(helmBinary)}:${process.env.PATH}` }
const chartOf = objects =>
  folderWith({
    'Chart.yaml': 'apiVersion: v2\nname: shop\nversion: 1.0.0\n',
    'values.yaml': 'v: default\nw: default\n',
    'templates/all.yaml': yamlOf(objects),
  })
const helmIn =
  ns =>
  async (...args) =>
    (await helm([...args, '-n', ns.name])).stdout
const settings = configMap('a', { v: '{{ .Values.v }}', w: '{{ .Values.w }}' })

t.test('helm lists, inspects, tests, rolls back, upgrades and uninstalls our release', async t => {
  const { ns, deploy, to, names } = await newRelease()
  const run = helmIn(ns)
  const hooks = [mapHook('undo', 'pre-rollback'), mapHook('bye', 'post-delete'), podHook('probe', 'test-success')]
  const awkward = { v: 'y', e: '1e3', o: '0o17', lines: '---\na\u2028b\n' }
  await deploy([configMap('a', awkward), ...hooks])
  await deploy([configMap('a', { v: '2' }), configMap('b'), ...hooks])
  matches(t, JSON.parse(await run('list', '-o', 'json')), [{ name: 'app', revision: '2', status: 'deployed' }])
  matches(t, JSON.parse(await run('history', 'app', '-o', 'json')), [{ status: 'superseded' }, { status: 'deployed' }])
  contains(t, await run('get', 'manifest', 'app'), '# Source: all.yaml\napiVersion: v1\n')
  matches(t, await run('test', 'app'), /probe[^]*Succeeded/)

  await run('rollback', 'app', '1')
  t.strictSame([await names('configmaps'), (await ns.get('configmaps', 'a')).data], [['a', 'undo'], awkward])
  matches(t, await deploy([configMap('a', awkward), ...hooks]), { changed: false, revision: 3 })

  const src = chartOf([settings, ...hooks])
  await to('present', { src, engine: 'helm', values: { v: 'ours' } }, { env })
  await run('upgrade', 'app', src, '--reuse-values', '--set', 'unused=1')
  t.strictSame((await ns.get('configmaps', 'a')).data, { v: 'ours', w: 'default' })
  await run('uninstall', 'app')
  t.strictSame([await names('configmaps'), await names('secrets')], [['bye', 'undo'], []])
})

t.test("we take over helm's release, and it can roll back to its own revision", async t => {
  const { ns, args, to, names, statuses } = await newRelease()
  const run = helmIn(ns)
  const src = chartOf([settings, deployment('web', { env: [{ name: 'OLD', value: '1' }] }), configMap('old')])
  await run('install', 'app', src, '--set', 'v=theirs')
  await isUnchanged(t, 'release', args(undefined, { src, engine: 'helm', values: { v: 'theirs' } }), { env })

  const next = { src: chartOf([settings, deployment('web')]), engine: 'helm' }
  const upgrade = await converges(t, 'release', args(undefined, next), { env })
  t.strictSame(stepsOf(upgrade), ['update ConfigMap a', 'update Deployment web', 'prune ConfigMap old'])
  t.strictSame(await statuses(), ['1 superseded', '2 deployed'])
  await run('rollback', 'app', '1')
  t.equal((await ns.get('configmaps', 'a')).data.v, 'theirs')
  await to('absent')
  t.strictSame([await names('configmaps'), await names('secrets')], [[], []])
})

t.test('a revision that a killed helm left pending is waited for, and then passed', async t => {
  const { ns, deploy, statuses } = await newRelease()
  const killed = helm(
    ['install', 'app', chartOf([podHook('slow', 'pre-install', { outcome: 'Running' })]), '-n', ns.name],
    { reject: false },
  )
  await eventually(() => ns.get('pods', 'slow'))
  killed.kill('SIGKILL')
  await killed
  const result = await deploy([configMap('a')], { timeout: 1, lock_expiry: 2 })
  matches(t, result, { revision: 2, warnings: [/Revision 1 of app was left pending-install/] })
  t.strictSame(await statuses(), ['1 failed', '2 deployed'])
})

t.test('helm upgrades its release after we have repaired it', async t => {
  const { ns, args } = await newRelease()
  const run = helmIn(ns)
  const gone = configMap('gone', { v: '{{ .Values.v }}' })
  const src = chartOf([settings, gone, deployment('web', { image: 'app:{{ .Values.v }}' })])
  await run('install', 'app', src, '--set', 'v=one')
  await ns.patch('configmaps', 'a', { data: { v: 'edited', added: 'theirs' } })
  await ns.patch('deployments', 'web', [{ op: 'replace', path: '/spec/template/spec/containers/0/image', value: 'x' }])
  await ns.delete('configmaps', 'gone')
  const repair = await converges(t, 'release', args(undefined, { src, engine: 'helm', values: { v: 'one' } }), { env })
  t.strictSame(stepsOf(repair), ['update ConfigMap a', 'create ConfigMap gone', 'update Deployment web'])
  await run('upgrade', 'app', src, '--set', 'v=two')
  t.strictSame((await ns.get('configmaps', 'a')).data, { v: 'two', w: 'default', added: 'theirs' })
})
