import fc from 'fast-check'
import { chartFiles } from '../helm.js'

const one = fc.constantFrom
const some = fields => fc.record(fields, { requiredKeys: [], noNullPrototype: true })
const all = fields => fc.record(fields, { noNullPrototype: true })
const either = (...choices) => fc.oneof(...choices.map(([weight, arbitrary]) => ({ weight, arbitrary })))

export const object = (apiVersion, kind, name, body) => ({ apiVersion, kind, metadata: { name }, ...body })
export const put = (definition, how) => ({ module: 'k8s', args: { definition, ...how } })
export const drop = ({ apiVersion, kind, metadata }) => put({ apiVersion, kind, metadata }, { state: 'absent' })

const METHOD = one({}, {}, { apply: true })
const NAME = one('a', 'b', 'c')
const written = definition =>
  either([5, fc.tuple(definition, METHOD).map(each => put(...each))], [1, definition.map(drop)])

export const tinCrd = (properties, required) =>
  object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'tins.@ns.example', {
    spec: {
      group: '@ns.example',
      scope: 'Namespaced',
      names: { kind: 'Tin', plural: 'tins' },
      versions: [
        {
          name: 'v1',
          served: true,
          storage: true,
          schema: {
            openAPIV3Schema: { type: 'object', properties: { spec: { type: 'object', properties, required } } },
          },
        },
      ],
    },
  })
export const tin = (name, spec) => object('@ns.example/v1', 'Tin', name, { spec })

const anyCrd = fc
  .tuple(
    all({ size: one({ type: 'integer' }, { type: 'integer', maximum: 2 }, { type: 'integer', default: 1 }) }),
    some({ colour: one({ type: 'string' }, { type: 'string', enum: ['red'] }, { type: 'string', default: 'red' }) }),
    one([], [], ['size']),
  )
  .map(([size, colour, required]) => tinCrd({ ...size, ...colour }, required))
const anyTin = fc.tuple(one('a', 'b'), some({ size: one(1, 3), colour: one('red', 'blue') })).map(each => tin(...each))

/** No node takes it, so it goes as soon as it is deleted. */
export const pod = (name, container, spec) =>
  object('v1', 'Pod', name, {
    spec: { nodeSelector: { no: 'node' }, containers: [{ name: 'app', image: 'app', ...container }], ...spec },
  })
export const quota = hard => object('v1', 'ResourceQuota', 'q', { spec: { hard } })
export const service = (name, nodePort) =>
  object('v1', 'Service', name, {
    spec: { type: nodePort ? 'NodePort' : 'ClusterIP', ports: [{ port: 80, nodePort }] },
  })
export const enforcing = level => ({
  ...object('v1', 'Namespace'),
  metadata: { name: '@ns', labels: { 'pod-security.kubernetes.io/enforce': level } },
})

const anyQuota = some({ services: one('1', '2'), pods: one('1', '2'), 'requests.cpu': one('500m', '1') }).map(quota)
const sizedPod = fc
  .tuple(NAME, one('300m', '0.5'))
  .map(([name, cpu]) => pod(name, { resources: { requests: { cpu } } }))

const ADMISSION = 'admissionregistration.k8s.io/v1'
export const policy = expression =>
  object(ADMISSION, 'ValidatingAdmissionPolicy', '@ns', {
    spec: {
      matchConstraints: {
        namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': '@ns' } },
        resourceRules: [
          { apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE', 'UPDATE'], resources: ['services'] },
        ],
      },
      validations: [{ expression }],
    },
  })
export const binding = object(ADMISSION, 'ValidatingAdmissionPolicyBinding', '@ns', {
  spec: { policyName: '@ns', validationActions: ['Deny'] },
})

const manifest = colour => `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: paint}\ndata:\n  colour: ${colour}\n`
const local = (module, args) => ({ module, args, isLocal: true })
const COLOUR = one('red', 'blue')
const anyFileTask = either(
  [3, COLOUR.map(colour => local('copy', { dest: 'app.yml', content: manifest(colour) }))],
  [2, COLOUR.map(colour => local('replace', { path: 'app.yml', regexp: 'red|blue', replace: colour }))],
  [2, COLOUR.map(colour => local('lineinfile', { path: 'app.yml', regexp: 'trim:', line: `  trim: ${colour}` }))],
  [1, one(local('file', { path: 'app.yml', state: 'absent' }))],
  [4, METHOD.map(how => ({ module: 'k8s', args: { src: 'app.yml', ...how } }))],
)

/** What lies in each sequence's folder. */
export const SOURCES = {
  'app.yml': manifest('red'),
  'jinja/paint.yml': manifest('{{ colour }}'),
  ...chartFiles({
    'paint.yaml': `${manifest('{{ .Values.colour }}')}  trim: {{ dig "data" "is" "none" (lookup "v1" "ConfigMap" .Release.Namespace "trim") }}`,
  }),
}
const ABSENT = { name: 'app', state: 'absent' }
const valued = (module, args) => COLOUR.map(colour => ({ module, args: { name: 'app', values: { colour }, ...args } }))
const anyReleaseTask = either(
  [3, valued('helm', { chart_ref: './chart' })],
  [2, valued('release', { src: './chart', engine: 'helm' })],
  [2, valued('release', { src: './jinja', engine: 'jinja' })],
  [1, one({ module: 'helm', args: ABSENT }, { module: 'release', args: ABSENT })],
  [2, written(COLOUR.map(is => object('v1', 'ConfigMap', 'trim', { data: { is } })))],
  [2, written(COLOUR.map(colour => object('v1', 'ConfigMap', 'paint', { data: { colour } })))],
)

const anyPod = NAME.map(name => pod(name, {}, { hostPID: name !== 'a' }))
const anyService = NAME.map(name => service(name))

/** Tasks that affect each other's verdicts, with the share of the runs and the most tasks that each theme gets. */
export const THEMES = {
  CRDs: { share: 0.12, length: 5, task: either([2, anyCrd.map(each => put(each))], [3, written(anyTin)]) },
  quotas: {
    share: 0.15,
    length: 6,
    task: either([2, written(anyQuota)], [2, written(sizedPod)], [2, written(anyService)]),
  },
  'Pod Security': {
    share: 0.07,
    length: 5,
    task: either([1, one('baseline', 'privileged').map(level => put(enforcing(level)))], [2, written(anyPod)]),
  },
  policies: {
    share: 0.02,
    length: 4,
    task: either(
      [1, written(one(policy('true'), policy("object.metadata.name != 'a'")))],
      [1, written(one(binding))],
      [2, written(anyService)],
    ),
  },
  'node ports': {
    share: 0.12,
    length: 6,
    task: written(fc.tuple(NAME, one('@port1', '@port2', undefined)).map(each => service(...each))),
  },
  files: { share: 0.11, length: 7, task: anyFileTask },
  releases: { share: 0.06, length: 4, task: anyReleaseTask },
}
