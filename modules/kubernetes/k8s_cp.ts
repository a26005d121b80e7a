import { CONNECTION_ARGUMENTS, connectionOf } from '../../src/families/kubernetes/arguments/connection.js'
import type { Container } from '../../src/families/kubernetes/pod/exec.js'
import { copyFromPod } from '../../src/families/kubernetes/pod/from-pod.js'
import { containerNames, getExisting, isOnlyForecast, podTarget } from '../../src/families/kubernetes/pod/pod.js'
import { copyToPod, findSource } from '../../src/families/kubernetes/pod/to-pod.js'
import { defineModule } from '../../src/module/define.js'
import { InputError } from '../../src/values/input-error.js'
import { dig, objectsAt, type JsonObject } from '../../src/values/json.js'

export default defineModule({
  name: 'k8s_cp',
  summary: 'Copy files and folders to or from a Pod',
  notes: [
    'Only what differs is written, and nothing is removed. A diff names the files, and never shows their content.',
    'Where the destination is a folder, the source goes inside it, unless that folder already is a copy of the ' +
      'source. With a slash after a source folder, its content always goes straight into the destination.',
    'to_pod needs sh, tar, id, stat, readlink and sha256sum in the container. from_pod needs sh and cat.',
    'from_pod copies regular files only, without their modes and owners, and replaces each in one step.',
  ],
  arguments: {
    namespace: { type: 'str', required: true, description: "The Pod's namespace." },
    pod: { type: 'str', required: true, description: "The Pod's name." },
    container: { type: 'str', description: 'The container. Needed where the Pod has several, init ones included.' },
    remote_path: { type: 'path', required: true, description: 'The file or folder in the container.' },
    local_path: { type: 'path', description: 'The file or folder on this machine.' },
    content: {
      type: 'str',
      description: 'In place of local_path: the text for remote_path. A new file gets mode 0600.',
    },
    state: { type: 'str', choices: ['to_pod', 'from_pod'], default: 'to_pod', description: 'Which way to copy.' },
    no_preserve: {
      type: 'bool',
      default: false,
      description: "With to_pod, neither copy nor compare local_path's modes and owners.",
    },
    ...CONNECTION_ARGUMENTS,
  },
  exclusive: [['local_path', 'content']],
  requiredOneOf: [['local_path', 'content']],
  supportsCheckMode: true,
  returns: { result: 'What was copied where.' },
  examples: `
- k8s_cp:
    namespace: shop
    pod: web-0
    local_path: site/
    remote_path: /srv/www

- k8s_cp:
    namespace: shop
    pod: db-0
    remote_path: /backup/orders.sql
    local_path: orders.sql
    state: from_pod`,

  async run(args, ctx) {
    const { remote_path: remote, local_path: local = '', content } = args
    if (args.state === 'from_pod' && !local)
      throw new InputError('state is from_pod but all of the following are missing: local_path')
    if (!remote) throw new InputError('remote_path is empty. Name a file or a folder.')
    const source =
      args.state === 'from_pod' ? undefined : content === undefined ? findSource(ctx, local) : Buffer.from(content)
    const result = !source
      ? `${remote} successfully copied locally into ${local}`
      : Buffer.isBuffer(source)
        ? `Content successfully copied into ${remote} on remote Pod`
        : `${source} successfully copied into remote Pod into ${remote}`

    const cluster = await ctx.cluster(connectionOf(args, ctx))
    const target = await podTarget(cluster, args.namespace, args.pod)
    const pod = await getExisting(cluster, target)
    const container: Container = { cluster, pod: target, container: chooseContainer(pod, args.container) }
    if (await isOnlyForecast(cluster, target)) {
      cluster.cannotForecast()
      return { changed: true, result }
    }
    if (!hasStarted(pod, container.container))
      throw new InputError(`Pod container ${container.container} is not started`)

    const written = source
      ? await copyToPod(ctx, container, source, remote, !args.no_preserve)
      : await copyFromPod(ctx, container, remote, local)
    if (written.length === 0) return { result }
    return { changed: true, result, diff: { prepared: written.map(file => `copied: ${file}`).join('\n') } }
  },
})

function chooseContainer(pod: JsonObject, wanted: string | undefined): string {
  const names = [...containerNames(pod), ...containerNames(pod, 'initContainers')]
  if (wanted && !names.includes(wanted)) throw new InputError(`Pod has no container ${wanted}`)
  if (!wanted && names.length > 1)
    throw new InputError("Pod contains more than 1 container, option 'container' should be set")
  return wanted || (names[0] ?? '')
}

/** `started` also waits for a startup probe, which may itself be waiting for the file. */
const hasStarted = (pod: JsonObject, name: string): boolean =>
  [...objectsAt(pod, 'status', 'containerStatuses'), ...objectsAt(pod, 'status', 'initContainerStatuses')].some(
    status => status.name === name && dig(status, 'state', 'running') !== undefined,
  )
