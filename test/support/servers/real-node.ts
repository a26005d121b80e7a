import { once } from 'node:events'
import path from 'node:path'
import { createInterface } from 'node:readline'
import { text } from 'node:stream/consumers'
import { execa } from 'execa'
import t from 'tap'
import { freePorts } from '../../../src/sandbox/control-plane.js'
import { cacheFolder } from '../../../src/sandbox/folders.js'
import { cleanEnv, eventually, folderWith, root } from '../command.js'
import { callModule } from '../modules.js'
import { directTo } from './relay.js'

/** The only image that the node has. Nothing can be pulled. */
export const IMAGE = 'busybox:local'

const PATH = [process.env.PATH, path.join(cacheFolder(process.env), 'real-node/bin'), '/usr/sbin'].join(':')
const CANNOT_RUN = 77
/** The cluster lasts as long as the pipe from this process, so it goes however the test ends. */
const TETHERED = 'trap "" PIPE; "$0" up "$1" "$2" || exit; read _; exec "$0" down "$1"'

/**
 * Starts a cluster whose pods really run, for the rest of this test file. Where the machine cannot run one it gives
 * only `skip`, the reason, to be handed to each `t.test`. test/tools/install-real-node installs what it needs.
 */
export async function startRealNode() {
  t.setTimeout(240_000)
  const [port] = await freePorts(1)
  const args = ['-c', TETHERED, path.join(root, 'test/tools/real-node'), folderWith(), String(port)]
  const keeper = execa('sh', args, { env: { PATH }, detached: true, reject: false, buffer: { stdout: false } })
  const [kubeconfig] = await Promise.race([once(createInterface(keeper.stdout), 'line'), keeper.then(() => [])])
  if (!kubeconfig) {
    const { exitCode, stderr } = await keeper
    if (exitCode === CANNOT_RUN || /Operation not permitted|Read-only file system/.test(stderr)) return { skip: stderr }
    throw new Error(stderr)
  }
  t.teardown(async () => {
    keeper.stdin.end()
    const { failed, stderr } = await keeper
    if (failed) throw new Error(stderr)
  })
  return clientOf(kubeconfig)
}

function clientOf(kubeconfig) {
  const env = { PATH, KUBECONFIG: kubeconfig, KUBECACHEDIR: folderWith() }
  const send = directTo(kubeconfig)
  const api = async (method, url, body) => {
    const headers = { 'content-type': 'application/json' }
    const response = await send(url, { method, headers, body: body && JSON.stringify(body) })
    const answer = JSON.parse(await text(response))
    if (response.statusCode >= 300) throw new Error(`${method} ${url}: ${answer.message}`)
    return answer
  }
  const pods = '/api/v1/namespaces/default/pods'
  return {
    skip: false,
    env,
    api,
    call: (name, args, options = {}) => callModule(name, args, { ...options, env: { ...env, ...options.env } }),

    /** Creates a pod in the namespace default, and waits until its status is as wanted. */
    runPod: async (name, spec, isReady = status => status.phase === 'Running') => {
      await api('POST', pods, { metadata: { name }, spec })
      await eventually(async () => isReady((await api('GET', `${pods}/${name}`)).status), `the pod ${name} runs`)
    },

    /** What a script prints in a pod, with none of our code between. */
    shell: async (pod, script) => {
      const options = { env: { ...cleanEnv, ...env }, extendEnv: false }
      return (await execa('kubectl', ['exec', pod, '--', 'sh', '-ec', script], options)).stdout
    },
  }
}

/** A container that runs a script, or else idles. */
export const container = (name, script, more = {}) => ({
  name,
  image: IMAGE,
  ...(script ? { command: ['sh', '-c', script] } : {}),
  ...more,
})
