import type { Connection } from '../kube/identity.js'
import { InputError } from '../values/input-error.js'
import { isObject } from '../values/json.js'
import { expandPath } from './coerce.js'
import type { ModuleContext } from './define.js'
import type { ArgumentSchema, Arguments } from './schema.js'

/** How kubernetes.core's modules name a cluster. */
export const CONNECTION_ARGUMENTS = {
  kubeconfig: {
    type: 'raw',
    description: 'The path of a kubeconfig, or its content as a mapping. By default, as for kubectl.',
  },
  context: { type: 'str', description: 'The context to use. By default, the current one.' },
} as const satisfies ArgumentSchema

export function connectionOf(args: Arguments<typeof CONNECTION_ARGUMENTS>, ctx: ModuleContext): Connection {
  const kubeconfig = args.kubeconfig || ctx.env.K8S_AUTH_KUBECONFIG || undefined
  const context = args.context || ctx.env.K8S_AUTH_CONTEXT || undefined
  if (typeof kubeconfig === 'string') return { kubeconfig: expandPath(kubeconfig, ctx.env), context }
  if (kubeconfig === undefined || isObject(kubeconfig)) return { kubeconfig, context }
  throw new InputError("The argument 'kubeconfig' must be a path or a mapping.")
}
