import { fork } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import path from 'node:path'
import { text } from 'node:stream/consumers'
import { httpTransport } from '../kube/login/transport.js'
import { makeFolders } from '../machine/files/make-folders.js'
import { InputError, reasonOf } from '../values/input-error.js'
import type { Say } from './download.js'
import { sandboxFiles } from './folders.js'
import { PROGRAMS, ensurePrograms } from './programs.js'
import type { Control, SandboxSettings } from './supervisor.js'

interface UpOptions extends Omit<SandboxSettings, 'programs'> {
  say: Say
  /** The script and arguments that call `supervise` with the settings that are appended to them. */
  supervisor: [script: string, ...args: string[]]
}

const CONTROL_TIMEOUT_MS = 30_000
/** The first file that a sandbox gets. */
const LOG = 'supervisor.log'

/** Starts a sandbox in `dir` unless one runs there, and gives its kubeconfig's path. */
export async function sandboxUp({ dir, node, openshift, say, supervisor }: UpOptions): Promise<string> {
  const [script, ...args] = supervisor
  const files = sandboxFiles(dir)
  if (files.kubeconfig.includes(path.delimiter)) {
    throw new InputError(
      `KUBECONFIG cannot hold a path with '${path.delimiter}' in it. Give another --dir than ${dir}.`,
    )
  }
  if (await isRunning(dir)) {
    if (!fs.existsSync(files.kubeconfig))
      throw new InputError(`A sandbox is still starting in ${dir}. Try again in a moment.`)
    const running = readControl(dir)
    const others = [
      running.node === !node && (node ? 'with no node' : 'with its node'),
      running.openshift === !openshift && `${openshift ? 'without' : 'with'} OpenShift's kinds`,
    ].filter(Boolean)
    say(
      others.length
        ? `The sandbox is already running, ${others.join(' and ')}. Take it down to change that.`
        : 'The sandbox is already running.',
    )
    return files.kubeconfig
  }
  requireOurs(files.home)
  const programs = await ensurePrograms(PROGRAMS, process.env, say)
  const settings: SandboxSettings = { dir: path.resolve(dir), node, openshift, programs }
  makeHome(dir)

  say('Starting etcd, kube-apiserver and kube-controller-manager on 127.0.0.1.')
  const log = fs.openSync(path.join(files.home, LOG), 'a')
  const child = fork(script, [...args, JSON.stringify(settings)], {
    cwd: files.home,
    detached: true,
    execArgv: [],
    stdio: ['ignore', log, log, 'ipc'],
  })
  fs.closeSync(log)
  const ended = once(child, 'disconnect').then(() => [{ error: 'Its supervisor ended.' }])
  const [{ error }] = (await Promise.race([once(child, 'message'), ended])) as [{ error?: string }]
  if (child.connected) child.disconnect()
  child.unref()
  if (error) throw new InputError(`The sandbox did not start. ${error}\nIts logs are in ${files.home}.`)
  return files.kubeconfig
}

/** Stops the sandbox in `dir` and removes its files. False if none was running. */
export async function sandboxDown(dir: string): Promise<boolean> {
  const running = await isRunning(dir)
  if (running) await ask(dir, 'DELETE').catch(() => undefined)
  if (running && (await isRunning(dir))) throw new InputError(`The sandbox in ${dir} did not stop. Try again.`)
  const { home } = sandboxFiles(dir)
  requireOurs(home)
  if (fs.existsSync(home)) removeFiles(dir)
  return running
}

/** The user may have a folder of the same name, and both `up` and `down` would remove it. */
function requireOurs(home: string): void {
  if (!fs.existsSync(home) || fs.existsSync(path.join(home, LOG))) return
  if (!fs.statSync(home).isDirectory() || fs.readdirSync(home).length)
    throw new InputError(`${home} exists, and is not a sandbox's folder. Move it away, or give another --dir.`)
}

function makeHome(dir: string): void {
  try {
    makeFolders(dir)
    removeFiles(dir)
    fs.mkdirSync(sandboxFiles(dir).home, { mode: 0o700 })
  } catch (error) {
    throw new InputError(`Cannot make the sandbox's folder in ${dir}: ${reasonOf(error)}. Give another --dir.`)
  }
}

const readControl = (dir: string): Control => JSON.parse(fs.readFileSync(sandboxFiles(dir).control, 'utf8')) as Control

const isRunning = (dir: string): Promise<boolean> => ask(dir, 'GET').catch(() => false)

/** Whether the supervisor answered. Another program may have its port by now, but cannot pass for it by chance. */
async function ask(dir: string, method: string): Promise<boolean> {
  const { port, token } = readControl(dir)
  const transport = httpTransport({ host: '127.0.0.1', port })
  try {
    const signal = AbortSignal.timeout(CONTROL_TIMEOUT_MS)
    return (
      (await text(await transport.send({ method, path: '/', headers: { authorization: token }, signal }))) === token
    )
  } finally {
    transport.close()
  }
}

const removeFiles = (dir: string): void =>
  fs.rmSync(sandboxFiles(dir).home, { recursive: true, force: true, maxRetries: 3 })
