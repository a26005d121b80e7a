import net from 'node:net'
import { messageOf } from '../../values/input-error.js'
import { objectAt, parseJson, stringifyJson, type JsonObject } from '../../values/json.js'
import type { LoginPlugin } from './login-plugin.js'

/*
 * kubectl and helm run in sessions of their own with their output captured, so a login plugin that they started could
 * neither show a prompt nor read the answer. They get this script as their plugin, and it has us run the real one.
 */
const SCRIPT = `
const socket = require('node:net').connect(process.argv[1])
socket.write(process.env.KUBERNETES_EXEC_INFO.trim() + '\\n')
require('node:stream/consumers').json(socket).then(({ credential, failure }) => {
  if (failure) process.exitCode = 1
  failure ? console.error(failure) : console.log(JSON.stringify(credential))
})
`

/** Every supported kubectl and helm speaks this one, whichever the real plugin does. */
const API_VERSION = 'client.authentication.k8s.io/v1beta1'

/** The `exec` entry of a kubeconfig that leads to the relay at `socket`. */
export const relayedExec = ({ exec }: LoginPlugin, socket: string): JsonObject => ({
  apiVersion: API_VERSION,
  command: process.execPath,
  args: ['--eval', SCRIPT, socket],
  env: [{ name: 'NODE_OPTIONS', value: '' }],
  interactiveMode: 'Never',
  provideClusterInfo: exec.provideClusterInfo,
})

/** Answers one program's calls for credentials, until the function that it gives is called. */
export function startPluginRelay(plugin: LoginPlugin, socket: string): () => void {
  const callers = new Set<net.Socket>()
  let calls = 0
  const answer = async (request: string, signal: AbortSignal): Promise<JsonObject> => {
    // A program asks again only when what it has was refused, or has expired.
    const isRenewal = calls++ > 0
    const status = await plugin.credentials(objectAt(parseJson(request), 'spec'), { isRenewal, signal })
    return { credential: { apiVersion: API_VERSION, kind: 'ExecCredential', status } }
  }
  const server = net.createServer(caller => {
    const gone = new AbortController()
    let request = ''
    callers.add(caller)
    caller.on('error', () => undefined)
    caller.on('close', () => {
      callers.delete(caller)
      gone.abort()
    })
    caller.setEncoding('utf8').on('data', (chunk: string) => {
      if (!(request += chunk).endsWith('\n')) return
      void answer(request, gone.signal)
        .catch((error: unknown) => ({ failure: messageOf(error) }))
        .then(reply => caller.end(stringifyJson(reply)))
    })
  })
  // If it cannot listen, the script's failure to connect says so.
  server.on('error', () => undefined).listen(socket)
  return () => {
    server.close()
    for (const caller of callers) caller.destroy()
  }
}
