import type { ModuleDefinition } from '../src/module/define.js'
import { Registry, type RegistryEntry } from '../src/module/registry.js'

type Loader = () => Promise<{ default: ModuleDefinition }>

/** Modules that are also known by their name in each of `collections`. */
function family(collections: string[], modules: Record<string, Loader>): RegistryEntry[] {
  return Object.entries(modules).map(([name, load]) => ({
    name,
    aliases: collections.map(collection => `${collection}.${name}`),
    load: async () => (await load()).default,
  }))
}

const BUILT_IN = ['ansible.builtin', 'ansible.legacy']
const KUBERNETES = ['kubernetes.core', 'community.kubernetes', 'trueup.modules']
const OKD = ['community.okd', 'redhat.openshift']
/** `warn` is no argument any more, but Ansible still takes it out of the line, so the program never gets it. */
const COMMAND_OPTIONS = [
  'chdir',
  'creates',
  'executable',
  'removes',
  'stdin',
  'stdin_add_newline',
  'strip_empty_ends',
  'warn',
]

export const registry = new Registry([
  // Files
  ...family(BUILT_IN, {
    assemble: () => import('./builtin/files/assemble.js'),
    blockinfile: () => import('./builtin/files/blockinfile.js'),
    copy: () => import('./builtin/files/copy.js'),
    file: () => import('./builtin/files/file.js'),
    find: () => import('./builtin/files/find.js'),
    lineinfile: () => import('./builtin/files/lineinfile.js'),
    replace: () => import('./builtin/files/replace.js'),
    slurp: () => import('./builtin/files/slurp.js'),
    stat: () => import('./builtin/files/stat.js'),
    tempfile: () => import('./builtin/files/tempfile.js'),
  }),

  // Commands, the network and this machine

  ...family(BUILT_IN, {
    command: () => import('./builtin/commands/command.js'),
    raw: () => import('./builtin/commands/raw.js'),
    script: () => import('./builtin/commands/script.js'),
    shell: () => import('./builtin/commands/shell.js'),
  }).map(entry => ({ ...entry, freeForm: COMMAND_OPTIONS })),
  ...family(BUILT_IN, {
    get_url: () => import('./builtin/network/get_url.js'),
    getent: () => import('./builtin/system/getent.js'),
    git: () => import('./builtin/network/git.js'),
    pause: () => import('./builtin/system/pause.js'),
    ping: () => import('./builtin/system/ping.js'),
    setup: () => import('./builtin/system/setup.js'),
    unarchive: () => import('./builtin/files/unarchive.js'),
    uri: () => import('./builtin/network/uri.js'),
    wait_for: () => import('./builtin/network/wait_for.js'),
  }),

  ...family(KUBERNETES, { k8s: () => import('./kubernetes/k8s.js') }).map(entry => ({ ...entry, readsAhead: true })),
  ...family(KUBERNETES, {
    k8s_cluster_info: () => import('./kubernetes/k8s_cluster_info.js'),
    k8s_cp: () => import('./kubernetes/k8s_cp.js'),
    k8s_exec: () => import('./kubernetes/k8s_exec.js'),
    k8s_log: () => import('./kubernetes/k8s_log.js'),
    k8s_drain: () => import('./kubernetes/k8s_drain.js'),
    k8s_json_patch: () => import('./kubernetes/k8s_json_patch.js'),
    k8s_rollback: () => import('./kubernetes/k8s_rollback.js'),
    k8s_scale: () => import('./kubernetes/k8s_scale.js'),
    k8s_service: () => import('./kubernetes/k8s_service.js'),
    k8s_taint: () => import('./kubernetes/k8s_taint.js'),
  }),
  {
    name: 'k8s_info',
    aliases: ['k8s_facts', ...KUBERNETES.flatMap(collection => [`${collection}.k8s_info`, `${collection}.k8s_facts`])],
    load: async () => (await import('./kubernetes/k8s_info.js')).default,
  },
  {
    name: 'okd_k8s',
    aliases: [...OKD.map(collection => `${collection}.k8s`), 'trueup.modules.okd_k8s'],
    load: async () => (await import('./openshift/okd_k8s.js')).default,
  },
  ...family([...OKD, 'trueup.modules'], {
    openshift_process: () => import('./openshift/openshift_process.js'),
    openshift_route: () => import('./openshift/openshift_route.js'),
  }),
  ...family(KUBERNETES, {
    helm: () => import('./helm/helm.js'),
    helm_info: () => import('./helm/helm_info.js'),
    helm_plugin: () => import('./helm/helm_plugin.js'),
    helm_plugin_info: () => import('./helm/helm_plugin_info.js'),
    helm_pull: () => import('./helm/helm_pull.js'),
    helm_registry_auth: () => import('./helm/helm_registry_auth.js'),
    helm_repository: () => import('./helm/helm_repository.js'),
    helm_template: () => import('./helm/helm_template.js'),
  }),
  ...family(['trueup.modules'], { release: () => import('./helm/release.js') }),
  ...family(['operator_sdk.util', 'trueup.modules'], {
    k8s_event: () => import('./operator/k8s_event.js'),
    k8s_status: () => import('./kubernetes/k8s_status.js'),
  }),
  ...family(['operator_sdk.util'], {
    osdk_metric: () => import('./operator/osdk_metric.js'),
    requeue_after: () => import('./operator/requeue_after.js'),
  }),
  ...family(['trueup.modules'], {
    blueprint: () => import('./apps/blueprint.js'),
    pod_host: () => import('./apps/pod_host.js'),
  }),
  ...family(['trueup.modules'], {
    oc_adm_policy_group: () => import('./openshift/oc_adm_policy_group.js'),
    oc_adm_policy_user: () => import('./openshift/oc_adm_policy_user.js'),
    oc_clusterrole: () => import('./openshift/oc_clusterrole.js'),
    oc_configmap: () => import('./openshift/oc_configmap.js'),
    oc_edit: () => import('./openshift/oc_edit.js'),
    oc_env: () => import('./openshift/oc_env.js'),
    oc_label: () => import('./openshift/oc_label.js'),
    oc_obj: () => import('./openshift/oc_obj.js'),
    oc_process: () => import('./openshift/oc_process.js'),
    oc_project: () => import('./openshift/oc_project.js'),
    oc_route: () => import('./openshift/oc_route.js'),
    oc_scale: () => import('./openshift/oc_scale.js'),
    oc_secret: () => import('./openshift/oc_secret.js'),
    oc_service: () => import('./openshift/oc_service.js'),
    oc_serviceaccount: () => import('./openshift/oc_serviceaccount.js'),
    oc_serviceaccount_secret: () => import('./openshift/oc_serviceaccount_secret.js'),
    oc_version: () => import('./openshift/oc_version.js'),
  }).map(entry => ({ ...entry, supersedes: true })),

  ...family(['google.cloud', 'trueup.modules'], {
    gcp_compute_firewall: () => import('./gcp/gcp_compute_firewall.js'),
    gcp_compute_firewall_info: () => import('./gcp/gcp_compute_firewall_info.js'),
    gcp_compute_instance: () => import('./gcp/gcp_compute_instance.js'),
    gcp_compute_instance_info: () => import('./gcp/gcp_compute_instance_info.js'),
    gcp_compute_network: () => import('./gcp/gcp_compute_network.js'),
    gcp_compute_network_info: () => import('./gcp/gcp_compute_network_info.js'),
    gcp_compute_subnetwork: () => import('./gcp/gcp_compute_subnetwork.js'),
    gcp_compute_subnetwork_info: () => import('./gcp/gcp_compute_subnetwork_info.js'),
  }),
])
