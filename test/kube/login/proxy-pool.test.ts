import fs from 'node:fs'
import path from 'node:path'
import { PassThrough } from 'node:stream'
import { buffer } from 'node:stream/consumers'
import { setImmediate } from 'node:timers/promises'
import { load } from 'js-yaml'
import t from 'tap'
import { ClusterPool } from '../../../src/kube/cluster-pool.js'
import { Clusters } from '../../../src/kube/clusters.js'
import { MAX_PROXIES } from '../../../src/kube/login/proxy-pool.js'
import { findCli } from '../../../src/kube/login/proxy.js'
import { programFolder } from '../../../src/sandbox/folders.js'
import { lacks, matches } from '../../support/assertions.js'
import { kubeconfig, newNamespace, relay } from '../../support/cluster.js'
import { cleanEnv, eventually, folderWith } from '../../support/command.js'
import { kubeconfigFor } from '../../support/servers/relay.js'

const real = findCli(`${process.env.PATH}:${programFolder(process.env)}`)

function isAlive(pid) {
  try {
    return process.kill(pid, 0)
  } catch {
    return false
  }
}

/** Clusters whose kubectl notes each start: its process id, kubeconfig and arguments. */
function watched(t) {
  const bin = folderWith({
    kubectl: `#!/bin/sh\necho "$$ $KUBECONFIG $*" >>"\${0%/*}/log"\nexec '${real}' "$@"`,
    log: '',
  })
  const pool = new ClusterPool()
  const clusters = new Clusters(pool)
  t.teardown(() => pool.close())
  const caller = { signal: new AbortController().signal, warn() {}, estimated() {} }
  const env = { ...cleanEnv, HOME: folderWith(), PATH: `${bin}:${process.env.PATH}`, KUBECONFIG: kubeconfig }
  const lines = () => fs.readFileSync(`${bin}/log`, 'utf8').split('\n').filter(Boolean)
  return {
    open: (connection = {}, variables = {}, mode = 'off') =>
      clusters.open(connection, { ...env, ...variables }, mode, caller),
    close: () => pool.close(),
    starts: () => lines().map(line => ({ line, pid: Number.parseInt(line), config: line.split(' ')[1] })),
  }
}

const whoAmI = async cluster => {
  const body = { apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview' }
  const answer = await cluster.api.json({
    method: 'POST',
    path: '/apis/authentication.k8s.io/v1/selfsubjectreviews',
    body,
  })
  return answer.status.userInfo
}

t.test('fifty users, tokens and environments share one proxy, and none is taken for another', async t => {
  const { open, starts } = watched(t)
  const users = Array.from({ length: 50 }, (_, n) => `zoë-${n}`)
  const seen = await Promise.all(
    users.map(user => whoAmI(open({ impersonate: { user, groups: ['a,b', 'c'] } }, { TASK: user }))),
  )
  t.strictSame(
    seen,
    users.map(username => ({ username, groups: ['a,b', 'c', 'system:authenticated'] })),
  )
  const [wrong, right] = await Promise.allSettled([
    open({ token: 'wrong' }).find('v1', 'Pod'),
    open().find('v1', 'Pod'),
  ])
  matches(t, [wrong.reason, right.value], [{ status: 401 }, { kind: 'Pod' }])
  t.equal(starts().length, 1)
})

t.test('beyond the limit, the idle proxy that was used longest ago is closed', async t => {
  const { open, starts } = watched(t)
  const as = n => open({ kubeconfig: kubeconfigFor(relay.url, { username: `user-${n}`, password: 'x' }) })
  const ask = n => as(n).api.json({ path: '/version' })
  const space = await newNamespace()
  await space.create('configmaps', { metadata: { name: 'before' } })
  // From the server's cache: a watch of the newest version times out now and then, when that cache is behind.
  const query = { watch: 'true', resourceVersion: '0', fieldSelector: 'metadata.name!=kube-root-ca.crt' }
  const events = as(0).api.events({ path: `/api/v1/namespaces/${space.name}/configmaps`, query })
  await events.next()
  for (let n = 1; n < MAX_PROXIES; n++) await ask(n)
  for (const n of [1, MAX_PROXIES, MAX_PROXIES + 1]) await ask(n)

  const gone = () => starts().flatMap(({ pid, config }, n) => (isAlive(pid) || fs.existsSync(config) ? [] : [n]))
  await eventually(() => gone().length >= 2)
  t.strictSame(gone(), [2, 3], 'not the one with a watch, nor the one that was used again')
  await space.create('configmaps', { metadata: { name: 'after' } })
  matches(t, (await events.next()).value, { object: { metadata: { name: 'after' } } })
  await events.return()
  matches(t, await ask(2), { major: '1' }, 'a closed one starts again')
})

t.test('a proxy that has died is started again', async t => {
  const { open, starts } = watched(t)
  const cluster = open()
  const before = await whoAmI(cluster)
  const [{ pid, config }] = starts()
  t.equal(fs.statSync(config).mode & 0o777, 0o600)
  process.kill(pid, 'SIGKILL')
  // The next request comes in the very turn in which the death is noticed.
  while (isAlive(pid)) await setImmediate()
  t.strictSame(await whoAmI(cluster), before)
  t.equal(starts().length, 2)
  await t.resolves(eventually(() => !fs.existsSync(path.dirname(config))))
})

t.test('other programs get the same identity, in a file that goes with them', async t => {
  const { open, starts } = watched(t)
  const { token } = load(fs.readFileSync(kubeconfig, 'utf8')).users[0].user
  const connection = { token, impersonate: { user: 'zoë', groups: ['team'] } }
  const { rc, stdout } = await open(connection).cli(['auth', 'whoami', '-o', 'json'])
  matches(
    t,
    [rc, JSON.parse(stdout).status.userInfo],
    [0, { username: 'zoë', groups: ['team', 'system:authenticated'] }],
  )
  lacks(t, starts()[0].line, token)
  t.notOk(fs.existsSync(starts()[0].config))

  const sink = new PassThrough()
  const checking = open({}, {}, 'isolated')
  await t.rejects(checking.cli(['version']), /in check mode/)
  const manifest = '{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "default"}}'
  const [bytes] = await Promise.all([
    buffer(sink),
    checking.cli(['get', '-f', '-', '-o', 'name'], { readOnly: true, input: manifest, stdout: sink }),
  ])
  t.equal(bytes.toString(), 'namespace/default\n')
  matches(t, await open().cli(['get', 'namespace', 'no-such-one']), { rc: 1, stderr: /NotFound/ })
})

t.test('a request that comes after the end of the run starts no proxy', async t => {
  const { open, close, starts } = watched(t)
  const cluster = open()
  await whoAmI(cluster)
  await close()
  await t.rejects(whoAmI(cluster), /The run has ended/)
  t.equal(starts().length, 1)
})
