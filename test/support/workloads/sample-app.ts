import fs from 'node:fs'
import { api, kubeconfig, newNamespace } from '../cluster.js'
import { folderWith, onLocalhost, recapOf, trueup } from '../command.js'
import { chartFiles, configMap, helmBinary, newHelmHome } from '../helm.js'

const many = [...'abcdefghi'].map(
  name => `{apiVersion: v1, kind: ConfigMap, metadata: {name: many-${name}}, data: {v: "{{ v }}"}}`,
)

/** One task for each way of writing to a cluster. `v` tells one version of the objects from the next. */
export const TASKS = {
  k8s: `k8s: {namespace: "{{ ns }}", definition: {apiVersion: v1, kind: ConfigMap, metadata: {name: one}, data: {v: "{{ v }}"}}}`,
  many: `k8s: {namespace: "{{ ns }}", apply: true, definition: [${many.join(', ')}]}`,
  oc_process: `oc_process: {namespace: "{{ ns }}", src: template.yml, params: {V: "{{ v }}"}}`,
  oc_configmap: `oc_configmap: {namespace: "{{ ns }}", name: settings, from_literal: {v: "{{ v }}"}}`,
  oc_secret: `oc_secret: {namespace: "{{ ns }}", name: password, contents: [{path: v, data: "{{ v }}"}]}`,
  oc_label: `oc_label: {namespace: "{{ ns }}", kind: configmap, name: settings, state: add, labels: [{key: v, value: "{{ v }}"}]}`,
  pod_host: `pod_host: {namespace: "{{ ns }}", name: shop, wait: false, container: {name: web, image: "web:{{ v }}", ports: [{port: 80}]}}`,
  blueprint: `blueprint: {src: blueprint.yaml, name: shop, state_file: state.json, inputs: {ns: "{{ ns }}", v: "{{ v }}"}}`,
  release: `release: {namespace: "{{ ns }}", name: ours, src: release, engine: jinja, values: {v: "{{ v }}"}, lock_expiry: "{{ expiry | default(omit) }}"}`,
  helm: `helm: {namespace: "{{ ns }}", name: paint, chart_ref: ./chart, binary_path: "${helmBinary}", values: {v: "{{ v }}"}}`,
}

const FILES = {
  'template.yml': `
kind: Template
apiVersion: template.openshift.io/v1
metadata: {name: shop}
parameters: [{name: V}]
objects:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: processed-a}, data: {v: "\${V}"}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: processed-b}, data: {v: "\${V}"}}`,
  'blueprint.yaml': `
tosca_definitions_version: cloudify_dsl_1_3
inputs: {ns: {}, v: {}}
node_templates:
  node:
    type: cloudify.kubernetes.resources.ConfigMap
    properties: {options: {namespace: {get_input: ns}}, definition: {metadata: {name: node}, data: {v: {get_input: v}}}}`,
  'release/map.yml': configMap('released', 'v: "{{ v }}"'),
  ...chartFiles({ 'map.yaml': configMap('charted', 'v: "{{ .Values.v }}"') }),
}

const playbookOf = (tasks, names = Object.keys(tasks)) =>
  onLocalhost(names.map(name => `- name: ${name}\n  ${tasks[name]}`).join('\n'))

/** A namespace and a play that fills it with the named tasks. */
export async function newSampleApp(names = Object.keys(TASKS), { tasks = TASKS, files = {}, env = {} } = {}) {
  const ns = await newNamespace()
  const cwd = folderWith({ 'play.yml': playbookOf(tasks, names), ...FILES, ...files })
  const home = newHelmHome()
  return {
    ns,
    rewrite: others => fs.writeFileSync(`${cwd}/play.yml`, playbookOf(others)),
    async play(KUBECONFIG, v, ...flags) {
      const args = ['play', 'play.yml', '-e', `ns=${ns.name} v=${v}`, ...flags]
      const { all, stdout, exitCode } = await trueup(args, { cwd, env: { KUBECONFIG, ...home, ...env } })
      return { output: all, status: exitCode, recap: recapOf(stdout).localhost }
    },
    /** What the play's objects hold, as the server itself has it. */
    async contents() {
      const list = async (group, plural) => (await api('GET', `${group}/namespaces/${ns.name}/${plural}`)).items
      const objects = [
        ...(await list('/api/v1', 'configmaps')).filter(({ metadata }) => !metadata.name.endsWith('.crt')),
        ...(await list('/api/v1', 'secrets')),
        ...(await list('/api/v1', 'services')),
        ...(await list('/apis/apps/v1', 'deployments')),
      ]
      return objects.map(
        ({ metadata: { name, labels }, data, spec }) =>
          `${name} ${data?.v ?? spec?.template?.spec.containers[0].image ?? ''} ${labels?.v ?? labels?.status ?? ''}`,
      )
    },
  }
}

/** What the objects hold after a run for each of `versions`, with no fault. */
export async function undisturbed(names, versions) {
  const app = await newSampleApp(names)
  for (const v of versions) await app.play(kubeconfig, v)
  return app.contents()
}
