import { InputError } from '../values/input-error.js'
import type { Command, Pod } from './target.js'

/** `kubectl exec`, running a line in the pod's shell. */
export function podCommand({ program, pod, container, flags, env }: Pod, line: string): Command {
  if (!/^\w[\w./-]*$/.test(pod)) throw new InputError(`'${pod}' cannot be a pod's name. Check ansible_kubectl_pod.`)
  const chosen = container ? [`--container=${container}`] : []
  return { words: [program, ...flags, 'exec', '-i', pod, ...chosen, '--', '/bin/sh', '-c', line], env }
}
