import fs from 'node:fs'
import t from 'tap'
import { invokeModule, runPlaybook } from 'trueup'
import { findCli } from '../../src/kube/login/proxy.js'
import { encryptVault } from '../../src/playbook/vault.js'
import { programFolder } from '../../src/sandbox/folders.js'
import { contains, lacks, matches } from '../support/assertions.js'
import { newNamespace, relay } from '../support/cluster.js'
import { cleanEnv, eventually, folderWith, onLocalhost, trueup } from '../support/command.js'
import { chartFiles, helmBinary, newHelmHome } from '../support/helm.js'
import { configMap, podTemplate, secret, template } from '../support/objects.js'
import { yamlOf } from '../support/release.js'

const seal = text => encryptVault(Buffer.from(text), 'canary-vault-password')
const base64 = text => Buffer.from(text).toString('base64')
/** The word as it is, and inside base64 at each of the three offsets. */
const CANARY = /.{0,80}(canary|4815162342|Y2FuYXJ5|NhbmFye|jYW5hcn).{0,60}/gi

const inSecret = (name, value) => secret(name, { password: value })
const login = template(
  [inSecret('processed', '${WORD}'), configMap('processed', { url: 'db://me:${DB_PASSWORD}@db', key: '${KEY}' })],
  [{ name: 'WORD' }, { name: 'DB_PASSWORD' }, { name: 'KEY', generate: 'expression', from: 'canary[a-z]{8}' }],
)
const parameters = { WORD: 'canary-word-{{ v }}', DB_PASSWORD: 'canary-parameter-{{ v }}' }

const plain = (name, data) => `- k8s: {definition: ${JSON.stringify(configMap(name, data))}}`
const repeating = word => ({ 'kapp.k14s.io/original': JSON.stringify(inSecret('live', word)) })
const nesting = template(
  [inSecret('a', 'canary-in-template'), inSecret('b', '${B}')],
  [{ name: 'B', value: 'canary-default' }],
)

/** `v` differs between runs, so that diffs have an old value to hide too. */
const WORKING = `
- {name: "Use {{ whole }}", command: "true", environment: {A: "{{ inline }}"}, loop: ["{{ whole }}", {a: "{{ inline }}"}]}
- set_fact: {derived: "{{ whole | b64encode }} {{ nested | to_json }} {{ awkward | to_json }} {{ awkward | urlencode }} {{ awkward | quote }}"}
- set_fact: {header: "Basic {{ ('me:' ~ whole) | b64encode }} {{ ('you:' ~ whole) | b64encode }} {{ ('them:' ~ whole) | b64encode }}"}
- set_fact: {keyed: "{{ {whole: 1} }}", lines: "{{ pem.splitlines() }}", dumped: "{{ nested | to_nice_yaml }} {{ [awkward] }}"}
- include_vars: vault.yml
- {debug: {msg: "{{ lookup('file', whole, errors='warn') }}"}}
- {include_tasks: more.yml, loop: ["{{ whole }}"]}
- copy: {content: "{{ v }} {{ whole }}\\n{{ pem }}", dest: made}
- copy: {src: sealed.txt, dest: opened}
- template: {src: settings.j2, dest: rendered}
- lineinfile: {path: rendered, line: "more={{ inline }}"}
- slurp: {src: made}
- command: cat made
- k8s: {definition: ${JSON.stringify(configMap('vaulted', { a: '{{ v }} {{ whole }}', pem: '{{ pem }}' }))}, apply: true}
- k8s: {definition: ${JSON.stringify(inSecret('patched', 'canary-patched-{{ v }}'))}}
- {k8s: {definition: "{{ item }}", apply: true}, loop: [${JSON.stringify(inSecret('applied', 'canary-applied-{{ v }}'))}]}
- k8s: {definition: {apiVersion: v1, kind: Secret, metadata: {name: coded}, data: {a: "{{ ('canary-' ~ v) | b64encode }}"}}, force: true}
- k8s_json_patch: {kind: Secret, name: coded, patch: [{op: add, path: /data/b, value: ${base64('canary-json-patch')}}]}
- k8s_info: {kind: Secret, api_key: canary-api-key}
- oc_secret: {name: made, contents: [{path: a, data: "canary-contents-{{ v }}"}]}
- oc_secret: {name: made, state: list, decode: true}
- oc_edit: {kind: secret, name: made, content: {data.b: ${base64('canary-edited')}}}
- oc_obj: {kind: secret, state: list}
- oc_process: {src: template.json, params: ${JSON.stringify(parameters)}}
- oc_process: {src: template.json, params: ${JSON.stringify(parameters)}, reconcile: false}
- openshift_process: {src: template.json, parameters: ${JSON.stringify(parameters)}, namespace_target: "{{ ns }}"}
- release: {name: ours, namespace: "{{ ns }}", src: release, engine: jinja, values: {word: "canary-release-{{ v }}"}}
- helm: {name: paint, namespace: "{{ ns }}", chart_ref: ./chart, values: {word: "{{ whole }} {{ v }}"}, api_key: canary-helm-key}
- blueprint: {src: blueprint.yaml, name: shop, state_file: state.json, inputs: {ns: "{{ ns }}"}, secrets: {word: "canary-blueprint-{{ v }}"}}
- {k8s_info: {kind: Secret, name: live}, register: live}
- {command: "echo {{ item.value | b64decode }}", loop: "{{ live.resources[0].data | dict2items }}"}
- k8s: {state: patched, definition: {kind: Secret, metadata: {name: live, labels: {v: "{{ v }}"}}}}
${plain('read', {
  live: 'db://me:{{ live.resources[0].data.password | b64decode }}@db',
  member: '{{ (live.resources[0].data.config | b64decode | from_json).db.password }} {{ v }}',
  looked: "{{ lookup('k8s', kind='Secret', namespace=ns, resource_name='other').data.a | b64decode }}",
})}
${plain('vaults', {
  drawn: "{{ lookup('password', 'drawn') }} {{ v }}",
  numbers: 'pin={{ pin }}',
  templated: '{{ dsn }} {{ computed }}',
  inventory: '{{ from_ini }} {{ from_group }}',
  lookup: "{{ (lookup('unvault', 'looked-up.yml') | from_yaml).a.b }}",
  filter: "{{ ciphertext | unvault(lookup('file', 'password')) }}",
  respelt: '{{ mixed | lower }} {{ mixed | upper }}',
})}
- k8s: {src: sealed-manifest.yml}
- template: {src: sealed.j2, dest: unsealed}
- {k8s: {definition: "{{ item }}"}, with_file: [secret.yml]}
- {ping: null, with_file: [secret.j2]}
- {ping: null, loop: [{kind: List, items: [${JSON.stringify(inSecret('a', 'canary-in-list-object'))}]}]}
- k8s: {definition: ${JSON.stringify(nesting)}}
- oc_process: {src: filed.json, param_file: sealed.env}
- helm: {name: filed, namespace: "{{ ns }}", chart_ref: ./open, values_files: [sealed-values.yml], values: {unused: "canary-value-{{ v }}"}}
- helm_info: {name: filed, namespace: "{{ ns }}"}
- helm_template: {chart_ref: ./open, values: {word: canary-rendered}}
- {debug: {msg: "{{ lookup('file', 'canary-warning', errors='warn') }}"}, no_log: true}
- {debug: {msg: a}, loop: ["{{ whole }}"]}
- k8s: {kind: Secret, name: applied, state: absent}
- {command: "true", no_log: true, environment: {A: "{{ item }}"}, loop: [canary-no-log]}
- debug: {msg: "{{ shown }}"}`

const FAILING = `
- fail: {msg: "{{ whole }}"}
- assert: {that: "whole == 'a'", fail_msg: "{{ inline }}"}
- shell: cat made >&2; exit 1
- {command: cat made, register: out, until: false, retries: 1, delay: 0}
- debug: {msg: "{{ whole | from_json }}"}
- debug: {msg: "{{ lookup('file', whole) }}"}
- debug: {msg: "{{ nested[whole] }}"}
- {debug: {msg: a}, loop: "{{ whole }}"}
- {debug: {msg: a}, when: whole}
- {block: [{include_tasks: "{{ whole }}"}], rescue: [{ping: null}]}
- wait_for: {timeout: "{{ whole }}"}
- k8s: {kind: ConfigMap, name: "{{ whole }}!"}
- k8s: {definition: "a: [{{ whole }}"}
- k8s: {definition: ${JSON.stringify(secret('bad', { 'no key': 'canary-bad-key' }))}}
- k8s: {definition: {apiVersion: v1, kind: Secret, metadata: {name: bad}, data: {a: "canary not base64"}}}
- k8s: {definition: {apiVersion: v1, kind: Secret, metadata: {name: patched}, data: {a: "canary not base64"}}}
- k8s: {definition: {apiVersion: v1, kind: Secret, metadata: {name: patched}, stringData: {a: [canary-in-list]}}, apply: true}
- k8s: {definition: {apiVersion: v1, kind: Secret, metadata: {name: patched}, type: other, stringData: {a: canary-type}}}
- k8s_json_patch: {kind: Secret, name: patched, patch: [{op: test, path: /data/password, value: a}]}
- oc_process: {src: template.json, params: {DB_PASSWORD: canary-unused, NO_SUCH: a}, namespace: missing}
- k8s_exec: {namespace: "{{ ns }}", pod: idle, command: "true", api_key: canary-exec-key}
- uri: {url: "{{ server }}/missing?{{ whole }}", url_username: me, url_password: canary-uri, force_basic_auth: true}
- helm: {name: broken, namespace: "{{ ns }}", chart_ref: ./chart, values: {fail: "{{ whole }}"}}
- helm: {name: broken, namespace: "{{ ns }}", chart_ref: ./chart, values: {fail: canary-quoted-by-helm}}
- release: {name: broken, namespace: "{{ ns }}", src: chart, engine: helm, values: {fail: canary-quoted-for-release}}
- k8s: {src: refused.json, apply: true, server_side_apply: {field_manager: me}}
- wait_for: {timeout: "{{ 'x' * 70 }}{{ whole }}"}`

const ending = `
- hosts: localhost
  gather_facts: false
  tasks: [{ping: null, changed_when: true, notify: "{{ whole }}"}]`

const noting = program => `#!/bin/sh\necho "$0 $*" >>"\${0%/*}/argv"\nexec '${program}' "$@"`
const namespaced = ['k8s', 'k8s_info', 'k8s_json_patch', 'oc_secret', 'oc_edit', 'oc_obj', 'oc_process']
const FILES = {
  'play.yml':
    onLocalhost(
      `${WORKING}\n- ignore_errors: true\n  block:${FAILING.replaceAll('\n', '\n  ')}`,
      `vars_files: [vault.yml, inline.yml, plain.yml]\nmodule_defaults: {${namespaced.map(name => `${name}: {namespace: "{{ ns }}"}`).join(', ')}}`,
    ) + ending,
  password: 'canary-vault-password',
  'vault.yml': seal(`
whole: canary-whole
awkward: "it's \\"a\\" canary & é\\\\"
pem: "-----BEGIN KEY-----\\ncanary-first-line\\ncanary-second-line\\n-----END KEY-----\\n"
nested: {list: [canary-nested]}
pin: 4815162342
dsn: "db://me:canary-templated@{{ ns }}"
computed: "{{ 'yranac' | reverse }}-computed-{{ v }}"
mixed: Canary_Mixed
shown: on-purpose`),
  hosts: seal('[all:vars]\nfrom_group=canary group\n[here]\nlocalhost ansible_connection=local from_ini=canary-ini'),
  'plain.yml': `ciphertext: ${JSON.stringify(seal('canary-filter'))}`,
  drawn: 'canary-drawn\n',
  'looked-up.yml': seal('a: {b: canary-looked-up}'),
  'sealed-manifest.yml': seal(yamlOf([configMap('sealed', { a: 'canary-manifest' })])),
  'sealed-values.yml': seal('word: canary-values-file'),
  'sealed.env': seal('DSN="canary-param file"'),
  'sealed.j2': seal('url = db://me:canary-in-j2@{{ v }}\n'),
  'filed.json': JSON.stringify(template([configMap('filed', { a: 'x ${DSN}' })], [{ name: 'DSN' }])),
  'secret.yml': 'apiVersion: v1\nkind: Secret\nmetadata: {name: text}\nstringData:\n  a: canary\n  b: canary-as-text',
  'secret.j2': 'kind: Secret\n{% if a %}\nstringData:\n  a: canary-unparsed\n{% endif %}',
  'refused.json': JSON.stringify({ ...secret('refused'), data: { a: { key: 'canary-mapping' } } }),
  ...chartFiles({ 'all.yaml': yamlOf([configMap('open', { a: 'x {{ .Values.word }}' })]) }, { folder: 'open' }),
  'inline.yml': `inline: !vault |\n${seal('canary-inline').replace(/^(?=.)/gm, '  ')}`,
  'sealed.txt': seal('canary-file\n'),
  made: '',
  rendered: '',
  'more.yml': '- {name: "With {{ item }}", ping: {data: "{{ item }}"}}',
  'settings.j2': 'password={{ inline }} {{ v }}\nkey: |\n  {{ pem | indent(2) }}',
  'template.json': JSON.stringify(login),
  'release/all.yml': yamlOf([inSecret('released', '{{ word }}')]),
  ...chartFiles({
    'all.yaml': `{{ with .Values.fail }}{{ fail . }}{{ end }}\n${yamlOf([inSecret('charted', '{{ .Values.word }}')])}`,
  }),
  'blueprint.yaml': `
tosca_definitions_version: cloudify_dsl_1_3
inputs: {ns: {}}
node_templates:
  node:
    type: cloudify.kubernetes.resources.ConfigMap
    properties: {options: {namespace: {get_input: ns}}, definition: {metadata: {name: node}, data: {a: {get_secret: word}}}}`,
  'bin/kubectl': noting(findCli(`${process.env.PATH}:${programFolder(process.env)}`)),
  'bin/helm': noting(helmBinary),
}

const [ns, cwd, home] = [await newNamespace(), folderWith(FILES), newHelmHome()]
await eventually(() => ns.get('serviceaccounts', 'default'))
await ns.create('pods', { ...podTemplate('idle'), metadata: { name: 'idle' } })
await ns.create('secrets', {
  metadata: { name: 'live', annotations: repeating('canary-annotation') },
  stringData: { password: 'canary-live', config: JSON.stringify({ db: { password: 'canary-member' } }) },
})
await ns.create('secrets', secret('other', { a: 'canary-other' }))
const env = { ...home, KUBECONFIG: relay.kubeconfig, PATH: `${cwd}/bin:${process.env.PATH}` }
const canariesIn = text => [...new Set(text.match(CANARY))]
const read = file => fs.readFileSync(`${cwd}/${file}`, 'utf8')

for (const [v, flags] of [
  ['one', ['-vvvv']],
  ['two', ['--check', '--output', 'json']],
  ['two', []],
])
  t.test(`no canary shows with --diff ${flags.join(' ')}`, async t => {
    const variables = `ns=${ns.name} v=${v} server=${relay.url}`
    const args = ['play', 'play.yml', '--vault-password-file=password', '--diff', '--junit=junit.xml', '-e', variables]
    const { all } = await trueup([...args, '-i', 'hosts', ...flags], {
      cwd,
      env: { ...env, ANSIBLE_LOG_PATH: `${cwd}/log` },
    })
    matches(
      t,
      all,
      /on-purpose[^]*handler '\*+' was not found/i,
      'every task has run, and debug prints what it is told to',
    )
    const places = { output: all, report: read('junit.xml'), log: read('log'), argv: read('bin/argv') }
    for (const [place, text] of Object.entries(places)) t.strictSame(canariesIn(text), [], place)
  })

t.test("no canary shows in the API's events, output or errors", async t => {
  const seen = []
  const { errors } = await runPlaybook(`${cwd}/play.yml`, {
    env: { ...cleanEnv, ...env, ANSIBLE_VERBOSITY: '2' },
    diff: true,
    inventory: [`${cwd}/hosts`],
    vaultIds: [`${cwd}/password`],
    extraVars: { ns: ns.name, v: 'three', server: relay.url },
    onEvent: event => seen.push(JSON.stringify(event)),
    output: { write: text => seen.push(text) },
  })
  matches(t, errors, [/handler '\*+' was not found/i])
  t.strictSame(canariesIn([...seen, ...errors].join('\n')), [])
})

const alone = { kubeconfig: relay.kubeconfig, namespace: ns.name }
const pair = [inSecret('alone', 'canary-alone'), configMap('alone', { url: 'db://me:canary-alone@db' })]
const CALLS = [
  ['k8s', { ...alone, definition: pair }, undefined],
  [
    'k8s',
    {
      ...alone,
      definition: [...pair, { ...secret('refused'), data: { a: { key: 'canary-b' } } }],
      apply: true,
      server_side_apply: { field_manager: 'me' },
    },
    true,
  ],
  ['helm', { ...alone, name: 'alone', chart_ref: `${cwd}/chart`, values: { fail: 'canary-c' } }, true],
]
const asCommand = async (name, args) =>
  JSON.parse((await trueup(['module', name, '--check', '--diff'], { env, input: JSON.stringify(args) })).stdout)
for (const [way, call] of Object.entries({
  'trueup module': asCommand,
  "the collection's shims": (name, args) => asCommand(name, { ...args, _ansible_version: '2.20.3' }),
  invokeModule: (name, args) => invokeModule(name, args, { env: { ...cleanEnv, ...env }, check: true, diff: true }),
}))
  t.test(`through ${way}, no canary shows in a failure, a message or a diff, and data stays whole`, async t => {
    for (const [name, args, failed] of CALLS) {
      const result = await call(name, args)
      t.equal(result.failed, failed)
      const shown = JSON.stringify(failed ? result : [result.diff, result.result.results.map(each => each.diff)])
      t.strictSame(canariesIn(shown), [])
      contains(t, shown, '********')
      if (!failed) t.strictSame(result.result.results[1].result.data, pair[1].data)
    }
  })

t.test('the log and the report are private', async t => {
  for (const file of ['log', 'junit.xml', 'state.json'])
    t.equal(fs.statSync(`${cwd}/${file}`).mode & 0o777, 0o600, file)
})

t.test('the canaries were really there', async t => {
  t.equal((await ns.get('secrets', 'patched')).data.password, base64('canary-patched-three'))
  matches(t, (await ns.get('configmaps', 'processed')).data, { key: /^canary/, url: /canary/ })
  for (const name of ['read', 'vaults', 'sealed', 'filed', 'open'])
    for (const [key, value] of Object.entries((await ns.get('configmaps', name)).data))
      matches(t, value, new RegExp(CANARY), key)
  contains(t, read('unsealed'), 'canary')
  matches(t, read('bin/argv'), /kubectl proxy[^]*helm (upgrade|install)[^]*kubectl .*exec/)
  lacks(t, read('state.json'), CANARY)
})
