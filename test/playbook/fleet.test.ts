import fs from 'node:fs'
import path from 'node:path'
import t from 'tap'
import { MAX_PROXIES } from '../../src/kube/login/proxy-pool.js'
import { findCli } from '../../src/kube/login/proxy.js'
import { shardMatcher } from '../../src/playbook/inventory/shard.js'
import { programFolder } from '../../src/sandbox/folders.js'
import { api, relay, storedBy, uniqueName } from '../support/cluster.js'
import { eventually, folderWith, play, recapOf, root, trueup } from '../support/command.js'

/** Each context has a user of its own, and so needs a proxy of its own. */
function kubeconfigOf(names) {
  const config = {
    clusters: [{ name: 'test', cluster: { server: relay.url } }],
    users: names.map(name => ({ name, user: { username: name, password: 'unused' } })),
    contexts: names.map(name => ({ name, context: { cluster: 'test', user: name } })),
  }
  return path.join(folderWith({ config: JSON.stringify(config) }), 'config')
}

t.test('the shares hold each host exactly once, counted from 0 or from 1', async t => {
  const hosts = Array.from({ length: 200 }, (_, n) => `cluster-${n}`)
  for (const count of [1, 2, 7]) {
    for (const first of [0, 1]) {
      const shares = Array.from({ length: count }, (_, n) => hosts.filter(shardMatcher(`${first + n}/${count}`)))
      t.strictSame(shares.flat().sort(), hosts.toSorted())
      t.ok(
        shares.every(share => share.length > 100 / count),
        'and none is far below its part',
      )
    }
  }
  t.strictSame(
    ['eu-1', 'eu-2', 'eu-3', 'us-1', 'us-2', 'us-3'].filter(shardMatcher('1/3')),
    ['us-2'],
    'in every release',
  )
  for (const bad of ['4/3', '0/0', '1', '-1/3', 'a/b', '']) t.throws(() => shardMatcher(bad), /is not a share/)
})

t.test('an unlisted localhost runs in every share, and an empty share is no failure', async t => {
  const plays = ['localhost', 'all'].map(hosts => ({ hosts, gather_facts: false, tasks: [{ debug: null }] }))
  const runs = await Promise.all(
    [0, 1].map(n => play(JSON.stringify(plays), { args: ['-i', 'one,', '--shard', `${n}/2`] })),
  )
  t.strictSame(
    runs.map(({ status }) => status),
    [0, 0],
  )
  t.strictSame(runs.flatMap(({ recap }) => Object.keys(recap)).sort(), ['localhost', 'localhost', 'one'])
})

t.test("the server accepts the fleet's Job, and its pods' commands check each cluster once", async t => {
  const project = uniqueName()
  const start = async (...flags) => {
    const args = ['play', 'playbooks/fleet/job.yml', '-e', `project=${project}`, ...flags]
    return recapOf((await trueup(args, { cwd: root, env: { KUBECONFIG: relay.kubeconfig } })).stdout).localhost
  }
  t.strictSame(await storedBy(() => start('--check')), { result: { ok: 3, changed: 3 }, writes: [] })
  t.strictSame([await start(), await start()], [{ ok: 3, changed: 3 }, { ok: 3 }])

  const under = `/api/v1/namespaces/${project}`
  const pods = await eventually(async () => {
    const { items } = await api('GET', `${under}/pods`)
    return items.length === 3 && items
  })
  const mounted = folderWith((await api('GET', `${under}/configmaps/drift-check`)).data)
  const clusters = ['eu-1', 'eu-2', 'eu-3', 'us-1', 'us-2', 'us-3']
  const checked = []
  for (const { metadata, spec } of pods) {
    const index = metadata.annotations['batch.kubernetes.io/job-completion-index']
    const args = spec.containers[0].args.map(arg =>
      arg.replace('/fleet', mounted).replace('$(JOB_COMPLETION_INDEX)', index),
    )
    const { stdout, exitCode } = await trueup(args, { env: { KUBECONFIG: kubeconfigOf(clusters) } })
    const hosts = Object.keys(recapOf(stdout))
    t.equal(exitCode, hosts.length ? 10 : 0)
    checked.push(...hosts)
  }
  t.strictSame(checked.sort(), clusters)
})

t.test('many identities at once take turns with a few proxies', async t => {
  const count = MAX_PROXIES * 2 + 12
  const names = Array.from({ length: count }, (_, n) => `cluster-${n}`)
  const real = findCli(`${process.env.PATH}:${programFolder(process.env)}`)
  // Each start notes how many private folders there are: one for each proxy that has not ended.
  const bin = folderWith({ kubectl: `#!/bin/sh\nls "$TMPDIR" | wc -l >>"\${0%/*}/log"\nexec '${real}' "$@"` })
  const tasks = [{ k8s_info: { kind: 'Namespace', name: 'default', context: '{{ inventory_hostname }}' } }]
  const { status, recap } = await play(JSON.stringify([{ hosts: 'all', gather_facts: false, tasks }]), {
    args: ['-i', names.join(), '-c', 'local', '-f', String(count)],
    env: { KUBECONFIG: kubeconfigOf(names), PATH: `${bin}:${process.env.PATH}`, TMPDIR: folderWith() },
  })
  t.strictSame([status, Object.keys(recap).length], [0, count])
  const alive = fs.readFileSync(`${bin}/log`, 'utf8').trim().split('\n').map(Number)
  t.ok(alive.length >= count)
  t.ok(Math.max(...alive) <= MAX_PROXIES * 2, 'counting those that are just ending', { alive })
})
