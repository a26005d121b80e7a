import fs from 'node:fs'
import t from 'tap'
import { findCli } from '../../src/kube/proxy.js'
import { sealVault } from '../../src/playbook/vault.js'
import { programFolder } from '../../src/sandbox/folders.js'
import { newNamespace, relay } from '../support/cluster.js'
import { eventually, folderWith, onLocalhost, trueup } from '../support/command.js'
import { chartFiles, helmBinary, newHelmHome } from '../support/helm.js'
import { configMap, podTemplate, secret, template } from '../support/objects.js'
import { yamlOf } from '../support/release.js'

const seal = text => sealVault(Buffer.from(text), 'canary-vault-password')
const base64 = text => Buffer.from(text).toString('base64')
/** The word as it is, and inside base64 at each of the three offsets. */
const CANARY = /.{0,80}(canary|Y2FuYXJ5|NhbmFye|jYW5hcn).{0,60}/gi

const inSecret = (name, value) => secret(name, { password: value })
const login = template(
  [inSecret('processed', '${WORD}'), configMap('processed', { url: 'db://me:${DB_PASSWORD}@db', key: '${KEY}' })],
  [{ name: 'WORD' }, { name: 'DB_PASSWORD' }, { name: 'KEY', generate: 'expression', from: 'canary[a-z]{8}' }],
)
const parameters = { WORD: 'canary-word-{{ v }}', DB_PASSWORD: 'canary-parameter-{{ v }}' }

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
- helm: {name: broken, namespace: "{{ ns }}", chart_ref: ./chart, values: {fail: "{{ whole }}"}}`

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
      `vars_files: [vault.yml, inline.yml]\nmodule_defaults: {${namespaced.map(name => `${name}: {namespace: "{{ ns }}"}`).join(', ')}}`,
    ) + ending,
  password: 'canary-vault-password',
  'vault.yml': seal(`
whole: canary-whole
awkward: "it's \\"a\\" canary & é\\\\"
pem: "-----BEGIN KEY-----\\ncanary-first-line\\ncanary-second-line\\n-----END KEY-----\\n"
nested: {list: [canary-nested]}
shown: on-purpose`),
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
const read = file => fs.readFileSync(`${cwd}/${file}`, 'utf8')

for (const [v, flags] of [
  ['one', ['--check', '-v']],
  ['one', ['-vvvv']],
  ['two', ['--check', '--output', 'json']],
  ['two', []],
  ['three', ['-vv']],
])
  t.test(`no canary shows with --diff ${flags.join(' ')}`, async t => {
    const variables = `ns=${ns.name} v=${v} server=${relay.url}`
    const args = ['play', 'play.yml', '--vault-password-file=password', '--diff', '--junit=junit.xml', '-e', variables]
    const env = {
      ...home,
      KUBECONFIG: relay.kubeconfig,
      PATH: `${cwd}/bin:${process.env.PATH}`,
      ANSIBLE_LOG_PATH: `${cwd}/log`,
    }
    const { all } = await trueup([...args, ...flags], { cwd, env })
    t.match(
      all,
      /on-purpose[^]*handler '\*+' was not found/i,
      'every task has run, and debug prints what it is told to',
    )
    const places = { output: all, report: read('junit.xml'), log: read('log'), argv: read('bin/argv') }
    for (const [place, text] of Object.entries(places)) t.same([...new Set(text.match(CANARY))], [], place)
  })

t.test('the canaries were really there', async t => {
  t.equal((await ns.get('secrets', 'patched')).data.password, base64('canary-patched-three'))
  t.match((await ns.get('configmaps', 'processed')).data, { key: /^canary/, url: /canary/ })
  t.match(read('bin/argv'), /kubectl proxy[^]*helm (upgrade|install)[^]*kubectl .*exec/)
  t.notMatch(read('state.json'), CANARY)
})
