import { spawn } from 'node:child_process'
import fs from 'node:fs'
import os from 'node:os'
import { createInterface } from 'node:readline'
import once from 'lodash/once.js'
import { endIfKilled, signalGroup } from '../machine/cleanup-on-kill.js'
import { InputError, reasonOf } from '../values/input-error.js'
import { PythonProcess } from './process.js'

const BOOT = [
  // With -c the current folder comes first, and a json.py there would be imported.
  'import sys;sys.path[:]=filter(None,sys.path)',
  'import json;t,e=json.loads(sys.stdin.buffer.readline())',
  'g={};exec(t["boot"],g);g["boot"](t,e)',
].join(';')

/** -B leaves no __pycache__ in the user's repository. */
export const BOOT_ARGUMENTS = ['-B', '-c', BOOT]

const READY = 'trueup worker ready'
/** Longer than the worker gives its forks to clean up. */
const GRACE_MS = 2000

const workerFiles = once((): Record<string, string> => {
  const folder = new URL('worker/', import.meta.url)
  const names = fs.readdirSync(folder).filter(name => name.endsWith('.py'))
  return Object.fromEntries(names.map(name => [name.slice(0, -3), fs.readFileSync(new URL(name, folder), 'utf8')]))
})

/** What BOOT reads: the worker's code, and the file whose `main` to run. */
export const bootLine = (entry: 'process' | 'modules'): string => `${JSON.stringify([workerFiles(), entry])}\n`

/** Starts a worker's root process. */
export function startPython([program = '', ...args]: string[], env: NodeJS.ProcessEnv): Promise<PythonProcess> {
  // Its own group, so that Ctrl-C reaches it only through us.
  const child = spawn(program, [...args, ...BOOT_ARGUMENTS], { env, detached: true })
  const release = endIfKilled(child, { isGroup: true })
  let escalation: NodeJS.Timeout | undefined
  const root = new PythonProcess(
    line => void child.stdin.write(`${line}\n`),
    () => {
      signalGroup(child, 'SIGTERM')
      escalation ??= setTimeout(() => signalGroup(child, 'SIGKILL'), GRACE_MS)
    },
  )
  // Its exit says more than a broken pipe does.
  child.stdin.on('error', () => undefined).write(bootLine('process'))

  return new Promise((resolve, reject) => {
    let isReady = false
    let complaint = ''
    child.stderr.on('data', (data: Buffer) => (isReady ? root.print(2, data) : (complaint += data.toString())))
    createInterface(child.stdout).on('line', line => {
      // Until then it reads through a buffer, which would swallow a message.
      if (!isReady && (isReady = line === READY)) resolve(root)
      else if (isReady) root.receive(line)
    })
    child.on('error', error => reject(new InputError(`Cannot run ${program}: ${reasonOf(error)}.`)))
    child.on('close', (status, signal) => {
      clearTimeout(escalation)
      release()
      root.exit(status ?? -os.constants.signals[signal ?? 'SIGKILL'])
      reject(new InputError(`${program} did not start as Python 3.7 or later. ${complaint}`.trim()))
    })
  })
}
