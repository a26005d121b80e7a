import t from 'tap'
import { relay } from '../../support/cluster.js'
import { verifyForecast } from '../../support/forecast.js'
import {
  binding,
  drop,
  enforcing,
  object,
  pod,
  policy,
  put,
  quota,
  service,
  tin,
  tinCrd,
} from '../../support/generators/rules.js'

const said = ({ failed, changed }) => (failed ? 'failed' : changed ? 'changed' : 'ok')
const asTasks = all => all?.map(each => (each.module ? each : put(each)))

/** For each task, the forecast with its grade, and what came if that differs. */
async function outcomes(history, tasks) {
  const pairs = await verifyForecast({ history: asTasks(history), tasks: asTasks(tasks) })
  return pairs.map(
    ([check, run]) =>
      `${[said(check), check.forecast].join(' ').trim()}${said(run) === said(check) ? '' : `, but ${said(run)}`}`,
  )
}

const cpu = (name, amount) => pod(name, { resources: { requests: { cpu: amount } } })
const settings = (data, more) => object('v1', 'ConfigMap', 'a', { data, ...more })
const web = app =>
  object('apps/v1', 'Deployment', 'web', {
    spec: {
      replicas: 0,
      selector: { matchLabels: { app } },
      template: { metadata: { labels: { app } }, spec: pod().spec },
    },
  })
const limits = object('v1', 'LimitRange', 'l', { spec: { limits: [{ type: 'Container', default: { cpu: '1' } }] } })
const RBAC = 'rbac.authorization.k8s.io/v1'
const role = object(RBAC, 'Role', 'r', { rules: [{ apiGroups: [''], resources: ['configmaps'], verbs: ['*'] }] })
const grant = object(RBAC, 'RoleBinding', 'r', {
  roleRef: { kind: 'Role', name: 'r' },
  subjects: [{ kind: 'User', name: '@ns' }],
})
const byParameter = [
  {
    ...policy(),
    spec: { ...policy("params.data.open == 'yes'").spec, paramKind: { apiVersion: 'v1', kind: 'ConfigMap' } },
  },
  { ...binding, spec: { ...binding.spec, paramRef: { name: 'a', namespace: '@ns', parameterNotFoundAction: 'Deny' } } },
]
const [SURE, GUESSED, REFUSED] = ['changed verified', 'changed estimated', 'failed']

for (const [name, history, tasks, expected] of [
  [
    'what fits a quota together',
    [quota({ services: '2' })],
    ['a', 'b', 'c'].map(each => service(each)),
    [SURE, SURE, REFUSED],
  ],
  [
    'amounts add up',
    [quota({ cpu: '1' })],
    [cpu('a', '600m'), cpu('b', '0.5'), cpu('c', '400m')],
    [SURE, REFUSED, SURE],
  ],
  [
    'a would-be quota counts what is there',
    [service('a')],
    [quota({ services: '1' }), service('b'), settings({})],
    [SURE, REFUSED, SURE],
  ],
  [
    'a deletion makes room',
    [quota({ services: '1' }), service('a')],
    [drop(service('a')), service('b'), service('c')],
    [SURE, GUESSED, REFUSED],
  ],
  [
    'a node port is taken',
    [],
    [service('a', '@port1'), service('b', '@port1'), service('b', '@port2')],
    [SURE, REFUSED, SURE],
  ],
  ['a node port is freed', [service('a', '@port1')], [drop(service('a')), service('b', '@port1')], [SURE, GUESSED]],
  [
    'Pod Security is tightened',
    [],
    [enforcing('baseline'), service('a'), pod('a', {}, { hostPID: true })],
    [SURE, SURE, `${GUESSED}, but failed`],
  ],
  [
    'a policy is bound',
    [],
    [policy('false'), binding, settings({}), service('a')],
    [SURE, SURE, SURE, `${GUESSED}, but failed`],
  ],
  [
    "a policy's parameter changes",
    [settings({ open: 'yes' }), ...byParameter],
    [settings({ open: 'no' }), service('a')],
    [SURE, `${GUESSED}, but failed`],
  ],
  [
    'a right is taken away',
    [role, grant],
    [drop(grant), service('a'), put(settings({}), { impersonate_user: '@ns' })],
    [SURE, SURE, `${GUESSED}, but failed`],
  ],
  ['a LimitRange fills in', [], [limits, pod('a')], [SURE, GUESSED]],
  ['a selector is fixed', null, [web('a'), web('b'), put(web('b'), { recreate: true })], [GUESSED, REFUSED, GUESSED]],
  [
    'data is sealed',
    [settings({ a: '1' })],
    [settings({}, { immutable: true }), settings({ a: '2' })],
    [SURE, REFUSED],
  ],
  [
    'a schema is tightened',
    [tinCrd({ size: { type: 'integer' } }), tin('a', { size: 3 })],
    [
      tinCrd({ size: { type: 'integer', maximum: 2 } }),
      tin('a', { size: 3 }),
      tin('a', { size: 4 }),
      tin('b', { size: 3 }),
    ],
    [SURE, 'ok estimated', REFUSED, REFUSED],
  ],
])
  t.test(name, async t => t.strictSame(await outcomes(history, tasks), expected))

t.test("a would-be CRD's objects are pruned, defaulted and refused as the server then does", async t => {
  const text = { type: 'string' }
  const crd = tinCrd({
    name: { ...text, pattern: '^[a-z]+$', minLength: 2 },
    go: { ...text, pattern: '(?i)^[[:alpha:]]+$' },
    size: { type: 'integer', minimum: 0, exclusiveMinimum: true, default: 1 },
    port: { 'x-kubernetes-int-or-string': true },
    note: { ...text, nullable: true },
    lid: { type: 'object', default: {}, properties: { shut: { type: 'boolean', default: true } } },
    any: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
    tags: { type: 'array', items: text, 'x-kubernetes-list-type': 'set' },
    byName: { type: 'object', additionalProperties: { type: 'object', required: ['a'], properties: { a: text } } },
    maker: { ...text, 'x-kubernetes-validations': [{ rule: 'self == oldSelf' }] },
  })
  const good = [
    { name: 'ab', go: 'Ab', port: 'web', unknown: 1, any: { a: [1] }, byName: { x: { a: 'a', b: 'b' } }, maker: 'a' },
    { port: 80, note: null, lid: { shut: false }, tags: ['a', 'b'] },
  ]
  const bad = [{ name: 'A1' }, { size: 0 }, { size: '1' }, { port: true }, { tags: ['a', 'a'] }, { byName: { x: {} } }]
  const tins = [...good, ...bad].map((spec, n) => tin(`t${n}`, spec))
  const [, ...pairs] = await verifyForecast({
    history: [],
    tasks: asTasks([crd, ...tins, tin('t0', { maker: 'b' })]),
    isExact: true,
  })
  t.strictSame(
    pairs.map(([check]) => check.result?.spec ?? said(check)),
    pairs.map(([, run], n) => (n < good.length ? run.result.spec : 'failed')),
  )
})

t.test('nothing is sent to a namespace that is known to be missing', async t => {
  const start = relay.requests.length
  await outcomes(null, [settings({})])
  const dryRuns = relay.requests.slice(start).filter(({ url }) => /configmaps\?.*dryRun/.test(url))
  t.strictSame(
    dryRuns.map(({ url }) => url.split('?')[0]),
    ['/api/v1/namespaces/default/configmaps'],
  )
})
