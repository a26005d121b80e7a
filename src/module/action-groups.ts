/** The groups that `module_defaults` can name as `group/trueup.modules.NAME`, as patterns of module names. */
export const OWN_ACTION_GROUPS = {
  k8s: /^(k8s(_.*)?|release|okd_k8s|pod_host)$/,
  okd: /^(openshift_.*|okd_k8s)$/,
  oc: /^oc_/,
  helm: /^helm(_info|_repository)?$/,
  gcp: /^gcp_/,
}
