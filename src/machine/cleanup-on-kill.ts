import { spawn } from 'node:child_process'
import fs from 'node:fs'
import type { Socket } from 'node:net'
import path from 'node:path'
import { errorCode } from '../values/input-error.js'

/*
 * No handler of ours runs after kill -9, so one shell reads a pipe from us. Each line lists every path and process to
 * clean up. The kernel closes the pipe however we die, and the shell then acts on the last line. Programs get a second
 * to exit, and files are removed again afterwards, in case one was still writing.
 */
const SCRIPT = `
while read -r line; do last=$line; done
clean_up() {
  found=
  for each in $last; do
    case $each in
      /*) rm -rf -- "$(printf %b "$each")" ;;
      *) kill -s "$1" -- "$each" && found=yes ;;
    esac
  done
}
clean_up TERM
[ -z "$found" ] || { sleep 1; clean_up KILL; }
`

interface Entry {
  word: string
  isDisowned?: boolean
}

const entries = new Set<Entry>()
let shell: Socket | undefined

/** Gives a function that removes a file or folder. If this process ends before the call, the shell removes it. */
export function markTemporary(file: string): () => void {
  const entry: Entry = { word: asWord(path.resolve(file)) }
  const unregister = register(entry)
  return () => {
    if (!entry.isDisowned) fs.rmSync(file, { recursive: true, force: true })
    unregister()
  }
}

/** Undoes `markTemporary`: neither its function nor the shell removes the file. */
export function disown(file: string): void {
  const word = asWord(path.resolve(file))
  for (const entry of entries) if (entry.word === word) entry.isDisowned = entries.delete(entry)
  sendEntries()
}

/** Has a program, or its whole process group, ended if this process ends first. Gives a function that cancels that. */
export function endIfKilled({ pid }: { pid?: number }, { isGroup }: { isGroup: boolean }): () => void {
  return pid ? register({ word: String(isGroup ? -pid : pid) }) : () => undefined
}

/** Runs a program that shares our terminal, and so our process group. */
export async function supervised<T>(launch: () => PromiseLike<T> & { pid?: number }): Promise<T> {
  startCleanupShell()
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

function register(entry: Entry): () => void {
  entries.add(entry)
  sendEntries()
  return () => {
    if (entries.delete(entry)) sendEntries()
  }
}

function sendEntries(): void {
  startCleanupShell()
  shell?.write(`${Array.from(entries, entry => entry.word).join(' ')}\n`)
}

/** Call it before starting a program, which a kill would leave running for as long as the shell takes to start. */
export function startCleanupShell(): void {
  if (shell) return
  const child = spawn('/bin/sh', ['-c', SCRIPT, 'trueup-cleanup'], {
    cwd: '/',
    env: { PATH: `/usr/bin:/bin:${process.env.PATH}` },
    stdio: ['pipe', 'ignore', 'ignore'],
    // Its own group, so that a signal to ours does not reach it.
    detached: true,
  })
  const forget = (): void => (shell = undefined)
  child.on('error', forget).on('exit', forget).unref()
  shell = (child.stdin as Socket | null)?.on('error', () => undefined).unref()
}

/** A path with nothing in it that a shell would split or expand, for `printf %b` to read back. */
const asWord = (file: string): string =>
  file.replace(/[^\w/.-]/gu, character =>
    Array.from(Buffer.from(character), byte => `\\0${byte.toString(8).padStart(3, '0')}`).join(''),
  )
