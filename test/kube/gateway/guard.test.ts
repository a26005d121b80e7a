import fs from 'node:fs'
import path from 'node:path'
import { execa } from 'execa'
import pickBy from 'lodash/pickBy.js'
import t from 'tap'
import { findCli } from '../../../src/kube/login/proxy.js'
import { programFolder } from '../../../src/sandbox/folders.js'
import { contains, lacks } from '../../support/assertions.js'
import { call, kubeconfig, newNamespace, ownRelay, relay, storedBy } from '../../support/cluster.js'
import { cleanEnv, folderWith } from '../../support/command.js'
import { newRuntime } from '../../support/modules.js'

const cli = findCli(`${process.env.PATH}:${programFolder(process.env)}`)
const kubectl = async (env, words) =>
  (await execa(cli, words.split(' '), { env, extendEnv: false, reject: false, all: true })).all

function runtimeFor(t) {
  const runtime = newRuntime()
  t.teardown(() => runtime.close())
  return runtime
}

const configOf = (contexts: Record<string, [server: string, namespace?: string]>) =>
  JSON.stringify({
    'current-context': Object.keys(contexts)[0],
    contexts: Object.entries(contexts).map(([name, [, namespace]]) => ({
      name,
      context: { cluster: name, user: 'me', namespace },
    })),
    clusters: Object.entries(contexts).map(([name, [server]]) => ({ name, cluster: { server } })),
    users: [{ name: 'me', user: { token: 'canary-token' } }],
  })

t.test('each context keeps its name, namespace and cluster, and writes join the forecast', async t => {
  const [runtime, space, other] = [runtimeFor(t), await newNamespace(), await ownRelay(t)]
  const config = configOf({ near: [relay.url, space.name], far: [other.url, space.name], broken: [''] })
  const env = { ...cleanEnv, KUBECONFIG: path.join(folderWith({ config }), 'config') }
  const run = async (words, checkMode = 'forecast') => {
    const use = {}
    const session = await runtime.guardFor(env, checkMode, '/')
    const output = await session.during(use, () => kubectl(session.env, words))
    return [output, pickBy(use)]
  }
  t.strictSame(await run('config get-contexts -o name'), ['broken\nfar\nnear', {}])
  t.strictSame([relay.requests, other.requests], [[], []])
  lacks(t, (await run('config view --raw'))[0], 'canary-token')

  const { writes } = await storedBy(async () => {
    t.strictSame(await run('create configmap paint'), ['configmap/paint created', { hasAsked: true, hasWritten: true }])
    t.strictSame(await run('get configmap paint -o name'), ['configmap/paint', { hasAsked: true }])
    t.strictSame(await run('auth can-i get pods'), ['yes', { hasAsked: true }])
  })
  t.strictSame([writes, other.requests], [[], []])
  const info = { kind: 'ConfigMap', name: 'paint', namespace: space.name }
  t.equal((await call('k8s_info', info, { runtime, env, check: 'forecast' })).resources.length, 1)
  t.equal(await space.get('configmaps', 'paint'), undefined)

  const [missing, use] = await run('--context far get configmap paint')
  contains(t, missing, 'not found')
  t.strictSame(use, { hasAsked: true })
  t.not(other.requests.length, 0)
  contains(t, (await run('get configmap paint', 'isolated'))[0], 'not found')
  contains(t, (await run('--context broken get --raw /version'))[0], "has no server for the context 'broken'")
})

t.test('the environment stays the same while the kubeconfig comes, breaks and changes', async t => {
  const runtime = newRuntime()
  const env = { ...cleanEnv, KUBECONFIG: path.join(folderWith(), 'config') }
  t.equal(await runtime.guardedEnv(env, 'off'), env)
  const first = await runtime.guardedEnv(env, 'forecast')
  t.notOk(fs.existsSync(first.KUBECONFIG))
  for (const [text, answer] of [
    ['clusters: [', env.KUBECONFIG],
    [configOf({ dead: ['https://127.0.0.1:1'] }), 'Cannot reach the cluster at https://127.0.0.1:1'],
    [fs.readFileSync(kubeconfig, 'utf8'), '"major"'],
  ]) {
    fs.writeFileSync(env.KUBECONFIG, text)
    t.strictSame(await runtime.guardedEnv({ ...env }, 'forecast'), first)
    contains(t, await kubectl(first, 'get --raw /version'), answer)
  }
  await runtime.close()
  t.strictSame([first.KUBECONFIG, first.TMPDIR].filter(fs.existsSync), [])
})

t.test('logins in variables lead through the gateway too', async t => {
  const [runtime, space] = [runtimeFor(t), await newNamespace()]
  const account = folderWith({ token: 'canary-token', 'ca.crt': '', namespace: 'of-the-pod' })
  const env = await runtime.guardedEnv(
    {
      ...cleanEnv,
      KUBECONFIG: '/nonexistent',
      K8S_AUTH_HOST: relay.url,
      K8S_AUTH_API_KEY: 'canary-token',
      HELM_KUBEAPISERVER: relay.url,
      HELM_KUBETOKEN: 'canary-token',
      KUBERNETES_SERVICE_HOST: '127.0.0.1',
      KUBERNETES_SERVICE_PORT: '1',
      TRUEUP_SERVICE_ACCOUNT_DIR: account,
      HTTPS_PROXY: 'http://127.0.0.1:1',
      no_proxy: 'example.test',
    },
    'forecast',
  )
  lacks(t, JSON.stringify(env), 'canary-token')
  t.equal(env.KUBERNETES_SERVICE_PORT, new URL(env.K8S_AUTH_HOST).port)
  t.strictSame([env.HTTPS_PROXY, env.NO_PROXY], ['http://127.0.0.1:1', 'example.test,127.0.0.1'])
  t.equal(await kubectl(env, 'config view -o jsonpath={..namespace}'), 'of-the-pod')
  const logins = [
    `--kubeconfig ${env.K8S_AUTH_KUBECONFIG}`,
    `-s ${env.K8S_AUTH_HOST} --token ${env.K8S_AUTH_API_KEY} --certificate-authority ${env.K8S_AUTH_SSL_CA_CERT}`,
    `-s ${env.HELM_KUBEAPISERVER} --token ${env.HELM_KUBETOKEN} --certificate-authority ${env.HELM_KUBECAFILE}`,
  ]
  const { writes } = await storedBy(async () => {
    for (const [index, login] of logins.entries())
      t.equal(await kubectl(env, `${login} -n ${space.name} create configmap c${index}`), `configmap/c${index} created`)
  })
  t.strictSame(writes, [])
})
