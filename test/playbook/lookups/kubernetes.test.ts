import t from 'tap'
import { registry } from '../../../modules/index.js'
import { findCli } from '../../../src/kube/login/proxy.js'
import { programFolder } from '../../../src/sandbox/folders.js'
import { toJson } from '../../../src/values/json.js'
import { matches } from '../../support/assertions.js'
import { call, newNamespace, relay, uniqueName } from '../../support/cluster.js'
import { onLocalhost, play } from '../../support/command.js'
import { expressions, project } from '../../support/lookup-context.js'
import { configMap, crd } from '../../support/objects.js'
import { renders } from '../../support/templating.js'

t.test('k8s reads objects and what the cluster serves', async t => {
  const space = await newNamespace()
  for (const name of ['a', 'b'])
    await space.create('configmaps', { metadata: { name, labels: { name } }, data: { name } })
  const files = { 'role/files/b.yml': '---\n---\nkind: ConfigMap\nmetadata: {name: b}\n' }
  const { host } = project(files, {
    invoke: (name, args) => call(name, toJson(args)),
    argumentsOf: async name => (await registry.load(name)).arguments,
  })
  const rows = expressions([
    ["lookup('k8s', kind='ConfigMap', namespace=ns, resource_name='a').data", { name: 'a' }],
    [
      "q('kubernetes.core.k8s', kind='cm', namespace=ns, label_selector='name in (a,b)') | map(attribute='kind')",
      ['ConfigMap', 'ConfigMap'],
    ],
    ["lookup('community.kubernetes.k8s', kind='cm', namespace=ns, field_selector='metadata.name=b').data.name", 'b'],
    ["lookup('k8s', src='b.yml', namespace=ns).data.name", 'b'],
    [
      "lookup('k8s', kind='Pod', resource_definition={'kind': 'Namespace', 'metadata': {'name': ns}}).kind",
      'Namespace',
    ],
    ["lookup('k8s', kind='ConfigMap', namespace=ns, resource_name='gone')", []],
    ["lookup('k8s', kind='ConfigMap', resource_name='a')", []],
    ["lookup('k8s', cluster_info='version').kubernetes.major", '1'],
    ["lookup('k8s', cluster_info='api_groups') | select('in', ['', 'apps', 'v1'])", ['', 'apps']],
    ["lookup('k8s', kind='Secret', namespace=ns, impersonate_user='nobody')", /forbidden/],
    ["lookup('k8s', kind='Nonesuch')", /Failed to find API/],
    ["lookup('k8s')", /no Kind specified/],
  ])
  await renders(t, rows, { ns: space.name }, host)
})

t.test('in check mode, k8s sees the forecast', async t => {
  const [namespace, group] = [uniqueName(), `${uniqueName()}.example.com`]
  const definition = crd(group)
  definition.spec.versions[0].subresources = { status: {} }
  const kettle = `api_version: ${group}/v1, kind: Kettle, namespace: ${namespace}, name: a`
  const tasks = `
- k8s: {kind: Namespace, name: ${namespace}}
- k8s: {definition: ${JSON.stringify(definition)}}
- k8s: {${kettle}}
- k8s_status: {${kettle}, status: {hot: true}}
- assert:
    that:
      - lookup('k8s', api_version='${group}/v1', kind='Kettle', namespace='${namespace}').status.hot
      - "'${group}' in lookup('k8s', cluster_info='api_groups')"`
  const run = await play(onLocalhost(tasks), { args: ['--check'], env: { KUBECONFIG: relay.kubeconfig } })
  matches(t, run, { status: 0, recap: { localhost: { ok: 5, changed: 4 } } })
  t.notOk(relay.requests.some(request => request.stores))
})

t.test('kustomize builds a folder, with the best program that it finds', async t => {
  const files = {
    'my app/kustomization.yaml': 'namePrefix: x-\nresources: [a.json]\n',
    'my app/a.json': JSON.stringify(configMap('a')),
    'bin/kustomize': '#!/bin/sh\necho "$1 $2 $COLOUR"',
  }
  const { host, cwd } = project(files, { checkMode: true })
  const rows = expressions([
    ["(lookup('kubernetes.core.kustomize', dir='my app', binary_path=cli) | from_yaml).metadata.name", 'x-a'],
    ["lookup('kustomize', opt_dirs=bin, enable_helm=true, environment='COLOUR=red')", 'build --enable-helm red\n'],
    ["lookup('kustomize', opt_dirs=[bin], environment={'COLOUR': 1})", 'build -- 1\n'],
    ["lookup('kustomize', dir=bin, binary_path=cli)", /kustomize command failed. exit code: 1.*kustomization.yaml/],
    ["lookup('kustomize', binary_path='/bin/true')", /must name kustomize, kubectl or oc/],
  ])
  await renders(t, rows, { cli: findCli(`${process.env.PATH}:${programFolder(process.env)}`), bin: `${cwd}/bin` }, host)
})
