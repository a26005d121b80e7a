import { spawn } from 'node:child_process'
import type { Socket } from 'node:net'
import path from 'node:path'
import { errorCode } from '../values/input-error.js'

/*
 * No handler of ours runs after kill -9, so one shell holds a pipe from us. Each line lists all that is now in its
 * charge. At the pipe's end, which the kernel delivers however we die, it clears up what the last line names.
 * Programs get a second to end tidily, and files go again afterwards, in case one was still writing.
 */
const SCRIPT = `
while read -r line; do last=$line; done
clear_up() {
  found=
  for each in $last; do
    case $each in
      /*) rm -rf -- "$(printf %b "$each")" ;;
      *) kill -s "$1" -- "$each" && found=yes ;;
    esac
  done
}
clear_up TERM
[ -z "$found" ] || { sleep 1; clear_up KILL; }
`

const charges = new Set<{ word: string }>()
let warden: Socket | undefined

/** Has a file or folder removed if this process ends before the function that it gives is called. */
export const removeIfKilled = (file: string): (() => void) => entrust(asWord(path.resolve(file)))

/** The same for a program, which is ended: with its children, if it leads a process group. */
export function endIfKilled({ pid }: { pid?: number }, { isGroup }: { isGroup: boolean }): () => void {
  return pid ? entrust(String(isGroup ? -pid : pid)) : () => undefined
}

/** Runs a program that shares our terminal, and so our process group. */
export async function supervised<T>(launch: () => PromiseLike<T> & { pid?: number }): Promise<T> {
  // The program is unguarded until the warden is told of it, so the warden starts first.
  warden ??= start()
  const child = launch()
  const release = endIfKilled(child, { isGroup: false })
  try {
    return await child
  } finally {
    release()
  }
}

export function signalGroup({ pid }: { pid?: number }, signal: NodeJS.Signals): void {
  try {
    if (pid) process.kill(-pid, signal)
  } catch (error) {
    if (!['ESRCH', 'EPERM'].includes(errorCode(error) ?? '')) throw error
  }
}

function entrust(word: string): () => void {
  const charge = { word }
  charges.add(charge)
  report()
  return () => {
    if (charges.delete(charge)) report()
  }
}

function report(): void {
  warden ??= start()
  warden?.write(`${Array.from(charges, charge => charge.word).join(' ')}\n`)
}

function start(): Socket | undefined {
  const child = spawn('/bin/sh', ['-c', SCRIPT, 'trueup-warden'], {
    cwd: '/',
    env: { PATH: `/usr/bin:/bin:${process.env.PATH}` },
    stdio: ['pipe', 'ignore', 'ignore'],
    // Its own group, so that what is aimed at ours spares it.
    detached: true,
  })
  const forget = (): void => (warden = undefined)
  child.on('error', forget).on('exit', forget).unref()
  return (child.stdin as Socket | null)?.on('error', () => undefined).unref()
}

/** A path with nothing in it that a shell would split or expand, for `printf %b` to read back. */
const asWord = (file: string): string =>
  file.replace(/[^\w/.-]/gu, character =>
    Array.from(Buffer.from(character), byte => `\\0${byte.toString(8).padStart(3, '0')}`).join(''),
  )
