import { once } from 'node:events'
import fs from 'node:fs'
import https from 'node:https'
import { text } from 'node:stream/consumers'
import { execa } from 'execa'
import fc from 'fast-check'
import t from 'tap'
import { ClusterPool } from '../../../src/kube/cluster-pool.js'
import { Clusters } from '../../../src/kube/clusters.js'
import { Message, encodeField } from '../../../src/kube/gateway/protobuf.js'
import { withGateway } from '../../../src/kube/gateway/server.js'
import { findCli } from '../../../src/kube/login/proxy.js'
import { programFolder } from '../../../src/sandbox/folders.js'
import { InputError } from '../../../src/values/input-error.js'
import { contains, lacks, matches } from '../../support/assertions.js'
import { api, kubeconfig, newNamespace, relay, storedBy, uniqueName } from '../../support/cluster.js'
import { cleanEnv, eventually } from '../../support/command.js'
import { configMap, crd, deployment } from '../../support/objects.js'

const folder = programFolder(process.env)
const cli = findCli(`${process.env.PATH}:${folder}`)

/** Calls `use` with a kubectl and a plain client that go through one gateway. Nothing is stored in check mode. */
async function throughGateway(t, mode, use, config = relay.kubeconfig) {
  const pool = new ClusterPool([folder])
  const clusters = new Clusters(pool)
  const grades = new Set()
  const grading = { estimated: () => grades.add('estimated'), unknown: () => grades.add('unknown') }
  const caller = { signal: new AbortController().signal, warn: () => undefined, ...grading }
  const cluster = clusters.open({}, { ...cleanEnv, KUBECONFIG: config }, mode, caller)
  const session = async variables => {
    const options = { env: { ...cleanEnv, ...variables }, extendEnv: false, reject: false, all: true }
    const kubectl = async (words, input = '') =>
      (await execa(cli, words.split(' '), { ...options, input: input && JSON.stringify(input) })).all
    const { clusters: entries, users } = JSON.parse(fs.readFileSync(variables.KUBECONFIG, 'utf8'))
    const { server, 'certificate-authority-data': ca } = entries[0].cluster
    const open = (path, { headers, ...more } = {}) =>
      https.request(server + path, {
        ca: atob(ca),
        headers: { authorization: `Bearer ${users[0].user.token}`, ...headers },
        ...more,
      })
    const send = async (path, { body, ...more } = {}) => {
      const [response] = await once(open(path, more).end(body), 'response')
      return { status: response.statusCode, body: JSON.parse(await text(response)) }
    }
    await use({ kubectl, open, send, grades })
    return { file: variables.KUBECONFIG, send }
  }
  const { result, writes } = await storedBy(() => withGateway(cluster, session)).finally(() => pool.close())
  if (mode !== 'off') t.strictSame(writes, [], 'nothing is stored')
  return result
}

const WEBSOCKET = {
  connection: 'Upgrade',
  upgrade: 'websocket',
  origin: 'https://localhost',
  'sec-websocket-version': '13',
  'sec-websocket-key': btoa('0123456789abcdef'),
}

t.test('it serves only the holder of its kubeconfig, and only while it is needed', async t => {
  const { file, send } = await throughGateway(t, 'off', async ({ send }) => {
    for (const headers of [{ authorization: '' }, { authorization: `Bearer ${'0'.repeat(64)}` }])
      for (const more of [{}, WEBSOCKET])
        t.equal((await send('/api/v1/namespaces', { headers: { ...headers, ...more } })).status, 401)
    t.strictSame(relay.requests, [])
    t.equal((await send('/version')).body.major, '1')
  })
  t.notOk(fs.existsSync(file))
  await t.rejects(send('/version', { agent: false }), { code: 'ECONNREFUSED' })
})

for (const mode of ['forecast', 'off'])
  t.test(`kubectl's writes and reads, with check mode ${mode}`, async t => {
    const name = uniqueName()
    await throughGateway(t, mode, async ({ kubectl: plain }) => {
      const kubectl = (words, input) => plain(`-n ${name} ${words}`, input)
      t.equal(await kubectl(`create namespace ${name}`), `namespace/${name} created`)
      t.equal(await kubectl('create configmap paint --from-literal=colour=red'), 'configmap/paint created')
      contains(t, await kubectl('create configmap paint'), 'configmaps "paint" already exists')
      contains(t, await kubectl('create configmap Not_Valid'), 'is invalid')
      contains(t, await kubectl('create configmap tried --dry-run=server'), 'created (server dry run)')
      contains(t, await kubectl('get configmap tried'), 'configmaps "tried" not found')
      t.equal(await kubectl('label configmap paint wet=yes'), 'configmap/paint labeled')
      t.equal(await kubectl('get configmaps -l wet -o jsonpath={.items[*].data.colour}'), 'red')
      t.equal(await kubectl('create service nodeport web --tcp=80'), 'service/web created')
      t.equal(await kubectl('create job once --image=app'), 'job.batch/once created')
      t.equal(await kubectl('apply -f -', deployment('web')), 'deployment.apps/web created')
      t.equal(await kubectl('apply -f -', deployment('web', { image: 'app:2' })), 'deployment.apps/web configured')
      t.equal(await kubectl('scale deployment web --replicas=3'), 'deployment.apps/web scaled')
      t.equal(await kubectl('scale deployment web --current-replicas=3 --replicas=0'), 'deployment.apps/web scaled')
      t.equal(await kubectl('get deployment web -o jsonpath={.spec.replicas},{..image}'), '0,app:2')
      t.equal(await kubectl('apply --server-side -f -', configMap('owned')), 'configmap/owned serverside-applied')
      contains(t, await kubectl('delete configmap paint'), 'deleted')
      t.equal(await kubectl('get configmap paint --ignore-not-found'), '')
      t.equal(await kubectl('auth can-i get pods'), 'yes')
    })
    t.equal((await api('GET', `/api/v1/namespaces/${name}/configmaps/owned`)) !== undefined, mode === 'off')
  })

t.test('only what depends on the forecast lowers the grade', async t => {
  const space = await newNamespace()
  for (const name of ['kept', 'gone']) await space.create('configmaps', configMap(name))
  await throughGateway(t, 'forecast', async ({ kubectl, send, grades }) => {
    const path = `/api/v1/namespaces/${space.name}/configmaps`
    t.equal((await send(`${path}/gone`, { method: 'DELETE' })).status, 200)
    matches(t, await kubectl(`-n ${space.name} get configmap kept`), /NAME +DATA +AGE/)
    t.strictSame([...grades], [])
    lacks(t, await kubectl(`-n ${space.name} get configmaps`), 'gone')
    t.strictSame([...grades], ['estimated'])
    t.equal((await send(path, { method: 'DELETE' })).status, 200)
    t.strictSame((await send(path)).body.items, [])
    const patch = { method: 'PATCH', headers: { 'content-type': 'application/merge-patch+json' } }
    t.equal((await send(`${path}/kept`, { ...patch, body: '{}' })).status, 404)
    t.equal((await send(`${path}/kept`, { ...patch, body: '{' })).status, 400)
    contains(t, await kubectl(`--as=nobody -n ${space.name} get secrets`), 'User "nobody" cannot list')
  })
})

t.test('would-be kinds are discovered, explained and served', async t => {
  const [space, group] = [await newNamespace(), `${uniqueName()}.example.com`]
  const kettle = { apiVersion: `${group}/v1`, kind: 'Kettle', metadata: { name: 'one', namespace: space.name } }
  await throughGateway(t, 'forecast', async ({ kubectl, send }) => {
    contains(t, await kubectl('create -f -', crd(group)), 'created')
    contains(t, await kubectl('apply -f -', kettle), 'created')
    t.equal(await kubectl(`get kettles.${group} -A -o name`), `kettle.${group}/one`)
    matches(t, await kubectl(`explain kettles --api-version=${group}/v1`), /KIND: +Kettle/)
    t.equal((await send(`/apis/${group}`)).body.preferredVersion.version, 'v1')
    t.equal((await send(`/apis/${group}/v1`)).body.resources[0].kind, 'Kettle')
    contains(t, await kubectl(`delete crd kettles.${group}`), 'deleted')
    for (const path of ['', '/v1', '/v1/kettles']) t.equal((await send(`/apis/${group}${path}`)).status, 404)
  })
})

t.test('a watch shows would-be objects, and goes on with the live ones', async t => {
  const space = await newNamespace()
  await space.create('secrets', { metadata: { name: 'old' } })
  await throughGateway(t, 'forecast', async ({ kubectl, open }) => {
    await kubectl(`-n ${space.name} create secret generic forecast`)
    const [response] = await once(open(`/api/v1/namespaces/${space.name}/secrets?watch=true`).end(), 'response')
    let lines = ''
    response.on('data', chunk => (lines += chunk)).on('error', () => undefined)
    await space.create('secrets', { metadata: { name: 'new' } })
    await eventually(() => lines.includes('"new"') && lines.endsWith('\n'))
    const events = lines
      .trim()
      .split('\n')
      .map(line => JSON.parse(line))
    t.strictSame(
      events.map(({ type, object }) => `${type} ${object.metadata.name}`),
      ['ADDED forecast', 'ADDED old', 'ADDED new'],
    )
  })
})

for (const mode of ['forecast', 'off'])
  t.test(`upgrades, with check mode ${mode}`, async t => {
    const space = await newNamespace()
    await space.create('secrets', { metadata: { name: 'watched' } })
    const use = async ({ open, send, grades }) => {
      const base = `/api/v1/namespaces/${space.name}`
      const streams = {
        'exec?command=true': { headers: WEBSOCKET },
        portforward: { headers: WEBSOCKET },
        'proxy/x': { method: 'POST' },
      }
      for (const [path, more] of Object.entries(streams)) {
        const { body } = await send(`${base}/pods/none/${path}`, more)
        contains(t, body.message, mode === 'off' ? 'pods "none" not found' : 'is refused in check mode')
      }
      t.strictSame([...grades], mode === 'off' ? [] : ['unknown'])
      const [, socket, head] = await once(
        open(`${base}/secrets?watch=true&resourceVersion=0`, { headers: WEBSOCKET }).end(),
        'upgrade',
      )
      let frames = String(head)
      socket.on('data', chunk => (frames += chunk)).on('error', () => undefined)
      t.ok(await eventually(() => frames.includes('"watched"')))
    }
    await throughGateway(t, mode, use, kubeconfig)
  })

t.test('protobuf fields are read back, and other bytes are refused as input', async t => {
  const field = fc.integer({ min: 1, max: 5000 })
  const readsBack = fc.property(field, field, fc.string({ minLength: 1, size: 'large' }), (outer, inner, value) => {
    const bytes = Buffer.concat(['old', value].map(each => encodeField(outer, encodeField(inner, each))))
    return new Message(bytes).message(outer).text(inner) === value
  })
  const failsWell = fc.property(fc.uint8Array(), bytes => {
    try {
      return new Message(Buffer.from(bytes)).bytes.length === bytes.length
    } catch (error) {
      return error instanceof InputError
    }
  })
  for (const property of [readsBack, failsWell]) t.doesNotThrow(() => fc.assert(property, { seed: 1 }))
})
