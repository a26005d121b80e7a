import { createHash } from 'node:crypto'
import t from 'tap'
import { lacks, matches } from '../../support/assertions.js'
import { call, converges, kubectl, newNamespace, storedBy } from '../../support/cluster.js'
import { configMap, deployment, podTemplate, secret, service, template } from '../../support/objects.js'
import { renders } from '../../support/templating.js'
import { SERVER_SIDE, containerOf, endsAs, podOf, withPod } from '../../support/workloads/updates.js'

const ns = await newNamespace()
const APPLY = { apply: true }
const args = (definition, rest) => ({ namespace: ns.name, definition, ...rest })
const workload = (kind, spec) => {
  const { selector, template: pods } = deployment('it').spec
  const count = kind === 'StatefulSet' && { replicas: 0 }
  return { ...deployment('it'), kind, spec: { selector, template: pods, ...count, ...spec } }
}
const accountOf = object => [podOf(object).serviceAccountName, podOf(object).serviceAccount]
const probed = handler => withPod({}, { readinessProbe: handler })
const portsOf = ({ spec }) => spec.ports.map(({ name, port }) => [name, port])
const dataOf = ({ data }) => data

/** Each is created first by a plain create, which leaves no record, and then by the same apply. */
const SWITCHES = [
  [
    'a Deployment to Recreate',
    deployment('it'),
    deployment('it', {}, { strategy: { type: 'Recreate' } }),
    ({ spec }) => spec.strategy,
    { type: 'Recreate' },
  ],
  ...['StatefulSet', 'DaemonSet'].map(kind => [
    `a ${kind} to OnDelete`,
    workload(kind),
    workload(kind, { updateStrategy: { type: 'OnDelete' } }),
    ({ spec }) => spec.updateStrategy,
    { type: 'OnDelete' },
  ]),
  [
    'a probe to another handler',
    probed({ httpGet: { port: 80 } }),
    probed({ exec: { command: ['true'] } }),
    object => containerOf(object).readinessProbe.httpGet,
    undefined,
  ],
  [
    'a volume from its default source',
    withPod({ volumes: [{ name: 'a' }] }),
    withPod({ volumes: [{ name: 'a', persistentVolumeClaim: { claimName: 'a' } }] }),
    object => podOf(object).volumes,
    [{ name: 'a', persistentVolumeClaim: { claimName: 'a' } }],
  ],
  [
    'a port to another number',
    service('it', { ports: [{ name: 'a', port: 80 }] }),
    service('it', { ports: [{ name: 'a', port: 81 }] }),
    portsOf,
    [['a', 81]],
  ],
  [
    'the only port to another number',
    service('it'),
    service('it', { ports: [{ port: 81 }] }),
    portsOf,
    [[undefined, 81]],
  ],
]

for (const [method, how] of Object.entries({ apply: APPLY, 'server-side apply': SERVER_SIDE })) {
  for (const [title, before, after, view, expected] of SWITCHES)
    t.test(`${method} moves ${title as string}`, t =>
      endsAs(
        t,
        [
          [before, how],
          [after, how],
        ],
        view,
        expected,
      ),
    )

  for (const [title, before, after, view, expected] of SWITCHES)
    t.test(`a first ${method} moves ${title as string}`, t => {
      const forced = how.server_side_apply
        ? { ...how, server_side_apply: { ...how.server_side_apply, force_conflicts: true } }
        : how
      return endsAs(t, [[before], [after, forced]], view, expected)
    })

  for (const [before, after, expected] of [
    [{ serviceAccountName: 'a' }, {}, undefined],
    [{ serviceAccount: 'a' }, {}, undefined],
    [{ serviceAccount: 'a' }, { serviceAccount: 'b' }, 'b'],
    [{ serviceAccountName: 'a' }, { serviceAccount: 'a' }, 'a'],
  ])
    t.test(`${method} takes the account from ${JSON.stringify(before)} to ${JSON.stringify(after)}`, t =>
      endsAs(
        t,
        [
          [withPod(before), how],
          [withPod(after), how],
        ],
        accountOf,
        [expected, expected],
      ),
    )

  for (const [before, after] of [
    [{ type: 'LoadBalancer', externalTrafficPolicy: 'Local' }, {}],
    [{ type: 'NodePort', sessionAffinity: 'ClientIP' }, { type: 'ClusterIP' }],
    [{}, { type: 'ExternalName', externalName: 'db.example' }],
  ])
    t.test(`${method} takes a Service from ${JSON.stringify(before)} to ${JSON.stringify(after)}`, t =>
      endsAs(
        t,
        [
          [service('it', before), how],
          [service('it', after), how],
        ],
        ({ spec }) => [spec.type, spec.ports[0].nodePort],
        [after.type ?? 'ClusterIP', undefined],
      ),
    )

  t.test(`${method} leaves an account that another task set`, t =>
    endsAs(
      t,
      [[withPod(), how], [withPod({ serviceAccountName: 'a' })], [withPod({}, { image: 'app:2' }), how]],
      accountOf,
      ['a', 'a'],
    ),
  )
}

t.test("a template drops its account, and its former strategy's settings", async t => {
  const config = (strategy, pod) => ({
    apiVersion: 'apps.openshift.io/v1',
    kind: 'DeploymentConfig',
    metadata: { name: 'config' },
    spec: { replicas: 0, selector: { app: 'config' }, strategy, template: podTemplate('config', {}, pod) },
  })
  const process = (...objects) => ({ namespace: ns.name, content: JSON.stringify(template(objects)) })
  await converges(t, 'oc_process', process(config({ type: 'Rolling' }), withPod({ serviceAccountName: 'a' })))
  await ns.patch('deploymentconfigs', 'config', { spec: { strategy: { rollingParams: { timeoutSeconds: 600 } } } })
  await converges(t, 'oc_process', process(config({ type: 'Recreate' }), withPod()))
  t.strictSame((await ns.get('deploymentconfigs', 'config')).spec.strategy, { type: 'Recreate' })
  t.strictSame(accountOf(await ns.get('deployments', 'it')), [undefined, undefined])
})

const [BOTH, ONE] = [configMap('it', { keep: '1', retire: '1' }), configMap('it', { keep: '1' })]
for (const [title, steps, view, expected] of [
  [
    'a key that is dropped later is removed',
    [
      [BOTH, APPLY],
      [BOTH, SERVER_SIDE],
      [ONE, SERVER_SIDE],
    ],
    dataOf,
    ONE.data,
  ],
  [
    'a key that is dropped at once is removed',
    [
      [BOTH, APPLY],
      [ONE, SERVER_SIDE],
    ],
    dataOf,
    ONE.data,
  ],
  [
    'a value changes with no conflict',
    [
      [BOTH, APPLY],
      [BOTH, SERVER_SIDE],
      [configMap('it', { keep: '2' }), SERVER_SIDE],
    ],
    dataOf,
    { keep: '2' },
  ],
  [
    "another task's key stays",
    [[BOTH, APPLY], [configMap('it', { other: '1' })], [ONE, SERVER_SIDE]],
    dataOf,
    { keep: '1', other: '1' },
  ],
  [
    'an ignored key stays',
    [
      [BOTH, APPLY],
      [ONE, { ...SERVER_SIDE, ignore_paths: ['data.retire'] }],
    ],
    dataOf,
    BOTH.data,
  ],
  [
    'a manifest that only adds takes nothing over',
    [
      [BOTH, APPLY],
      [configMap('it', { more: '1' }), SERVER_SIDE],
    ],
    dataOf,
    { ...BOTH.data, more: '1' },
  ],
  [
    'an account, a probe and a variable go with their defaults',
    [
      [
        withPod({ serviceAccountName: 'a' }, { readinessProbe: { httpGet: { port: 80 } }, env: [{ name: 'A' }] }),
        APPLY,
      ],
      [withPod(), SERVER_SIDE],
    ],
    object => [...accountOf(object), containerOf(object).readinessProbe, containerOf(object).env].filter(Boolean),
    [],
  ],
])
  t.test(`after a move to server-side apply, ${title as string}`, t => endsAs(t, steps, view, expected))

t.test("a move from kubectl's apply leaves what a controller has taken, and no trace", async t => {
  const moved = deployment('moved', { args: ['a'] }, { paused: true })
  await kubectl(['apply', '-n', ns.name, '-f', '-'], JSON.stringify(moved))
  await ns.patch('deployments', 'moved', { spec: { replicas: 3 } })
  const next = deployment('moved', {}, { paused: true, replicas: undefined, strategy: { type: 'Recreate' } })
  const forced = { apply: true, server_side_apply: { field_manager: 'deployer', force_conflicts: true } }
  const { result } = await converges(t, 'k8s', args(next, forced))
  t.strictSame(
    [result.spec.replicas, containerOf(result).args, result.spec.strategy],
    [3, undefined, { type: 'Recreate' }],
  )
  lacks(t, JSON.stringify(result.metadata), /last-applied|trueup/)
})

t.test("a key of stringData is removed, though kubectl's server-side apply set it", async t => {
  const given = JSON.stringify(secret('plain', { a: '1', b: '2' }))
  await kubectl(['apply', '--server-side', '--field-manager=deployer', '-n', ns.name, '-f', '-'], given)
  t.strictSame((await converges(t, 'k8s', args(secret('plain', { a: '1' }), SERVER_SIDE))).result.data, { a: 'MQ==' })
})

t.test("a conflict, or another manager's field in the way, fails before any write", async t => {
  await call('k8s', args(configMap('fought', { a: '1', b: '1' }), APPLY))
  const variable = fields => deployment('fought', { env: [{ name: 'A', ...fields }] })
  await call('k8s', args(variable({ value: '1' }), { apply: true, server_side_apply: { field_manager: 'other' } }))
  for (const [definition, status] of [
    [configMap('fought', { a: '1', b: '2' }), 409],
    [variable({ valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } }), 422],
  ]) {
    const { result, writes } = await storedBy(() => call('k8s', args(definition, SERVER_SIDE)))
    t.strictSame([result.status, writes], [status, []])
  }
})

const random = n => createHash('sha1').update(String(n)).digest('hex')
for (const [title, count, keyOf, value] of [
  ['many values', 3000, String, 'x'.repeat(70)],
  ['many keys that do not compress', 12_000, random, 'x'],
])
  t.test(`a key leaves a Secret of ${title}, and another writer's stays`, async t => {
    const name = `large-${count}`
    const users = Object.fromEntries(Array.from({ length: count }, (_, n) => [keyOf(n), value]))
    const apply = data => call('k8s', args(secret(name, data), APPLY), { diff: false })
    await apply({ ...users, leaver: 'x' })
    await ns.patch('secrets', name, { stringData: { theirs: 'x' } })
    const { data } = (await apply(users)).result
    t.strictSame([data.leaver, data.theirs, Object.keys(data).length], [undefined, 'eA==', count + 1])
    t.equal((await apply(users)).changed, false)
  })

t.test('an apply that can keep no record fails', async t => {
  const full = { ...configMap('full'), metadata: { name: 'full', annotations: { a: 'x'.repeat(256 * 1024 - 50) } } }
  matches(t, await call('k8s', args(full, APPLY)), { failed: true, msg: /no room.*server_side_apply/ })
})

t.test('append_hash covers all content, and the filter gives the same name', async t => {
  const binary = blob => ({ ...configMap('hashed'), binaryData: { blob } })
  const names = new Set()
  for (const object of [secret('hashed', { a: '1' }), secret('hashed', { a: '2' }), binary('AA=='), binary('AQ==')]) {
    const { name } = (await converges(t, 'k8s', args(object, { append_hash: true }))).result.metadata
    names.add(name)
    await renders(t, [['{{ object | kubernetes.core.k8s_config_resource_name }}', name]], JSON.stringify({ object }))
  }
  t.equal(names.size, 4)
})
