/** The groups that `module_defaults` can name as `group/trueup.modules.NAME`, as patterns of module names. */
export const OWN_ACTION_GROUPS = {
  k8s: /^(k8s(_.*)?|release|okd_k8s|pod_host)$/,
  okd: /^(openshift_.*|okd_k8s)$/,
  oc: /^oc_/,
  helm: /^helm(_info|_repository)?$/,
  gcp: /^gcp_/,
}

/** Those that can act from another host: all that they need of it is kubectl, and to read the files that they are given. */
export const ACTS_FROM_HOSTS = /^(k8s(_(?!cp$)\w+)?|okd_k8s|openshift_(process|route)|oc_\w+|pod_host)$/

/** The others that use a cluster. */
export const NEEDS_OWN_MACHINE = /^(k8s_cp|helm(_info)?|release|blueprint)$/
