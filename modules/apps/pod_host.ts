import { CONNECTION_ARGUMENTS, connectionOf } from '../../src/families/kubernetes/arguments/connection.js'
import { WAIT_ARGUMENTS } from '../../src/families/kubernetes/arguments/object.js'
import { reportOf } from '../../src/families/kubernetes/results.js'
import { awaitPod } from '../../src/families/pod-host/await-pod.js'
import { containerOf, lowerCaseName, type GivenContainer } from '../../src/families/pod-host/container.js'
import { convergePod } from '../../src/families/pod-host/converge-pod.js'
import type { PodRequest } from '../../src/families/pod-host/deployment.js'
import { endpointsOf } from '../../src/families/pod-host/endpoints.js'
import { labelsOf } from '../../src/families/pod-host/labels.js'
import type { Change } from '../../src/kube/object/change.js'
import { checkArguments } from '../../src/module/check-arguments.js'
import { defineModule, type ModuleContext } from '../../src/module/define.js'
import type { ArgumentSchema, Arguments } from '../../src/module/schema.js'
import { InputError, messageOf } from '../../src/values/input-error.js'
import { fromJson, isObject } from '../../src/values/json.js'
import type { Dict } from '../../src/values/value.js'

const VOLUME = {
  name: { type: 'str', required: true, description: 'Containers share a volume by giving the same name.' },
  type: { type: 'str', required: true, description: 'HostDir or TempVolume.' },
  path: { type: 'str', description: "A HostDir's path on the node." },
} as const satisfies ArgumentSchema

const ARGUMENTS = {
  name: { type: 'str', required: true, description: "The pod's name. In lower case, it names the Deployment." },
  namespace: { type: 'str', description: "The namespace. By default, that of the kubeconfig's context." },
  state: {
    type: 'str',
    default: 'present',
    choices: ['present', 'absent'],
    description: 'absent removes the container, or the whole pod if no container is given.',
  },
  labels: { type: 'raw', description: 'Labels for the pod: a mapping, or text such as a=b,c=d.' },
  replicas: { type: 'int', description: 'How many pods run; 0 means none. Without it, 1 at first and then as it is.' },
  container: {
    type: 'dict',
    description: 'The container to add, update or remove.',
    options: {
      name: { type: 'str', required: true, description: 'Its name, which is put in lower case.' },
      image: { type: 'str', description: 'Its image. Required with state: present.' },
      commands: { type: 'list', elements: 'str', description: "The arguments of the image's entrypoint." },
      env: { type: 'strings', description: 'Its environment variables.' },
      ports: {
        type: 'list',
        elements: 'dict',
        description: 'Its ports.',
        options: {
          port: { type: 'int', required: true, description: "The container's port, and the Service's." },
          protocol: { type: 'str', default: 'TCP', description: 'TCP, UDP or SCTP.' },
          scope: {
            type: 'str',
            default: 'internal',
            description:
              'host (no Service), internal (ClusterIP), cloud (NodePort), public (LoadBalancer) or node (a hostPort).',
          },
        },
      },
      volumes: { type: 'dict', description: 'Maps each mount path to {name, type: HostDir or TempVolume, path}.' },
    },
  },
  wait: {
    type: 'bool',
    default: false,
    description:
      'Wait until the Deployment has rolled out and its load balancers have addresses, or until it has gone.',
  },
  wait_timeout: WAIT_ARGUMENTS.wait_timeout,
  ...CONNECTION_ARGUMENTS,
} as const satisfies ArgumentSchema

type Args = Arguments<typeof ARGUMENTS>

export default defineModule({
  name: 'pod_host',
  summary: 'Add a container to a named pod, or take it out, with its Services',
  notes: ['The pod is a Deployment that selects id=NAME. Removing its last container removes it.'],
  arguments: ARGUMENTS,
  supportsCheckMode: true,
  returns: {
    endpoints:
      "Where the container's ports are reached, the nearest way first. Each has address, port, scope, portScope, " +
      'containerPort, protocol, applicationName, podId and serviceName.',
  },
  examples: `
- pod_host:
    name: shop
    namespace: shop
    replicas: 2
    container:
      name: web
      image: nginx:1.27
      ports: [{port: 80, scope: public}]
      volumes:
        /var/log/nginx: {name: logs, type: TempVolume}`,

  async run(args, ctx) {
    const asked = requestOf(args, ctx)
    const cluster = await ctx.cluster(connectionOf(args, ctx))
    const timeoutMs = args.wait_timeout * 1000
    const request = { ...asked, namespace: args.namespace || cluster.ownNamespace, goneTimeoutMs: timeoutMs }
    const changes: Change[] = []
    try {
      // A dry run first, so that a Service which the server refuses leaves the Deployment as it was.
      if (!ctx.checkMode) for await (const _ of convergePod(cluster.asDryRun(), request));
      for await (const change of convergePod(cluster, request)) changes.push(change)
      const [deployment] = changes as [Change]
      if (args.wait) await awaitPod(cluster, changes, { timeoutMs, progress: text => ctx.progress(text) })
      if (!deployment.after && !request.remove) ctx.warn(`The pod ${request.name} has no container, so it is not made.`)
      const endpoints = deployment.after && !request.remove ? await endpointsOf(cluster, request, deployment.after) : []
      return { ...reportOf(changes), endpoints }
    } catch (error) {
      return { ...reportOf(changes), failed: true, msg: messageOf(error) }
    }
  },
})

function requestOf(
  { name, state, labels, replicas, container }: Args,
  ctx: ModuleContext,
): Omit<PodRequest, 'namespace'> {
  if (replicas !== undefined && replicas < 0) throw new InputError("'replicas' must be 0 or more.")
  const pod = { name: lowerCaseName(name, 'pod'), replicas }
  if (state === 'absent') return { ...pod, remove: container ? lowerCaseName(container.name, 'container') : true }
  return {
    ...pod,
    labels: labels === undefined ? undefined : labelsOf(labels, text => ctx.warn(text)),
    add: container && containerOf({ ...container, volumes: volumesOf(container, ctx) }),
  }
}

function volumesOf({ volumes = {} }: NonNullable<Args['container']>, ctx: ModuleContext): GivenContainer['volumes'] {
  return Object.entries(volumes).map(([mountPath, volume]) => {
    if (!isObject(volume)) throw new InputError(`The volume at ${mountPath} must be a mapping with name and type.`)
    const signature = { name: 'pod_host.container.volumes', arguments: VOLUME }
    return { mountPath, ...checkArguments(signature, fromJson(volume) as Dict, ctx) }
  })
}
