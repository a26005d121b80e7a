import path from 'node:path'
import type { Destination } from '../../kube/interceptor.js'
import type { Connection } from '../../kube/login/identity.js'
import type { Run } from '../../playbook/run/state.js'
import type { PlannedCluster } from './format.js'
import type { Inputs } from './inputs.js'

type Login = NonNullable<PlannedCluster['login']>

/** How a later run can reach a cluster before any task does. Undefined if that takes a secret, or a task's file. */
export async function loginOf({ cluster }: Destination, run: Run, inputs: Inputs): Promise<Login | undefined> {
  const used = (await run.modules.loadClusters()).connections.get(cluster)
  if (!used || used.connection.host) return undefined
  const ofTask = used.env.KUBECONFIG === run.options.env.KUBECONFIG ? undefined : used.env.KUBECONFIG
  const { context, kubeconfig = ofTask } = used.connection
  const files = typeof kubeconfig === 'string' ? kubeconfig.split(path.delimiter) : kubeconfig?.map(each => each.file)
  const isUsable = (file: string | undefined): file is string => Boolean(file && inputs.isGiven(path.resolve(file)))
  if (files && !files.every(isUsable)) return undefined
  const portable = (file: string): string =>
    inputs.relative(file).startsWith('..') ? path.resolve(file) : inputs.relative(file)
  const login = { context, kubeconfig: files?.map(portable).join(path.delimiter) || undefined }
  return run.modules.secrets.find(Object.values(login).join('\n')).length ? undefined : login
}

export const connectionFor = ({ context, kubeconfig }: Login, { folder }: Inputs): Connection => ({
  context,
  kubeconfig: kubeconfig
    ?.split(path.delimiter)
    .map(file => path.resolve(folder, file))
    .join(path.delimiter),
})
