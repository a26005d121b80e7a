import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import fs from 'node:fs'
import http from 'node:http'
import type { AddressInfo } from 'node:net'
import { messageOf } from '../values/input-error.js'
import { ControlPlane } from './control-plane.js'
import { sandboxFiles } from './folders.js'
import { startNode } from './node.js'
import { installOpenShift } from './openshift.js'
import type { Program } from './programs.js'

export interface SandboxSettings {
  dir: string
  node: boolean
  openshift: boolean
  programs: Record<Program, string>
}

/** How to reach a supervisor. `down` asks it to stop, and so never signals a process id that may have been reused. */
export interface Control extends Pick<SandboxSettings, 'node' | 'openshift'> {
  port: number
  token: string
}

/**
 * The process that owns a sandbox: the programs end with it, and it plays the node. It reports once to the
 * command that started it, and returns when the sandbox has stopped.
 */
export async function supervise({ dir, node, openshift, programs }: SandboxSettings): Promise<void> {
  const files = sandboxFiles(dir)
  const plane = new ControlPlane(files.home, programs)
  const report = (message: { error?: string }): Promise<unknown> => new Promise(sent => process.send?.(message, sent))
  const stop = (): void => void plane.stop()

  const token = randomBytes(16).toString('hex')
  const server = http.createServer((request, response) => {
    if (request.headers.authorization !== token) response.writeHead(403).end()
    // The connection closes as this process ends, which is how the caller knows.
    else if (request.method === 'DELETE') stop()
    else response.end(token)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const control: Control = { port: (server.address() as AddressInfo).port, token, node, openshift }
  fs.writeFileSync(files.control, JSON.stringify(control), { mode: 0o600 })
  // With its folder gone, or taken over by a later sandbox, nothing could ask it to stop.
  const isOurs = (): Promise<boolean> =>
    fs.promises.readFile(files.control, 'utf8').then(
      text => text.includes(token),
      () => false,
    )
  setInterval(() => void isOurs().then(ours => ours || stop()), 2000)

  try {
    process.once('disconnect', stop)
    const api = await plane.start(files.kubeconfig)
    await Promise.all([
      openshift && installOpenShift(api, plane),
      node && plane.until(() => api.once({ path: '/api/v1/namespaces/kube-node-lease' })).then(() => startNode(api)),
    ])
    await plane.until(() => api.once({ path: '/api/v1/namespaces/default/serviceaccounts/default' }))
    process.off('disconnect', stop)
    await report({})
    if (!plane.signal.aborted) await once(plane.signal, 'abort')
  } catch (error) {
    await plane.stop()
    await report({ error: messageOf(error) })
  }
  await plane.stop()
}
