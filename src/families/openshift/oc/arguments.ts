import type { Connection } from '../../../kube/login/identity.js'
import type { ArgumentSchema, Arguments } from '../../../module/schema.js'

const ORIGINAL_KUBECONFIG = '/etc/origin/master/admin.kubeconfig'

/** What every oc_* module takes. */
export const OC_ARGUMENTS = {
  kubeconfig: { type: 'path', description: `By default, as for kubectl; if that finds none, ${ORIGINAL_KUBECONFIG}.` },
  debug: { type: 'bool', default: false, description: 'Accepted for old playbooks; it has no effect.' },
} as const satisfies ArgumentSchema

export const ocConnection = ({ kubeconfig }: Arguments<typeof OC_ARGUMENTS>): Connection => ({
  kubeconfig: kubeconfig || undefined,
  fallbackKubeconfig: ORIGINAL_KUBECONFIG,
})

/** A namespace spelt `none` means the context's own. */
export const ocNamespace = (namespace: string): string | undefined =>
  /^(none)?$/i.test(namespace) ? undefined : namespace

export const OC_STATE = {
  state: { type: 'str', default: 'present', choices: ['present', 'absent', 'list'], description: 'list only reads.' },
} as const satisfies ArgumentSchema

export const OC_NAMESPACE = {
  namespace: { type: 'str', default: 'default', description: "'none' means the context's own." },
} as const satisfies ArgumentSchema

/** What oc_adm_policy_user and oc_adm_policy_group share. */
export const POLICY_ARGUMENTS = {
  state: { type: 'str', default: 'present', choices: ['present', 'absent'], description: 'Grant it, or revoke it.' },
  resource_kind: {
    type: 'str',
    required: true,
    choices: ['role', 'cluster-role', 'scc'],
    description: 'A role within the namespace, a role in the whole cluster, or a security context constraint.',
  },
  resource_name: { type: 'str', required: true, description: 'The name of that role or constraint.' },
  rolebinding_name: { type: 'str', description: 'The one binding to use. By default, any binding of the role counts.' },
  ...OC_NAMESPACE,
  ...OC_ARGUMENTS,
} as const satisfies ArgumentSchema

/** `returns` for a module whose payload is as described. */
export const ocReturns = (results: string): Record<string, string> => ({
  results,
  module_results: 'The same, under its name in openshift-ansible 3.11.',
  state: 'The state asked for.',
})
