import t from 'tap'
import { lacks, matches } from '../../support/assertions.js'
import { call, converges, isUnchanged, newNamespace, storedBy } from '../../support/cluster.js'
import { folderWith } from '../../support/command.js'
import { service } from '../../support/objects.js'

const ROUTE = 'community.okd.openshift_route'
const ns = await newNamespace()
const udp = { name: 'dns', port: 53, protocol: 'UDP' }
await ns.create('services', service('web', { ports: [udp, { name: 'http', port: 80 }] }))
await ns.create('services', service('bare', { ports: [{ port: 80, targetPort: 8080 }] }))
await ns.create('services', service('udp', { ports: [udp] }))
const route = (name, rest = {}) => ({ namespace: ns.name, service: 'web', name, ...rest })
const pem = text => `-----BEGIN X-----\n${text}\n-----END X-----\n`

t.test("the port is the Service's first for TCP, unless one is given", async t => {
  const { result, method } = await converges(t, ROUTE, route(undefined))
  t.strictSame(
    [method, result.metadata.name, result.spec],
    [
      'create',
      'web',
      { host: `web-${ns.name}.apps.sandbox.test`, to: { kind: 'Service', name: 'web' }, port: { targetPort: 'http' } },
    ],
  )
  const portOf = async rest => (await call(ROUTE, route('ports', rest))).result.spec.port.targetPort
  t.equal(await portOf({ service: 'bare' }), 8080)
  t.equal(await portOf({ service: 'later', port: '81' }), 81)
  await converges(t, ROUTE, { namespace: ns.name, name: 'web', state: 'absent', wait: true })
})

t.test("OpenShift's host and others' labels stay", async t => {
  await call(ROUTE, route('kept'))
  await ns.patch('routes', 'kept', {
    metadata: { labels: { a: 'b' } },
    spec: { host: 'a.example', to: { weight: 100 } },
  })
  await isUnchanged(t, ROUTE, route('kept'))
  const { result } = await converges(t, ROUTE, route('kept', { force: true, path: '/a', labels: { n: 1 } }))
  t.strictSame([result.spec.host, result.metadata.labels], ['a.example', { n: '1' }])
})

t.test('TLS is set, changed and taken off, and no key is shown', async t => {
  const cwd = folderWith({ 'a.key': pem('first-key') })
  const secure = async (termination, tls) => {
    const { result, diff } = await converges(t, ROUTE, route('tls', { termination, tls }), { cwd })
    lacks(t, JSON.stringify(diff), /(first|second|theirs)-key/)
    return result.spec.tls
  }
  const certificate = pem('certificate')
  t.strictSame(await secure('edge', { certificate, key: 'a.key', insecure_policy: 'allow' }), {
    termination: 'edge',
    insecureEdgeTerminationPolicy: 'Allow',
    certificate,
    key: pem('first-key'),
  })
  await ns.patch('routes', 'tls', { spec: { tls: { key: pem('theirs-key') } } })
  t.strictSame(
    await secure('reencrypt', { certificate, key: pem('second-key'), destination_ca_certificate: certificate }),
    { termination: 'reencrypt', certificate, key: pem('second-key'), destinationCACertificate: certificate },
  )
  t.strictSame(await secure('passthrough'), { termination: 'passthrough' })
  t.equal(await secure('insecure'), undefined)
})

t.test('a wait lasts until each router has admitted it', async t => {
  const wait = () => call(ROUTE, route('waited', { wait: true, wait_timeout: 0 }))
  const admit = (...statuses) => {
    const conditionsOf = status => [{ type: 'Admitted', status, reason: 'Why' }]
    const ingress = statuses.map((status, n) => ({ routerName: `r${n}`, conditions: conditionsOf(status) }))
    return ns.patch('routes', 'waited/status', { status: { ingress } })
  }
  matches(t, await wait(), { failed: true, changed: true, msg: /no router has admitted it/ })
  await admit('True', 'False')
  matches(t, await wait(), { failed: true, msg: /router r1, its condition Admitted is False \(Why\)/ })
  await admit('True', 'True')
  matches(t, await wait(), {
    failed: undefined,
    changed: false,
    duration: Number,
    result: { status: { ingress: { length: 2 } } },
  })
})

t.test('bad input is refused, and nothing is written', async t => {
  for (const [change, msg] of [
    [{ service: null }, /'service' must be provided/],
    [{ service: 'missing' }, /provide the 'port' argument/],
    [{ service: 'udp' }, /no TCP port/],
    [{ termination: 'edge', tls: { certificate: pem('c') } }, /go together/],
    [{ termination: 'edge', tls: { ca_certificate: 'none.crt' } }, /Could not find or access 'none.crt'/],
    [{ termination: 'edge', tls: { destination_ca_certificate: pem('c') } }, /not supported with edge/],
    [{ termination: 'passthrough', tls: { key: pem('k') } }, /'tls.key' is not supported with passthrough/],
    [{ termination: 'passthrough', tls: { insecure_policy: 'allow' } }, /'redirect' is the only/],
    [{ termination: 'reencrypt', tls: { insecure_policy: 'redirect' } }, /not supported with reencrypt/],
  ]) {
    matches(t, await storedBy(() => call(ROUTE, route('bad', change))), {
      result: { failed: true, changed: false, msg },
      writes: [],
    })
  }
})
