import { randomBytes } from 'node:crypto'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { makeFolders } from '../../../machine/files/make-folders.js'
import type { ModuleContext } from '../../../module/define.js'
import { InputError, errorCode, reasonOf } from '../../../values/input-error.js'
import { sleep } from '../../builtin/sleep.js'

/** The locks of this process, by what is written in them. */
const held = new Map<string, string>()
process.once('exit', () => held.forEach(lock => fs.rmSync(lock, { force: true })))

/** Runs `work` while no other run has the state file. The lock is a link, since one step makes it and names its owner. */
export async function withLock<T>(
  file: string,
  seconds: number,
  ctx: ModuleContext,
  work: () => Promise<T>,
): Promise<T> {
  const lock = `${file}.lock`
  const owner = `${process.pid} ${os.hostname()} ${randomBytes(4).toString('hex')}`
  const deadline = performance.now() + seconds * 1000
  while (!claim(lock, owner)) {
    const other = ctx.files.linkTarget(lock) ?? ''
    if (hasEnded(other) && breakLock(lock, other, ctx)) continue
    const [pid = 'unknown', host = 'an unknown host'] = other ? other.split(' ') : []
    if (performance.now() >= deadline) {
      throw new InputError(
        `Another run (process ${pid} on ${host}) is using ${file}. Wait for it, or if it has ended, remove ${lock}.`,
      )
    }
    ctx.progress(`Waiting for process ${pid} on ${host} to finish with ${file}`)
    await sleep(100, ctx.signal)
  }
  held.set(owner, lock)
  try {
    return await work()
  } finally {
    held.delete(owner)
    fs.rmSync(lock, { force: true })
  }
}

function claim(lock: string, owner: string): boolean {
  try {
    makeFolders(path.dirname(lock), 0o700)
    fs.symlinkSync(owner, lock)
    return true
  } catch (error) {
    if (errorCode(error) === 'EEXIST' && (error as NodeJS.ErrnoException).syscall === 'symlink') return false
    throw new InputError(`Cannot write in ${path.dirname(lock)}: ${reasonOf(error)}. Set state_file to another place.`)
  }
}

function hasEnded(owner: string): boolean {
  const [pid, host] = owner.split(' ')
  if (host !== os.hostname() || !(Number(pid) > 0)) return false
  // In a container, each run may have the same number.
  if (Number(pid) === process.pid) return !held.has(owner)
  try {
    return !process.kill(Number(pid), 0)
  } catch (error) {
    return errorCode(error) === 'ESRCH'
  }
}

/** Of two runs that find a dead lock, only one may remove it: the second would remove the first one's. */
function breakLock(lock: string, owner: string, ctx: ModuleContext): boolean {
  const turn = `${lock}.${Buffer.from(owner).toString('hex').slice(-16)}`
  if (!claim(turn, owner)) return false
  if (ctx.files.linkTarget(lock) === owner) fs.rmSync(lock, { force: true })
  fs.rmSync(turn, { force: true })
  return true
}
