import t from 'tap'
import { matches } from '../support/assertions.js'
import { relay, storedBy, uniqueName } from '../support/cluster.js'
import { recapOf, root, trueup } from '../support/command.js'

t.test('the quickstart is forecast, runs, and then changes nothing', async t => {
  const project = `project=${uniqueName()}`
  const run = async (...flags) =>
    (
      await trueup(['play', 'playbooks/quickstart.yml', '-e', project, ...flags], {
        cwd: root,
        env: { KUBECONFIG: relay.kubeconfig },
      })
    ).stdout
  const { result: check, writes } = await storedBy(() => run('--check', '--diff'))
  t.strictSame(writes, [])
  matches(t, check, /\+ {2}ADMIN_PASSWORD: \(hidden\)/)
  t.strictSame(
    [check, await run(), await run()].map(output => recapOf(output).localhost),
    [{ ok: 4, changed: 2 }, { ok: 4, changed: 2 }, { ok: 4 }],
  )
  matches(t, await run('--diff', '-e', 'replicas=3'), /^- {2}replicas: 2\n\+ {2}replicas: 3$/m)
})

t.test('the pod_host example is forecast, runs, and then changes nothing', async t => {
  const args = ['play', 'playbooks/pod-host.yml', '-e', `project=${uniqueName()}`]
  const run = async (...flags) =>
    recapOf((await trueup([...args, ...flags], { cwd: root, env: { KUBECONFIG: relay.kubeconfig } })).stdout).localhost
  t.strictSame(await storedBy(() => run('--check')), { result: { ok: 4, changed: 3 }, writes: [] })
  t.strictSame(
    [await run(), await run(), await run('-e', 'ship_logs=false')],
    [{ ok: 4, changed: 3 }, { ok: 4 }, { ok: 4, changed: 1 }],
  )
})
