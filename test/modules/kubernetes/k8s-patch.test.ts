import { isDeepStrictEqual } from 'node:util'
import fc from 'fast-check'
import t from 'tap'
import { builtInShape } from '../../../src/kube/object/built-in-rules.js'
import { strategicMerge } from '../../../src/kube/object/merge/strategic.js'
import { call, newNamespace } from '../../support/cluster.js'
import { configMap, deployment } from '../../support/objects.js'
import { port, portsIn, textOf } from '../../support/workloads/ports.js'
import { containerOf, endsAs, podOf, withPod } from '../../support/workloads/updates.js'

const ns = await newNamespace()
const PATCHED = { state: 'patched' }
const part = spec => ({ apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name: 'it' }, spec })
const podPart = spec => part({ template: { spec } })
const containerPart = fields => podPart({ containers: [{ name: 'app', ...fields }] })

const deletion = fields => ({ ...fields, $patch: 'delete' })

const env = text => text.split(' ').map(each => ({ name: each[0], value: each.slice(1) }))
const envOf = object =>
  containerOf(object)
    .env.map(({ name, value = '*' }) => name + value)
    .join(' ')
const from = key => ({ [key]: { name: 'source', key: 'k' } })
const alias = host => ({ ip: '192.0.2.10', hostnames: [host] })
const spread = whenUnsatisfiable => ({ maxSkew: 1, topologyKey: 'zone', whenUnsatisfiable })
const spreads = (...modes) => ({ topologySpreadConstraints: modes.map(spread) })
const spreadOf = object => podOf(object).topologySpreadConstraints.map(each => each.whenUnsatisfiable)
const pulls = (...names) => ({ imagePullSecrets: names.map(name => ({ name })) })
const namesOf = object => podOf(object).containers.map(({ name }) => name)
const twins = portsIn('53/TCP 53/UDP', 'containerPort')
const proxy = { name: 'proxy', image: 'proxy:1' }
const beside = fields => withPod({ containers: [{ name: 'app', image: 'app:1', ...fields }, proxy] })
const finalized = metadata => ({ ...configMap('it'), metadata: { name: 'it', ...metadata } })

for (const [title, live, patch, view, expected] of [
  [
    'a pair of container ports joins the others',
    beside({ ports: [{ containerPort: 80 }] }),
    containerPart({ ports: twins }),
    object => [containerOf(object).ports.map(textOf), namesOf(object)],
    [
      ['53', '53/UDP', '80'],
      ['app', 'proxy'],
    ],
  ],
  [
    'a new container may have a pair of ports',
    beside(),
    podPart({ containers: [{ name: 'dns', image: 'dns', ports: twins }] }),
    object => [containerOf(object).ports.map(textOf), namesOf(object)],
    [
      ['53', '53/UDP'],
      ['dns', 'app', 'proxy'],
    ],
  ],
  [
    'a container port is renumbered',
    beside({ ports: portsIn('a:80 b:81', 'containerPort') }),
    containerPart({ ports: portsIn('a:90', 'containerPort') }),
    object => containerOf(object).ports.map(textOf),
    ['a:90', 'b:81'],
  ],
  [
    'a repeated variable joins the others',
    beside({ env: env('A1') }),
    containerPart({ env: env('B1 B2') }),
    envOf,
    'B1 B2 A1',
  ],
  [
    'of a repeated variable, the one in force is set',
    beside({ env: env('A1 B1 A2') }),
    containerPart({ env: env('A3') }),
    envOf,
    'A1 B1 A3',
  ],
  [
    'a value becomes a reference',
    beside({ env: env('A1 B1') }),
    containerPart({ env: [{ name: 'B', valueFrom: from('secretKeyRef') }] }),
    object => [envOf(object), namesOf(object)],
    ['A1 B*', ['app', 'proxy']],
  ],
  [
    'a reference becomes a value, or another sort of reference',
    beside({ env: ['A', 'B', 'C'].map(name => ({ name, valueFrom: from('secretKeyRef') })) }),
    containerPart({ env: [...env('A1'), { name: 'B', valueFrom: from('configMapKeyRef') }] }),
    object => containerOf(object).env.map(({ value, valueFrom }) => value ?? valueFrom),
    ['1', from('configMapKeyRef'), from('secretKeyRef')],
  ],
  [
    'a container may be named twice',
    beside({ env: env('A1') }),
    podPart({ containers: ['B1', 'C1'].map(each => ({ name: 'app', env: env(each) })) }),
    envOf,
    'C1 B1 A1',
  ],
  [
    'a repeated address converges',
    withPod({ hostAliases: ['a', 'b'].map(alias) }),
    podPart({ hostAliases: ['b'].map(alias) }),
    object => podOf(object).hostAliases,
    ['a', 'b'].map(alias),
  ],
  [
    'an address is repeated',
    withPod({ hostAliases: ['a'].map(alias) }),
    podPart({ hostAliases: ['a', 'b'].map(alias) }),
    object => podOf(object).hostAliases,
    ['a', 'b'].map(alias),
  ],
  [
    'pull secrets may repeat, or be blank',
    withPod(pulls('a', '', 'a', 'b')),
    podPart(pulls('a', '', 'a')),
    object => podOf(object).imagePullSecrets.map(({ name = '' }) => name),
    ['a', '', 'a', 'b'],
  ],
  [
    'a second constraint on one key is added',
    withPod(spreads('DoNotSchedule')),
    podPart(spreads('ScheduleAnyway')),
    spreadOf,
    ['ScheduleAnyway', 'DoNotSchedule'],
  ],
  [
    'a whole pod spec edits its constraint',
    withPod(spreads('DoNotSchedule')),
    withPod(spreads('ScheduleAnyway')),
    spreadOf,
    ['ScheduleAnyway'],
  ],
  [
    'a probe changes its handler and keeps its timing',
    beside({ livenessProbe: { httpGet: { port: 80 }, periodSeconds: 7 } }),
    containerPart({ livenessProbe: { tcpSocket: { port: 80 } } }),
    object => ['httpGet', 'tcpSocket', 'periodSeconds'].map(key => containerOf(object).livenessProbe[key]),
    [undefined, { port: 80 }, 7],
  ],
  [
    'a volume changes its source',
    withPod({ volumes: [{ name: 'a' }, { name: 'b' }] }),
    podPart({ volumes: [{ name: 'a', persistentVolumeClaim: { claimName: 'a' } }] }),
    object => podOf(object).volumes,
    [
      { name: 'a', persistentVolumeClaim: { claimName: 'a' } },
      { name: 'b', emptyDir: {} },
    ],
  ],
  [
    'the strategy changes',
    beside(),
    part({ strategy: { type: 'Recreate' } }),
    ({ spec }) => spec.strategy,
    { type: 'Recreate' },
  ],
  [
    'a null removes the service account',
    withPod({ serviceAccountName: 'a' }),
    podPart({ serviceAccountName: null }),
    object => podOf(object).serviceAccountName,
    undefined,
  ],
  [
    '$patch: delete removes one container',
    beside(),
    podPart({ containers: [deletion({ name: 'app' })] }),
    namesOf,
    ['proxy'],
  ],
  [
    '$patch: delete stands beside a repeated key',
    beside({ env: env('A1 B1') }),
    containerPart({ env: [deletion({ name: 'A' }), ...env('C1 C2')] }),
    envOf,
    'C1 C2 B1',
  ],
  [
    "an item's $patch: replace replaces that item",
    beside({ env: env('A1'), args: ['a'] }),
    containerPart({ $patch: 'replace', image: 'app:2', env: env('B1') }),
    object => [envOf(object), containerOf(object).args, namesOf(object)],
    ['B1', undefined, ['app', 'proxy']],
  ],
  [
    'directives need nothing to act on',
    beside(),
    podPart({
      nodeSelector: { $patch: 'replace', a: '1' },
      containers: [{ name: 'app', env: [deletion({ name: 'A' }), ...env('B1')] }],
    }),
    object => [podOf(object).nodeSelector, envOf(object)],
    [{ a: '1' }, 'B1'],
  ],
  [
    '$retainKeys keeps only those',
    withPod({ securityContext: { runAsUser: 1, fsGroup: 2 } }),
    podPart({ securityContext: { $retainKeys: ['fsGroup'] } }),
    object => podOf(object).securityContext,
    { fsGroup: 2 },
  ],
  ...['A1 B1 C1', 'A0 A1 B1 C1'].map(given => [
    `$setElementOrder orders ${given}`,
    beside({ env: env(given) }),
    containerPart({ '$setElementOrder/env': ['C', 'B', 'A'].map(name => ({ name })), env: env('B2') }),
    envOf,
    `C1 B2 ${given.slice(0, -6)}`,
  ]),
  [
    '$deleteFromPrimitiveList removes one finalizer',
    finalized({ finalizers: ['example.com/a', 'example.com/b'] }),
    finalized({ '$deleteFromPrimitiveList/finalizers': ['example.com/a'] }),
    ({ metadata }) => metadata.finalizers,
    ['example.com/b'],
  ],
]) {
  t.test(title, t => endsAs(t, [[live], [patch, PATCHED]], view, expected))
}

t.test('the server makes of any patch what the local merge does, and a second one changes nothing', async t => {
  const named = fc.constantFrom('A', 'B', 'C')
  const variable = fc.tuple(named, fc.constantFrom('1', '2')).map(([name, value]) => ({ name, value }))
  const containerPort = fc.constantFrom('53/TCP', '53/UDP', '80/TCP', '81/TCP').map(each => port(each, 'containerPort'))
  const list = item => fc.array(item, { minLength: 1, maxLength: 4 })
  const fields = fc.tuple(list(variable), list(containerPort), list(fc.constantFrom('a', 'b').map(alias)))
  const viewOf = object => [containerOf(object).env, containerOf(object).ports, podOf(object).hostAliases]
  let count = 0
  const holds = async (...sides) => {
    const name = `any-${count++}`
    const [live, patch] = sides.map(([variables, ports, hostAliases]) => {
      const definition = deployment(name, { env: variables, ports }, { paused: true })
      podOf(definition).hostAliases = hostAliases
      return { namespace: ns.name, definition }
    })
    const { result: before } = await call('k8s', live)
    const [first, second] = [await call('k8s', patch), await call('k8s', patch)]
    const expected = strategicMerge(before, patch.definition, builtInShape(before))
    const keepsAll = viewOf(before).every((items, n) => items.length <= viewOf(first.result)[n].length)
    return isDeepStrictEqual(viewOf(first.result), viewOf(expected)) && keepsAll && !second.changed
  }
  await t.resolves(fc.assert(fc.asyncProperty(fields, fields, holds), { seed: 1, numRuns: 40 }))
})
