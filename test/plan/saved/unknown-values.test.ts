import { createHash } from 'node:crypto'
import fs from 'node:fs'
import t from 'tap'
import { matches } from '../../support/assertions.js'
import { api, newNamespace, uniqueName } from '../../support/cluster.js'
import { k8s, objectIn, planned } from './planned.js'

const unknownIn = plan =>
  Object.fromEntries(plan.clusters[0].objects.map(each => [`${each.kind} ${each.name}`, each.unknown]))
const pods = {
  metadata: { labels: { app: 'a' } },
  spec: { containers: [{ name: 'a', image: 'a:1', resources: { limits: { cpu: '1000m' } } }] },
}

t.test('a first install applies with its unknown values, and its known ones stay binding', async t => {
  const ns = uniqueName()
  const group = `${ns}.example.com`
  const schema = {
    type: 'object',
    properties: {
      spec: { type: 'object', properties: { size: { type: 'integer' }, mode: { type: 'string', default: 'fast' } } },
    },
  }
  const widget = size => ({ ...objectIn(ns, 'Widget', 'w', { spec: { size } }), apiVersion: `${group}/v1` })
  const project = planned(
    [
      k8s(objectIn(undefined, 'Namespace', ns)),
      k8s({
        apiVersion: 'apiextensions.k8s.io/v1',
        kind: 'CustomResourceDefinition',
        metadata: { name: `widgets.${group}` },
        spec: {
          group,
          scope: 'Namespaced',
          names: { kind: 'Widget', plural: 'widgets' },
          versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: schema } }],
        },
      }),
      k8s(widget(1)),
      k8s(widget(2)),
      k8s(objectIn(ns, 'ServiceAccount', 'default', { automountServiceAccountToken: false })),
      { setup: { gather_subset: ['!all', '!min', 'date_time'] } },
      { set_fact: { password: "{{ lookup('password', '/dev/null') }}", minute: '{{ 60 | random }}' } },
      { command: 'echo from-command', register: 'out' },
      k8s(
        objectIn(ns, 'Secret', 'login', {
          stringData: { password: '{{ password }}', user: 'shop' },
          data: { hash: "{{ password | hash('sha1') | b64encode }}" },
        }),
      ),
      k8s(objectIn(ns, 'Service', 'web', { spec: { type: 'NodePort', ports: [{ port: 80 }] } }), {
        register: 'service',
      }),
      { k8s: { template: 'settings.j2', namespace: ns, apply: true } },
      k8s(
        objectIn(ns, 'ConfigMap', 'of-command', {
          data: {
            whole: '{{ out.stdout }}',
            part: 'is {{ out.stdout }}',
            coded: '{{ out.stdout | b64encode }}',
            absent: "{{ out.json.id | default('none') }}",
            known: "{{ no_such.thing | default('yes') }}",
          },
        }),
      ),
      k8s(objectIn(ns, 'ConfigMap', 'named-{{ password[:8] | hash }}', { data: { a: 'b' } })),
      {
        k8s: {
          definition: objectIn(ns, 'ConfigMap', 'hashed', { data: { a: 'n{{ 99999999 | random }}' } }),
          append_hash: true,
        },
      },
      k8s({
        apiVersion: 'batch/v1',
        kind: 'Job',
        metadata: { namespace: ns, generateName: 'job-' },
        spec: { suspend: true, template: { spec: { ...pods.spec, restartPolicy: 'Never' } } },
      }),
      k8s({
        ...objectIn(ns, 'Deployment', 'web', {
          spec: { replicas: 0, selector: { matchLabels: { app: 'a' } }, template: pods },
        }),
        apiVersion: 'apps/v1',
      }),
      {
        k8s_scale: { api_version: 'apps/v1', kind: 'Deployment', namespace: ns, name: 'web', replicas: 1, wait: false },
      },
      k8s(
        objectIn(ns, 'ConfigMap', 'last', {
          data: { sum: '{{ password | hash }}', tier: "{{ lookup('env', 'TIER') }}" },
        }),
      ),
    ],
    {
      'settings.j2': `kind: ConfigMap
apiVersion: v1
metadata: { name: settings }
data:
  address: "http://{{ service.result.spec.clusterIP }}:{{ service.result.spec.ports[0].nodePort }}/"
  cron: "{{ minute }} * * * *"
  later: "{{ minute | int + 100 }}"
  now: "{{ now().strftime('%H%M%S%f') }}"
  fact: "{{ ansible_date_time.iso8601_basic }}"
  lapse: "{{ now() - now() }}"
  seeded: "s{{ 1000 | random(start=500, seed='a') }}"
`,
    },
  )
  const plan = await project.save({ env: { TIER: 'gold' } })
  const unknown = unknownIn(plan)
  t.strictSame(unknown['Secret login'].toSorted(), ['data.hash', 'data.password'])
  t.strictSame(
    unknown['ConfigMap settings'].toSorted(),
    ['address', 'cron', 'fact', 'lapse', 'later', 'now'].map(key => `data.${key}`),
  )
  t.strictSame(unknown['ConfigMap of-command'].toSorted(), ['data.absent', 'data.coded', 'data.part', 'data.whole'])
  t.strictSame(
    [unknown['ConfigMap named-(unknown)'], unknown['Widget w'], unknown['ConfigMap last']],
    [[], [], ['data.sum']],
  )
  t.strictSame(
    plan.tasks.map(each => [each.action, each.unlimited]),
    [['command', 'command']],
  )

  const other = await project.apply({ env: { TIER: 'iron' } })
  matches(t, other.error, /create ConfigMap \S+last: the plan has other values for data\.tier\./)
  t.notOk(await api('GET', `/api/v1/namespaces/${ns}/configmaps/last`))
  const rest = await project.apply({ env: { TIER: 'gold' } })
  t.strictSame([rest.status, rest.error], [0, undefined], 'the same plan finishes the run')
})

t.test('releases apply with their random values and hooks, by either installer', async t => {
  const { name: ns, get } = await newNamespace()
  const files = {
    'chart/Chart.yaml': 'apiVersion: v2\nname: shop\nversion: 1.0.0\n',
    'chart/templates/all.yaml': `apiVersion: v1
kind: Secret
metadata: { name: {{ .Release.Name }} }
data: { key: {{ randAlphaNum 12 | b64enc }} }
---
apiVersion: v1
kind: ConfigMap
metadata: { name: {{ .Release.Name }} }
data: { tier: {{ .Values.tier }}, sum: x{{ .Values.token | sha256sum }} }
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-hook
  annotations: { helm.sh/hook: 'pre-install,pre-upgrade', helm.sh/hook-delete-policy: hook-succeeded }
`,
  }
  const values = { tier: "{{ lookup('env', 'TIER') }}", token: "{{ lookup('password', '/dev/null') }}" }
  const project = planned(
    [
      {
        release: { name: 'ours', namespace: ns, src: '{{ playbook_dir }}/chart', engine: 'helm', values, atomic: true },
      },
      {
        helm: {
          name: 'helms',
          namespace: ns,
          chart_ref: '{{ playbook_dir }}/chart',
          values: { ...values, tier: "{{ lookup('env', 'HELMS') }}" },
          atomic: true,
        },
      },
    ],
    files,
  )
  const env = { TIER: 'gold', HELMS: 'gold' }
  const plan = await project.save({ env })
  t.strictSame(
    plan.clusters[0].releases.map(({ name, action, chart }) => [name, action, chart]),
    [
      ['ours', 'install', 'shop-1.0.0'],
      ['helms', 'install', 'shop-1.0.0'],
    ],
  )
  const each = name => ({
    [`ConfigMap ${name}-hook`]: [],
    [`Secret ${name}`]: ['data.key'],
    [`ConfigMap ${name}`]: ['data.sum'],
  })
  t.strictSame(unknownIn(plan), { ...each('ours'), ...each('helms') })
  const applied = await project.apply({ env })
  t.strictSame([applied.status, applied.error], [0, undefined])

  matches(t, (await project.apply({ env: { ...env, TIER: 'iron' } })).error, /change ConfigMap \S+ours: .* data\.tier/)
  t.notOk(await get('secrets', 'trueup.lock.ours'), 'the release is unlocked')
  t.notOk(await get('secrets', 'sh.helm.release.v1.ours.v3'), 'and not rolled back')
  matches(
    t,
    (await project.apply({ env: { ...env, HELMS: 'iron' } })).error,
    /change ConfigMap \S+helms: .* data\.tier/,
  )
  t.equal(
    (await get('secrets', 'sh.helm.release.v1.helms.v2')).metadata.labels.status,
    'failed',
    'helm leaves nothing pending',
  )
  t.strictSame(
    [(await get('configmaps', 'ours')).data.tier, (await get('configmaps', 'helms')).data.tier],
    ['gold', 'gold'],
  )
})

t.test("a template's generated parameters may become anything, and so may what a task could not render", async t => {
  const { name: ns, get } = await newNamespace()
  const template = {
    apiVersion: 'template.openshift.io/v1',
    kind: 'Template',
    metadata: { name: 'db' },
    parameters: [{ name: 'KEY', generate: 'expression', from: '[a-z]{12}' }],
    objects: [objectIn(undefined, 'Secret', 'db', { stringData: { key: '${KEY}' } })],
  }
  const project = planned(
    [
      { oc_process: { src: '{{ playbook_dir }}/db.json', namespace: ns, create: true } },
      { command: 'cat {{ playbook_dir }}/made.json', register: 'out' },
      k8s('{{ out.stdout | from_json }}'),
      { mine: {} },
      { copy: { dest: '{{ playbook_dir }}/copy', content: 'a' } },
    ],
    {
      'library/mine': '#!/bin/sh\n# WANT_JSON\necho {}\n',
      'db.json': template,
      'made.json': objectIn(ns, 'ConfigMap', 'made'),
    },
  )
  const plan = await project.save()
  t.strictSame(
    [unknownIn(plan), plan.tasks.map(each => each.unlimited)],
    [{ 'Secret db': ['data.key'] }, ['command', 'unknown input', 'foreign module', 'local']],
  )
  t.equal((await project.apply()).error, undefined)
  t.ok(await get('configmaps', 'made'))
})

t.test('the file holds no secret, nor a plain hash of one, and yet a secret is binding', async t => {
  const { name: ns, create, get } = await newNamespace()
  const [old, given, quiet] = ['former-s3cret', 'given-s3cret', 'quiet-s3cret']
  await create('secrets', objectIn(ns, 'Secret', 'login', { stringData: { key: old, pin: 'x1' } }))
  await create('configmaps', objectIn(ns, 'ConfigMap', 'early', { data: { theirs: 'their-s3cret' } }))
  const project = planned([
    k8s(objectIn(ns, 'ConfigMap', 'named', { data: { password: 'named-s3cret' } })),
    k8s(objectIn(ns, 'ConfigMap', 'early', { data: "{{ {'url': 'db://' ~ word ~ '@db', word: 'a'} }}" }), {
      name: 'Use {{ word }}',
    }),
    {
      k8s: {
        apply: true,
        definition: objectIn(ns, 'Secret', 'login', {
          stringData: { key: '{{ word }}', pin: "{{ lookup('env', 'PIN') }}" },
        }),
      },
    },
    k8s(objectIn(ns, 'ConfigMap', 'quiet', { data: { a: '{{ other }}' } }), { name: 'Hide {{ other }}', no_log: true }),
  ])
  const options = { extraVars: [`word=${given} other=${quiet}`], env: { PIN: 'q#7' } }
  await project.save(options)
  const text = fs.readFileSync(project.file, 'utf8')
  const key = (await api('GET', '/api/v1/namespaces/kube-system')).metadata.uid
  const forms = secret => [
    secret,
    btoa(secret),
    ...['hex', 'base64url'].map(form => createHash('sha256').update(secret).digest(form).slice(0, 20)),
  ]
  t.strictSame(
    [old, given, quiet, 'q#7', 'their-s3cret', 'named-s3cret', key].flatMap(forms).filter(form => text.includes(form)),
    [],
  )
  matches(t, (await project.apply({ ...options, env: { PIN: 'q#8' } })).error, /change Secret \S+login: .* data\.pin\./)
  t.equal((await project.apply(options)).error, undefined)
  t.equal(atob((await get('secrets', 'login')).data.key), given)
})
