import fs from 'node:fs'
import path from 'node:path'
import t from 'tap'
import { ansibleEnv, skip } from '../support/ansible.js'
import { api, kubeconfig, newNamespace, uniqueName } from '../support/cluster.js'
import { eventually, folderWith, trueup } from '../support/command.js'
import { helmBinary, newHelmHome } from '../support/helm.js'

const group = `${uniqueName()}.example`
const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } }
await api('POST', '/apis/apiextensions.k8s.io/v1/customresourcedefinitions', {
  metadata: { name: `apps.${group}` },
  spec: {
    group,
    scope: 'Namespaced',
    names: { kind: 'App', plural: 'apps' },
    versions: [{ name: 'v1', served: true, storage: true, subresources: { status: {} }, schema }],
  },
})

/** An App in a namespace of its own, and a way to reconcile it once with these tasks. */
async function appWith(tasks, { files = {}, env = {} } = {}) {
  const space = await newNamespace()
  const url = `/apis/${group}/v1/namespaces/${space.name}/apps`
  await eventually(() => api('GET', url))
  const app = await api('POST', url, { apiVersion: `${group}/v1`, kind: 'App', metadata: { name: 'app' } })
  const vars = { ns: space.name }
  const cwd = folderWith({
    'watches.yaml': JSON.stringify([{ group, version: 'v1', kind: 'App', playbook: 'play.yml', vars }]),
    'play.yml': JSON.stringify([{ hosts: 'all', gather_facts: false, tasks }]),
    ...files,
  })
  const TMPDIR = folderWith()
  const PATH = [env.PATH ?? process.env.PATH, path.dirname(helmBinary)].join(path.delimiter)
  const reconcile = async (...flags) => {
    const own = { ...newHelmHome(), ...env, PATH, TMPDIR, KUBECONFIG: kubeconfig, WATCH_NAMESPACE: space.name }
    const { stdout, stderr, exitCode } = await trueup(['operator', '--once', ...flags], { cwd, env: own })
    if (exitCode !== 0) throw new Error(stderr + stdout.slice(-600))
    return stdout
  }
  const reference = { apiVersion: `${group}/v1`, kind: 'App', name: 'app', uid: app.metadata.uid }
  const owned = async () =>
    (await space.get('configmaps')).items
      .filter(({ metadata }) => JSON.stringify(metadata.ownerReferences) === JSON.stringify([reference]))
      .map(({ metadata }) => metadata.name)
  return { space, reconcile, owned, leftovers: () => fs.readdirSync(TMPDIR).filter(name => name.startsWith('trueup')) }
}

const configMap = (name, namespace = '{{ ns }}') => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, namespace },
  data: { a: 'b' },
})
const METHODS = {
  merge: {},
  apply: { apply: true },
  server: { apply: true, server_side_apply: { field_manager: 'me', force_conflicts: true } },
  force: { force: true },
}
const chart = name => ({
  [`${name}/Chart.yaml`]: `{apiVersion: v2, name: ${name}, version: 1.0.0}`,
  [`${name}/templates/map.yaml`]: JSON.stringify(configMap(name, '{{ .Release.Namespace }}')),
})
const create = name => `kubectl -n {{ ns }} create configmap ${name}`
const versionsIn = async space =>
  (await space.get('configmaps')).items.map(({ metadata }) => `${metadata.name} ${metadata.resourceVersion}`)

t.test('what a run creates gets its owner, however it is written', async t => {
  const other = await newNamespace()
  const unchanging = [
    ...Object.entries(METHODS).flatMap(([name, method]) => {
      const definition = [configMap(name), configMap(`old-${name}`), configMap(name, other.name)]
      return { k8s: { definition, ...method } }
    }),
    { k8s: { definition: { ...configMap('recreated'), immutable: true }, recreate: true } },
    { k8s: { kind: 'ClusterRole', api_version: 'rbac.authorization.k8s.io/v1', name: '{{ ns }}' } },
    { oc_configmap: { name: 'oc', namespace: '{{ ns }}', from_literal: { a: 'b' } } },
    { release: { name: 'release', namespace: '{{ ns }}', src: 'release', engine: 'helm' } },
    { helm: { name: 'helm', release_namespace: '{{ ns }}', chart_ref: './helm', wait: true } },
  ]
  const first = [
    { command: create('command') },
    { shell: `echo '${JSON.stringify(configMap('shell'))}' | kubectl apply --server-side -f -` },
    { script: 'create.sh {{ ns }}' },
    { debug: { msg: `{{ lookup('pipe', 'kubectl create configmap pipe -n ' ~ ns) }}` } },
    { command: 'kubectl -n {{ ns }} wait --for=jsonpath={.data.a}=b configmap/merge' },
    { shell: `${create('edited')} && ${create('edited')} --dry-run=client -o json | kubectl replace -f -` },
    {
      shell:
        `${create('freed')} && kubectl -n {{ ns }} get configmap freed -o json | ` +
        `sed s/ownerReferences/unknown/ | kubectl replace --validate=false -f -`,
    },
  ]
  const { space, reconcile, owned, leftovers } = await appWith(
    [
      { k8s_info: { kind: 'ConfigMap', namespace: '{{ ns }}', name: 'command' }, register: 'earlier' },
      ...unchanging,
      { block: first, when: 'not earlier.resources' },
    ],
    {
      files: {
        ...chart('release'),
        ...chart('helm'),
        'create.sh': '#!/bin/sh\nkubectl -n "$1" create configmap script\n',
      },
    },
  )
  for (const name of Object.keys(METHODS)) await space.create('configmaps', { metadata: { name: `old-${name}` } })
  await space.create('configmaps', { metadata: { name: 'recreated' }, immutable: true })
  const changedIn = async (...flags) => Number(/"changed":(\d+)/.exec(await reconcile(...flags))[1])

  await reconcile()
  const others = ['command', 'edited', 'helm', 'oc', 'pipe', 'recreated', 'release', 'script', 'shell']
  t.strictSame(await owned(), [...Object.keys(METHODS), ...others].sort())
  const far = await Promise.all([
    ...Object.keys(METHODS).map(name => other.get('configmaps', name)),
    api('GET', `/apis/rbac.authorization.k8s.io/v1/clusterroles/${space.name}`),
  ])
  for (const { metadata } of far)
    t.strictSame(
      [
        metadata.ownerReferences,
        ...['', '-type'].map(end => metadata.annotations[`operator-sdk/primary-resource${end}`]),
      ],
      [undefined, `${space.name}/app`, `App.${group}`],
      `${metadata.name} is out of a reference's reach, and is annotated`,
    )
  t.strictSame(leftovers(), [])

  const before = [await versionsIn(space), await versionsIn(other)]
  t.strictSame([await changedIn('--check'), await changedIn()], [0, 0], 'the marks are no change')
  t.strictSame([await versionsIn(space), await versionsIn(other)], before)

  for (const name of [...Object.keys(METHODS), 'helm', 'release'])
    await space.patch('configmaps', name, { metadata: { ownerReferences: null }, data: { a: 'drift' } })
  await reconcile()
  t.strictSame(
    await owned(),
    others.filter(name => !['helm', 'release'].includes(name)),
    'a reference stays off',
  )
})

const CLIENT = `
from kubernetes import client, config
def create(namespace, name):
    config.load_kube_config()
    client.CoreV1Api().create_namespaced_config_map(namespace, {"metadata": {"name": name}})
`

t.test("so does what Python plugins create, with Kubernetes' client or with kubectl", { skip }, async t => {
  const files = {
    'library/maker.py': `#!/usr/bin/python
from ansible.module_utils.basic import AnsibleModule${CLIENT}
module = AnsibleModule({"namespace": {}})
create(module.params["namespace"], "module")
module.run_command(["kubectl", "-n", module.params["namespace"], "create", "configmap", "program"], check_rc=True)
module.exit_json()`,
    'lookup_plugins/made.py': `from ansible.plugins.lookup import LookupBase${CLIENT}
class LookupModule(LookupBase):
    def run(self, terms, variables=None):
        create(str(terms[0]), "lookup")
        return terms`,
  }
  const tasks = [{ maker: { namespace: "{{ lookup('made', ns) }}" } }]
  const { reconcile, owned } = await appWith(tasks, { files, env: ansibleEnv })
  await reconcile()
  t.strictSame(await owned(), ['lookup', 'module', 'program'])
})
