import { spawn } from 'node:child_process'
import fs from 'node:fs'
import { createInterface } from 'node:readline'
import once from 'lodash/once.js'
import { pipeOf, type Pipe } from '../machine/processes/pipe.js'
import { InputError } from '../values/input-error.js'
import { LIMITS } from '../values/limits.js'
import { PythonProcess } from './process.js'

const BOOT = [
  // With -c the current folder comes first, and a json.py there would be imported.
  'import sys;sys.path[:]=filter(None,sys.path)',
  'sys.version_info<(3,7)and sys.exit("It is Python "+sys.version.split()[0]+".")',
  'import json;t,e=json.loads(sys.stdin.buffer.readline())',
  'g={};exec(t["boot"],g);g["boot"](t,e)',
].join(';')

/** -B leaves no __pycache__ in the user's repository. */
export const BOOT_ARGUMENTS = ['-B', '-c', BOOT]

const READY = 'trueup worker ready'
/** Longer than the worker gives its forks to clean up. */
const GRACE_MS = 1500
/** Output is escaped, and sent in pieces. */
const LONGEST_MESSAGE = 4 * LIMITS.textLength

const workerFiles = once((): Record<string, string> => {
  const folder = new URL('worker/', import.meta.url)
  const names = fs.readdirSync(folder).filter(name => name.endsWith('.py'))
  return Object.fromEntries(names.map(name => [name.slice(0, -3), fs.readFileSync(new URL(name, folder), 'utf8')]))
})

/** What BOOT reads: the worker's code, and the file whose `main` to run. */
export const bootLine = (entry: 'process' | 'modules'): string => `${JSON.stringify([workerFiles(), entry])}\n`

/** Starts a worker's root process on this machine. */
export function startPython([program = '', ...args]: string[], env: NodeJS.ProcessEnv): Promise<PythonProcess> {
  // Its own group, so that Ctrl-C reaches it only through us.
  const child = spawn(program, [...args, ...BOOT_ARGUMENTS], { env, detached: true })
  return attachPython(pipeOf(child, { isGroup: true }), program)
}

/** Makes a worker of a Python that was started with BOOT_ARGUMENTS. One that is far away ends when its input does. */
export function attachPython(pipe: Pipe, name: string, { isFar = false } = {}): Promise<PythonProcess> {
  const root = new PythonProcess(
    line => void pipe.stdin.write(`${line}\n`),
    () => pipe.stop(isFar ? GRACE_MS : 0),
  )
  pipe.stdin.write(bootLine('process'))
  // It may say that it has ended, and stay.
  void root.exited.then(() => pipe.stop())

  return new Promise((resolve, reject) => {
    let [isReady, complaint, unfinished] = [false, '', 0]
    const lines = createInterface(pipe.stdout)
    const giveUp = (): void => {
      lines.close()
      reject(new InputError(`${name} sent something that is no message.`))
      root.print(2, Buffer.from('\nIt sent something that is no message.'))
      root.exit(1, true)
      pipe.stop()
    }
    lines.on('line', line => {
      unfinished = 0
      try {
        // Until then it reads through a buffer, which would swallow a message.
        if (!isReady && (isReady = line === READY)) resolve(root)
        else if (isReady) root.receive(line)
        // On a terminal, errors come this way.
        else complaint = `${complaint}${line}\n`.slice(-2000)
      } catch {
        giveUp()
      }
    })
    pipe.stdout.on('data', ({ length }: Buffer) => (unfinished += length) > LONGEST_MESSAGE && giveUp())
    pipe.stderr.resume().on('data', (data: Buffer) => {
      if (isReady) root.print(2, data)
      else complaint = (complaint + data.toString()).slice(-2000)
    })
    pipe.ended.then(status => {
      root.exit(status, true)
      reject(new InputError(`${name} did not start as Python 3.7 or later. ${complaint}`.trim()))
    }, reject)
  })
}
