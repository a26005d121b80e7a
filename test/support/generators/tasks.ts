import fc from 'fast-check'

/** The kinds that the tasks touch, with the address of each. `*` stands for the namespace. */
export const KINDS = {
  ConfigMap: '/api/v1/*/configmaps',
  Secret: '/api/v1/*/secrets',
  Service: '/api/v1/*/services',
  Deployment: '/apis/apps/v1/*/deployments',
  Route: '/apis/route.openshift.io/v1/*/routes',
}

// Few names and values, so that tasks often meet the same object, and often ask for what is already there.
const one = fc.constantFrom
const some = fields => fc.record(fields, { requiredKeys: [], noNullPrototype: true })
const all = fields => fc.record(fields, { noNullPrototype: true })
const pairs = some({ a: one('1', '1', '2'), b: one('1') })
const name = 'it'

const container = fc
  .tuple(
    one('app:1', 'app:1', 'app:2'),
    some({
      env: fc.shuffledSubarray([
        { name: 'A', value: '1' },
        { name: 'B', value: '2' },
      ]),
      resources: one({ limits: { cpu: 0.5 } }, { limits: { cpu: '500m' } }, {}),
      imagePullPolicy: one('IfNotPresent', 'Always'),
    }),
  )
  .map(([image, rest]) => ({ name: 'app', image, ...rest }))
const ports = fc.shuffledSubarray(
  [
    { name: 'web', port: 80 },
    { name: 'tls', port: 443, protocol: 'TCP', targetPort: 8443 },
  ],
  { minLength: 1 },
)

const BODIES = {
  ConfigMap: some({ data: pairs }),
  Secret: fc.oneof(some({ stringData: pairs }), one({ data: { a: 'MQ==' } })),
  Service: fc
    .tuple(ports, some({ type: one('ClusterIP', 'NodePort'), selector: pairs }))
    .map(([list, rest]) => ({ spec: { ports: list, ...rest } })),
  // A paused one stirs no controller.
  Deployment: fc
    .tuple(container, some({ replicas: one(0, 1) }))
    .map(([app, rest]) => ({
      spec: {
        ...rest,
        paused: true,
        selector: { matchLabels: { app: name } },
        template: { metadata: { labels: { app: name } }, spec: { containers: [app] } },
      },
    })),
  Route: all({ spec: all({ host: one('a.example', 'b.example'), to: one({ kind: 'Service', name }) }) }),
}
const apiVersionOf = kind => /^\/apis?\/(.*)\/\*/.exec(KINDS[kind])[1]

const METHODS = one(
  {},
  {},
  { apply: true },
  { apply: true },
  { force: true },
  { merge_type: ['merge'] },
  { state: 'patched' },
)

const SERVER_SIDE = { apply: true, server_side_apply: { field_manager: 'test' } }

function tasksFor(kind, isServerSide) {
  const definition = fc
    .tuple(BODIES[kind], some({ labels: pairs }))
    .map(([body, metadata]) => ({ apiVersion: apiVersionOf(kind), kind, metadata: { name, ...metadata }, ...body }))
  const named = { kind, name }
  const versioned = { ...named, api_version: apiVersionOf(kind) }
  const template = objects => JSON.stringify({ apiVersion: 'v1', kind: 'Template', metadata: { name }, objects })
  const label = one('1', '2')
  const choices = [
    [
      8,
      fc
        .tuple(definition, isServerSide ? one(SERVER_SIDE) : METHODS)
        .map(([object, how]) => ['k8s', { definition: object, ...how }]),
    ],
    [2, one(['k8s', { ...versioned, state: 'absent' }])],
    [1, definition.map(object => ['oc_process', { content: template([object]) }])],
    [1, definition.map(data => ['oc_obj', { ...named, content: { path: 'unused', data } }])],
    [1, label.map(value => ['oc_label', { ...named, state: 'add', labels: [{ key: 'a', value }] }])],
    [1, one(['k8s_json_patch', { ...versioned, patch: [{ op: 'remove', path: '/metadata/labels/a' }] }])],
  ]
  if (kind === 'Deployment')
    choices.push(
      [2, one(0, 1).map(replicas => ['k8s_scale', { ...versioned, replicas, wait: false }])],
      [2, label.map(A => ['oc_env', { ...named, env_vars: { A } }])],
    )
  return fc
    .oneof(...choices.slice(0, isServerSide ? 2 : undefined).map(([weight, arbitrary]) => ({ weight, arbitrary })))
    .map(([module, args]) => ({ kind, name, module, args }))
}

/** A task on one of these kinds. Server-side applies are kept apart: see the forecast's limits in docs/check-mode.md. */
export const anyTaskOn = (kinds, isServerSide) => fc.oneof(...kinds.map(kind => tasksFor(kind, isServerSide)))
