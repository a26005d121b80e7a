import type { Connection } from '../kube/identity.js'
import type { ArgumentSchema, Arguments } from './schema.js'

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
