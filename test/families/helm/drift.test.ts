import t from 'tap'
import { matches } from '../../support/assertions.js'
import { call, converges, isUnchanged, kubeconfig, newNamespace } from '../../support/cluster.js'
import { folderWith, onLocalhost, play } from '../../support/command.js'
import { chartFiles, configMap, helm, newHelmHome } from '../../support/helm.js'
import { job } from '../../support/objects.js'

const env = newHelmHome()
const FILES = chartFiles({
  'paint.yaml': configMap('paint', 'colour: {{ .Values.colour | default "white" }}'),
  'key.yaml': 'apiVersion: v1\nkind: Secret\nmetadata: {name: key}\nstringData: {key: {{ randAlpha 20 }} }',
  'hook.yaml': configMap('hook\n  annotations: {helm.sh/hook: "post-install,post-upgrade"}', 'a: b'),
  'migrate.yaml': JSON.stringify(job('migrate', {}, { suspend: true })),
  'job.yaml': JSON.stringify(job('once', {}, { suspend: true, ttlSecondsAfterFinished: 5 })),
})

async function installed() {
  const [space, cwd] = [await newNamespace(), folderWith(FILES)]
  const args = { name: 'paint', namespace: space.name, chart_ref: `${cwd}/chart` }
  await call('helm', args, { env })
  return { space, args }
}

t.test('an object that has gone is restored, with no hook and no revision', async t => {
  const { space, args } = await installed()
  const { data } = await space.get('secrets', 'key')
  await Promise.all([space.delete('secrets', 'key'), space.delete('configmaps', 'hook')])
  await space.delete('jobs', 'once?propagationPolicy=Background')

  const { drift, status } = await converges(t, 'helm', args, { env })
  t.strictSame([drift, status.revision], [[`Secret ${space.name}/key`], '1'])
  t.strictSame((await space.get('secrets', 'key')).data, data, 'as it was drawn at the install')
  t.strictSame([await space.get('configmaps', 'hook'), await space.get('jobs', 'once')], [undefined, undefined])

  await helm(['upgrade', 'paint', args.chart_ref, '-n', space.name])
  t.strictNotSame((await space.get('secrets', 'key')).data, data, 'helm can still upgrade it')
})

t.test('a Job that someone has deleted is listed, and not run again', async t => {
  const { space, args } = await installed()
  await space.delete('jobs', 'migrate?propagationPolicy=Background')
  const { changed, drift } = await call('helm', args, { env })
  t.strictSame([changed, drift, await space.get('jobs', 'migrate')], [false, [`Job ${space.name}/migrate`], undefined])
})

t.test('an edited field is left, listed, shown and counted', async t => {
  const { space, args } = await installed()
  const run = () =>
    play(onLocalhost(`- helm: ${JSON.stringify(args)}`), {
      args: ['--check', '--diff', '--detailed-exitcode'],
      env: { ...env, KUBECONFIG: kubeconfig },
    })
  await space.patch('configmaps', 'paint', { data: { finish: 'gloss' } })
  t.equal((await run()).status, 0, 'a field that the chart does not set is no drift')

  await space.patch('configmaps', 'paint', { data: { colour: 'black' } })
  await isUnchanged(t, 'helm', args, { env })
  t.strictSame((await call('helm', args, { env })).drift, [`ConfigMap ${space.name}/paint`])
  t.equal((await space.get('configmaps', 'paint')).data.colour, 'black')
  matches(t, await run(), { status: 10, stdout: /- +colour: black\n\+ +colour: white/ })
})
